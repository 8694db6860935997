/* For tests/commands/spawner.sh. It tests the launcher's side of spawning, so it calls the glue itself:
 * spawner TIMES wait|leave|stay COUNT COMMAND [ARGUMENT...]. The variables WDIR, SEARCH and WHERE fill in the rest. */
#include "check.h"

#include "providers-glue/spawn.h"

#include <mpi.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

static void on_end(void *context, const char *how)
{
    printf("ended: %s\n", how);
    sem_post(context);
}

static void spawn(const struct wf_program *program, bool wait)
{
    sem_t ended;
    sem_init(&ended, 0, 0);
    struct wf_spawned *job;
    wf_status status = wf_spawn(program, 1, "PARENT=port", on_end, &ended, &job);
    if (status != WF_OK) {
        CHECK_EQUAL(status, WF_ERR_SPAWN);
        printf("refused: %s\n", wf_last_error());
        return;
    }
    if (wait) sem_wait(&ended);
    wf_spawn_forget(job);
}

int main(int count, char **words)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init(NULL, NULL);
    if (wf_spawn_variable("PARENT")) printf("child of %s\n", wf_spawn_variable("PARENT"));
    if (count > 4) {
        struct wf_program program = {
            .command = words[4],
            .count = atoi(words[3]),
            .arguments = words + 5,
            .environment = (char *[]){(char *)"EXTRA=a b", NULL},
            .directory = getenv("WDIR"),
            .path = getenv("SEARCH"),
            .host = getenv("WHERE"),
        };
        for (int times = atoi(words[1]); times > 0; times--) spawn(&program, strcmp(words[2], "wait") == 0);
        while (strcmp(words[2], "stay") == 0) pause();
    }
    return MPI_Finalize();
}
