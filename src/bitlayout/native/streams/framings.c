/* Cuts frames at their delimiters, and undoes their escapes: the twin of streams/framings.py. */
#include "framer.h"

HOT int delimiter_of(Framing framing) { return framing == COBS ? 0 : framing == SLIP ? 0xC0 : 0x7E; }

/* These two give the size of what they wrote, which is at most `size`; or -1 for bad escapes. */

HOT Py_ssize_t unstuff(const uint8_t *run, Py_ssize_t size, uint8_t *frame)
{
    /* Most frames have no full block. Then each later code only turns into a zero, where it is. */
    Py_ssize_t at = 0, dropped = 1;
    memcpy(frame, run + 1, size - 1);
    for (;;) {
        int code = run[at];
        /* A code is 0 only if another thread has changed the buffer. */
        if (!code || (at += code) > size)
            return -1;
        if (at == size)
            return size - dropped;
        if (LIKELY(code < 0xFF)) {
            frame[at - dropped] = 0;
        } else {
            dropped++;
        }
        if (UNLIKELY(dropped > 1))
            memcpy(frame + at + 1 - dropped, run + at + 1, Py_MIN(0xFE, size - at - 1));
    }
}

HOT Py_ssize_t unescape(const uint8_t *run, Py_ssize_t size, uint8_t *frame, Framing framing)
{
    uint8_t escape = framing == SLIP ? 0xDB : 0x7D, *next = frame;
    for (const uint8_t *end = run + size; run < end; run++) {
        uint8_t byte = *run;
        if (UNLIKELY(byte == escape)) {
            if (++run == end || (framing == SLIP && *run != 0xDC && *run != 0xDD))
                return -1;
            byte = framing == HDLC ? *run ^ 0x20 : *run == 0xDC ? 0xC0 : 0xDB;
        }
        *next++ = byte;
    }
    return next - frame;
}

Py_ssize_t cut_extent(const Window *window, Py_ssize_t position, Py_ssize_t most_bytes)
{
    Py_ssize_t stop = position + Py_MIN(most_bytes, window->size - position);
    const uint8_t *end = memchr(window->data + stop, delimiter_of(window->stream->framing), window->size - stop);
    return (end ? end + 1 - window->data : stop) - position;
}

Py_ssize_t cut_frames(Window *window, Py_ssize_t *position, Py_ssize_t extent, uint8_t *frames, Numbers *spans)
{
    Framing framing = window->stream->framing;
    const uint8_t *data = window->data, *found;
    Py_ssize_t start = *position, stop = start + extent, written = 0;
    while ((found = memchr(data + start, delimiter_of(framing), stop - start))) {
        Py_ssize_t end = found - data, run = end - start;
        if (run) {
            Py_ssize_t size = framing == COBS ? unstuff(data + start, run, frames + written)
                                              : unescape(data + start, run, frames + written, framing);
            int span[] = {(int)*position, (int)(end + 1 - *position), size < 0 ? 0 : (int)written, (int)Py_MAX(0, size)};
            if (size)
                append(window, spans, span, 4);
            written += span[3];
        }
        start = end + 1;
        *position = !run && framing == HDLC ? end : start;
    }
    return written;
}
