/* A server that squares numbers for any clients that come, in one thread, and outlives those that crash. Weft's own
 * interface. Start them in any order, in any terminals:
 *
 *     mpicc client_server.c -o squares
 *     ./squares serve &
 *     ./squares 3 4 5
 *     ./squares stop */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

enum tag { SQUARE, LEAVE, STOP };

struct client {
    weft_group *bridge;
    double number;
};

static weft_group *world;
static char port[WEFT_PORT_SIZE];
static struct client *newcomer;
static bool stopping;

static void must(weft_status status)
{
    if (status == WEFT_OK) return;
    fprintf(stderr, "%s\n", weft_last_error());
    exit(EXIT_FAILURE);
}

static weft_callback asked, arrived;

static void listen_to(struct client *client)
{
    weft_request *request;
    must(weft_start_receive(client->bridge, 0, WEFT_ANY, &client->number, sizeof client->number, &request));
    must(weft_when_finished(request, asked, client));
}

static void asked(void *context, weft_status status, const weft_message *message)
{
    struct client *client = context;
    if (status == WEFT_OK && message->tag == SQUARE) {
        double square = client->number * client->number;
        (void)weft_send(client->bridge, 0, SQUARE, &square,
                        sizeof square); /* If it has died, the next receive tells. */
        listen_to(client);
        return;
    }
    if (status != WEFT_OK) printf("Lost a client: %s\n", weft_last_error());
    if (status == WEFT_OK && message->tag == STOP) stopping = true;
    must(weft_group_free(&client->bridge));
    free(client);
}

static void await_client(void)
{
    weft_request *request;
    if (!(newcomer = malloc(sizeof *newcomer))) exit(EXIT_FAILURE);
    must(weft_accept(world, port, WEFT_FOREVER, &newcomer->bridge, &request));
    must(weft_when_finished(request, arrived, newcomer));
}

static void arrived(void *context, weft_status status, const weft_message *message)
{
    (void)message;
    must(status);
    listen_to(context);
    await_client();
}

static void serve(void)
{
    must(weft_open_port(port));
    must(weft_publish("squares", port));
    await_client();
    while (!stopping) must(weft_progress(WEFT_FOREVER));
}

static void ask(char **words)
{
    weft_group *server;
    must(weft_lookup("squares", 30, port));
    must(weft_connect(world, port, 30, &server, NULL));
    for (; *words && strcmp(*words, "stop") != 0; words++) {
        double number = strtod(*words, NULL), square;
        must(weft_send(server, 0, SQUARE, &number, sizeof number));
        must(weft_receive(server, 0, SQUARE, &square, sizeof square, NULL));
        printf("%g squared is %g\n", number, square);
    }
    must(weft_send(server, 0, *words ? STOP : LEAVE, NULL, 0));
    must(weft_group_free(&server));
}

int main(int argc, char **argv)
{
    must(weft_init(&world));
    if (argc > 1 && strcmp(argv[1], "serve") == 0)
        serve();
    else
        ask(argv + 1);
    must(weft_finalize());
    return 0;
}
