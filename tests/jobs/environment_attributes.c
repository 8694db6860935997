/* Attributes of communicators and datatypes. */
#include <limits.h>

#include "check_error.h"

static char deleted[64];
static int delete_result;

static int note_deletion(MPI_Comm comm, int key, void *value, void *extra_state)
{
    int size, finalized;
    CHECK(key != MPI_KEYVAL_INVALID && extra_state == deleted);
    MPI_Finalized(&finalized);
    CHECK(!finalized && MPI_Comm_size(comm, &size) == MPI_SUCCESS);
    if (delete_result == MPI_SUCCESS) strncat(deleted, value, 1);
    return delete_result;
}

static void check_deleted(const char *expected)
{
    CHECK(strcmp(deleted, expected) == 0);
    deleted[0] = '\0';
}

/* The copy is the text's next letter. A '-' is not copied, and a '!' fails. */
static int copy_next_letter(MPI_Comm comm, int key, void *extra_state, void *in, void *out, int *flag)
{
    void *seen;
    MPI_Comm_get_attr(comm, key, &seen, flag);
    CHECK(seen == in && extra_state == deleted);
    char *next = *(char **)out = (char *)in + 1;
    *flag = *next != '-';
    return *next == '!' ? MPI_ERR_IO : MPI_SUCCESS;
}

static int attach(MPI_Comm comm, MPI_Comm_copy_attr_function *copy, const char *text)
{
    int key;
    MPI_Comm_create_keyval(copy, note_deletion, &key, deleted);
    MPI_Comm_set_attr(comm, key, (void *)text);
    return key;
}

static void copies_follow_their_callbacks(void)
{
    MPI_Comm parent, child;
    MPI_Comm_dup(MPI_COMM_WORLD, &parent);
    int keys[] = {attach(parent, MPI_COMM_DUP_FN, "a"), attach(parent, MPI_COMM_NULL_COPY_FN, "b"),
                  attach(parent, copy_next_letter, "cd"), attach(parent, copy_next_letter, "e-")};
    int first_key = keys[0], flag;
    for (size_t i = 0; i < LENGTH(keys); i++) MPI_Comm_free_keyval(&keys[i]);
    CHECK_EQUAL(keys[0], MPI_KEYVAL_INVALID);
    MPI_Comm_dup(parent, &child);
    MPI_Comm_free(&child);
    check_deleted("da");

    int failing = attach(parent, copy_next_letter, "f!");
    CHECK_ERROR(MPI_Comm_dup(parent, &child), MPI_ERR_IO, "copy callback");
    check_deleted("da");
    MPI_Keyval_free(&failing);
    MPI_Comm_free(&parent);
    check_deleted("fecba");
    CHECK_ERROR(MPI_Attr_get(MPI_COMM_WORLD, first_key, &(void *){NULL}, &flag), MPI_ERR_KEYVAL, "freed");
}

static void a_failed_deletion_keeps_the_value(void)
{
    MPI_Comm comm;
    char *value, other[] = "c";
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    int key = attach(comm, MPI_COMM_NULL_COPY_FN, "a"), flag;
    delete_result = MPI_ERR_IO;
    CHECK_ERROR(MPI_Comm_set_attr(comm, key, other), MPI_ERR_IO, "delete callback");
    CHECK_ERROR(MPI_Comm_delete_attr(comm, key), MPI_ERR_IO, "delete callback");
    CHECK_ERROR(MPI_Comm_free(&comm), MPI_ERR_IO, "delete callback");
    delete_result = MPI_SUCCESS;
    MPI_Comm_get_attr(comm, key, &value, &flag);
    CHECK(flag && *value == 'a');
    MPI_Attr_put(comm, key, other);
    MPI_Attr_delete(comm, key);
    MPI_Attr_get(comm, key, &value, &flag);
    CHECK(!flag);
    MPI_Comm_free(&comm);
    MPI_Comm_free_keyval(&key);
    check_deleted("ac");
}

static int count_deletion(MPI_Datatype type, int key, void *value, void *extra_state)
{
    CHECK(type != MPI_DATATYPE_NULL && key != MPI_KEYVAL_INVALID && !extra_state);
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void datatypes_have_them_too(void)
{
    int key, flag, deletions = 0, *value;
    MPI_Datatype copy;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &key, NULL);
    MPI_Type_set_attr(MPI_INT, key, &deletions);
    MPI_Type_dup(MPI_INT, &copy);
    MPI_Type_get_attr(copy, key, &value, &flag);
    CHECK(flag && value == &deletions);
    MPI_Type_free(&copy);
    MPI_Type_delete_attr(MPI_INT, key);
    CHECK_EQUAL(deletions, 2);
    CHECK_ERROR(MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL), MPI_ERR_KEYVAL, "made for datatypes");
    CHECK_ERROR(MPI_Type_set_attr(MPI_DATATYPE_NULL, key, NULL), MPI_ERR_TYPE, "MPI_DATATYPE_NULL");
    MPI_Type_free_keyval(&key);
}

static int predefined(int key)
{
    int *value, flag = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &flag);
    CHECK(flag);
    CHECK_ERROR(MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL), MPI_ERR_KEYVAL, "predefined");
    return *value;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    copies_follow_their_callbacks();
    a_failed_deletion_keeps_the_value();
    datatypes_have_them_too();

    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK_EQUAL(predefined(MPI_TAG_UB), INT_MAX);
    CHECK_EQUAL(predefined(MPI_IO), MPI_ANY_SOURCE);
    CHECK_EQUAL(predefined(MPI_APPNUM), 0);
    CHECK(predefined(MPI_UNIVERSE_SIZE) >= size);

    attach(MPI_COMM_SELF, MPI_COMM_NULL_COPY_FN, "a");
    attach(MPI_COMM_WORLD, MPI_COMM_NULL_COPY_FN, "w");
    attach(MPI_COMM_SELF, MPI_COMM_NULL_COPY_FN, "b");
    CHECK_EQUAL(MPI_Finalize(), MPI_SUCCESS);
    check_deleted("baw");
    return 0;
}
