/* Converting between packed bytes and basic elements, for messages that end inside an element of their type. */
#include "engine/datatype/datatype.h"

enum unit { BYTES, ELEMENTS };

static size_t measure(const struct wf_datatype *type, enum unit unit)
{
    return unit == BYTES ? type->size : type->basic_elements;
}

/* Takes the whole blocks that fit off `*amount`, which is less than one element of `type`, and adds them to `*total`.
 * Returns the type of the block in which the amount ends. */
static const struct wf_datatype *skip_blocks(const struct wf_datatype *type, enum unit from, enum unit to,
                                             size_t *amount, size_t *total)
{
    if (!type->blocks.types) return type->blocks.type;
    for (size_t i = 0;; i++) {
        struct wf_block block = wf_block_at(&type->blocks, i);
        size_t whole = block.length * measure(block.type, from);
        if (*amount < whole) return block.type;
        *amount -= whole;
        *total += block.length * measure(block.type, to);
    }
}

static bool convert(const struct wf_datatype *type, enum unit from, enum unit to, size_t amount, size_t *result)
{
    size_t total = 0;
    if (amount > 0 && (type->size == 0 || amount / measure(type, from) > PTRDIFF_MAX / measure(type, to))) return false;
    while (amount > 0) {
        total += amount / measure(type, from) * measure(type, to);
        amount %= measure(type, from);
        if (amount == 0) break;
        if (wf_datatype_is_basic(type)) return false;
        type = skip_blocks(type, from, to, &amount, &total);
    }
    *result = total;
    return total <= PTRDIFF_MAX;
}

bool wf_datatype_count_elements(const struct wf_datatype *type, size_t bytes, size_t *elements)
{
    return convert(type, BYTES, ELEMENTS, bytes, elements);
}

bool wf_datatype_count_bytes(const struct wf_datatype *type, size_t elements, size_t *bytes)
{
    return convert(type, ELEMENTS, BYTES, elements, bytes);
}
