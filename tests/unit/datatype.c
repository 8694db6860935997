/* Random nested datatypes, held against type maps that are written out in full. */
#include <criterion/criterion.h>
#include <string.h>

#include "engine/datatype/array.h"
#include "tests/jobs/check.h"

enum { MOST_ENTRIES = 3000, MOST_BLOCKS = 40, MOST_SPAN = 256 * WF_KIB, UNTOUCHED = 0xa5 };

struct entry {
    enum { DATA, LOWER_MARKER, UPPER_MARKER } kind;
    ptrdiff_t offset;
    const struct wf_datatype *basic;
};

struct model {
    struct wf_datatype *type;
    size_t count;
    struct entry *entries;
};

struct bounds {
    ptrdiff_t lb, extent, true_lb, true_extent;
    size_t size;
};

static uint64_t state;

static int pick(int least, int most)
{
    return least + random_below(&state, most - least + 1);
}

static struct model empty_model(void)
{
    return (struct model){.entries = malloc((MOST_ENTRIES + 2) * sizeof(struct entry))};
}

static void free_model(struct model model)
{
    if (model.type) wf_datatype_release(model.type);
    free(model.entries);
}

/* The standard's definitions, word for word. */
static struct bounds bounds_of(const struct model *model)
{
    ptrdiff_t low = PTRDIFF_MAX, high = PTRDIFF_MIN, lb = PTRDIFF_MAX, ub = PTRDIFF_MIN, alignment = 1;
    size_t size = 0;
    for (const struct entry *entry = model->entries; entry < model->entries + model->count; entry++) {
        if (entry->kind == LOWER_MARKER) lb = WF_MIN(lb, entry->offset);
        if (entry->kind == UPPER_MARKER) ub = WF_MAX(ub, entry->offset);
        if (entry->kind != DATA) continue;
        low = WF_MIN(low, entry->offset);
        high = WF_MAX(high, entry->offset + (ptrdiff_t)entry->basic->size);
        alignment = WF_MAX(alignment, (ptrdiff_t)entry->basic->alignment);
        size += entry->basic->size;
    }
    if (size == 0) low = high = 0;
    if (lb == PTRDIFF_MAX) {
        lb = low;
        for (ub = high; (ub - lb) % alignment != 0;) ub++;
    }
    return (struct bounds){lb, ub - lb, low, high - low, size};
}

static void add_copies(struct model *model, const struct model *part, ptrdiff_t offset, int64_t length)
{
    ptrdiff_t extent = length > 1 ? bounds_of(part).extent : 0;
    for (int64_t copy = 0; copy < length; copy++) {
        for (size_t i = 0; i < part->count; i++) {
            model->entries[model->count] = part->entries[i];
            model->entries[model->count++].offset += offset + copy * extent;
        }
    }
}

static void set_markers(struct model *model, ptrdiff_t lb, ptrdiff_t extent)
{
    size_t kept = 0;
    for (size_t i = 0; i < model->count; i++)
        if (model->entries[i].kind == DATA) model->entries[kept++] = model->entries[i];
    model->entries[kept++] = (struct entry){LOWER_MARKER, lb, NULL};
    model->entries[kept++] = (struct entry){UPPER_MARKER, lb + extent, NULL};
    model->count = kept;
}

static struct model random_predefined(void)
{
    static const enum wf_predefined common[] = {WF_TYPE_BYTE, WF_TYPE_INT, WF_TYPE_DOUBLE, WF_TYPE_SHORT_INT};
    struct model model = empty_model();
    model.type = &wf_predefined_types[pick(0, 1) ? (int)common[pick(0, 3)] : pick(0, WF_PREDEFINED_TYPES - 1)];
    model.entries[model.count++] = (struct entry){DATA, 0, model.type};
    if (model.type->family == WF_FAMILY_PAIR) {
        const struct wf_datatype *value = model.type->blocks.types[0], *index = model.type->blocks.types[1];
        model.entries[0].basic = value;
        model.entries[model.count++] = (struct entry){DATA, wf_round_up(value->size, index->alignment), index};
    }
    return model;
}

/* Blocks often touch, or lie evenly, so that every way of merging is tried. */
static struct model random_blocks(const struct model parts[2])
{
    int64_t lengths[MOST_BLOCKS], offsets[MOST_BLOCKS];
    struct wf_datatype *types[MOST_BLOCKS];
    bool mixed = pick(0, 2) == 0, listed = mixed || pick(0, 1), ragged = listed && pick(0, 1);
    int room = MOST_ENTRIES / (int)WF_MAX(WF_MAX(parts[0].count, parts[1].count), 1), gap = pick(0, 2);
    int count = pick(!!pick(0, 15), pick(0, 2) ? 4 : MOST_BLOCKS), length = pick(!!pick(0, 15), pick(0, 4) ? 3 : 20);
    count = WF_MIN(count, room);
    length = WF_MIN(length, room / WF_MAX(count, 1));

    struct wf_blocks blocks = {.count = count, .length = length, .in_extents = !mixed && pick(0, 1)};
    ptrdiff_t unit = blocks.in_extents ? bounds_of(&parts[0]).extent : 1;
    blocks.stride = blocks.in_extents ? (pick(0, 2) ? length + gap : pick(-6, 6)) : pick(-40, 200);
    struct model model = empty_model();
    for (int64_t i = 0, next = pick(-3, 3); i < count; i++) {
        const struct model *part = &parts[mixed && pick(0, 1)];
        types[i] = part->type;
        lengths[i] = ragged ? pick(0, length) : length;
        offsets[i] = listed ? next : i * blocks.stride;
        next += lengths[i] * (blocks.in_extents ? 1 : part->type->extent) + (gap == 2 ? pick(-2, 9) : gap);
        add_copies(&model, part, offsets[i] * unit, lengths[i]);
    }
    blocks.type = mixed ? NULL : parts[0].type;
    blocks.types = mixed ? types : NULL;
    blocks.lengths = ragged ? lengths : NULL;
    blocks.offsets = listed ? offsets : NULL;

    if (pick(0, 3)) {
        cr_assert_eq(wf_datatype_new(&blocks, &model.type), WF_OK);
        return model;
    }
    ptrdiff_t lb = pick(-9, 9), extent = pick(0, 1) ? count * blocks.stride * unit : pick(-30, 90);
    set_markers(&model, lb, extent);
    cr_assert_eq(wf_datatype_new_resized(&blocks, lb, extent, &model.type), WF_OK);
    return model;
}

/* Asks of each element of the whole array whether it is in the share of one rank. */
static struct model random_array(const struct model *element)
{
    struct wf_dimension dimensions[3];
    int count = pick(1, 3), lengths[3], ranks[3], rank[3], total = 1;
    for (int d = 0; d < count; d++) {
        int size = pick(1, WF_MIN(14, MOST_ENTRIES / (int)WF_MAX(element->count, 1) / total));
        lengths[d] = pick(1, 5);
        ranks[d] = pick(1, 3);
        rank[d] = pick(0, ranks[d] - 1);
        dimensions[d] = wf_dimension_dealt(size, lengths[d], rank[d], ranks[d]);
        total *= size;
    }
    struct model model = empty_model();
    ptrdiff_t extent = bounds_of(element).extent;
    for (int i = 0; i < total; i++) {
        bool mine = true;
        for (int d = 0, rest = i; d < count; rest /= (int)dimensions[d++].size)
            mine &= rest % dimensions[d].size / lengths[d] % ranks[d] == rank[d];
        add_copies(&model, element, i * extent, mine);
    }
    set_markers(&model, 0, total * extent);
    cr_assert_eq(wf_datatype_new_array(element->type, dimensions, count, &model.type), WF_OK);
    return model;
}

static struct model random_model(int depth)
{
    if (depth == 0) return random_predefined();
    struct model parts[] = {random_model(depth - 1), random_model(pick(0, depth - 1))};
    if (pick(0, 3) == 0) cr_assert_eq(wf_datatype_commit(parts[0].type), WF_OK);
    struct model model = parts[0].count <= MOST_ENTRIES && pick(0, 7) == 0 ? random_array(parts) : random_blocks(parts);
    free_model(parts[0]);
    free_model(parts[1]);
    return model;
}

static void check_bounds(const struct model *model)
{
    const struct wf_datatype *type = model->type;
    struct bounds expected = bounds_of(model);
    CHECK_EQUAL(type->size, expected.size);
    CHECK_EQUAL(type->lb, expected.lb);
    CHECK_EQUAL(type->extent, expected.extent);
    CHECK_EQUAL(type->true_lb, expected.true_lb);
    CHECK_EQUAL(type->true_extent, expected.true_extent);
}

static void check_elements(const struct model *model)
{
    size_t bytes = 0, elements = 0, answer;
    for (size_t i = 0; i < 2 * model->count; i++) {
        const struct wf_datatype *basic = model->entries[i % model->count].basic;
        if (!basic) continue;
        bytes += basic->size;
        elements++;
        if (pick(0, (int)model->count / 8) > 0) continue;
        CHECK(wf_datatype_count_elements(model->type, bytes, &answer) && answer == elements);
        CHECK(wf_datatype_count_bytes(model->type, elements, &answer) && answer == bytes);
        CHECK(basic->size == 1 || !wf_datatype_count_elements(model->type, bytes - 1, &answer));
    }
}

/* Moves all of the bytes, in pieces that start anywhere. Each piece has an allocation to itself, for ASan. */
static void move_in_pieces(const struct wf_datatype *type, char *base, char *packed, size_t bytes, bool unpack)
{
    int longest = pick(0, 2) ? (int)bytes : WF_MAX(12, (int)bytes / 50);
    for (size_t offset = 0, piece; offset < bytes; offset += piece) {
        piece = pick(1, 2 * longest);
        piece = WF_MIN(piece, bytes - offset);
        char *alone = malloc(piece);
        if (unpack) {
            wf_datatype_unpack(type, base, offset, memcpy(alone, packed + offset, piece), piece);
        } else {
            wf_datatype_pack(type, base, offset, alone, piece);
            memcpy(packed + offset, alone, piece);
        }
        free(alone);
    }
}

/* Entries may overlap, but as all data comes from one image, the order of unpacking does not show. */
static bool check_packing(const struct model *model, size_t count)
{
    const struct wf_datatype *type = model->type;
    ptrdiff_t last = (ptrdiff_t)(count - 1) * type->extent, low = type->true_lb + WF_MIN(last, 0);
    size_t span = type->true_extent + labs(last), bytes = count * type->size;
    if (bytes == 0 || span > MOST_SPAN || bytes > MOST_SPAN) return false;

    char *image = malloc(span), *expected_image = memset(malloc(span), UNTOUCHED, span);
    char *packed = malloc(bytes), *expected_packed = malloc(bytes), *end = expected_packed;
    fill_pattern(image, span, state);
    bool in_one_run = true;
    for (size_t i = 0; i < count * model->count; i++) {
        const struct entry *entry = &model->entries[i % model->count];
        if (entry->kind != DATA) continue;
        ptrdiff_t at = (ptrdiff_t)(i / model->count) * type->extent + entry->offset - low;
        in_one_run &= at == end - expected_packed;
        memcpy(expected_image + at, image + at, entry->basic->size);
        end = mempcpy(end, image + at, entry->basic->size);
    }
    CHECK(count == 1 ? in_one_run || !type->dense : in_one_run == type->dense);

    char *base = (char *)((uintptr_t)image - low);
    move_in_pieces(type, base, packed, bytes, false);
    CHECK(memcmp(packed, expected_packed, bytes) == 0);
    memset(image, UNTOUCHED, span);
    move_in_pieces(type, base, packed, bytes, true);
    CHECK(memcmp(image, expected_image, span) == 0);
    free(image), free(expected_image), free(packed), free(expected_packed);
    return true;
}

Test(datatype, random_types_agree_with_their_type_maps)
{
    int packed = 0;
    for (int seed = 0; seed < 6000; seed++) {
        state = seed;
        struct model model = random_model(seed % 5);
        cr_assert_eq(wf_datatype_commit(model.type), WF_OK);
        check_bounds(&model);
        check_elements(&model);
        packed += check_packing(&model, pick(1, pick(0, 2) ? 3 : 150));
        free_model(model);
    }
    cr_assert_gt(packed, 3000);
}

static struct wf_datatype *make(struct wf_blocks blocks)
{
    struct wf_datatype *type = NULL;
    cr_assert_eq(wf_datatype_new(&blocks, &type), WF_OK, "%s", wf_last_error());
    cr_assert_eq(wf_datatype_commit(type), WF_OK);
    return type;
}

static size_t planned_entries(const struct wf_datatype *type)
{
    size_t entries = 0;
    for (const struct wf_body *body = type->bodies; body; body = body->next) entries += body->count;
    return entries;
}

Test(datatype, every_size_of_run_is_moved_exactly)
{
    for (int length = 1; length < 140; length++) {
        struct model byte = {WF_DATATYPE(BYTE), 1, &(struct entry){DATA, 0, WF_DATATYPE(BYTE)}};
        for (int listed = 0; listed < 2; listed++) {
            int64_t offsets[11];
            struct model model = empty_model();
            for (int i = 0; i < 11; i++) add_copies(&model, &byte, offsets[i] = i * 200 + listed * i * i, length);
            model.type = make((struct wf_blocks){.count = 11, .length = length, .offsets = offsets, .type = byte.type});
            cr_assert(check_packing(&model, 1) && check_packing(&model, 6));
            free_model(model);
        }
    }
}

Test(datatype, a_trillion_blocks_take_one_loop_and_are_entered_anywhere)
{
    const int64_t count = INT64_C(1000000000000);
    struct wf_datatype *column = make((struct wf_blocks){.count = count, 1, .stride = 64, WF_DATATYPE(DOUBLE)});
    cr_assert_leq(planned_entries(column), 1);

    double rows[2][8] = {{1.5}, {2.5}}, packed[2];
    wf_datatype_pack(column, (void *)((uintptr_t)rows - (count - 2) * 64), (count - 2) * 8, packed, sizeof packed);
    cr_assert(packed[0] == 1.5 && packed[1] == 2.5);
    wf_datatype_release(column);
}

Test(datatype, loops_that_continue_one_another_merge)
{
    struct wf_datatype *row = make((struct wf_blocks){.count = 100, 2, .stride = 16, WF_DATATYPE(INT)});
    struct wf_datatype *rows = make((struct wf_blocks){.count = 50, 1, .stride = 1600, row});
    cr_assert(!rows->plan.body && rows->plan.count == 5000 && rows->plan.size == 8);
    wf_datatype_release(rows);
    wf_datatype_release(row);
}

Test(datatype, a_part_used_twice_at_every_level_is_planned_once)
{
    struct wf_datatype *type = WF_DATATYPE(BYTE);
    for (int level = 0; level < 60; level++) {
        struct wf_datatype *parts[] = {type, type};
        type = make((struct wf_blocks){.count = 2, 1, .offsets = (int64_t[]){0, 2}, .types = parts});
        wf_datatype_release(parts[0]);
        cr_assert_leq(planned_entries(type), 32);
    }
    unsigned char image[128], packed[2];
    for (size_t i = 0; i < sizeof image; i++) image[i] = (unsigned char)i;
    wf_datatype_pack(type, image, type->size - 2, packed, 2);
    cr_assert(packed[0] == 118 && packed[1] == 120);
    wf_datatype_release(type);
}

Test(datatype, nesting_works_up_to_the_limit_and_is_refused_past_it)
{
    static char image[2 * WF_DATATYPE_MAX_DEPTH + 1], packed[WF_DATATYPE_MAX_DEPTH + 1];
    struct wf_datatype *type = WF_DATATYPE(BYTE), *deeper;
    for (int64_t level = 1; level <= WF_DATATYPE_MAX_DEPTH; level++) {
        struct wf_datatype *parts[] = {type, WF_DATATYPE(BYTE)};
        struct wf_blocks blocks = {.count = 2, 1, .offsets = (int64_t[]){0, 2 * level - level % 3 / 2}, .types = parts};
        cr_assert_eq(wf_datatype_new(&blocks, &type), WF_OK);
        wf_datatype_release(parts[0]);
    }
    cr_assert_eq(wf_datatype_dup(type, &deeper), WF_ERR_TYPE);
    cr_assert_eq(wf_datatype_commit(type), WF_OK);
    fill_pattern(image, sizeof image, 1);
    wf_datatype_pack(type, image, 1, packed + 1, sizeof packed - 1);
    for (size_t i = 1; i < sizeof packed; i++) CHECK_EQUAL(packed[i], image[2 * i - i % 3 / 2]);
    wf_datatype_release(type);
}

Test(datatype, overflow_is_refused)
{
    const int64_t huge = INT64_MAX / 2;
    struct wf_datatype *type, *number = WF_DATATYPE(INT);
    const struct wf_blocks overflowing[] = {
        {.count = 1, .length = huge, .type = number},
        {.count = huge, .length = 1, .type = number},
        {.count = 4, .length = 1, .stride = -huge, .type = number},
        {.count = 2, .length = 1, .stride = huge, .type = number, .in_extents = true},
        {.count = 2, .length = 1, .offsets = (int64_t[]){-huge - 9, huge}, .type = number},
        {.count = 1, .length = 1, .first = INT64_MAX - 1, .type = number},
    };
    for (size_t i = 0; i < LENGTH(overflowing); i++)
        cr_assert_eq(wf_datatype_new(&overflowing[i], &type), WF_ERR_COUNT);
    cr_assert_eq(wf_datatype_new_resized(&(struct wf_blocks){0}, INT64_MAX, 1, &type), WF_ERR_COUNT);
    cr_assert(wf_datatype_fits(number, INT64_MAX / 4) && !wf_datatype_fits(number, INT64_MAX / 4 + 1));
    cr_assert_not(wf_datatype_fits(WF_DATATYPE(DOUBLE_INT), INT64_MAX / 13));
}

static void check_external(struct wf_datatype *type, const void *value, const char *expected, size_t bytes)
{
    _Alignas(16) char external[32], back[32] = {0}, packed[32], packed_back[32];
    cr_assert_eq(type->external_size, bytes, "%s", type->name);
    wf_datatype_export(type, value, 1, external);
    cr_assert_arr_eq(external, expected, bytes, "%s", type->name);
    wf_datatype_import(type, back, 1, external);
    wf_datatype_pack(type, value, 0, packed, type->size);
    wf_datatype_pack(type, back, 0, packed_back, type->size);
    size_t compared = type->scalar == WF_SCALAR_LONG_DOUBLE ? WF_LONG_DOUBLE_BYTES : type->size;
    cr_assert_arr_eq(packed, packed_back, compared, "%s", type->name);
}

Test(datatype, external32_has_the_bytes_of_the_standard)
{
    struct {
        short value;
        int index;
    } pair = {-2, 7};
    check_external(WF_DATATYPE(INT), &(int){0x01020304}, "\1\2\3\4", 4);
    check_external(WF_DATATYPE(LONG), &(long){-2}, "\xff\xff\xff\xfe", 4);
    check_external(WF_DATATYPE(UNSIGNED_LONG), &(unsigned long){0xfffffffe}, "\xff\xff\xff\xfe", 4);
    check_external(WF_DATATYPE(WCHAR), &(wchar_t){0xfb01}, "\xfb\1", 2);
    check_external(WF_DATATYPE(LOGICAL), &(int){1}, "\0\0\0\1", 4);
    check_external(WF_DATATYPE(DOUBLE), &(double){-2.5}, "\xc0\4\0\0\0\0\0\0", 8);
    check_external(WF_DATATYPE(LONG_DOUBLE), &(long double){1 + 0x1p-60L}, "\x3f\xff\0\0\0\0\0\0\0\x10\0\0\0\0\0\0",
                   16);
    check_external(WF_DATATYPE(COMPLEX), (float[]){1, 2}, "\x3f\x80\0\0\x40\0\0\0", 8);
    check_external(WF_DATATYPE(SHORT_INT), &pair, "\xff\xfe\0\0\0\7", 6);

    int truth;
    wf_datatype_import(WF_DATATYPE(LOGICAL), &truth, 1, "\0\x40\0\0");
    cr_assert_eq(truth, 1);
}
