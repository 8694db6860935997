/* What the tests of dynamic processes do with a connection. */
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "check_error.h"

#define WORDS(...)                                                                                                     \
    (char **)(const char *[])                                                                                          \
    {                                                                                                                  \
        __VA_ARGS__, NULL                                                                                              \
    }

static inline void return_errors(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

static inline MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

/* Each member trades a block with each on the other side. Returns the error code. */
static inline int try_to_converse(MPI_Comm link, int bytes)
{
    int rank, others;
    MPI_Comm_rank(link, &rank);
    MPI_Comm_remote_size(link, &others);
    char *out = allocate((size_t)others * bytes), *in = allocate((size_t)others * bytes);
    for (int i = 0; i < others; i++) fill_pattern(out + (size_t)i * bytes, bytes, 100 * rank + i);
    int code = MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, link);
    for (int i = 0; i < others && !code; i++) CHECK(has_pattern(in + (size_t)i * bytes, bytes, 100 * i + rank));
    free(out);
    free(in);
    return code;
}

static inline void converse(MPI_Comm link, int bytes)
{
    CHECK_ERROR(try_to_converse(link, bytes), MPI_SUCCESS, "");
}

static inline int meet_at_socket(const char *path, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int end = socket(AF_UNIX, SOCK_STREAM, 0);
    if (!listening) {
        while (connect(end, (struct sockaddr *)&address, sizeof address)) usleep(2000);
        return end;
    }
    CHECK(!bind(end, (struct sockaddr *)&address, sizeof address) && !listen(end, 1));
    int accepted = accept(end, NULL, NULL);
    close(end);
    unlink(path);
    return accepted;
}

/* One end is nonblocking. The byte that each writes next must be the first that the other reads. */
static inline void join_over_socket(const char *path, bool listening)
{
    MPI_Comm link;
    char byte = 0;
    int end = meet_at_socket(path, listening);
    if (listening) fcntl(end, F_SETFL, O_NONBLOCK);
    CHECK(!MPI_Comm_join(end, &link));
    CHECK_EQUAL((fcntl(end, F_GETFL) & O_NONBLOCK) != 0, listening);
    CHECK_EQUAL(write(end, "!", 1), 1);
    poll(&(struct pollfd){.fd = end, .events = POLLIN}, 1, -1);
    CHECK(read(end, &byte, 1) == 1 && byte == '!');
    close(end);
    converse(link, 100000);
    CHECK(!MPI_Comm_disconnect(&link));
}
