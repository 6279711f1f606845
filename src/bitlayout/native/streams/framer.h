/* A stream as streams/lowering.py hands it over, and the steps that the files here share. */
#ifndef BITLAYOUT_FRAMER_H
#define BITLAYOUT_FRAMER_H

#include "sequences/walk.h"

/* These keep all arithmetic on lengths and counts within 64 bits. */
#define MOST_FRAME_BYTES (1 << 30)
#define USUAL_FRAME_BYTES (1 << 20)
#define MOST_ADDED ((int64_t)1 << 40)
/* A field of 64 bits parts its holder into no more runs than this. */
#define MOST_HOLDER_RUNS 129
#define SMALL_NUMBERS 2048

typedef enum { NO_FRAMING, DATAGRAM, COBS, SLIP, HDLC } Framing;

/* The structures down to Stream are the twins of those in streams/binding.py and the plan. Nothing
 * in them changes once they are prepared. */

/* A header, body, item or footer. Only a fixed one has an engine; a sequential one has at least `size`. */
typedef struct {
    const Engine *engine;
    Py_ssize_t size;
} FramePart;

/* It is at a fixed place, or `is_walked` and the value at a step; or else it is left out, and reads as 0. */
typedef struct {
    FieldRef ref;
    Py_ssize_t step;
    int is_walked, is_in_body;
} FrameField;

typedef struct {
    FrameField field;
    NumberSet numbers;
} Selector;

typedef struct {
    Selector *each;
    Py_ssize_t count;
} Selectors;

/* The coverage's runs are those of the header or footer that holds the checksum. */
typedef struct {
    Coverage coverage;
    FieldRef ref;
    int is_in_footer;
    Py_ssize_t holder_size, start, stop;
} FrameChecksum;

/* A layout that is made of a frame's parts. It has no tree if it is not needed. */
typedef struct {
    const Tree *tree;
    int ends_in_padding;
} Walkable;

typedef struct {
    FramePart body, item;
    Selectors header_selectors, body_selectors;
    FrameField length, count;
    Walkable opening, contents;
    long long add;
    FrameChecksum checksum;
    Py_ssize_t most_bytes;
    int kind, has_length, takes_rest, pads, is_checked;
    int evidence, exact_evidence, is_vague, is_telling, refuses_zeros;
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
    /* The last two are for a sequential footer: to measure it, and to check it if it has rules. */
    Walkable head, unchecked_ends, ends;
    PyObject *unread_header_bits; /* a tuple of bytes; NULL if headers can't be remembered */
    FrameField dispatch;
    Candidates *candidates;
    Py_ssize_t candidates_count;
    uint16_t candidates_of[SMALL_NUMBERS]; /* the index among those for each small number, to spare a search */
    Sieve sync, telling;
    int header_evidence, has_firm_header, has_declared, has_telling;
    PyObject *python_judge; /* for a frame that the walker leaves to Python; NULL if nothing is walked */
    PyObject *lowered;      /* It keeps that, the engines and the trees alive. */
} Stream;

HOT const Candidates *candidates_for(const Stream *stream, uint64_t number)
{
    const Candidates *found = stream->candidates;
    for (Py_ssize_t left = stream->candidates_count; left > 1; left -= left / 2)
        found += found[left / 2].low <= number ? left / 2 : 0;
    return found;
}

/* prepare.c. Fills a zeroed `stream`. False, with an exception, if it can't. Release it in either case. */
int stream_prepare(Stream *stream, PyObject *lowered);
void stream_release(Stream *stream);

/* A list of ints that can grow without the GIL. */
typedef struct {
    int *numbers;
    size_t count, capacity;
} Numbers;

#define MOST_KNOWN_STEPS 8

/* What the walks of a header gave. The values are those of the head's steps. */
typedef struct {
    Py_ssize_t header_size, footer_size;
    int64_t values[MOST_KNOWN_STEPS];
    char has_value[MOST_KNOWN_STEPS];
} KnownHeader;

typedef struct KnownHeaders KnownHeaders;

/* The input of one call, and what that call works with while it has let go of the GIL. */
typedef struct {
    const Stream *stream;
    PyObject *object;
    const uint8_t *data;
    Py_ssize_t size;
    int is_last;
    uint8_t *padded;       /* room for the body of any packet that pads */
    PyThreadState *thread; /* to take the GIL back with; NULL if it is held */
    Walk *walks;           /* one for the header, and one for all else */
    KnownHeaders *known_headers;
    int has_raised, lacks_memory;
    /* As in Neighbours. */
    long long spent, budget, usual_size;
    Py_ssize_t best_start;
} Window;

/* Where `count` more go. NULL if memory ran out. */
HOT int *extend(Window *window, Numbers *list, size_t count)
{
    if (UNLIKELY(list->count + count > list->capacity)) {
        size_t capacity = 2 * list->capacity + 64;
        int *grown = PyMem_RawRealloc(list->numbers, capacity * sizeof(int));
        if ((window->lacks_memory |= !grown))
            return NULL;
        list->numbers = grown;
        list->capacity = capacity;
    }
    list->count += count;
    return list->numbers + list->count - count;
}

HOT void append(Window *window, Numbers *list, const int *numbers, size_t count)
{
    int *place = extend(window, list, count);
    for (size_t i = 0; place && i < count; i++)
        place[i] = numbers[i];
}

HOT int has_failed(const Window *window) { return window->has_raised | window->lacks_memory; }

/* judge.c: the twin of Candidate in streams/judge.py. */

/* The last is only for steps on the way. */
typedef enum { GOOD, BAD, UNFINISHED, FOR_PYTHON } Verdict;

/* Go on only if `step` finds nothing wrong. */
#define TRY(step) \
    do { \
        Verdict verdict_ = (step); \
        if (verdict_ != GOOD) \
            return verdict_; \
    } while (0)

typedef struct {
    Py_ssize_t start, available;
    int is_last, has_header, is_cut_short;
    Verdict verdict;
    Part *head; /* NULL if it is known */
    const KnownHeader *known;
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

HOT Verdict await(Candidate *frame, int64_t needed)
{
    if (LIKELY(frame->available >= needed))
        return GOOD;
    frame->needed = frame->start + (Py_ssize_t)needed;
    frame->is_cut_short |= frame->is_last;
    return frame->is_last ? BAD : UNFINISHED;
}

void judge(Window *window, Candidate *frame, Py_ssize_t start, Py_ssize_t stop, int is_last);

/* checksum.c */

uint64_t frame_checksum(const FrameChecksum *checksum, const uint8_t *frame, Py_ssize_t size, Py_ssize_t footer_size);

Verdict verify_checksum(const Window *window, Candidate *frame, const FrameChecksum *checksum, Py_ssize_t size);

/* walks.c: the judge's calls to the walker, and to Python. Sizes count from the frame's start. */

Verdict walk_ends(Window *window, Candidate *frame);
Verdict walk_within(Window *window, Candidate *frame, const Walkable *layout, Py_ssize_t size, Part **root);
Verdict walk_on(Window *window, Candidate *frame, const Walkable *layout, Py_ssize_t most, Part **root);
Verdict check_walked_footer(Window *window, const Candidate *frame, Py_ssize_t size);
/* BAD if it has no value. */
Verdict value_at(Window *window, const Candidate *frame, Part *root, Py_ssize_t step, int64_t *value);
Verdict check_in_python(Window *window, const Engine *engine, const uint8_t *record);
Verdict judge_in_python(Window *window, Candidate *frame);

HOT Py_ssize_t size_of(const Part *root) { return (Py_ssize_t)((root->end - root->start) / 8); }

/* known_headers.c. What is recalled lasts until another header is remembered. */

const KnownHeader *recall_header(const Window *window, const Candidate *frame);
void remember_header(Window *window, const Candidate *frame);

/* runs.c */

PyObject *copy_runs(PyObject *module, PyObject *arguments);

/* neighbours.c: the twin of streams/neighbours.py. */

Py_ssize_t sifted(const Window *window, const Sieve *sieve, Py_ssize_t start, Py_ssize_t stop);
int is_all_zeros(const Window *window, Py_ssize_t start, Py_ssize_t size);
int holds_a_run(Window *window, const Candidate *frame);

/* Most frames are checked, or hold nothing but their parts, and so need no closer look. */
HOT int swallows(Window *window, const Candidate *frame)
{
    const Packet *packet = frame->claim;
    if (!packet || packet->is_checked)
        return 0;
    int has_room = frame->claimed_size > frame->header_size + packet->body.size + frame->footer_size;
    return (packet->is_vague || has_room) && holds_a_run(window, frame);
}

/* These three set `needed` if UNFINISHED. The first is BAD where Neighbours.is_cut holds. */
Verdict judge_end(Window *window, const Candidate *frame, Py_ssize_t end, const Candidate *following, Py_ssize_t *needed);
Verdict leads_on(Window *window, Py_ssize_t start, Py_ssize_t *needed);
Verdict ends_a_hunt(Window *window, Py_ssize_t start, int is_in_fill, Py_ssize_t *needed);

/* scan.c: the twin of _Scanning in streams/framer.py. */

typedef struct {
    Py_ssize_t position, needed, most_frames;
    int holds_back, hunting, has_hunted, is_given, is_in_fill, noted, largest;
    long long summed, debt;
    Numbers frames, notes;
} Scan;

void scan_window(Window *window, Scan *scan);

/* framings.c: the twin of `cut` in streams/framings.py. */

/* How many bytes from `position` on a cut will pass, which is also the most that it can write. */
Py_ssize_t cut_extent(const Window *window, Py_ssize_t position, Py_ssize_t most_bytes);
/* Gives the size of what it wrote to `frames`, and moves `position`. */
Py_ssize_t cut_frames(Window *window, Py_ssize_t *position, Py_ssize_t extent, uint8_t *frames, Numbers *spans);

#endif
