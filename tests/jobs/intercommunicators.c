// ranks: 7
/* Random chains of the calls that make communicators, against a model; and how making an intercommunicator fails. */
#include "members.h"

enum { CHAINS = 25, CHAIN_LENGTH = 7 };

struct link {
    MPI_Comm comm;
    struct members local, remote;
};

static int step;

/* A choice that every process can work out for every other. */
static int choice(int purpose, int rank, int bound)
{
    uint64_t state = (uint64_t)step << 16 | (unsigned)(purpose << 8 | rank);
    return random_below(&state, bound);
}

static int colour_of(int rank)
{
    return choice(0, rank, 16) == 0 ? MPI_UNDEFINED : choice(1, rank, 4) == 0;
}

static int key_of(int rank)
{
    return choice(2, rank, 3) - 1;
}

static struct members coloured(struct members from, int colour)
{
    struct members chosen = {0};
    for (int key = -1; key <= 1 && colour != MPI_UNDEFINED; key++)
        for (int i = 0; i < from.size; i++)
            if (colour_of(from.ranks[i]) == colour && key_of(from.ranks[i]) == key)
                chosen.ranks[chosen.size++] = from.ranks[i];
    return chosen;
}

static int position(struct members members, int rank)
{
    for (int i = 0; i < members.size; i++)
        if (members.ranks[i] == rank) return i;
    return -1;
}

static struct link part_of(const struct link *parent, int colour)
{
    struct link part = {MPI_COMM_NULL, coloured(parent->local, colour), coloured(parent->remote, colour)};
    bool exists = position(part.local, world_rank) >= 0 && (part.remote.size > 0) == (parent->remote.size > 0);
    return exists ? part : (struct link){.comm = MPI_COMM_NULL};
}

static struct link duplicate(const struct link *parent)
{
    struct link made = *parent;
    MPI_Request request = MPI_REQUEST_NULL;
    if (step % 2)
        MPI_Comm_dup(parent->comm, &made.comm);
    else
        MPI_Comm_idup(parent->comm, &made.comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return made;
}

static struct link split(const struct link *parent)
{
    struct link made = part_of(parent, colour_of(world_rank));
    MPI_Comm_split(parent->comm, colour_of(world_rank), key_of(world_rank), &made.comm);
    return made;
}

static struct link create(const struct link *parent)
{
    struct link made = part_of(parent, 0);
    MPI_Group group = group_of(coloured(parent->local, 0));
    if (parent->remote.size == 0 && step % 2)
        MPI_Comm_create_group(parent->comm, group, 0, &made.comm);
    else
        MPI_Comm_create(parent->comm, group, &made.comm);
    MPI_Group_free(&group);
    return made;
}

static struct link divide(const struct link *parent)
{
    struct link side = split(parent);
    if (side.comm == MPI_COMM_NULL) return side;
    struct link made = {MPI_COMM_NULL, side.local, coloured(parent->local, !colour_of(world_rank))};
    if (made.remote.size == 0) return side;
    int leader = step % made.local.size, remote_leader = step % made.remote.size;
    bool leads = made.local.ranks[leader] == world_rank;
    if (step % 2) {
        MPI_Intercomm_create(side.comm, leader, leads ? parent->comm : MPI_COMM_NULL,
                             position(parent->local, made.remote.ranks[remote_leader]), 0, &made.comm);
    } else {
        MPI_Group own = group_of(made.local), other = group_of(made.remote);
        MPI_Intercomm_create_from_groups(own, leader, leads ? other : MPI_GROUP_NULL, remote_leader, "chain",
                                         MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made.comm);
        MPI_Group_free(&own);
        MPI_Group_free(&other);
    }
    MPI_Comm_free(&side.comm);
    return made;
}

static struct link merge(const struct link *parent)
{
    int ours = parent->local.ranks[0], theirs = parent->remote.ranks[0];
    int high = choice(3, ours, 2), remote_high = choice(3, theirs, 2);
    bool second = high == remote_high ? ours > theirs : high;
    struct link made = {.local = second ? parent->remote : parent->local};
    const struct members *rest = second ? &parent->local : &parent->remote;
    for (int i = 0; i < rest->size; i++) made.local.ranks[made.local.size++] = rest->ranks[i];
    MPI_Intercomm_merge(parent->comm, high * 5, &made.comm);
    return made;
}

static struct link derive(const struct link *parent)
{
    switch (choice(4, 0, 8)) {
    case 0:
        return duplicate(parent);
    case 1:
        return split(parent);
    case 2:
        return create(parent);
    default:
        return parent->remote.size ? merge(parent) : divide(parent);
    }
}

/* Each communicator keeps unreceived messages with tag 0 while its descendants are made with that tag. They must
 * neither be taken nor turn up in another communicator. */
static void follow_chain(const struct link *link, int left)
{
    CHECK((link->comm == MPI_COMM_NULL) == (link->local.size == 0));
    if (link->comm == MPI_COMM_NULL) return;
    check_members(link->comm, link->local, link->remote);
    int reached = link->remote.size ? link->remote.size : link->local.size, heard;
    MPI_Request requests[MOST_RANKS];
    for (int i = 0; i < reached; i++) MPI_Isend(&left, 1, MPI_INT, i, 0, link->comm, &requests[i]);
    if (left > 0) {
        step++;
        struct link next = derive(link);
        follow_chain(&next, left - 1);
        if (next.comm != MPI_COMM_NULL) MPI_Comm_free(&next.comm);
    }
    for (int i = 0; i < reached; i++) {
        MPI_Recv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, link->comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(heard, left);
    }
    for (int i = 0; i < reached; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static MPI_Comm join_halves(MPI_Comm half)
{
    MPI_Comm inter;
    CHECK(!MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !(world_rank % 2), 9, &inter));
    check_members(inter, every(world_rank % 2, 2), every(!(world_rank % 2), 2));
    return inter;
}

static void wildcards_do_not_take_the_leaders_messages(MPI_Comm half)
{
    MPI_Request request;
    int heard;
    MPI_Irecv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    MPI_Comm inter = join_halves(half);
    MPI_Send(&world_rank, 1, MPI_INT, world_rank, 1, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(heard, world_rank);
    MPI_Comm_free(&inter);
}

static void the_peer_may_be_an_intercommunicator(MPI_Comm half)
{
    MPI_Comm inter = join_halves(half), second;
    int likeness;
    MPI_Intercomm_create(half, 1, inter, 1, 0, &second);
    check_members(second, every(world_rank % 2, 2), every(!(world_rank % 2), 2));
    MPI_Comm_compare(inter, second, &likeness);
    CHECK_EQUAL(likeness, MPI_CONGRUENT);
    MPI_Comm_compare(inter, half, &likeness);
    CHECK_EQUAL(likeness, MPI_UNEQUAL);
    MPI_Comm_free(&second);
    MPI_Comm_free(&inter);
}

static void a_leaders_mistake_reaches_all_its_members(MPI_Comm half)
{
    MPI_Comm made = MPI_COMM_SELF;
    int code = MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 99, 0, &made);
    CHECK_ERROR(code, MPI_ERR_RANK, "remote_leader is 99");
    CHECK(made == MPI_COMM_NULL);
    CHECK_ERROR(MPI_Intercomm_create(half, 0, MPI_COMM_NULL, 0, 0, &made), MPI_ERR_COMM, "peer_comm");
    CHECK_ERROR(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 0, MPI_ANY_TAG, &made), MPI_ERR_TAG, "tag");
    CHECK_ERROR(MPI_Intercomm_create(half, 99, MPI_COMM_WORLD, 0, 0, &made), MPI_ERR_RANK, "local_leader");
    code = MPI_Intercomm_create(MPI_COMM_WORLD, 0, MPI_COMM_WORLD, 1, 0, &made);
    CHECK_ERROR(code, MPI_ERR_GROUP, "overlap");
}

/* Rank 2 is on both sides, but neither leader is on the other's. */
static void hidden_overlap_fails_both_sides(void)
{
    MPI_Comm sides[2], made;
    for (int leader = 0; leader < 2; leader++)
        MPI_Comm_split(MPI_COMM_WORLD, world_rank == leader || world_rank == 2 ? 0 : MPI_UNDEFINED, 0, &sides[leader]);
    for (int leader = 0; leader < 2; leader++) {
        if (sides[leader] == MPI_COMM_NULL) continue;
        CHECK_ERROR(MPI_Intercomm_create(sides[leader], 0, MPI_COMM_WORLD, !leader, 0, &made), MPI_ERR_GROUP,
                    "overlap");
        MPI_Comm_free(&sides[leader]);
    }
}

static void each_kind_refuses_the_others_calls(MPI_Comm half)
{
    MPI_Comm inter = join_halves(half), made;
    MPI_Group group;
    int size;
    CHECK_ERROR(MPI_Intercomm_merge(half, 0, &made), MPI_ERR_COMM, "not an intercommunicator");
    CHECK_ERROR(MPI_Comm_remote_size(half, &size), MPI_ERR_COMM, "not an intercommunicator");
    CHECK_ERROR(MPI_Comm_remote_group(half, &group), MPI_ERR_COMM, "not an intercommunicator");
    CHECK_ERROR(MPI_Intercomm_create(inter, 0, MPI_COMM_WORLD, 0, 0, &made), MPI_ERR_COMM, "is an intercommunicator");
    CHECK_ERROR(MPI_Comm_create_group(inter, MPI_GROUP_EMPTY, 0, &made), MPI_ERR_COMM, "is an intercommunicator");
    CHECK_ERROR(MPI_Cart_create(inter, 0, NULL, NULL, 0, &made), MPI_ERR_COMM, "is an intercommunicator");
    MPI_Comm_remote_group(inter, &group);
    CHECK_ERROR(MPI_Comm_create(inter, group, &made), MPI_ERR_GROUP, "not in the communicator");
    MPI_Group_free(&group);
    MPI_Comm_free(&inter);
}

int main(void)
{
    start_job();
    for (int chain = 0; chain < CHAINS; chain++) {
        struct link world = {.local = every(0, 1)};
        step = chain * CHAIN_LENGTH;
        MPI_Comm_dup(MPI_COMM_WORLD, &world.comm);
        follow_chain(&world, CHAIN_LENGTH);
        MPI_Comm_free(&world.comm);
    }

    MPI_Comm half;
    return_errors();
    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &half);
    wildcards_do_not_take_the_leaders_messages(half);
    the_peer_may_be_an_intercommunicator(half);
    a_leaders_mistake_reaches_all_its_members(half);
    hidden_overlap_fails_both_sides();
    each_kind_refuses_the_others_calls(half);
    MPI_Comm_free(&half);
    return MPI_Finalize();
}
