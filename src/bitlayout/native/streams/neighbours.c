/* What the bytes around a frame with no checksum say of it. streams/neighbours.py explains it. */
#include "framer.h"

enum { TO_END_A_HUNT = 20, HEADERS = 8, MOST_HEADERS = 64, NEARBY = 1 << 16 };
enum { TO_BE_A_RUN = 36, TO_CROSS = 24, TO_RAISE_DOUBT = 18, COST_OF_A_LOOK = 16 };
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

HOT int evidence_of(const Candidate *frame)
{
    const Packet *packet = frame->claim;
    int is_exact = frame->claimed_size == frame->header_size + packet->body.size + frame->footer_size;
    return packet->evidence + (is_exact ? packet->exact_evidence : 0);
}

static int is_a_run(Window *window, Py_ssize_t start, Py_ssize_t stop, int wanted, Py_ssize_t crossed)
{
    int bits = 0;
    for (int count = 0; count < HEADERS; count++) {
        Candidate frame;
        look(window, &frame, start, stop);
        start += frame.size;
        const Packet *packet = frame.packet;
        if (!packet || start <= crossed || !(bits || packet->is_telling))
            return 0;
        if (packet->is_telling)
            bits += Py_MIN(evidence_of(&frame), packet->is_checked ? INT_MAX : TO_BE_A_RUN / 2);
        if (bits >= wanted)
            return 1;
    }
    return 0;
}

/* Whether a run starts between `after` and `end`. */
static int has_run(Window *window, Py_ssize_t after, Py_ssize_t end, Py_ssize_t stop, int wanted, Py_ssize_t crossed)
{
    end = window->stream->has_telling ? Py_MIN(end, window->size) : 0;
    while ((after = sifted(window, &window->stream->telling, after + 1, end)) < end && can_go_on(window))
        if (is_a_run(window, after, stop, wanted, crossed))
            return 1;
    return 0;
}

static int is_a_run_of(Window *window, const Packet *packet, Py_ssize_t start, Py_ssize_t stop)
{
    Candidate first;
    look(window, &first, start, stop);
    return first.packet == packet && is_a_run(window, start, stop, TO_BE_A_RUN, 0);
}

int holds_a_run(Window *window, const Candidate *frame)
{
    const Packet *packet = frame->claim;
    Py_ssize_t end = frame->start + frame->claimed_size;
    if (packet->is_vague)
        return has_run(window, frame->start, end, end, TO_BE_A_RUN, 0);
    Py_ssize_t start = frame->start + frame->header_size + packet->body.size + frame->footer_size;
    if (!packet->is_telling || start >= Py_MIN(end, window->size))
        return 0;
    if (frame->claimed_size <= window->usual_size)
        return is_a_run_of(window, packet, start, end);
    Py_ssize_t seen = Py_MIN(end, window->size);
    for (start = frame->start; (start = sifted(window, &window->stream->telling, start + 1, seen)) < seen && can_go_on(window);)
        if (is_a_run_of(window, packet, start, end))
            return 1;
    return 0;
}

Verdict leads_on(Window *window, Py_ssize_t start, Py_ssize_t *needed)
{
    for (int count = 1; count < HEADERS && !(start == window->size && window->is_last); count++) {
        Candidate frame;
        look(window, &frame, start, NEVER);
        if (frame.verdict == UNFINISHED) {
            *needed = frame.needed;
            return UNFINISHED;
        }
        if (!frame.packet) {
            int is_the_last = frame.is_cut_short && (!frame.claim || frame.claimed_size <= window->usual_size);
            return is_the_last || is_all_zeros(window, start, window->stream->header.size) ? GOOD : BAD;
        }
        if (frame.packet->is_telling)
            break;
        start += frame.size;
    }
    return GOOD;
}

/* BAD where Neighbours._crosses holds. */
static Verdict judge_crossing(Window *window, Py_ssize_t start, Py_ssize_t end, Py_ssize_t *needed)
{
    Candidate frame;
    look(window, &frame, start, NEVER);
    if (frame.claim && (start + frame.claimed_size <= end || evidence_of(&frame) < TO_CROSS))
        return GOOD;
    if (frame.packet) {
        if (start + frame.size == window->size && window->is_last)
            return BAD;
        look(window, &frame, start + frame.size, NEVER);
        if (frame.claim)
            return frame.claim->is_vague ? GOOD : BAD;
    }
    if (frame.verdict != UNFINISHED)
        return GOOD;
    *needed = frame.needed;
    return UNFINISHED;
}

Verdict judge_end(Window *window, const Candidate *frame, Py_ssize_t end, const Candidate *following, Py_ssize_t *needed)
{
    Py_ssize_t stop = end + following->claimed_size;
    Py_ssize_t start = frame->claim->is_vague ? end : frame->start;
    while ((start = sifted(window, &window->stream->telling, start + 1, end)) < end && can_go_on(window))
        TRY(judge_crossing(window, start, end, needed));
    if (!has_run(window, frame->start, stop, stop, TO_RAISE_DOUBT, 0))
        return GOOD;
    if (swallows(window, following) || has_run(window, frame->start, end, stop, TO_BE_A_RUN, end))
        return BAD;
    Candidate later;
    for (int count = 0; count < HEADERS; count++) {
        if (following->verdict == UNFINISHED) {
            *needed = following->needed;
            return UNFINISHED;
        }
        end += following->size;
        if (!following->packet)
            return is_all_zeros(window, end, window->stream->header.size) ? GOOD : BAD;
        if (!following->packet->is_vague || (end == window->size && window->is_last))
            break;
        look(window, &later, end, NEVER);
        if (swallows(window, following = &later))
            return BAD;
    }
    return GOOD;
}

static Py_ssize_t last_resort(const Window *window, Py_ssize_t start, Py_ssize_t stop)
{
    if (start + NEARBY <= Py_MIN(stop, window->size))
        return start + NEARBY;
    return window->is_last && stop > window->size ? window->size + 2 * MOST_HEADERS : NOT_YET;
}

static Py_ssize_t chain_end(Window *window, Py_ssize_t first, Py_ssize_t stop, int is_in_fill)
{
    const Stream *stream = window->stream;
    Py_ssize_t size = stream->header.size, start = first;
    int follows_fill = is_all_zeros(window, first - size, size) && !is_all_zeros(window, first, (size + 1) / 2);
    int bits = 0, is_vague = 0;
    for (int count = 0; count < MOST_HEADERS; count++) {
        if (start == window->size && start < stop && window->is_last)
            return is_vague && count < HEADERS ? NEVER : start + MOST_HEADERS + 1 - count;
        Candidate frame;
        look(window, &frame, start, stop);
        if (count && follows_fill && start + size <= stop && is_all_zeros(window, start, size))
            return is_in_fill ? start + size : last_resort(window, start, stop);
        int is_long = count + 1 == (is_vague ? MOST_HEADERS : HEADERS);
        if (count && frame.has_header && (is_long || bits + stream->header_evidence >= TO_END_A_HUNT))
            return start + frame.header_size;
        if (frame.verdict == UNFINISHED)
            return NOT_YET;
        if (!frame.packet || start - first + frame.size > MOST_FRAME_BYTES)
            break;
        if (frame.packet->is_checked && !count)
            return start + frame.size;
        is_vague |= !count && frame.packet->is_vague && stream->has_declared;
        if (is_vague && !frame.packet->is_vague)
            return count >= HEADERS ? start + frame.size : NEVER;
        start += frame.size;
        bits += evidence_of(&frame);
    }
    return NEVER;
}

Verdict ends_a_hunt(Window *window, Py_ssize_t start, int is_in_fill, Py_ssize_t *needed)
{
    Py_ssize_t own = start < window->best_start ? NEVER : chain_end(window, start, NEVER, is_in_fill);
    if (own == NEVER)
        return BAD;
    for (Py_ssize_t rival = start, best = own == NOT_YET ? NEVER : own; can_go_on(window);) {
        Py_ssize_t passed = rival, stop = Py_MIN(best, window->size);
        if ((rival = sifted(window, &window->stream->sync, rival + 1, stop)) >= stop)
            break;
        is_in_fill = is_in_fill && is_all_zeros(window, passed, rival - passed);
        Py_ssize_t end = chain_end(window, rival, best, is_in_fill);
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
