#include "api/mpi/attribute.h"

#include <stdlib.h>

#include "api/mpi/call.h"
#include "api/mpi/datatype.h"
#include "api/mpi/fortran.h"
#include "engine/engine.h"

/* Cast back by the key's kind before it is called. */
typedef void any_callback(void);

typedef void fortran_copy(int *object, int *key, void *extra_state, void *old, void *fresh, int *flag, int *code);
typedef void fortran_delete(int *object, int *key, void *value, void *extra_state, int *code);

struct keyval {
    enum wf_mpi_kind kind; /* Of the objects that it serves: WF_MPI_COMM or WF_MPI_DATATYPE. */
    int handle;
    int references; /* One for each attribute, and one until the program frees it. */
    bool is_freed;
    any_callback *copy, *delete;
    void *extra_state;
    size_t fortran_size; /* Of the integers that the callbacks take, if they are Fortran's. */
};

struct wf_mpi_attribute {
    struct wf_mpi_attribute *next;
    struct keyval *keyval;
    void *value;
    bool is_integer; /* Fortran set it. */
};

/* C is given the address of an integer, which serves for int and MPI_Aint alike: the low bytes come first. */
static void *value_in_c(struct wf_mpi_attribute *attribute)
{
    return attribute->is_integer ? &attribute->value : attribute->value;
}

/* NULL for any other key. */
static const int *predefined_value(int key)
{
    static const int tag_bound = WF_MPI_TAG_UB, host = MPI_PROC_NULL, io = MPI_ANY_SOURCE, clock_is_global = false;
    static const struct {
        int key;
        const int *value;
    } values[] = {
        {MPI_TAG_UB, &tag_bound},
        {MPI_HOST, &host},
        {MPI_IO, &io},
        {MPI_WTIME_IS_GLOBAL, &clock_is_global},
        {MPI_APPNUM, &wf_engine.job.app_number},
        {MPI_UNIVERSE_SIZE, &wf_engine.job.universe_size},
        {MPI_LASTUSEDCODE, &wf_mpi_last_class},
    };
    for (size_t i = 0; i < WF_LENGTH(values); i++)
        if (values[i].key == key) return values[i].value;
    return NULL;
}

static wf_status find_keyval(enum wf_mpi_kind kind, int key, struct keyval **keyval)
{
    *keyval = wf_mpi_handle_find(WF_MPI_KEYVAL, key);
    if (predefined_value(key))
        return wf_mpi_fail(MPI_ERR_KEYVAL, "keyval is predefined, and can only be read from a communicator");
    if (!*keyval) return wf_mpi_bad_handle(MPI_ERR_KEYVAL, WF_MPI_KEYVAL, key, "keyval");
    if ((*keyval)->kind == kind) return WF_OK;
    return wf_mpi_fail(MPI_ERR_KEYVAL, "keyval was made for %s", kind == WF_MPI_COMM ? "datatypes" : "communicators");
}

static wf_status create_keyval(enum wf_mpi_kind kind, any_callback *copy, any_callback *delete, int *key, void *extra)
{
    intptr_t made = 0;
    struct keyval *keyval = wf_mpi_object_new(WF_MPI_KEYVAL, sizeof *keyval, &made);
    if (!keyval) return WF_ERR_NO_MEMORY;
    *key = (int)made;
    *keyval = (struct keyval){
        .kind = kind, .handle = *key, .references = 1, .copy = copy, .delete = delete, .extra_state = extra};
    return WF_OK;
}

static void release_keyval(struct keyval *keyval)
{
    if (--keyval->references > 0) return;
    wf_mpi_handle_free(WF_MPI_KEYVAL, keyval->handle);
    free(keyval);
}

/* Libraries free a key both in its delete callback and afterwards, so that passes while attributes keep it alive. */
static wf_status free_keyval(enum wf_mpi_kind kind, int *key)
{
    struct keyval *keyval = NULL;
    wf_status status = find_keyval(kind, *key, &keyval);
    if (status) return status;
    *key = MPI_KEYVAL_INVALID;
    if (keyval->is_freed) return WF_OK;
    keyval->is_freed = true;
    release_keyval(keyval);
    return WF_OK;
}

static void push(struct wf_mpi_attributes *attributes, struct wf_mpi_attribute *attribute)
{
    attribute->next = attributes->newest;
    attributes->newest = attribute;
}

static struct wf_mpi_attribute *unlink_at(struct wf_mpi_attribute **link)
{
    struct wf_mpi_attribute *attribute = *link;
    *link = attribute->next;
    return attribute;
}

/* The link that points at the key's attribute, or the list's last, which is NULL. */
static struct wf_mpi_attribute **link_to(struct wf_mpi_attributes *attributes, const struct keyval *keyval)
{
    struct wf_mpi_attribute **link = &attributes->newest;
    while (*link && (*link)->keyval != keyval) link = &(*link)->next;
    return link;
}

static wf_status add(struct wf_mpi_attributes *attributes, struct keyval *keyval, void *value, bool is_integer)
{
    struct wf_mpi_attribute *attribute = malloc(sizeof *attribute);
    if (!attribute) return wf_no_memory();
    *attribute = (struct wf_mpi_attribute){.keyval = keyval, .value = value, .is_integer = is_integer};
    keyval->references++;
    push(attributes, attribute);
    return WF_OK;
}

static void drop(struct wf_mpi_attribute *attribute)
{
    release_keyval(attribute->keyval);
    free(attribute);
}

static wf_status call_delete(struct wf_mpi_attribute *attribute, intptr_t object)
{
    struct keyval key = *attribute->keyval;
    if (!key.delete) return WF_OK;
    void *value = value_in_c(attribute);
    int code = MPI_SUCCESS;
    wf_baton_give();
    if (key.fortran_size)
        ((fortran_delete *)key.delete)(&(int){(int)object}, &key.handle, &attribute->value, &key.extra_state, &code);
    else if (key.kind == WF_MPI_COMM)
        code = ((MPI_Comm_delete_attr_function *)key.delete)((MPI_Comm)object, key.handle, value, key.extra_state);
    else
        code = ((MPI_Type_delete_attr_function *)key.delete)((MPI_Datatype)object, key.handle, value, key.extra_state);
    wf_baton_take();
    return wf_mpi_callback_status(code, "attribute's delete callback");
}

/* In either language, a callback that passes the value on leaves it what it was, an address or an integer. */
static int copy_in_c(struct wf_mpi_attribute *attribute, intptr_t object, int *is_copied)
{
    const struct keyval *key = attribute->keyval;
    MPI_Comm_copy_attr_function *on_comm = (MPI_Comm_copy_attr_function *)key->copy;
    MPI_Type_copy_attr_function *on_type = (MPI_Type_copy_attr_function *)key->copy;
    void *old = value_in_c(attribute), *fresh = old;
    int code = key->kind == WF_MPI_COMM
                   ? on_comm((MPI_Comm)object, key->handle, key->extra_state, old, &fresh, is_copied)
                   : on_type((MPI_Datatype)object, key->handle, key->extra_state, old, &fresh, is_copied);
    if (fresh != old) attribute->value = fresh, attribute->is_integer = false;
    return code;
}

static int copy_in_fortran(struct wf_mpi_attribute *attribute, intptr_t object, int *is_copied)
{
    const struct keyval *key = attribute->keyval;
    MPI_Aint old = (MPI_Aint)attribute->value, fresh = old;
    int code = MPI_SUCCESS;
    ((fortran_copy *)key->copy)(&(int){(int)object}, &(int){key->handle}, &(void *){key->extra_state}, &(MPI_Aint){old},
                                &fresh, is_copied, &code);
    if (fresh == old) return code;
    attribute->value = (void *)(key->fortran_size == sizeof(int) ? (int)fresh : fresh);
    attribute->is_integer = true;
    return code;
}

/* Replaces the value with that of the copy, if there is to be one. */
static wf_status call_copy(struct wf_mpi_attribute *attribute, intptr_t object, int *is_copied)
{
    const struct keyval *key = attribute->keyval;
    *is_copied = key->kind == WF_MPI_COMM ? (MPI_Comm_copy_attr_function *)key->copy == MPI_COMM_DUP_FN
                                          : (MPI_Type_copy_attr_function *)key->copy == MPI_TYPE_DUP_FN;
    if (*is_copied || !key->copy) return WF_OK;
    wf_baton_give();
    int code = (key->fortran_size ? copy_in_fortran : copy_in_c)(attribute, object, is_copied);
    wf_baton_take();
    return wf_mpi_callback_status(code, "attribute's copy callback");
}

/* The attribute is off the list while its callback runs, which may therefore change the list freely. */
static wf_status delete_at(struct wf_mpi_attributes *attributes, struct wf_mpi_attribute **link, intptr_t object)
{
    struct wf_mpi_attribute *attribute = unlink_at(link);
    wf_status status = call_delete(attribute, object);
    if (status)
        push(attributes, attribute);
    else
        drop(attribute);
    return status;
}

wf_status wf_mpi_attributes_delete(struct wf_mpi_attributes *attributes, intptr_t object)
{
    wf_status status = WF_OK;
    while (attributes->newest && !status) status = delete_at(attributes, &attributes->newest, object);
    return status;
}

void wf_mpi_attributes_discard(struct wf_mpi_attributes *attributes)
{
    while (attributes->newest) drop(unlink_at(&attributes->newest));
}

wf_status wf_mpi_attributes_copy(const struct wf_mpi_attributes *from, intptr_t object, struct wf_mpi_attributes *to)
{
    /* Callbacks may change `from`, so they work through a snapshot, oldest first. */
    struct wf_mpi_attributes waiting = {0};
    wf_status status = WF_OK;
    for (const struct wf_mpi_attribute *each = from->newest; each && !status; each = each->next)
        status = add(&waiting, each->keyval, each->value, each->is_integer);
    while (waiting.newest && !status) {
        struct wf_mpi_attribute *attribute = unlink_at(&waiting.newest);
        int is_copied = false;
        status = call_copy(attribute, object, &is_copied);
        if (!status && is_copied)
            push(to, attribute);
        else
            drop(attribute);
    }
    wf_mpi_attributes_discard(&waiting);
    return status;
}

struct holder {
    enum wf_mpi_kind kind;
    intptr_t object;
    struct wf_mpi_attributes *attributes;
};

static wf_status set_attribute(struct holder holder, int key, void *value)
{
    struct keyval *keyval = NULL;
    wf_status status = find_keyval(holder.kind, key, &keyval);
    /* Made first, so that it keeps the key alive through the old value's callback. */
    struct wf_mpi_attributes fresh = {0};
    if (!status) status = add(&fresh, keyval, value, false);
    struct wf_mpi_attribute **link = NULL;
    while (!status && *(link = link_to(holder.attributes, keyval)))
        status = delete_at(holder.attributes, link, holder.object);
    if (status)
        wf_mpi_attributes_discard(&fresh);
    else
        push(holder.attributes, fresh.newest);
    return status;
}

static wf_status get_attribute(struct holder holder, int key, void **value, int *flag)
{
    struct keyval *keyval = NULL;
    wf_status status = find_keyval(holder.kind, key, &keyval);
    if (status) return status;
    struct wf_mpi_attribute *attribute = *link_to(holder.attributes, keyval);
    *flag = attribute != NULL;
    if (attribute) *value = value_in_c(attribute);
    return WF_OK;
}

static wf_status delete_attribute(struct holder holder, int key)
{
    struct keyval *keyval = NULL;
    wf_status status = find_keyval(holder.kind, key, &keyval);
    if (status) return status;
    struct wf_mpi_attribute **link = link_to(holder.attributes, keyval);
    return *link ? delete_at(holder.attributes, link, holder.object) : WF_OK;
}

static struct holder comm_holder(const struct wf_comm *comm)
{
    struct wf_mpi_comm *state = wf_mpi_state(comm);
    return (struct holder){WF_MPI_COMM, (intptr_t)state->handle, &state->attributes};
}

wf_status wf_mpi_comm_create_keyval(MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *delete, int *key,
                                    void *extra_state)
{
    return create_keyval(WF_MPI_COMM, (any_callback *)copy, (any_callback *)delete, key, extra_state);
}

wf_status wf_mpi_comm_free_keyval(int *key)
{
    return free_keyval(WF_MPI_COMM, key);
}

wf_status wf_mpi_comm_set_attr(struct wf_comm *comm, int key, void *value)
{
    return set_attribute(comm_holder(comm), key, value);
}

wf_status wf_mpi_comm_get_attr(struct wf_comm *comm, int key, void *value, int *flag)
{
    const int *predefined = predefined_value(key);
    if (!predefined) return get_attribute(comm_holder(comm), key, value, flag);
    *(const int **)value = predefined;
    *flag = true;
    return WF_OK;
}

wf_status wf_mpi_comm_delete_attr(struct wf_comm *comm, int key)
{
    return delete_attribute(comm_holder(comm), key);
}

wf_status wf_mpi_type_create_keyval(MPI_Type_copy_attr_function *copy, MPI_Type_delete_attr_function *delete, int *key,
                                    void *extra_state)
{
    return create_keyval(WF_MPI_DATATYPE, (any_callback *)copy, (any_callback *)delete, key, extra_state);
}

wf_status wf_mpi_type_free_keyval(int *key)
{
    return free_keyval(WF_MPI_DATATYPE, key);
}

static wf_status find_type_holder(MPI_Datatype datatype, struct holder *holder)
{
    struct wf_mpi_datatype *object;
    wf_status status = wf_mpi_find_datatype_object(datatype, "datatype", &object);
    if (!status) *holder = (struct holder){WF_MPI_DATATYPE, (intptr_t)datatype, &object->attributes};
    return status;
}

wf_status wf_mpi_type_set_attr(MPI_Datatype datatype, int key, void *value)
{
    struct holder holder;
    wf_status status = find_type_holder(datatype, &holder);
    return status ? status : set_attribute(holder, key, value);
}

wf_status wf_mpi_type_get_attr(MPI_Datatype datatype, int key, void *value, int *flag)
{
    struct holder holder;
    wf_status status = find_type_holder(datatype, &holder);
    return status ? status : get_attribute(holder, key, value, flag);
}

wf_status wf_mpi_type_delete_attr(MPI_Datatype datatype, int key)
{
    struct holder holder;
    wf_status status = find_type_holder(datatype, &holder);
    return status ? status : delete_attribute(holder, key);
}

void weft_mpi_keyval_from_fortran(int key, size_t integer_size)
{
    wf_baton_take();
    struct keyval *keyval = wf_mpi_handle_find(WF_MPI_KEYVAL, key);
    if (keyval) keyval->fortran_size = integer_size;
    wf_baton_give();
}

/* The key says which kind of object this is. */
static struct wf_mpi_attribute *attribute_or_null(intptr_t object, int key)
{
    const struct keyval *keyval = wf_mpi_handle_find(WF_MPI_KEYVAL, key);
    if (!keyval) return NULL;
    if (keyval->kind == WF_MPI_COMM) {
        const struct wf_comm *comm = wf_mpi_comm_or_null((MPI_Comm)object);
        return comm ? *link_to(&wf_mpi_state(comm)->attributes, keyval) : NULL;
    }
    struct holder holder;
    return find_type_holder((MPI_Datatype)object, &holder) ? NULL : *link_to(holder.attributes, keyval);
}

void weft_mpi_attribute_from_fortran(int object, int key)
{
    wf_baton_take();
    struct wf_mpi_attribute *attribute = attribute_or_null(object, key);
    if (attribute) attribute->is_integer = true;
    wf_baton_give();
}

MPI_Aint weft_mpi_attribute_to_fortran(int object, int key, void *value)
{
    if (predefined_value(key)) return *(int *)value;
    wf_baton_take();
    const struct wf_mpi_attribute *attribute = attribute_or_null(object, key);
    if (attribute && attribute->is_integer) value = attribute->value;
    wf_baton_give();
    return (MPI_Aint)value;
}
