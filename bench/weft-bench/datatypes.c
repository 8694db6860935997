/* Exchanges of scattered data. The size is that of the data; every type has some at the start of each cache line. */
#include "bench.h"

static MPI_Datatype type;
static size_t span;

static void use(MPI_Datatype element, size_t element_bytes, size_t extent)
{
    MPI_Datatype resized;
    size_t count = (size_t)run.size / element_bytes;
    MPI_Type_create_resized(element, 0, (MPI_Aint)extent, &resized);
    MPI_Type_contiguous((int)count, resized, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&resized);
    MPI_Type_free(&element);
    span = count * extent;
}

static void prepare_column(void)
{
    int count = run.size / (int)sizeof(double);
    MPI_Type_vector(count, 1, COLUMN_STRIDE, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    span = (size_t)count * LINE;
}

/* Rows of a padded array: four lines each, the last of them only begun. */
static void prepare_rows(void)
{
    enum { ROW = 25 };
    MPI_Datatype row;
    MPI_Type_contiguous(ROW, MPI_DOUBLE, &row);
    use(row, ROW * sizeof(double), 4 * (size_t)LINE);
}

struct point {
    double place[3];
    short kind;
};

struct particle {
    char flag;
    struct point point;
    int unsent[2];
    int id;
    float weight;
    double also_unsent;
};

_Static_assert(sizeof(struct particle) == LINE, "each particle's flag starts a line");

static void prepare_structs(void)
{
    MPI_Datatype point, particle;
    int bytes;
    MPI_Type_create_struct(2, (int[]){3, 1}, (MPI_Aint[]){0, offsetof(struct point, kind)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_SHORT}, &point);
    MPI_Aint places[] = {0, offsetof(struct particle, point), offsetof(struct particle, id),
                         offsetof(struct particle, weight)};
    MPI_Type_create_struct(4, (int[]){1, 1, 1, 1}, places, (MPI_Datatype[]){MPI_CHAR, point, MPI_INT, MPI_FLOAT},
                           &particle);
    MPI_Type_free(&point);
    MPI_Type_size(particle, &bytes);
    use(particle, (size_t)bytes, LINE);
}

static void exchange(void)
{
    write_lines(run.out, span, run.stamp);
    MPI_Sendrecv(run.out, 1, type, run.peer, 0, run.in, 1, type, run.peer, 0, WORLD, MPI_STATUS_IGNORE);
    check_lines(run.in, span, run.stamp);
}

static void free_type(void)
{
    MPI_Type_free(&type);
}

#define EXCHANGE BYTES, .paired = true, .step = exchange, .finish = free_type

static const struct benchmark members[] = {
    {"column", "one double in eight", EXCHANGE, .prepare = prepare_column, .blocks = column_blocks},
    {"rows", "25 doubles in 32", EXCHANGE, .prepare = prepare_rows, .blocks = twice},
    {"structs", "nested structures with gaps", EXCHANGE, .prepare = prepare_structs, .blocks = twice},
};

const struct group datatypes = GROUP("datatypes", members);
