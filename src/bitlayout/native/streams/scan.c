/* The walk over a window, and the hunt after damage: the twin of _Scanning in streams/framer.py. */
#include "framer.h"

#define MOST_LONGEST_HUNTS 16
#define CREDIT_FOR_A_BYTE 4096LL
#define LEAST_GROWTH 256
#define FILL_STRIDE 256
#define USUAL_GROWTH 4LL
#define SMALL_FRAME 512
#define BYTES_AHEAD 4096
/* The last is no note: more input must come first. */
typedef enum { NO_NOTE, BAD_HEADER, BAD_FRAME, NO_HEADER_FOLLOWS, SWALLOWS, GAVE_UP, UNDECIDED } Note;

static void add_note(Window *window, Scan *scan, Note note)
{
    append(window, &scan->notes, (int[]){note, (int)scan->position, (int)(scan->frames.count / FRAME_NUMBERS)}, 3);
}

HOT int is_within_limits(Window *window, Scan *scan)
{
    if (LIKELY(scan->summed < window->budget && scan->debt < MOST_LONGEST_HUNTS * window->budget))
        return 1;
    add_note(window, scan, GAVE_UP);
    return 0;
}

static int reject(Window *window, Scan *scan, const Candidate *frame, Note note, Py_ssize_t size)
{
    int was_open = scan->noted != NO_NOTE, is_better = scan->holds_back && scan->noted == BAD_HEADER && note > BAD_HEADER;
    if (note && (is_better || !was_open)) {
        add_note(window, scan, note);
        scan->noted = note;
    }
    long long spent = window->spent + (scan->hunting ? frame->summed : 0);
    scan->summed += spent;
    scan->debt += spent;
    Py_ssize_t after = frame->start + size;
    if (!size) {
        int is_small = frame->verdict == BAD && scan->hunting && (!frame->claim || frame->claimed_size <= FILL_STRIDE);
        after += is_small && is_all_zeros(window, after, 2 * FILL_STRIDE) ? FILL_STRIDE : 1;
        after = sifted(window, &window->stream->sync, after, window->size);
    }
    scan->is_in_fill = (scan->is_in_fill || !scan->hunting) && is_all_zeros(window, frame->start, after - frame->start);
    scan->hunting = !size;
    scan->has_hunted |= !size;
    scan->is_given = 0;
    int can_go_on = is_within_limits(window, scan) && (scan->holds_back || was_open);
    scan->position = after;
    return can_go_on;
}

HOT void give(Window *window, Scan *scan, const Candidate *frame)
{
    if (scan->is_given)
        return;
    append_frame(window, &scan->frames, frame);
    scan->is_given = 1;
    scan->hunting = 0;
    scan->noted = NO_NOTE;
}

/* Leaves in `following` what it judged there. */
HOT Note objection(Window *window, Scan *scan, const Candidate *frame, Py_ssize_t size, Candidate *following)
{
    const Stream *stream = window->stream;
    Py_ssize_t end = frame->start + size;
    if (!stream->header.size)
        return NO_NOTE;
    judge(window, following, end, window->size, window->is_last);
    const Packet *claim = following->claim;
    if (following->has_header && (stream->has_firm_header || (claim && !claim->is_vague)))
        return NO_NOTE;
    Verdict verdict = claim && stream->has_telling ? judge_end(window, frame, end, following, &scan->needed) : GOOD;
    if (verdict != GOOD)
        return verdict == BAD ? SWALLOWS : UNDECIDED;
    if (UNLIKELY(size > window->usual_size) && claim && scan->holds_back && scan->largest &&
        (verdict = leads_on(window, end, &scan->needed)) != GOOD)
        return verdict == BAD ? NO_HEADER_FOLLOWS : UNDECIDED;
    if (following->verdict == UNFINISHED && (stream->has_telling || !claim)) {
        scan->needed = following->needed;
        return UNDECIDED;
    }
    if (claim || following->is_cut_short || !scan->holds_back || is_all_zeros(window, end, stream->header.size))
        return NO_NOTE;
    return NO_HEADER_FOLLOWS;
}

HOT int step(Window *window, Scan *scan, const Candidate *frame, Candidate *following)
{
    window->spent = 0;
    window->usual_size = Py_MAX(USUAL_GROWTH * scan->largest, SMALL_FRAME);
    if (scan->hunting && frame->claim && !frame->claim->is_checked) {
        Verdict verdict = ends_a_hunt(window, frame->start, scan->is_in_fill, &scan->needed);
        if (verdict != GOOD)
            return verdict == BAD && reject(window, scan, frame, NO_NOTE, 0);
    }
    if (window->stream->has_telling && !scan->is_given && swallows(window, frame))
        return reject(window, scan, frame, SWALLOWS, 0);
    if (frame->verdict == UNFINISHED) {
        scan->needed = frame->needed;
        return 0;
    }
    if (!frame->packet) {
        Py_ssize_t size = scan->hunting ? 0 : frame->sound_size;
        Note note = size && scan->holds_back ? objection(window, scan, frame, size, following) : NO_NOTE;
        return note != UNDECIDED && reject(window, scan, frame, frame->has_header ? BAD_FRAME : BAD_HEADER, note ? 0 : size);
    }
    if (!frame->packet->is_checked) {
        if (!scan->holds_back)
            give(window, scan, frame);
        Note note = objection(window, scan, frame, frame->size, following);
        if (note)
            return note != UNDECIDED && reject(window, scan, frame, note, 0);
    }
    give(window, scan, frame);
    scan->position += frame->size;
    scan->is_given = scan->is_in_fill = 0;
    scan->summed = 0;
    scan->largest = Py_MAX(scan->largest, (int)frame->size);
    scan->debt = Py_MAX(0, scan->debt + window->spent - CREDIT_FOR_A_BYTE * frame->size);
    return is_within_limits(window, scan);
}

/* Each header says where the next one is, so the walk would wait for memory at every frame. */
HOT Py_ssize_t prefetch_ahead(const Window *window, Py_ssize_t position, Py_ssize_t fetched)
{
    Py_ssize_t stop = Py_MIN(position + BYTES_AHEAD, window->size);
    for (fetched = Py_MAX(fetched, position); fetched < stop; fetched += CACHE_LINE)
        PREFETCH(window->data + fetched);
    return fetched;
}

void scan_window(Window *window, Scan *scan)
{
    /* The two take turns, so that a frame that vouched for the one before it is not judged again. */
    Candidate both[2] = {{.start = -1}, {.start = -1}};
    Py_ssize_t fetched = 0;
    for (int turn = 0; scan->position < window->size && scan->frames.count / FRAME_NUMBERS < (size_t)scan->most_frames; turn ^= 1) {
        Candidate *frame = both + turn;
        if (scan->largest > SMALL_FRAME)
            fetched = prefetch_ahead(window, scan->position, fetched);
        if (frame->start != scan->position)
            judge(window, frame, scan->position, window->size, window->is_last);
        if (!step(window, scan, frame, both + !turn) || has_failed(window))
            break;
    }
    scan->needed = Py_MIN(scan->needed, window->size + Py_MAX(LEAST_GROWTH, (window->size - scan->position) / 4));
}
