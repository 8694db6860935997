#include "api/tools/weft/scratch.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "api/tools/weft/commands.h"

static struct block {
    struct block *earlier;
    max_align_t bytes[];
} * latest;

void *scratch(size_t count, size_t size)
{
    if (size && count > (PTRDIFF_MAX - sizeof *latest) / size) die("out of memory");
    struct block *block = allocated(calloc(1, sizeof *block + count * size));
    block->earlier = latest;
    latest = block;
    return block->bytes;
}

void scratch_clear(void)
{
    while (latest) {
        struct block *earlier = latest->earlier;
        free(latest);
        latest = earlier;
    }
}

const char *phrase(const char *format, ...)
{
    char *made;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&made, format, values);
    va_end(values);
    if (length < 0) die("out of memory");
    char *text = memcpy(scratch((size_t)length + 1, 1), made, (size_t)length);
    free(made);
    return text;
}

/* The room is the count, rounded up to a power of two. */
void *make_room(void *items, size_t count, size_t size)
{
    if (count & (count - 1)) return items;
    void *larger = scratch(WF_MAX(2 * count, 1), size);
    return count ? memcpy(larger, items, count * size) : larger;
}
