// ranks: 1
/* The calls on datatypes and operations that need no other process, with good input and bad. */
#include <limits.h>

#include "check_error.h"

#define INTS(...) ((const int[]){__VA_ARGS__})
#define ADDRESSES(...) ((const MPI_Aint[]){__VA_ARGS__})
#define COUNTS(...) ((const MPI_Count[]){__VA_ARGS__})
#define TYPES(...) ((const MPI_Datatype[]){__VA_ARGS__})
#define WORLD MPI_COMM_WORLD

static MPI_Datatype type;

/* Builds lists like "1 2 3". */
static void append(char *text, long long number)
{
    sprintf(text + strlen(text), *text && text[strlen(text) - 1] != '|' ? " %lld" : "%lld", number);
}

static void check_text(const char *actual, const char *expected)
{
    if (strcmp(actual, expected) != 0) fprintf(stderr, "got \"%s\", expected \"%s\"\n", actual, expected);
    CHECK(strcmp(actual, expected) == 0);
}

/* `contents` is "integers|addresses|large counts". */
static void check_contents(int combiner, const char *contents)
{
    MPI_Count lengths[4], counts[16];
    MPI_Aint addresses[16];
    MPI_Datatype types[16];
    int integers[16], found;
    char text[256] = "";
    MPI_Type_get_envelope_c(type, &lengths[0], &lengths[1], &lengths[2], &lengths[3], &found);
    CHECK_EQUAL(found, combiner);
    CHECK_EQUAL(MPI_Type_get_contents_c(type, 16, 16, 16, 16, integers, addresses, counts, types), MPI_SUCCESS);
    for (int sort = 0; sort < 3; sort++) {
        if (sort > 0) memcpy(text + strlen(text), "|", 2);
        for (int i = 0; i < lengths[sort]; i++)
            append(text, sort == 0 ? integers[i] : sort == 1 ? addresses[i] : counts[i]);
    }
    if (contents) check_text(text, contents);
    for (int i = 0; i < lengths[3]; i++) CHECK(types[i] == MPI_INT);
}

/* `places` lists, in ints, where one element of `type` has its data. Frees the type. */
static void check_type(int combiner, const char *contents, int lb, int extent, const char *places)
{
    int memory[200], packed[200], position = 0, size;
    char text[256] = "";
    MPI_Aint found_lb, found_extent;
    for (int i = 0; i < 200; i++) memory[i] = i - 100;
    MPI_Type_commit(&type);
    MPI_Type_size(type, &size);
    MPI_Type_get_extent(type, &found_lb, &found_extent);
    CHECK_EQUAL(MPI_Pack(memory + 100, 1, type, packed, sizeof packed, &position, WORLD), MPI_SUCCESS);
    for (int i = 0; i < position / 4; i++) append(text, packed[i]);
    check_text(text, places);
    CHECK(position == size && found_lb == 4 * lb && found_extent == 4 * extent);
    check_contents(combiner, contents);
    CHECK(MPI_Type_free(&type) == MPI_SUCCESS && type == MPI_DATATYPE_NULL);
}

static void test_constructors(void)
{
    MPI_Type_contiguous(3, MPI_INT, &type);
    check_type(MPI_COMBINER_CONTIGUOUS, "3||", 0, 3, "0 1 2");
    MPI_Type_vector(2, 2, -3, MPI_INT, &type);
    check_type(MPI_COMBINER_VECTOR, "2 2 -3||", -3, 5, "0 1 -3 -2");
    MPI_Type_create_hvector(2, 1, 12, MPI_INT, &type);
    check_type(MPI_COMBINER_HVECTOR, "2 1|12|", 0, 4, "0 3");
    MPI_Type_create_hvector_c(2, 1, 12, MPI_INT, &type);
    check_type(MPI_COMBINER_HVECTOR, "||2 1 12", 0, 4, "0 3");
    MPI_Type_indexed(3, INTS(2, 0, 1), INTS(4, -50, 1), MPI_INT, &type);
    check_type(MPI_COMBINER_INDEXED, "3 2 0 1 4 -50 1||", 1, 5, "4 5 1");
    MPI_Type_create_hindexed(2, INTS(1, 2), ADDRESSES(-4, 8), MPI_INT, &type);
    check_type(MPI_COMBINER_HINDEXED, "2 1 2|-4 8|", -1, 5, "-1 2 3");
    MPI_Type_create_indexed_block_c(2, 2, COUNTS(5, 0), MPI_INT, &type);
    check_type(MPI_COMBINER_INDEXED_BLOCK, "||2 2 5 0", 0, 7, "5 6 0 1");
    MPI_Type_create_hindexed_block(2, 1, ADDRESSES(4, 16), MPI_INT, &type);
    check_type(MPI_COMBINER_HINDEXED_BLOCK, "2 1|4 16|", 1, 4, "1 4");
    MPI_Type_create_struct(2, INTS(1, 2), ADDRESSES(0, 8), TYPES(MPI_INT, MPI_INT), &type);
    check_type(MPI_COMBINER_STRUCT, "2 1 2|0 8|", 0, 4, "0 2 3");
    MPI_Type_create_struct(0, NULL, NULL, NULL, &type);
    check_type(MPI_COMBINER_STRUCT, "0||", 0, 0, "");
    MPI_Type_create_resized(MPI_INT, -8, 40, &type);
    check_type(MPI_COMBINER_RESIZED, "|-8 40|", -2, 10, "0");
    MPI_Type_dup(MPI_INT, &type);
    check_type(MPI_COMBINER_DUP, "||", 0, 1, "0");
}

static void test_arrays(void)
{
    char contents[64];
    MPI_Type_create_subarray(2, INTS(4, 10), INTS(2, 3), INTS(1, 5), MPI_ORDER_C, MPI_INT, &type);
    check_type(MPI_COMBINER_SUBARRAY, NULL, 0, 40, "15 16 17 25 26 27");
    MPI_Type_create_subarray_c(2, COUNTS(10, 4), COUNTS(3, 2), COUNTS(5, 1), MPI_ORDER_FORTRAN, MPI_INT, &type);
    sprintf(contents, "2 %d||10 4 3 2 5 1", MPI_ORDER_FORTRAN);
    check_type(MPI_COMBINER_SUBARRAY, contents, 0, 40, "15 16 17 25 26 27");

    const int distribs[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}, dargs[] = {MPI_DISTRIBUTE_DFLT_DARG, 3};
    MPI_Type_create_darray(4, 3, 2, INTS(3, 10), distribs, dargs, INTS(2, 2), MPI_ORDER_C, MPI_INT, &type);
    check_type(MPI_COMBINER_DARRAY, NULL, 0, 30, "23 24 25 29");
    MPI_Type_create_darray_c(4, 1, 2, COUNTS(3, 5), distribs, dargs, INTS(2, 2), MPI_ORDER_FORTRAN, MPI_INT, &type);
    sprintf(contents, "4 1 2 %d %d %d 3 2 2 %d||3 5", distribs[0], distribs[1], dargs[0], MPI_ORDER_FORTRAN);
    check_type(MPI_COMBINER_DARRAY, contents, 0, 15, "9 10 12 13");
}

static void test_decoding_outlives_the_parts(void)
{
    MPI_Datatype part, outer;
    int integer;
    MPI_Type_vector(2, 1, 2, MPI_INT, &part);
    MPI_Type_contiguous(2, part, &outer);
    MPI_Type_free(&part);
    CHECK_ERROR(MPI_Type_get_contents(outer, 0, 0, 1, &integer, NULL, &type), MPI_ERR_ARG, "max_integers is 0");
    MPI_Type_get_contents(outer, 1, 0, 1, &integer, NULL, &type);
    MPI_Type_free(&outer);
    check_type(MPI_COMBINER_VECTOR, "2 1 2||", 0, 3, "0 2");
}

static void test_elements_and_large_sizes(void)
{
    MPI_Status status = {0};
    MPI_Count wide;
    int count;
    MPI_Type_contiguous(2, MPI_DOUBLE_INT, &type);
    MPI_Status_set_elements(&status, type, 7);
    CHECK(MPI_Get_count(&status, MPI_BYTE, &count) == MPI_SUCCESS && count == 3 * 12 + 8);
    CHECK(MPI_Get_count(&status, type, &count) == MPI_SUCCESS && count == MPI_UNDEFINED);
    CHECK(MPI_Get_elements(&status, type, &count) == MPI_SUCCESS && count == 7);
    CHECK(MPI_Get_elements(&status, MPI_DOUBLE, &count) == MPI_SUCCESS && count == MPI_UNDEFINED);
    MPI_Type_free(&type);

    MPI_Type_vector(INT_MAX, 3, 5, MPI_SHORT, &type);
    MPI_Type_commit(&type);
    CHECK(MPI_Type_size(type, &count) == MPI_SUCCESS && count == MPI_UNDEFINED);
    CHECK(MPI_Pack_size_c(2, type, WORLD, &wide) == MPI_SUCCESS && wide == 12LL * INT_MAX);
    MPI_Status_set_elements_x(&status, type, 6LL * INT_MAX);
    CHECK(MPI_Get_count(&status, type, &count) == MPI_SUCCESS && count == 2);
    CHECK(MPI_Get_elements_c(&status, type, &wide) == MPI_SUCCESS && wide == 6LL * INT_MAX);
    CHECK_ERROR(MPI_Pack_size(INT_MAX, type, WORLD, &count), MPI_ERR_COUNT, "overflow");
    MPI_Type_free(&type);
}

static void test_names_and_selection(void)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Datatype again;
    MPI_Type_get_name(MPI_LONG_LONG, name, &length); /* A synonym has the name of its original. */
    check_text(name, "MPI_LONG_LONG_INT");
    MPI_Type_get_name(MPI_C_FLOAT_COMPLEX, name, &length);
    check_text(name, "MPI_C_COMPLEX");
    MPI_Type_dup(MPI_INT, &type);
    CHECK(MPI_Type_get_name(type, name, &length) == MPI_SUCCESS && length == 0);
    MPI_Type_set_name(type, " mine  ");
    MPI_Type_get_name(type, name, &length);
    check_text(name, " mine");
    MPI_Type_free(&type);

    CHECK(MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &type) == MPI_SUCCESS && type == MPI_COMPLEX16);
    CHECK_ERROR(MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 3, &type), MPI_ERR_ARG, "size is 3");
    CHECK(MPI_Type_get_value_index(MPI_LONG, MPI_INT, &type) == MPI_SUCCESS && type == MPI_LONG_INT);
    CHECK(MPI_Type_get_value_index(MPI_REAL, MPI_REAL, &type) == MPI_SUCCESS && type == MPI_DATATYPE_NULL);

    double sum = 1;
    MPI_Type_create_f90_real(7, 30, &type);
    MPI_Type_create_f90_real(7, 30, &again);
    CHECK(again == type && MPI_Reduce_local(&(double){2}, &sum, 1, type, MPI_SUM) == MPI_SUCCESS && sum == 3);
    check_contents(MPI_COMBINER_F90_REAL, "7 30||");
    CHECK_ERROR(MPI_Type_free(&type), MPI_ERR_TYPE, "predefined");
    MPI_Type_create_f90_integer(10, &type);
    CHECK(MPI_Type_size(type, &length) == MPI_SUCCESS && length == 8);
    CHECK_ERROR(MPI_Type_create_f90_complex(34, MPI_UNDEFINED, &type), MPI_ERR_ARG, "precision 34");
}

static void test_absolute_addresses_and_external32(void)
{
    static long number = -3;
    short pair[] = {1, 2};
    MPI_Aint addresses[2], position = 1, size;
    char packed[9] = "";
    MPI_Get_address(&number, &addresses[0]);
    MPI_Get_address(pair, &addresses[1]);
    MPI_Type_create_struct(2, INTS(1, 2), addresses, TYPES(MPI_LONG, MPI_SHORT), &type);
    MPI_Type_commit(&type);
    CHECK(MPI_Pack_external_size("external32", 1, type, &size) == MPI_SUCCESS && size == 8);
    MPI_Pack_external("external32", MPI_BOTTOM, 1, type, packed, sizeof packed, &position);
    CHECK(position == 9 && memcmp(packed, "\0\xff\xff\xff\xfd\0\1\0\2", 9) == 0);
    number = pair[0] = pair[1] = 0;
    MPI_Unpack_external("external32", packed, sizeof packed, &(MPI_Aint){1}, MPI_BOTTOM, 1, type);
    CHECK(number == -3 && pair[0] == 1 && pair[1] == 2);
    CHECK_ERROR(MPI_Pack_external_size("native", 1, type, &size), MPI_ERR_UNSUPPORTED_DATAREP, "native");
    MPI_Type_free(&type);
}

static void subtract(void *in, void *inout, MPI_Count *count, MPI_Datatype *datatype)
{
    CHECK(*datatype == MPI_INT);
    for (MPI_Count i = 0; i < *count; i++) ((int *)inout)[i] = ((int *)in)[i] - ((int *)inout)[i];
}

static void test_operations(void)
{
    MPI_Op op, stale;
    int values[] = {1, 2, 3}, commutes;
    MPI_Op_create_c(subtract, false, &op);
    CHECK(MPI_Op_commutative(op, &commutes) == MPI_SUCCESS && !commutes);
    MPI_Reduce_local(INTS(10, 20, 30), values, 3, MPI_INT, op);
    stale = op;
    CHECK(MPI_Op_free(&op) == MPI_SUCCESS && op == MPI_OP_NULL);
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Reduce_local(INTS(2, 2, 2), values, 1, type, MPI_PROD);
    CHECK(values[0] == 18 && values[1] == 18 && values[2] == 54);
    MPI_Type_free(&type);

    MPI_Type_create_struct(2, INTS(1, 1), ADDRESSES(0, 4), TYPES(MPI_INT, MPI_FLOAT), &type);
    MPI_Type_commit(&type);
    CHECK_ERROR(MPI_Reduce_local(INTS(1, 2), values, 1, type, MPI_SUM), MPI_ERR_OP, "one predefined type");
    MPI_Type_free(&type);
    CHECK_ERROR(MPI_Reduce_local(INTS(1), values, 1, MPI_FLOAT, MPI_BOR), MPI_ERR_OP,
                "MPI_BOR is not defined on MPI_FLOAT");
    CHECK_ERROR(MPI_Reduce_local(INTS(1), values, 1, MPI_INT, stale), MPI_ERR_OP, "freed");
    CHECK_ERROR(MPI_Reduce_local(values, values, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER, "same buffer");
    CHECK_ERROR(MPI_Reduce_local(MPI_IN_PLACE, values, 1, MPI_INT, MPI_SUM), MPI_ERR_BUFFER, "inbuf");
    CHECK_ERROR(MPI_Op_free(&(MPI_Op){MPI_SUM}), MPI_ERR_OP, "MPI_SUM");
}

static void test_bad_constructors(void)
{
    const int block[] = {MPI_DISTRIBUTE_BLOCK};
    int n;
    CHECK_ERROR(MPI_Type_contiguous(-1, MPI_INT, &type), MPI_ERR_COUNT, "count is -1");
    CHECK_ERROR(MPI_Type_contiguous(1, MPI_DATATYPE_NULL, &type), MPI_ERR_TYPE, "oldtype is MPI_DATATYPE_NULL");
    CHECK_ERROR(MPI_Type_contiguous_c(INT64_MAX / 2, MPI_INT, &type), MPI_ERR_COUNT, "overflow");
    CHECK_ERROR(MPI_Type_vector(1, -2, 1, MPI_INT, &type), MPI_ERR_ARG, "blocklength is -2");
    CHECK_ERROR(MPI_Type_indexed(-3, NULL, NULL, MPI_INT, &type), MPI_ERR_COUNT, "count is -3");
    CHECK_ERROR(MPI_Type_indexed(2, INTS(1, -1), INTS(0, 1), MPI_INT, &type), MPI_ERR_ARG, "array_of_blocklengths[1]");
    CHECK_ERROR(MPI_Type_create_struct(2, INTS(1, 1), ADDRESSES(0, 4), TYPES(MPI_INT, (MPI_Datatype)77), &type),
                MPI_ERR_TYPE, "array_of_types[1]");
    CHECK_ERROR(MPI_Type_create_subarray(1, INTS(4), INTS(2), INTS(3), MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG,
                "array_of_starts[0] is 3");
    CHECK_ERROR(MPI_Type_create_subarray(1, INTS(4), INTS(2), INTS(0), -1, MPI_INT, &type), MPI_ERR_ARG, "order");
    CHECK_ERROR(MPI_Type_create_subarray(0, NULL, NULL, NULL, MPI_ORDER_C, MPI_INT, &type), MPI_ERR_ARG, "ndims");
    CHECK_ERROR(
        MPI_Type_create_subarray(2, INTS(INT_MAX, INT_MAX), INTS(1, 1), INTS(0, 0), MPI_ORDER_C, MPI_INT, &type),
        MPI_ERR_COUNT, "overflow");
    CHECK_ERROR(MPI_Type_create_darray(2, 0, 1, INTS(9), block, INTS(4), INTS(2), MPI_ORDER_C, MPI_INT, &type),
                MPI_ERR_ARG, "array_of_dargs[0] is 4");
    CHECK_ERROR(MPI_Type_create_darray(3, 0, 1, INTS(9), block, INTS(5), INTS(2), MPI_ORDER_C, MPI_INT, &type),
                MPI_ERR_ARG, "product");
    CHECK_ERROR(MPI_Type_get_contents(MPI_INT, 0, 0, 0, NULL, NULL, NULL), MPI_ERR_TYPE, "named");
    CHECK_ERROR(MPI_Type_free(&(MPI_Datatype){MPI_INT}), MPI_ERR_TYPE, "predefined");
    MPI_Type_contiguous_c(1, MPI_INT, &type);
    CHECK_ERROR(MPI_Type_get_envelope(type, &n, &n, &n, &n), MPI_ERR_TYPE, "large counts");
    MPI_Datatype stale = type;
    MPI_Type_free(&type);
    CHECK_ERROR(MPI_Type_free(&stale), MPI_ERR_TYPE, "freed");
    CHECK_ERROR(MPI_Type_size((MPI_Datatype)0, &n), MPI_ERR_TYPE, "no datatype");
}

static void test_bad_packing(void)
{
    int data[4] = {0}, packed[4], position = 8;
    MPI_Type_contiguous(2, MPI_INT, &type);
    CHECK_ERROR(MPI_Pack(data, 1, type, packed, 16, &position, WORLD), MPI_ERR_TYPE, "not been committed");
    MPI_Type_commit(&type);
    CHECK_ERROR(MPI_Pack(NULL, 1, type, packed, 16, &position, WORLD), MPI_ERR_BUFFER, "inbuf is NULL");
    CHECK_ERROR(MPI_Pack(data, 1, type, NULL, 16, &position, WORLD), MPI_ERR_BUFFER, "outbuf is NULL");
    CHECK_ERROR(MPI_Pack(data, -1, type, packed, 16, &position, WORLD), MPI_ERR_COUNT, "incount is -1");
    CHECK_ERROR(MPI_Pack(data, 2, type, packed, 16, &position, WORLD), MPI_ERR_TRUNCATE, "outsize is 16");
    CHECK_ERROR(MPI_Unpack(packed, 15, &position, data, 1, type, WORLD), MPI_ERR_TRUNCATE, "insize is 15");
    CHECK_ERROR(MPI_Unpack(packed, 16, &(int){-4}, data, 1, type, WORLD), MPI_ERR_ARG, "position is -4");
    CHECK(MPI_Pack(NULL, 0, type, NULL, 8, &position, WORLD) == MPI_SUCCESS && position == 8);
    MPI_Type_free(&type);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    test_constructors();
    test_arrays();
    test_decoding_outlives_the_parts();
    test_elements_and_large_sizes();
    test_names_and_selection();
    test_absolute_addresses_and_external32();
    test_operations();
    test_bad_constructors();
    test_bad_packing();
    return MPI_Finalize();
}
