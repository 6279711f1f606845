/* The walk over a window, and the hunt after damage: the twin of _Walk in streams/framer.py. */
#include "framer.h"

#define MOST_LONGEST_HUNTS 16
#define CREDIT_FOR_A_BYTE 4096LL
#define LEAST_GROWTH 256
/* The last is no note: more input must come first. */
typedef enum { NO_NOTE, BAD_HEADER, BAD_FRAME, NO_HEADER_FOLLOWS, SWALLOWS, GAVE_UP, UNDECIDED } Note;

static void add_note(Window *window, Walk *walk, Note note)
{
    append(window, &walk->notes, (int[]){note, (int)walk->position, (int)(walk->frames.count / FRAME_NUMBERS)}, 3);
}

HOT int is_within_limits(Window *window, Walk *walk)
{
    if (LIKELY(walk->summed < window->budget && walk->debt < MOST_LONGEST_HUNTS * window->budget))
        return 1;
    add_note(window, walk, GAVE_UP);
    return 0;
}

static int reject(Window *window, Walk *walk, const Candidate *frame, Note note, Py_ssize_t size)
{
    int was_open = walk->noted != NO_NOTE, is_better = walk->holds_back && walk->noted == BAD_HEADER && note > BAD_HEADER;
    if (note && (is_better || !was_open)) {
        add_note(window, walk, note);
        walk->noted = note;
    }
    long long spent = window->spent + (walk->hunting ? frame->summed : 0);
    walk->summed += spent;
    walk->debt += spent;
    walk->hunting = !size;
    walk->has_hunted |= !size;
    walk->is_given = 0;
    int can_go_on = is_within_limits(window, walk) && (walk->holds_back || was_open);
    walk->position = size ? walk->position + size : sifted(window, &window->stream->sync, walk->position + 1, window->size);
    return can_go_on;
}

HOT void give(Window *window, Walk *walk, const Candidate *frame)
{
    if (walk->is_given)
        return;
    append_frame(window, &walk->frames, frame);
    walk->is_given = 1;
    walk->hunting = 0;
    walk->noted = NO_NOTE;
}

/* Leaves in `following` what it judged there. */
HOT Note objection(Window *window, Walk *walk, const Candidate *frame, Py_ssize_t size, Candidate *following)
{
    const Stream *stream = window->stream;
    Py_ssize_t end = frame->start + size;
    if (!stream->header.size)
        return NO_NOTE;
    judge(window, following, end, window->size, window->is_last);
    const Packet *claim = following->claim;
    if (following->has_header && (stream->has_firm_header || (claim && !claim->is_vague)))
        return NO_NOTE;
    if (claim && stream->has_telling && (swallows(window, following) || is_cut(window, frame, end, following)))
        return SWALLOWS;
    if (following->verdict == UNFINISHED && (stream->has_telling || !claim)) {
        walk->needed = following->needed;
        return UNDECIDED;
    }
    if (claim || following->is_cut_short || !walk->holds_back || is_all_zeros(window, end, stream->header.size))
        return NO_NOTE;
    return NO_HEADER_FOLLOWS;
}

HOT int step(Window *window, Walk *walk, const Candidate *frame, Candidate *following)
{
    window->spent = 0;
    if (walk->hunting && frame->claim && !frame->claim->is_checked) {
        Verdict verdict = ends_a_hunt(window, frame->start, &walk->needed);
        if (verdict != GOOD)
            return verdict == BAD && reject(window, walk, frame, NO_NOTE, 0);
    }
    if (window->stream->has_telling && !walk->is_given && swallows(window, frame))
        return reject(window, walk, frame, SWALLOWS, 0);
    if (frame->verdict == UNFINISHED) {
        walk->needed = frame->needed;
        return 0;
    }
    if (!frame->packet) {
        Py_ssize_t size = walk->hunting ? 0 : frame->sound_size;
        Note note = size && walk->holds_back ? objection(window, walk, frame, size, following) : NO_NOTE;
        return note != UNDECIDED && reject(window, walk, frame, frame->has_header ? BAD_FRAME : BAD_HEADER, note ? 0 : size);
    }
    if (!frame->packet->is_checked) {
        if (!walk->holds_back)
            give(window, walk, frame);
        Note note = objection(window, walk, frame, frame->size, following);
        if (note)
            return note != UNDECIDED && reject(window, walk, frame, note, 0);
    }
    give(window, walk, frame);
    walk->position += frame->size;
    walk->is_given = 0;
    walk->summed = 0;
    walk->debt = Py_MAX(0, walk->debt + window->spent - CREDIT_FOR_A_BYTE * frame->size);
    return is_within_limits(window, walk);
}

void walk_window(Window *window, Walk *walk)
{
    /* The two take turns, so that a frame that vouched for the one before it is not judged again. */
    Candidate both[2] = {{.start = -1}, {.start = -1}};
    for (int turn = 0; walk->position < window->size && walk->frames.count / FRAME_NUMBERS < (size_t)walk->most_frames; turn ^= 1) {
        Candidate *frame = both + turn;
        if (frame->start != walk->position)
            judge(window, frame, walk->position, window->size, window->is_last);
        if (!step(window, walk, frame, both + !turn) || has_failed(window))
            break;
    }
    walk->needed = Py_MIN(walk->needed, window->size + Py_MAX(LEAST_GROWTH, (window->size - walk->position) / 4));
}
