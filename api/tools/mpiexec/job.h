/* The jobs that mpiexec runs: the first, and those that are spawned. All of this belongs to the main thread. */
#pragma once

#include "api/tools/mpiexec/binding.h"
#include "providers-glue/card_board.h"
#include "providers-glue/list.h"
#include "providers-glue/program.h"

#include <pmix_common.h>

/* Who asked for a job. `tell` runs once if the job was started, as soon as it has failed or ended. */
struct requester {
    void (*tell)(void *context, const char *how);
    void *context;
    struct job *job; /* Whose failure ends this job too. */
};

struct failure {
    int status;
    char text[WF_ERROR_TEXT_SIZE];
};

/* How to answer a PMIx call. */
struct reply {
    pmix_op_cbfunc_t send;
    void *context;
};

struct rank {
    int program;
    int joins, leaves;  /* Calls of PMIx_Init and PMIx_Finalize. */
    struct reply fence; /* While it waits in one. */
};

struct job {
    struct wf_list link;
    pmix_nspace_t name; /* A secret, since it is all that a PMIx client must know. */
    int number;         /* 0 unless it was spawned. */
    char label[32];     /* What goes before "rank" in messages. */
    struct requester requester;
    struct binding *binding;
    int board; /* See card_board.h. */
    char board_address[WF_BOARD_ADDRESS_SIZE];
    int size, running, fencing, program_count;
    struct rank *ranks;
    pid_t *pids; /* 0 for a rank that is not running. */
    char **commands;

    bool has_joined, ending;
    int absent_rank;        /* One that exited without ever joining, or -1. */
    struct failure suspect; /* The verdict at the deadline, unless a death explains it first. */
    int64_t suspected_at;
    int64_t deadline; /* Of the suspicion, or of the ranks' time to end. */
};

void jobs_set_policy(const struct policy *policy);

/* `requester` is NULL for the job on the command line. */
wf_status job_start(const struct wf_program *programs, int count, const struct requester *requester);
struct job *job_find(const char *name);

void job_rank_joined(struct job *job, int rank);
void job_rank_left(struct job *job, int rank);
void job_rank_fenced(struct job *job, int rank, struct reply reply);
void job_rank_lost(struct job *job, int rank);
void job_rank_aborted(struct job *job, int rank, int code, const char *reason);

/* Takes any child's pid and wait status. */
void jobs_process_ended(pid_t pid, int wait_status);

/* Signals the ranks themselves. */
void jobs_signal(int signal);

/* Says what the ranks of each job are waiting for. */
void jobs_explain(void);

/* Ends all jobs: they get `signal` (unless it is 0) now, and SIGKILL after `grace`. */
void jobs_end(int status, int signal, int64_t grace);

/* Acts on the deadlines that have passed, and returns the next. */
int64_t jobs_keep_time(void);

bool jobs_are_running(void);

/* That of the first failure, or -1. */
int jobs_failure_status(void);
