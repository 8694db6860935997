/* What Slurm's variables say of the allocation and of the step that this process is in. */
#pragma once

#include "providers-glue/base.h"

bool slurm_has_allocation(void);
bool slurm_serves_pmix(void);

/* This process is a rank, or one task of several, and so a job that it starts belongs where it is. */
bool slurm_is_one_of_many(void);

/* Of the allocation. */
int slurm_count_nodes(void);
int slurm_count_tasks(void);
int slurm_count_cpus(void);

/* Of the step, on this node. */
int slurm_count_local_tasks(void);

/* Slurm's name for this host. */
const char *slurm_own_node(void);

/* Unsets what srun would take as options, though it describes the present step and not the next. */
void slurm_forget_step(void);

/* The same for the allocation's number and order of tasks. */
void slurm_forget_layout(void);
