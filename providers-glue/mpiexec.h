/* What the library and our own mpiexec tell each other beyond standard PMIx. */
#pragma once

/* How the names of Slurm's jobs begin. */
#define WF_SLURM_JOBS "slurm."

/* Job data: mpiexec's number of CPUs if its ranks outnumber them, or else 0. Other launchers are known by its absence.
 */
#define WF_KEY_CROWDED_CPUS "weft.crowded-cpus"

/* A string: the address of the job's card board on this host. Under other launchers, its first rank here puts it. */
#define WF_KEY_BOARD "weft.board"

/* In a rank's environment: the CPUs for its progress thread, such as "2,6-7". If it is empty, the thread stays. */
#define WF_SPARE_CPUS_VARIABLE "WEFT_INTERNAL_SPARE_CPUS"

/* When mpiexec has handed a job over, these take the place of PMIX_APPNUM and PMIX_UNIV_SIZE. */
#define WF_PROGRAM_VARIABLE "WEFT_INTERNAL_PROGRAM"
#define WF_UNIVERSE_VARIABLE "WEFT_INTERNAL_UNIVERSE"

/* Publishing this is a fence: the answer comes when all ranks have done so. PMIx 4.2 completes its own fence twice, and
 * corrupts the server, if two ranks die during it. */
#define WF_KEY_FENCE "weft.fence"

/* A uint64 that the caller of PMIx_Spawn picks. mpiexec returns it in a PMIX_EVENT_JOB_END, beside a
 * PMIX_EVENT_TEXT_MESSAGE, when the job has ended or could not be started. */
#define WF_KEY_TICKET "weft.ticket"

/* A process whose launcher cannot spawn, or that has none, does so by running mpiexec with this one argument and a
 * stream socket as descriptor WF_PARENT_SOCKET. It sends a size_t, then that many bytes of NUL-terminated arguments.
 * mpiexec answers with two texts of WF_ERROR_TEXT_SIZE bytes: why the job could not be started (empty if it was), and
 * later how it ended. If the socket closes, mpiexec ends its jobs. */
#define WF_PARENT_OPTION "--for-parent"
enum { WF_PARENT_SOCKET = 3 };

/* mpiexec marks its ranks with PID@HOST, by which `weft` can find them wherever they are. */
#define WF_MPIEXEC_VARIABLE "WEFT_INTERNAL_MPIEXEC"
