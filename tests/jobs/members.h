/* For the tests of communicators: what one should consist of, and a check that it does. */
#pragma once

#include "check_error.h"

enum { MOST_RANKS = 16 };

/* World ranks, in order. */
struct members {
    int size, ranks[MOST_RANKS];
};

static int world_rank, world_size;

static inline void start_job(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    CHECK(world_size <= MOST_RANKS);
}

static inline void return_errors(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

static inline struct members every(int first, int stride)
{
    struct members members = {0};
    for (int rank = first; rank >= 0 && rank < world_size; rank += stride) members.ranks[members.size++] = rank;
    return members;
}

static inline MPI_Group group_of(struct members members)
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, members.size, members.ranks, &group);
    MPI_Group_free(&world);
    return group;
}

/* Frees the group. */
static inline void check_group(MPI_Group group, struct members members)
{
    MPI_Group expected = group_of(members);
    int likeness;
    MPI_Group_compare(group, expected, &likeness);
    CHECK_EQUAL(likeness, MPI_IDENT);
    MPI_Group_free(&expected);
    MPI_Group_free(&group);
}

/* `remote` is empty for an intracommunicator. Collective: messages must reach the same members that the groups name. */
static inline void check_members(MPI_Comm comm, struct members local, struct members remote)
{
    MPI_Group group;
    int is_inter, rank, heard[MOST_RANKS];
    MPI_Comm_test_inter(comm, &is_inter);
    MPI_Comm_rank(comm, &rank);
    CHECK(is_inter == (remote.size > 0) && local.ranks[rank] == world_rank);
    MPI_Comm_group(comm, &group);
    check_group(group, local);
    if (is_inter) {
        MPI_Comm_remote_group(comm, &group);
        check_group(group, remote);
    }
    const struct members *reached = is_inter ? &remote : &local;
    MPI_Allgather(&world_rank, 1, MPI_INT, heard, 1, MPI_INT, comm);
    CHECK(memcmp(heard, reached->ranks, reached->size * sizeof *heard) == 0);
}

static inline void check_and_free(MPI_Comm comm, struct members members)
{
    check_members(comm, members, (struct members){0});
    MPI_Comm_free(&comm);
}
