/* Reads a lowered stream, and checks that nothing in it can reach outside a frame. */
#include "framer.h"
#include "records/plan_parts.h"

#define MOST_EVIDENCE (1 << 20)

/* Zeroed, with one element for each of the tuple's, whose number goes to `count`. */
static void *array_for(PyObject *tuple, size_t size, Py_ssize_t *count)
{
    REQUIRE(PyTuple_Check(tuple));
    void *array = zeroed(PyTuple_GET_SIZE(tuple), size);
    *count = array ? PyTuple_GET_SIZE(tuple) : 0;
    return array;
}

static int prepare_part(FramePart *part, PyObject *engine)
{
    if (engine == Py_None)
        return 1;
    REQUIRE(Py_IS_TYPE(engine, &EngineType));
    part->engine = (const Engine *)engine;
    part->size = part->engine->size;
    return 1;
}

static int prepare_ref(FieldRef *ref, const FramePart *part, PyObject *path)
{
    REQUIRE(part->engine && ref_prepare(ref, part->engine, path) && ref->run_count);
    return 1;
}

static int prepare_selectors(Selectors *all, const FramePart *part, PyObject *lowered)
{
    REQUIRE(all->each = array_for(lowered, sizeof(Selector), &all->count));
    for (Py_ssize_t i = 0; i < all->count; i++) {
        Selector *selector = all->each + i;
        PyObject *path, *numbers;
        PARSE(PyTuple_GET_ITEM(lowered, i), "OO", &path, &numbers);
        REQUIRE(prepare_ref(&selector->ref, part, path));
        /* Its bits are read whether or not the field is present, since its arm's selectors are here too. */
        selector->ref.needs_python = 0;
        REQUIRE(ref_prepare_set(&selector->ref, &selector->numbers, numbers));
    }
    return 1;
}

static int prepare_number(Number *number, const Stream *stream, const Packet *packet, PyObject *lowered)
{
    PyObject *path;
    if (lowered == Py_None)
        return 1;
    PARSE(lowered, "Op", &path, &number->is_in_body);
    REQUIRE(prepare_ref(&number->ref, number->is_in_body ? &packet->body : &stream->header, path));
    REQUIRE(!number->ref.selector_count);
    return 1;
}

static int prepare_checksum(FrameChecksum *checksum, const Stream *stream, PyObject *lowered)
{
    PyObject *coverage, *path;
    PARSE(lowered, "OOpnn", &coverage, &path, &checksum->is_in_footer, &checksum->start, &checksum->stop);
    const FramePart *holder = checksum->is_in_footer ? &stream->footer : &stream->header;
    checksum->holder_size = holder->size;
    REQUIRE(coverage_prepare(&checksum->coverage, coverage, holder->size));
    REQUIRE(checksum->coverage.run_count <= MOST_HOLDER_RUNS);
    return prepare_ref(&checksum->ref, holder, path);
}

static int prepare_packet(Packet *packet, Stream *stream, PyObject *lowered)
{
    PyObject *body, *item, *header_selectors, *body_selectors, *length, *count, *checksum, *field;
    PARSE(lowered, "OOOOOOO(nppp)(ippp)", &body, &item, &header_selectors, &body_selectors, &length, &count, &checksum,
          &packet->most_bytes, &packet->takes_rest, &packet->pads, &packet->is_checked, &packet->evidence,
          &packet->is_vague, &packet->is_telling, &packet->refuses_zeros);
    REQUIRE(packet->most_bytes <= MOST_FRAME_BYTES && 0 <= packet->evidence && packet->evidence <= MOST_EVIDENCE);
    REQUIRE(prepare_part(&packet->body, body) && prepare_part(&packet->item, item));
    REQUIRE(prepare_selectors(&packet->header_selectors, &stream->header, header_selectors));
    REQUIRE(prepare_selectors(&packet->body_selectors, &packet->body, body_selectors));
    if ((packet->has_length = length != Py_None)) {
        PARSE(length, "OL", &field, &packet->add);
        REQUIRE(-MOST_ADDED <= packet->add && packet->add <= MOST_ADDED);
        REQUIRE(prepare_number(&packet->length, stream, packet, field));
    }
    REQUIRE(prepare_number(&packet->count, stream, packet, count));
    stream->largest_padded = Py_MAX(stream->largest_padded, packet->body.size);
    REQUIRE(checksum != Py_None || !packet->is_checked);
    return checksum == Py_None || prepare_checksum(&packet->checksum, stream, checksum);
}

static int prepare_dispatch(Stream *stream, PyObject *path, PyObject *steps)
{
    REQUIRE(path == Py_None || prepare_ref(&stream->dispatch, &stream->header, path));
    REQUIRE(stream->candidates = array_for(steps, sizeof(Candidates), &stream->candidates_count));
    for (Py_ssize_t i = 0; i < stream->candidates_count; i++) {
        Candidates *candidates = stream->candidates + i;
        unsigned long long low;
        PyObject *kinds;
        PARSE(PyTuple_GET_ITEM(steps, i), "KO", &low, &kinds);
        candidates->low = low;
        REQUIRE(candidates->kinds = array_for(kinds, sizeof(int), &candidates->count));
        for (Py_ssize_t k = 0; k < candidates->count; k++) {
            long kind = PyLong_AsLong(PyTuple_GET_ITEM(kinds, k));
            REQUIRE(0 <= kind && kind < stream->packet_count);
            candidates->kinds[k] = (int)kind;
        }
    }
    REQUIRE(stream->candidates_count > 0);
    return 1;
}

static int prepare_sieve(Sieve *sieve, PyObject *lowered)
{
    const uint8_t *values;
    Py_ssize_t count;
    PARSE(lowered, "ny#", &sieve->address, &values, &count);
    REQUIRE(0 <= sieve->address && sieve->address <= MOST_FRAME_BYTES);
    while (count--)
        sieve->passes[values[count]] = 1;
    return 1;
}

int stream_prepare(Stream *stream, PyObject *lowered)
{
    PyObject *header, *footer, *packets, *dispatch, *path, *steps, *sync, *telling;
    int framing;
    PARSE(lowered, "iOOOOOO(ipp)", &framing, &header, &footer, &packets, &dispatch, &sync, &telling,
          &stream->header_evidence, &stream->has_firm_header, &stream->has_declared);
    stream->lowered = Py_NewRef(lowered);
    REQUIRE(NO_FRAMING <= framing && framing <= HDLC);
    stream->framing = (Framing)framing;
    stream->header_evidence = Py_MAX(0, Py_MIN(stream->header_evidence, MOST_EVIDENCE));
    REQUIRE(prepare_part(&stream->header, header) && prepare_part(&stream->footer, footer));
    REQUIRE((stream->packets = array_for(packets, sizeof(Packet), &stream->packet_count)) && stream->packet_count);
    for (int kind = 0; kind < stream->packet_count; kind++) {
        stream->packets[kind].kind = kind;
        REQUIRE(prepare_packet(stream->packets + kind, stream, PyTuple_GET_ITEM(packets, kind)));
    }
    PARSE(dispatch, "OO", &path, &steps);
    REQUIRE(prepare_dispatch(stream, path, steps) && prepare_sieve(&stream->sync, sync));
    stream->has_telling = telling != Py_None;
    return !stream->has_telling || prepare_sieve(&stream->telling, telling);
}

static void release_selectors(Selectors *all)
{
    for (Py_ssize_t i = 0; i < all->count; i++) {
        ref_release(&all->each[i].ref);
        PyMem_Free(all->each[i].numbers.intervals);
    }
    PyMem_Free(all->each);
}

void stream_release(Stream *stream)
{
    for (Py_ssize_t kind = 0; kind < stream->packet_count; kind++) {
        Packet *packet = stream->packets + kind;
        release_selectors(&packet->header_selectors);
        release_selectors(&packet->body_selectors);
        ref_release(&packet->length.ref);
        ref_release(&packet->count.ref);
        ref_release(&packet->checksum.ref);
        coverage_release(&packet->checksum.coverage);
    }
    for (Py_ssize_t i = 0; i < stream->candidates_count; i++)
        PyMem_Free(stream->candidates[i].kinds);
    PyMem_Free(stream->candidates);
    PyMem_Free(stream->packets);
    ref_release(&stream->dispatch);
    Py_XDECREF(stream->lowered);
}
