/* A job for commands to pause and to save: pause_target FILE [STATUS]
 *
 * It solves one system again and again, checks that the bits stay the same, and prints a numbered line each time, also
 * to $LOG if that is set. It ends with STATUS once FILE exists. SIGUSR1 makes each rank say so on stderr. */
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "solver.h"

static void acknowledge(int signal)
{
    static const char text[] = "signalled\n";
    if (signal == SIGUSR1 && write(STDERR_FILENO, text, sizeof text - 1) < 0) _exit(EXIT_FAILURE);
}

static void note_round(FILE *file, int round, uint64_t digest)
{
    fprintf(file, "round %d: %016" PRIx64 "\n", round, digest);
    fflush(file);
}

int main(int count, char **words)
{
    const char *nap = getenv("NAP_US"), *log_path = getenv("LOG");
    CHECK(count >= 2);
    signal(SIGUSR1, acknowledge);
    MPI_Init(NULL, NULL);
    struct solver solver = solver_new(16);
    solver.nap = nap ? (useconds_t)strtol(nap, NULL, 10) : 3000;
    FILE *log = solver.rank == 0 && log_path ? fopen(log_path, "w") : NULL;
    uint64_t expected = solve(&solver);
    for (int round = 1, done = false; !done; round++) {
        CHECK(solve(&solver) == expected);
        if (solver.rank == 0) note_round(stdout, round, expected);
        if (log) note_round(log, round, expected);
        done = access(words[1], F_OK) == 0;
        MPI_Bcast(&done, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    if (log) fclose(log);
    solver_free(&solver);
    MPI_Finalize();
    return count > 2 ? (int)strtol(words[2], NULL, 10) : 0;
}
