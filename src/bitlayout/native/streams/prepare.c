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

static int prepare_part(FramePart *part, PyObject *lowered)
{
    PyObject *engine;
    PARSE(lowered, "On", &engine, &part->size);
    REQUIRE(0 <= part->size && part->size <= MOST_FRAME_BYTES / 4);
    if (engine == Py_None)
        return 1;
    REQUIRE(Py_IS_TYPE(engine, &EngineType) && ((const Engine *)engine)->size == part->size);
    part->engine = (const Engine *)engine;
    return 1;
}

static int prepare_walkable(Walkable *layout, const Stream *stream, PyObject *lowered)
{
    if (lowered == Py_None)
        return 1;
    PARSE(lowered, "O!p", &TreeType, &layout->tree, &layout->ends_in_padding);
    REQUIRE(stream->python_judge);
    return 1;
}

/* Gives the size of the layout that holds it, which is the part or its start; or else 0. */
static Py_ssize_t prepare_ref(FieldRef *ref, const FramePart *part, PyObject *lowered)
{
    const Engine *engine;
    PyObject *path;
    PARSE(lowered, "O!O", &EngineType, &engine, &path);
    REQUIRE(engine->size <= part->size && ref_prepare(ref, engine, path) && ref->run_count);
    return engine->size;
}

static int prepare_field(FrameField *field, const Stream *stream, const Packet *packet, PyObject *lowered)
{
    PyObject *place;
    if (lowered == Py_None)
        return 1;
    PARSE(lowered, "pO", &field->is_in_body, &place);
    REQUIRE(packet || !field->is_in_body);
    if (!(field->is_walked = PyLong_Check(place)))
        return prepare_ref(&field->ref, field->is_in_body ? &packet->body : &stream->header, place) > 0;
    REQUIRE((field->step = PyLong_AsSsize_t(place)) >= 0);
    REQUIRE(field->is_in_body ? packet->opening.tree : stream->head.tree);
    return 1;
}

static int prepare_selectors(Selectors *all, const Stream *stream, const Packet *packet, PyObject *lowered)
{
    REQUIRE(all->each = array_for(lowered, sizeof(Selector), &all->count));
    for (Py_ssize_t i = 0; i < all->count; i++) {
        FrameField *field = &all->each[i].field;
        PyObject *place, *numbers;
        PARSE(PyTuple_GET_ITEM(lowered, i), "OO", &place, &numbers);
        REQUIRE(place != Py_None && prepare_field(field, stream, packet, place) && field->is_in_body == (packet != NULL));
        int width = field->is_walked ? 64 : (int)field->ref.field->site.width;
        REQUIRE(numbers != Py_None && read_number_set(&all->each[i].numbers, numbers, width));
    }
    return 1;
}

static int prepare_checksum(FrameChecksum *checksum, const Stream *stream, PyObject *lowered)
{
    PyObject *coverage, *place;
    PARSE(lowered, "OOpnn", &coverage, &place, &checksum->is_in_footer, &checksum->start, &checksum->stop);
    const FramePart *holder = checksum->is_in_footer ? &stream->footer : &stream->header;
    REQUIRE(checksum->holder_size = prepare_ref(&checksum->ref, holder, place));
    REQUIRE(coverage_prepare(&checksum->coverage, coverage, checksum->holder_size));
    REQUIRE(checksum->coverage.run_count <= MOST_HOLDER_RUNS);
    return 1;
}

static int prepare_packet(Packet *packet, Stream *stream, PyObject *lowered)
{
    PyObject *body, *item, *opening, *contents, *header_selectors, *body_selectors, *length, *count, *checksum, *field;
    PARSE(lowered, "OOOOOOOOO(nppp)(ii)(ppp)", &body, &item, &opening, &contents, &header_selectors, &body_selectors, &length,
          &count, &checksum, &packet->most_bytes, &packet->takes_rest, &packet->pads, &packet->is_checked,
          &packet->evidence, &packet->exact_evidence, &packet->is_vague, &packet->is_telling, &packet->refuses_zeros);
    REQUIRE(0 <= packet->most_bytes && packet->most_bytes <= MOST_FRAME_BYTES);
    REQUIRE((unsigned)packet->evidence <= MOST_EVIDENCE && (unsigned)packet->exact_evidence <= MOST_EVIDENCE);
    REQUIRE(prepare_part(&packet->body, body) && prepare_part(&packet->item, item));
    REQUIRE(prepare_walkable(&packet->opening, stream, opening) && prepare_walkable(&packet->contents, stream, contents));
    REQUIRE(prepare_selectors(&packet->header_selectors, stream, NULL, header_selectors));
    REQUIRE(prepare_selectors(&packet->body_selectors, stream, packet, body_selectors));
    if ((packet->has_length = length != Py_None)) {
        PARSE(length, "OL", &field, &packet->add);
        REQUIRE(-MOST_ADDED <= packet->add && packet->add <= MOST_ADDED);
        REQUIRE(prepare_field(&packet->length, stream, packet, field) && !packet->length.ref.selector_count);
    }
    REQUIRE(prepare_field(&packet->count, stream, packet, count) && !packet->count.ref.selector_count);
    stream->largest_padded = Py_MAX(stream->largest_padded, packet->body.size);
    REQUIRE(checksum != Py_None || !packet->is_checked);
    return checksum == Py_None || prepare_checksum(&packet->checksum, stream, checksum);
}

static int prepare_dispatch(Stream *stream, PyObject *path, PyObject *steps)
{
    REQUIRE(prepare_field(&stream->dispatch, stream, NULL, path));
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
    for (unsigned number = 0; number < SMALL_NUMBERS; number++)
        stream->candidates_of[number] = (uint16_t)(candidates_for(stream, number) - stream->candidates);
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
    PyObject *python_judge, *head, *unchecked_ends, *ends, *unread;
    int framing;
    PARSE(lowered, "iOOOOOOOOOOO(ipp)", &framing, &header, &footer, &python_judge, &head, &unchecked_ends, &ends, &unread, &packets,
          &dispatch, &sync, &telling,
          &stream->header_evidence, &stream->has_firm_header, &stream->has_declared);
    stream->lowered = Py_NewRef(lowered);
    REQUIRE(NO_FRAMING <= framing && framing <= HDLC);
    stream->framing = (Framing)framing;
    stream->header_evidence = Py_MAX(0, Py_MIN(stream->header_evidence, MOST_EVIDENCE));
    REQUIRE(prepare_part(&stream->header, header) && prepare_part(&stream->footer, footer));
    stream->python_judge = python_judge == Py_None ? NULL : python_judge;
    REQUIRE(prepare_walkable(&stream->head, stream, head) && prepare_walkable(&stream->ends, stream, ends));
    REQUIRE(prepare_walkable(&stream->unchecked_ends, stream, unchecked_ends));
    if (unread != Py_None) {
        REQUIRE(PyTuple_Check(stream->unread_header_bits = unread));
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(unread); i++)
            REQUIRE(PyBytes_Check(PyTuple_GET_ITEM(unread, i)));
    }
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
        ref_release(&all->each[i].field.ref);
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
    ref_release(&stream->dispatch.ref);
    Py_XDECREF(stream->lowered);
}
