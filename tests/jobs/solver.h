/* A conjugate-gradient solver whose every bit depends on every message arriving once and in order.
 *
 * Each rank owns a slab of a grid, in a ring of ranks. The operator is a shifted Laplacian that also couples each point
 * to the same one in the neighbours' slabs, so a step trades whole slabs as well as rows and strided columns. */
#pragma once

#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

enum { COLUMNS = 640, STEPS = 6, NOTES = 12, NOTE_TAG = 100 };

struct solver {
    int rank, size, before, after, rows, points;
    useconds_t nap; /* Of rank 0 in each step, while messages are in flight. */
    MPI_Datatype column, alternate;
    double *x, *r, *p, *q;
    struct halo {
        double *slab, *alternate, *row, *band, *column, corner;
    } halos[2];
};

static inline double *vector(int count)
{
    return allocate((size_t)count * sizeof(double));
}

static inline struct solver solver_new(int rows)
{
    struct solver s = {.rows = rows, .points = rows * COLUMNS};
    MPI_Comm_rank(MPI_COMM_WORLD, &s.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &s.size);
    s.before = (s.rank + s.size - 1) % s.size;
    s.after = (s.rank + 1) % s.size;
    MPI_Type_vector(rows, 1, COLUMNS, MPI_DOUBLE, &s.column);
    MPI_Type_vector(s.points / 2, 1, 2, MPI_DOUBLE, &s.alternate);
    MPI_Type_commit(&s.column);
    MPI_Type_commit(&s.alternate);
    s.x = vector(s.points), s.r = vector(s.points), s.p = vector(s.points), s.q = vector(s.points);
    for (int side = 0; side < 2; side++)
        s.halos[side] =
            (struct halo){vector(s.points), vector(s.points), vector(COLUMNS), vector(10 * COLUMNS), vector(rows), 0};
    return s;
}

static inline void solver_free(struct solver *s)
{
    MPI_Type_free(&s->column);
    MPI_Type_free(&s->alternate);
    free(s->x), free(s->r), free(s->p), free(s->q);
    for (struct halo *h = s->halos; h < s->halos + 2; h++)
        free(h->slab), free(h->alternate), free(h->row), free(h->band), free(h->column);
}

/* All under one tag, so that only their order tells them apart. */
static inline void start_trade(struct solver *s, int side, MPI_Request *requests)
{
    struct halo *h = &s->halos[side];
    const struct {
        void *to;
        int count;
        MPI_Datatype type;
        int arriving_count;
        MPI_Datatype arriving_type;
    } parts[] = {
        {&h->corner, 1, MPI_DOUBLE, 1, MPI_DOUBLE},
        {h->slab, s->points, MPI_DOUBLE, s->points, MPI_DOUBLE},
        {h->row, COLUMNS, MPI_DOUBLE, COLUMNS, MPI_DOUBLE},
        {h->alternate, 1, s->alternate, 1, s->alternate},
        {h->column, 1, s->column, s->rows, MPI_DOUBLE},
        {h->band, 10 * COLUMNS, MPI_DOUBLE, 10 * COLUMNS, MPI_DOUBLE},
    };
    for (size_t i = 0; i < LENGTH(parts); i++) {
        MPI_Isend(s->p, parts[i].count, parts[i].type, side ? s->before : s->after, side, MPI_COMM_WORLD, requests++);
        MPI_Irecv(parts[i].to, parts[i].arriving_count, parts[i].arriving_type, side ? s->after : s->before, side,
                  MPI_COMM_WORLD, requests++);
    }
}

static inline void apply_halo(struct solver *s, const struct halo *h)
{
    const double weight = 0.05;
    for (int i = 0; i < s->points; i++) s->q[i] -= weight * (h->slab[i] + h->alternate[i]);
    for (int i = 0; i < COLUMNS; i++) s->q[i] -= weight * h->row[i];
    for (int i = 0; i < 10 * COLUMNS; i++) s->q[i] -= weight * h->band[i];
    for (int i = 0; i < s->rows; i++) s->q[(ptrdiff_t)i * COLUMNS] -= weight * h->column[i];
    s->q[0] -= weight * h->corner;
}

/* q = A p. The sender is away while it computes, so on `ring` its neighbours read its memory. */
static inline void multiply(struct solver *s)
{
    MPI_Request requests[24];
    start_trade(s, 0, requests);
    if (s->nap && s->rank == 0) usleep(s->nap);
    start_trade(s, 1, requests + LENGTH(requests) / 2);
    for (int i = 0; i < s->points; i++)
        s->q[i] = 2.7 * s->p[i] - (i > 0 ? s->p[i - 1] : 0) - (i + 1 < s->points ? s->p[i + 1] : 0);
    MPI_Waitall(LENGTH(requests), requests, MPI_STATUSES_IGNORE);
    apply_halo(s, &s->halos[0]);
    apply_halo(s, &s->halos[1]);
}

static inline double dot(const struct solver *s, const double *a, const double *b)
{
    double sum = 0;
    for (int i = 0; i < s->points; i++) sum += a[i] * b[i];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

/* Returns the residual's square, as a share of the first. */
static inline double iterate(struct solver *s)
{
    double first = dot(s, s->r, s->r), residual = first;
    for (int step = 0; step < STEPS; step++) {
        multiply(s);
        double alpha = residual / dot(s, s->p, s->q), last = residual;
        for (int i = 0; i < s->points; i++) s->x[i] += alpha * s->p[i], s->r[i] -= alpha * s->q[i];
        residual = dot(s, s->r, s->r);
        for (int i = 0; i < s->points; i++) s->p[i] = s->r[i] + residual / last * s->p[i];
    }
    return residual / first;
}

static inline uint64_t digest(const double *values, int count)
{
    uint64_t state = 0, bits;
    for (int i = 0; i < count; i++) memcpy(&bits, &values[i], sizeof bits), state = (state ^ bits) * 0x100000001b3U;
    return random_next(&state);
}

/* Solves the same system each time, and returns a digest of all ranks' results. Some messages stay unmatched, and a
 * long collective runs, from its start to its end. */
static inline uint64_t solve(struct solver *s)
{
    uint64_t seed = (uint64_t)s->rank, result;
    double *total = vector(s->points);
    MPI_Request summing;
    for (int i = 0; i < s->points; i++) s->x[i] = 0, total[i] = s->r[i] = s->p[i] = random_below(&seed, 1000);
    for (int note = 0; note < NOTES; note++) MPI_Send(&note, 1, MPI_INT, s->after, NOTE_TAG, MPI_COMM_WORLD);
    MPI_Iallreduce(MPI_IN_PLACE, total, s->points, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &summing);
    CHECK(iterate(s) < 0.01);
    MPI_Wait(&summing, MPI_STATUS_IGNORE);
    for (int note = 0, arrived; note < NOTES; note++) {
        MPI_Recv(&arrived, 1, MPI_INT, MPI_ANY_SOURCE, NOTE_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(arrived, note);
    }
    result = digest(s->x, s->points) + digest(total, s->points);
    free(total);
    MPI_Allreduce(MPI_IN_PLACE, &result, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return result;
}
