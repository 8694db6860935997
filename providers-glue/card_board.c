#include "providers-glue/card_board.h"

#include "providers-glue/hash.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* The address is "INODE/proc/PID/fd/N". In another namespace of process ids, the path leads to something else. */
int wf_board_make(char address[WF_BOARD_ADDRESS_SIZE])
{
    struct stat file = {0};
    int board = memfd_create("weft-cards", MFD_CLOEXEC);
    fstat(board, &file);
    snprintf(address, WF_BOARD_ADDRESS_SIZE, "%lu/proc/%d/fd/%d", (unsigned long)file.st_ino, getpid(), board);
    return board;
}

int wf_board_open(const char *address)
{
    char *path;
    struct stat file;
    unsigned long inode = strtoul(address, &path, 10);
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_nlink != 0 || file.st_ino != inode) return -1;
    return open(path, O_RDWR | O_CLOEXEC);
}

/* It follows each card, and tells a whole one from an empty place, an earlier card or one that is being written. */
static uint64_t seal_of(const char *key, const void *card, size_t bytes)
{
    return wf_hash(wf_hash(0, key, strlen(key)), card, bytes);
}

static off_t place_of(int rank, size_t bytes)
{
    return (off_t)((size_t)rank * (bytes + sizeof(uint64_t)));
}

void wf_board_post(int board, int rank, const char *key, const void *card, size_t bytes)
{
    uint64_t seal = seal_of(key, card, bytes);
    const struct iovec parts[] = {{(void *)card, bytes}, {&seal, sizeof seal}};
    if (board < 0) return;
    WF_UNUSED ssize_t written = pwritev(board, parts, WF_LENGTH(parts), place_of(rank, bytes));
}

bool wf_board_read(int board, int rank, const char *key, void *card, size_t bytes)
{
    uint64_t seal = 0;
    const struct iovec parts[] = {{card, bytes}, {&seal, sizeof seal}};
    return board >= 0 &&
           preadv(board, parts, WF_LENGTH(parts), place_of(rank, bytes)) == (ssize_t)(bytes + sizeof seal) &&
           seal == seal_of(key, card, bytes);
}
