/* A stream as streams/lowering.py hands it over, and the steps that the files here share. */
#ifndef BITLAYOUT_FRAMER_H
#define BITLAYOUT_FRAMER_H

#include "records/core.h"

/* These keep all arithmetic on lengths and counts within 64 bits. */
#define MOST_FRAME_BYTES (1 << 30)
#define MOST_ADDED ((int64_t)1 << 40)
/* A field of 64 bits parts its holder into no more runs than this. */
#define MOST_HOLDER_RUNS 129

typedef enum { NO_FRAMING, DATAGRAM, COBS, SLIP, HDLC } Framing;

/* The structures down to Stream are the twins of those in streams/binding.py and the plan. Nothing
 * in them changes once they are prepared. */

/* A header, body, item or footer. One that is left out has no engine and no size. */
typedef struct {
    const Engine *engine;
    Py_ssize_t size;
} FramePart;

typedef struct {
    FieldRef ref;
    NumberSet numbers;
} Selector;

typedef struct {
    Selector *each;
    Py_ssize_t count;
} Selectors;

/* A length or a count. With no field, it reads as 0. */
typedef struct {
    FieldRef ref;
    int is_in_body;
} Number;

/* The coverage's runs are those of the header or footer that holds the checksum. */
typedef struct {
    Coverage coverage;
    FieldRef ref;
    int is_in_footer;
    Py_ssize_t holder_size, start, stop;
} FrameChecksum;

typedef struct {
    FramePart body, item;
    Selectors header_selectors, body_selectors;
    Number length, count;
    long long add;
    FrameChecksum checksum;
    Py_ssize_t most_bytes;
    int kind, has_length, takes_rest, pads, is_checked;
    int evidence, is_vague, is_telling, refuses_zeros;
} Packet;

/* While the dispatch's field is from `low` up to the next low, only these packets can match. */
typedef struct {
    uint64_t low;
    int *kinds;
    Py_ssize_t count;
} Candidates;

typedef struct {
    Py_ssize_t address;
    uint8_t passes[256];
} Sieve;

typedef struct {
    Framing framing;
    FramePart header, footer;
    Packet *packets; /* The last one is the others'. */
    Py_ssize_t packet_count, largest_padded;
    FieldRef dispatch;
    Candidates *candidates;
    Py_ssize_t candidates_count;
    Sieve sync, telling;
    int header_evidence, has_firm_header, has_declared, has_telling;
    PyObject *lowered; /* It keeps the engines alive. */
} Stream;

/* prepare.c. Fills a zeroed `stream`. False, with an exception, if it can't. Release it in either case. */
int stream_prepare(Stream *stream, PyObject *lowered);
void stream_release(Stream *stream);

/* A list of ints that can grow without the GIL. */
typedef struct {
    int *numbers;
    size_t count, capacity;
} Numbers;

/* The input of one call, and what that call works with while it has let go of the GIL. */
typedef struct {
    const Stream *stream;
    const uint8_t *data;
    Py_ssize_t size;
    int is_last;
    uint8_t *padded;       /* room for the body of any packet that pads */
    PyThreadState *thread; /* to take the GIL back with; NULL if it is held */
    int has_raised, lacks_memory;
    /* As in Neighbours. */
    long long spent, budget;
    Py_ssize_t best_start;
} Window;

HOT void append(Window *window, Numbers *list, const int *numbers, size_t count)
{
    if (UNLIKELY(list->count + count > list->capacity)) {
        size_t capacity = 2 * list->capacity + 64;
        int *grown = PyMem_RawRealloc(list->numbers, capacity * sizeof(int));
        if ((window->lacks_memory |= !grown))
            return;
        list->numbers = grown;
        list->capacity = capacity;
    }
    memcpy(list->numbers + list->count, numbers, count * sizeof(int));
    list->count += count;
}

HOT int has_failed(const Window *window) { return window->has_raised | window->lacks_memory; }

/* judge.c: the twin of Candidate in streams/judge.py. */

typedef enum { GOOD, BAD, UNFINISHED } Verdict;

typedef struct {
    Py_ssize_t start, available;
    int is_last, has_header, is_cut_short;
    Verdict verdict;
    const Packet *packet, *claim;
    Py_ssize_t size, item_count, header_size, footer_size, claimed_size, sound_size, needed, summed;
} Candidate;

#define FRAME_NUMBERS 6

HOT void append_frame(Window *window, Numbers *frames, const Candidate *frame)
{
    int numbers[FRAME_NUMBERS] = {frame->packet->kind,    (int)frame->start,       (int)frame->size,
                                  (int)frame->item_count, (int)frame->header_size, (int)frame->footer_size};
    append(window, frames, numbers, FRAME_NUMBERS);
}

void judge(Window *window, Candidate *frame, Py_ssize_t start, Py_ssize_t stop, int is_last);
uint64_t frame_checksum(const FrameChecksum *checksum, const uint8_t *frame, Py_ssize_t size, Py_ssize_t footer_size);

/* neighbours.c: the twin of streams/neighbours.py. */

Py_ssize_t sifted(const Window *window, const Sieve *sieve, Py_ssize_t start, Py_ssize_t stop);
int is_all_zeros(const Window *window, Py_ssize_t start, Py_ssize_t size);
int swallows(Window *window, const Candidate *frame);
int is_cut(Window *window, const Candidate *frame, Py_ssize_t end, const Candidate *following);
/* GOOD if it does. If UNFINISHED, `needed` is set. */
Verdict ends_a_hunt(Window *window, Py_ssize_t start, Py_ssize_t *needed);

/* walk.c: the twin of _Walk in streams/framer.py. */

typedef struct {
    Py_ssize_t position, needed, most_frames;
    int holds_back, hunting, has_hunted, is_given, noted;
    long long summed, debt;
    Numbers frames, notes;
} Walk;

void walk_window(Window *window, Walk *walk);

/* framings.c: the twin of `cut` in streams/framings.py. */

/* How many bytes from `position` on a cut will pass, which is also the most that it can write. */
Py_ssize_t cut_extent(const Window *window, Py_ssize_t position, Py_ssize_t most_bytes);
/* Gives the size of what it wrote to `frames`, and moves `position`. */
Py_ssize_t cut_frames(Window *window, Py_ssize_t *position, Py_ssize_t extent, uint8_t *frames, Numbers *spans);

#endif
