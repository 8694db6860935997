/* Two ranks on verbs: what is registered when, and that no registration outlives its pages.
 *
 * Built with -rdynamic, this file's ibv_reg_mr_iova2() comes before libibverbs's and counts. Built as a library for
 * Python to load, it runs the rest through test_reuse(). */
#include <dlfcn.h>
#include <mpi.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../jobs/check.h"

enum { KIB = 1024, MIB = 1024 * KIB, LONG = 256 * KIB, ROUNDS = 3 };

static int rank;
static atomic_int registrations;
static _Atomic(char *) last_registered;

void *ibv_reg_mr_iova2(void *domain, void *memory, size_t bytes, uint64_t address, unsigned access);
int test_reuse(void);

void *ibv_reg_mr_iova2(void *domain, void *memory, size_t bytes, uint64_t address, unsigned access)
{
    __typeof__(ibv_reg_mr_iova2) *real = dlsym(dlopen("libibverbs.so.1", RTLD_LAZY), __func__);
    registrations++;
    last_registered = memory;
    return real(domain, memory, bytes, address, access);
}

/* Each rank sends from the buffer and receives into it, with contents that no earlier message has had. */
static void exchange(char *buffer, size_t bytes)
{
    static uint64_t seed;
    for (int sender = 0; sender < 2; sender++) {
        fill_pattern(buffer, bytes, rank == sender ? ++seed : ~++seed);
        if (rank == sender)
            MPI_Send(buffer, (int)bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(buffer, (int)bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(has_pattern(buffer, bytes, seed));
    }
}

static char *map(void *where, size_t bytes)
{
    char *memory =
        mmap(where, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED : 0), -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static char *alloc_mem(size_t bytes)
{
    char *memory;
    MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &memory);
    return memory;
}

static long pinned_kib(void)
{
    char line[256];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmPin:", 6) == 0) kib = strtol(line + 6, NULL, 10);
    fclose(status);
    return kib;
}

/* ---- New pages at an old address ---- */

static void reuse_mappings(void)
{
    char *memory = map(NULL, LONG);
    exchange(memory, LONG);
    CHECK(munmap(memory, LONG) == 0);
    exchange(map(memory, LONG), LONG);
    CHECK(mremap(map(NULL, LONG), LONG, LONG, MREMAP_MAYMOVE | MREMAP_FIXED, memory) == memory);
    exchange(memory, LONG);
    CHECK(syscall(SYS_madvise, memory, LONG, MADV_DONTNEED) == 0); /* Past any hook in libc. */
    exchange(memory, LONG);
    CHECK(munmap(memory, LONG) == 0);
}

static void reuse_heaps(void)
{
    char *top = sbrk(LONG);
    exchange(top, LONG);
    if (sbrk(0) == top + LONG) CHECK(brk(top) == 0 && sbrk(LONG) == top); /* Unless malloc has moved it meanwhile. */
    exchange(top, LONG);
    for (int round = 0; round < ROUNDS; round++) {
        enum { UNMAPPED_WHEN_FREED = 40 * MIB }; /* By glibc and by jemalloc. */
        char *plain = malloc(UNMAPPED_WHEN_FREED), *ours = alloc_mem(UNMAPPED_WHEN_FREED);
        CHECK(plain != NULL);
        exchange(plain, LONG);
        exchange(ours + MIB, LONG);
        long pinned = pinned_kib();
        free(plain);
        MPI_Free_mem(ours);
        CHECK(pinned_kib() < pinned);
    }
}

/* ---- Other kinds of memory ---- */

static void send_read_only(void)
{
    char *memory = map(NULL, LONG);
    if (rank == 0) {
        fill_pattern(memory, LONG, 1);
        CHECK(mprotect(memory, LONG, PROT_READ) == 0);
    }
    MPI_Bcast(memory, LONG, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK(has_pattern(memory, LONG, 1));
    munmap(memory, LONG);
}

/* No device can reach secret memory. Each rank has it in turn. */
static void use_unreachable_memory(void)
{
    int file = (int)syscall(SYS_memfd_secret, 0);
    CHECK(file >= 0 && ftruncate(file, LONG) == 0);
    char *secret = mmap(NULL, LONG, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), *plain = map(NULL, LONG);
    CHECK(secret != MAP_FAILED);
    exchange(rank == 0 ? secret : plain, LONG);
    exchange(rank == 1 ? secret : plain, LONG);
    munmap(secret, LONG);
    munmap(plain, LONG);
    close(file);
}

/* The child outlives a transfer into pages that it shares, and leaves through the libraries' exit handlers. */
static void fork_meanwhile(void)
{
    int gate[2], status;
    char *memory = alloc_mem(LONG);
    exchange(memory, LONG);
    fill_pattern(memory, LONG, 7);
    CHECK(pipe(gate) == 0);
    pid_t child = fork();
    if (child == 0) {
        close(gate[1]);
        exit(read(gate[0], &(char){0}, 1) == 0 && has_pattern(memory, LONG, 7) ? 0 : 1);
    }
    exchange(memory, LONG);
    close(gate[0]);
    close(gate[1]);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK(system("true") == 0); // NOLINT(cert-env33-c)
    exchange(memory, LONG);
    MPI_Free_mem(memory);
}

/* ---- Counting ---- */

static void count_registrations(void)
{
    char *ours = alloc_mem(LONG), *plain = map(NULL, LONG);
    exchange(ours, LONG);
    exchange(plain, 60 * KIB);
    int before = registrations;
    CHECK(before > 0);
    for (int round = 0; round < ROUNDS; round++) {
        exchange(ours, LONG);
        exchange(ours + 4 * KIB, LONG / 2);
        exchange(plain, 60 * KIB);
    }
    CHECK_EQUAL(registrations, before);

    /* The device is given the program's own buffer, from its first byte, and then gives it back. */
    long pinned = pinned_kib();
    exchange(plain, LONG);
    CHECK(registrations == before + 2 && last_registered == plain);
    CHECK_EQUAL(pinned_kib(), pinned);
    munmap(plain, LONG);
    MPI_Free_mem(ours);
}

/* Each is longer than soft-RoCE's longest message, and together they exceed the lowest memlock limit that is allowed.
 */
static void send_many_long(int count)
{
    enum { BYTES = 9 * MIB, MOST = 8 };
    MPI_Request requests[2 * MOST];
    CHECK(count <= MOST);
    char *out = alloc_mem((size_t)count * BYTES), *in = allocate((size_t)count * BYTES);
    for (size_t at = 0; at < (size_t)count * BYTES; at += 4 * KIB) fill_pattern(out + at, 8, at + (size_t)rank);
    for (size_t i = 0; i < (size_t)count; i++) {
        MPI_Irecv(in + i * BYTES, BYTES, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, &requests[2 * i]);
        MPI_Isend(out + i * BYTES, BYTES, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, &requests[2 * i + 1]);
    }
    MPI_Waitall(2 * count, requests, MPI_STATUSES_IGNORE);
    for (size_t at = 0; at < (size_t)count * BYTES; at += 4 * KIB) CHECK(has_pattern(in + at, 8, at + !rank));
    MPI_Free_mem(out);
    free(in);
}

static void start(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static void reuse(void)
{
    reuse_mappings();
    reuse_heaps();
    fork_meanwhile();
}

int test_reuse(void)
{
    start();
    reuse();
    return MPI_Finalize();
}

/* memory [COUNT]: with a count, sends that many long messages at once and nothing else. */
int main(int count, char **words)
{
    start();
    if (count > 1) {
        send_many_long((int)strtol(words[1], NULL, 10));
    } else {
        count_registrations();
        reuse();
        send_read_only();
        use_unreachable_memory();
        send_many_long(1);
    }
    return MPI_Finalize();
}
