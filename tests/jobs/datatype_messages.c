// ranks: 5
/* Messages whose two ends have different layouts, from a few bytes to many pieces. */
#include "check_error.h"

enum layout { PLAIN, COLUMN, BACKWARDS, RAGGED, STRUCTS, FACE, SLAB, LAYOUTS };
enum { GAP = -1 };

static int rank, ranks;

/* `ints` ints, a multiple of 12, as `count` elements of `type` at `memory + origin`. */
struct buffer {
    enum layout layout;
    int ints, count, origin;
    MPI_Datatype type;
    int *memory;
};

static int span(const struct buffer *buffer)
{
    return 3 * buffer->ints;
}

static int place(const struct buffer *buffer, int i)
{
    const int places[] = {
        [PLAIN] = i,
        [COLUMN] = i / 2 * 6 + i % 2,
        [BACKWARDS] = 2 * (buffer->ints - 1 - i),
        [RAGGED] = i / 3 * 5 + i % 3 + (i % 3 > 0),
        [STRUCTS] = i / 4 * 7 + i % 4 + (i % 4 > 2) * 2,
        [FACE] = i / 6 * 15 + (1 + i / 3 % 2) * 5 + 1 + i % 3,
        [SLAB] = buffer->ints + i,
    };
    return places[buffer->layout];
}

static MPI_Datatype ragged_type(int ints)
{
    MPI_Datatype type;
    int blocks = ints / 3 * 2, *lengths = allocate(blocks * sizeof(int)), *offsets = allocate(blocks * sizeof(int));
    for (int i = 0; i < blocks; i++) {
        lengths[i] = 1 + i % 2;
        offsets[i] = i / 2 * 5 + i % 2 * 2;
    }
    MPI_Type_indexed(blocks, lengths, offsets, MPI_INT, &type);
    free(lengths);
    free(offsets);
    return type;
}

static MPI_Datatype struct_type(void)
{
    MPI_Datatype fields, type;
    MPI_Type_create_struct(2, (int[]){3, 1}, (MPI_Aint[]){0, 20}, (MPI_Datatype[]){MPI_INT, MPI_INT}, &fields);
    MPI_Type_create_resized(fields, 0, 28, &type);
    MPI_Type_free(&fields);
    return type;
}

static struct buffer new_buffer(enum layout layout, int ints)
{
    struct buffer buffer = {.layout = layout, .ints = ints, .count = layout == STRUCTS ? ints / 4 : 1};
    if (layout == PLAIN) MPI_Type_contiguous(ints, MPI_INT, &buffer.type);
    if (layout == COLUMN) MPI_Type_vector(ints / 2, 2, 6, MPI_INT, &buffer.type);
    if (layout == BACKWARDS) MPI_Type_vector(ints, 1, -2, MPI_INT, &buffer.type);
    if (layout == RAGGED) buffer.type = ragged_type(ints);
    if (layout == STRUCTS) buffer.type = struct_type();
    if (layout == FACE)
        MPI_Type_create_subarray(3, (int[]){ints / 6, 3, 5}, (int[]){ints / 6, 2, 3}, (int[]){0, 1, 1}, MPI_ORDER_C,
                                 MPI_INT, &buffer.type);
    if (layout == SLAB)
        MPI_Type_create_subarray(2, (int[]){3, ints}, (int[]){1, ints}, (int[]){1, 0}, MPI_ORDER_C, MPI_INT,
                                 &buffer.type);
    MPI_Type_commit(&buffer.type);
    buffer.origin = layout == BACKWARDS ? place(&buffer, 0) : 0;
    buffer.memory = memset(allocate(span(&buffer) * sizeof(int)), GAP, span(&buffer) * sizeof(int));
    return buffer;
}

/* The first `ints` came from `source`, and nothing else was written. Frees the memory. */
static void check_received(struct buffer *buffer, int ints, int source)
{
    for (int i = 0; i < ints; i++) {
        CHECK_EQUAL(buffer->memory[place(buffer, i)], i * ranks + source);
        buffer->memory[place(buffer, i)] = GAP;
    }
    for (int i = 0; i < span(buffer); i++) CHECK_EQUAL(buffer->memory[i], GAP);
    free(buffer->memory);
}

/* Each rank sends `distance` ranks on. The types are freed while they are in use, and the message may come first. */
static void pass_on(enum layout from, int sent, enum layout to, int room, int distance)
{
    struct buffer out = new_buffer(from, sent), in = new_buffer(to, room);
    int source = (rank + ranks - distance) % ranks, elements;
    MPI_Request send, receive;
    MPI_Status status;
    for (int i = 0; i < sent; i++) out.memory[place(&out, i)] = i * ranks + rank;
    MPI_Isend(out.memory + out.origin, out.count, out.type, (rank + distance) % ranks, 0, MPI_COMM_WORLD, &send);
    MPI_Type_free(&out.type);
    if (rank % 2) MPI_Probe(source, 0, MPI_COMM_WORLD, &status);
    MPI_Irecv(in.memory + in.origin, in.count, in.type, source, 0, MPI_COMM_WORLD, &receive);
    MPI_Type_free(&in.type);

    if (sent > room) {
        CHECK_ERROR(MPI_Wait(&receive, &status), MPI_ERR_TRUNCATE, "");
    } else {
        CHECK_EQUAL(MPI_Wait(&receive, &status), MPI_SUCCESS);
        CHECK(MPI_Get_elements(&status, MPI_INT, &elements) == MPI_SUCCESS && elements == sent);
    }
    CHECK_EQUAL(MPI_Wait(&send, &status), MPI_SUCCESS);
    check_received(&in, sent > room ? room : sent, source);
    free(out.memory);
}

static void add_ends(void *in, void *inout, int *count, MPI_Datatype *datatype)
{
    int size;
    CHECK(MPI_Type_size(*datatype, &size) == MPI_SUCCESS && size == 2 * sizeof(int));
    for (int i = 0; i < 3 * *count; i++) ((int *)inout)[i] += i % 3 == 1 ? 0 : ((int *)in)[i];
}

static void test_reduction_outlives_its_handles(void)
{
    MPI_Datatype type;
    MPI_Op op;
    MPI_Request request;
    int mine[] = {1, 9, rank}, total[] = {0, GAP, 0};
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add_ends, true, &op);
    CHECK_EQUAL(MPI_Iallreduce(mine, total, 1, type, op, MPI_COMM_WORLD, &request), MPI_SUCCESS);
    MPI_Type_free(&type);
    MPI_Op_free(&op);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(total[0] == ranks && total[1] == GAP && total[2] == ranks * (ranks - 1) / 2);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int sizes[] = {12, 600, 6000, 60000};
    for (enum layout from = 0; from < LAYOUTS; from++) {
        for (enum layout to = 0; to < LAYOUTS; to++) {
            int ints = sizes[(from + to) % LENGTH(sizes)];
            pass_on(from, ints, to, ints + (int)from % 2 * 24, (int)(from * LAYOUTS + to) % ranks);
        }
        pass_on(from, 2 * sizes[from % 4], LAYOUTS - 1 - from, sizes[from % 4], 1);
    }
    pass_on(COLUMN, 720000, STRUCTS, 720000, 1);
    test_reduction_outlives_its_handles();
    return MPI_Finalize();
}
