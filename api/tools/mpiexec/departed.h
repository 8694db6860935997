#pragma once

/* Frees what the PMIx server keeps of the ranks of jobs that have been deregistered. For PMIx's own thread. */
void departed_forget(void);
