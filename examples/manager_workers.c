/* A manager hands tasks to workers that it spawns, and replaces any that crash. Standard MPI.
 *
 *     mpicc manager_workers.c -o manager_workers && ./manager_workers */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>

enum { WORKERS = 2, TASKS = 10, UNLUCKY_TASK = 7, NO_TASK = 0 };

struct worker {
    MPI_Comm comm;
    int task, result;
};

/* Each worker is a job by itself, so that its death takes no other with it. */
static void hire(struct worker *worker, char *program, char *temper)
{
    MPI_Comm_spawn(program, (char *[]){temper, NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &worker->comm,
                   MPI_ERRCODES_IGNORE);
    MPI_Comm_set_errhandler(worker->comm, MPI_ERRORS_RETURN);
}

static void assign(struct worker *worker, int task, MPI_Request *result)
{
    worker->task = task;
    MPI_Send(&task, 1, MPI_INT, 0, 0, worker->comm); /* If it has died, the receive tells. */
    if (task == NO_TASK)
        MPI_Comm_disconnect(&worker->comm);
    else
        MPI_Irecv(&worker->result, 1, MPI_INT, 0, 0, worker->comm, result);
}

static void manage(char *program)
{
    struct worker workers[WORKERS];
    MPI_Request results[WORKERS];
    int assigned = 0, sum = 0, who;
    for (who = 0; who < WORKERS; who++) {
        hire(&workers[who], program, "fragile");
        assign(&workers[who], ++assigned, &results[who]);
    }
    for (int done = 0; done < TASKS;) {
        if (MPI_Waitany(WORKERS, results, &who, MPI_STATUS_IGNORE) == MPI_SUCCESS) {
            sum += workers[who].result;
            done++;
            assign(&workers[who], assigned < TASKS ? ++assigned : NO_TASK, &results[who]);
        } else {
            printf("A worker died on task %d, and another takes over.\n", workers[who].task);
            MPI_Comm_disconnect(&workers[who].comm);
            hire(&workers[who], program, "sturdy");
            assign(&workers[who], workers[who].task, &results[who]);
        }
    }
    printf("The squares of 1 to %d add up to %d.\n", TASKS, sum);
}

static void work(MPI_Comm manager, const char *temper)
{
    for (;;) {
        int task;
        MPI_Recv(&task, 1, MPI_INT, 0, 0, manager, MPI_STATUS_IGNORE);
        if (task == NO_TASK) break;
        if (task == UNLUCKY_TASK && *temper == 'f') raise(SIGKILL);
        MPI_Send(&(int){task * task}, 1, MPI_INT, 0, 0, manager);
    }
    MPI_Comm_disconnect(&manager);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent == MPI_COMM_NULL)
        manage(argv[0]);
    else
        work(parent, argv[1]);
    return MPI_Finalize();
}
