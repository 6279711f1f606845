/* What the bytes around a frame with no checksum say of it. streams/neighbours.py explains it. */
#include "framer.h"

enum { TO_END_A_HUNT = 20, HEADERS = 8, HEADERS_FROM_VAGUE = 64 };
enum { TO_BE_A_RUN = 40, TO_BE_AN_EXACT_RUN = 24, COST_OF_A_LOOK = 16 };
/* In place of a chain's end. */
#define NEVER PY_SSIZE_T_MAX
#define NOT_YET ((Py_ssize_t)-1)

Py_ssize_t sifted(const Window *window, const Sieve *sieve, Py_ssize_t start, Py_ssize_t stop)
{
    Py_ssize_t seen = Py_MIN(stop, window->size - sieve->address);
    while (start < seen && !sieve->passes[window->data[start + sieve->address]])
        start++;
    return Py_MIN(start, stop);
}

int is_all_zeros(const Window *window, Py_ssize_t start, Py_ssize_t size)
{
    if (start < 0 || size <= 0 || size > window->size - start)
        return 0;
    while (size && !window->data[start++])
        size--;
    return !size;
}

HOT int can_go_on(const Window *window) { return window->spent < window->budget && !has_failed(window); }

static void look(Window *window, Candidate *frame, Py_ssize_t start, Py_ssize_t stop)
{
    judge(window, frame, start, Py_MIN(stop, window->size), window->is_last && stop > window->size);
    window->spent += frame->summed + COST_OF_A_LOOK;
}

static int is_a_run(Window *window, Py_ssize_t start, Py_ssize_t crossed, Py_ssize_t stop)
{
    int capped = 0, bits = 0;
    for (int count = 0; count < HEADERS; count++) {
        Candidate frame;
        look(window, &frame, start, stop);
        start += frame.size;
        const Packet *packet = frame.packet;
        if (!packet || start <= crossed || !(bits || packet->is_telling))
            return 0;
        if (packet->is_telling) {
            capped += packet->is_checked ? packet->evidence : Py_MIN(packet->evidence, TO_BE_A_RUN / 2);
            bits += packet->evidence;
        }
        if (capped >= TO_BE_A_RUN || (crossed && start == stop && bits >= TO_BE_AN_EXACT_RUN))
            return 1;
    }
    return 0;
}

/* Whether a run starts between `after` and `end`. */
static int has_run(Window *window, Py_ssize_t after, Py_ssize_t end, Py_ssize_t crossed, Py_ssize_t stop)
{
    end = window->stream->has_telling ? Py_MIN(end, window->size) : 0;
    while ((after = sifted(window, &window->stream->telling, after + 1, end)) < end && can_go_on(window))
        if (is_a_run(window, after, crossed, stop))
            return 1;
    return 0;
}

int swallows(Window *window, const Candidate *frame)
{
    if (!frame->claim || !frame->claim->is_vague || frame->claim->is_checked)
        return 0;
    Py_ssize_t end = frame->start + frame->claimed_size;
    return has_run(window, frame->start, end, 0, end);
}

int is_cut(Window *window, const Candidate *frame, Py_ssize_t end, const Candidate *following)
{
    return has_run(window, frame->start, end, end, end + following->claimed_size);
}

static Py_ssize_t chain_end(Window *window, Py_ssize_t first, Py_ssize_t stop)
{
    const Stream *stream = window->stream;
    Py_ssize_t size = stream->header.size, start = first;
    int follows_fill = is_all_zeros(window, first - size, size) && !is_all_zeros(window, first, (size + 1) / 2);
    int bits = 0, headers = HEADERS, is_vague = 0;
    for (int count = 0; count < HEADERS_FROM_VAGUE; count++) {
        if (start == window->size && start < stop && window->is_last)
            return is_vague && count < HEADERS ? NEVER : start + headers + 1 - count;
        Candidate frame;
        look(window, &frame, start, stop);
        if (count && follows_fill && start + size <= stop && is_all_zeros(window, start, size))
            return start + size;
        if (count && frame.has_header && (bits + stream->header_evidence >= TO_END_A_HUNT || count + 1 == headers))
            return start + frame.header_size;
        if (frame.verdict == UNFINISHED)
            return NOT_YET;
        if (!frame.packet || start - first + frame.size > MOST_FRAME_BYTES)
            break;
        if (frame.packet->is_checked && !count)
            return start + frame.size;
        if (!count && frame.packet->is_vague && stream->has_declared) {
            headers = HEADERS_FROM_VAGUE;
            is_vague = 1;
        }
        if (is_vague && !frame.packet->is_vague)
            return count >= HEADERS ? start + frame.size : NEVER;
        start += frame.size;
        bits += frame.packet->evidence;
    }
    return NEVER;
}

Verdict ends_a_hunt(Window *window, Py_ssize_t start, Py_ssize_t *needed)
{
    Py_ssize_t own = start < window->best_start ? NEVER : chain_end(window, start, NEVER);
    if (own == NEVER)
        return BAD;
    for (Py_ssize_t rival = start, best = own == NOT_YET ? NEVER : own; can_go_on(window);) {
        Py_ssize_t stop = Py_MIN(best, window->size);
        if ((rival = sifted(window, &window->stream->sync, rival + 1, stop)) >= stop)
            break;
        Py_ssize_t end = chain_end(window, rival, best);
        if (end != NOT_YET && end < best) {
            best = end;
            window->best_start = rival;
        }
    }
    if (start < window->best_start)
        return BAD;
    if (own != NOT_YET)
        return GOOD;
    Py_ssize_t held = window->size - start;
    *needed = window->size + (held > 256 ? held / 8 : 1);
    return UNFINISHED;
}
