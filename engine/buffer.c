#include "engine/buffer.h"

void wf_buffer_copy(const struct wf_buffer *to, const struct wf_buffer *from, size_t bytes)
{
    if (!from->layout) {
        wf_buffer_write(to, 0, from->base, bytes);
    } else if (!to->layout) {
        wf_buffer_read(from, 0, to->base, bytes);
    } else {
        _Alignas(WF_CACHE_LINE) char piece[8 * WF_KIB];
        for (size_t offset = 0; offset < bytes; offset += sizeof piece) {
            size_t length = WF_MIN(sizeof piece, bytes - offset);
            wf_buffer_read(from, offset, piece, length);
            wf_buffer_write(to, offset, piece, length);
        }
    }
}
