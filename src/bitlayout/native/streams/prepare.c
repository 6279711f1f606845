/* Reads a lowered stream, and checks that no probe or run of it can reach outside a frame. */
#include "framer.h"

#define PARSE(tuple, ...) REQUIRE(PyTuple_Check(tuple) && PyArg_ParseTuple(tuple, __VA_ARGS__))

static void free_memory(PyObject *capsule) { PyMem_Free(PyCapsule_GetPointer(capsule, NULL)); }

static void free_coverage(PyObject *capsule)
{
    coverage_release(PyCapsule_GetPointer(capsule, NULL));
    free_memory(capsule);
}

/* Zeroed memory that lives as long as the stream. NULL, with an exception, if there is none. */
static void *owned(Stream *stream, Py_ssize_t count, size_t size, PyCapsule_Destructor release)
{
    void *memory = PyMem_Calloc(count + 1, size);
    if (!memory)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(memory, NULL, release);
    if (!capsule) {
        PyMem_Free(memory);
        return NULL;
    }
    int failed = PyList_Append(stream->owned, capsule);
    Py_DECREF(capsule);
    return failed ? NULL : memory;
}

static void *array_for(Stream *stream, PyObject *tuple, size_t size)
{
    REQUIRE(PyTuple_Check(tuple));
    return owned(stream, PyTuple_GET_SIZE(tuple), size, free_memory);
}

/* Each of the functions below refuses what would read at or past `end`. */

static int prepare_probe(Stream *stream, Probe *probe, PyObject *slices, Py_ssize_t end)
{
    REQUIRE(probe->slices = array_for(stream, slices, sizeof(Slice)));
    for (; probe->count < PyTuple_GET_SIZE(slices); probe->count++) {
        int address, shift, width, position;
        PARSE(PyTuple_GET_ITEM(slices, probe->count), "iiii", &address, &shift, &width, &position);
        REQUIRE(0 <= address && address < end && 0 <= shift && shift < 8);
        REQUIRE(1 <= width && width <= 8 - shift && position == probe->width && position + width <= 64);
        probe->slices[probe->count] = (Slice){address, shift, (uint8_t)low_ones(width), position};
        probe->width += width;
        probe->end = Py_MAX(probe->end, address + 1);
    }
    return 1;
}

static int prepare_test(Stream *stream, FieldTest *test, PyObject *lowered, Py_ssize_t end)
{
    PyObject *slices, *raws;
    PARSE(lowered, "OO", &slices, &raws);
    REQUIRE(prepare_probe(stream, &test->probe, slices, end));
    REQUIRE(test->raws = array_for(stream, raws, sizeof(Interval)));
    for (; test->count < PyTuple_GET_SIZE(raws); test->count++) {
        unsigned long long low, high;
        PARSE(PyTuple_GET_ITEM(raws, test->count), "KK", &low, &high);
        test->raws[test->count] = (Interval){low, high};
    }
    return 1;
}

static int prepare_tests(Stream *stream, FieldTests *all, PyObject *lowered, Py_ssize_t end)
{
    REQUIRE(all->tests = array_for(stream, lowered, sizeof(FieldTest)));
    for (; all->count < PyTuple_GET_SIZE(lowered); all->count++)
        REQUIRE(prepare_test(stream, all->tests + all->count, PyTuple_GET_ITEM(lowered, all->count), end));
    return 1;
}

static int prepare_rule(Stream *stream, Rule *rule, PyObject *lowered, Py_ssize_t end)
{
    PyObject *conditions, *test, *coverage;
    PARSE(lowered, "OOO", &conditions, &test, &coverage);
    REQUIRE(prepare_tests(stream, &rule->conditions, conditions, end));
    REQUIRE(prepare_test(stream, &rule->test, test, end));
    if (coverage == Py_None)
        return 1;
    REQUIRE(rule->coverage = owned(stream, 0, sizeof(Coverage), free_coverage));
    return coverage_prepare(rule->coverage, coverage, end);
}

static int prepare_layout(Stream *stream, Layout *layout, PyObject *lowered)
{
    PyObject *rules, *passes;
    PARSE(lowered, "nOO", &layout->size, &rules, &passes);
    REQUIRE(0 <= layout->size && layout->size <= MOST_FRAME_BYTES / 4);
    REQUIRE(layout->rules = array_for(stream, rules, sizeof(Rule)));
    for (; layout->rule_count < PyTuple_GET_SIZE(rules); layout->rule_count++) {
        PyObject *rule = PyTuple_GET_ITEM(rules, layout->rule_count);
        REQUIRE(prepare_rule(stream, layout->rules + layout->rule_count, rule, layout->size));
    }
    if (passes != Py_None) {
        REQUIRE(PyList_Append(stream->owned, passes) == 0);
        layout->passes = passes;
    }
    return 1;
}

static int prepare_number(Stream *stream, Number **place, PyObject *lowered, Py_ssize_t end)
{
    if (lowered == Py_None)
        return 1;
    Number *number = *place = owned(stream, 0, sizeof(Number), free_memory);
    PyObject *slices;
    long long scale, offset;
    REQUIRE(number);
    PARSE(lowered, "OpLL", &slices, &number->is_signed, &scale, &offset);
    REQUIRE(-MOST_SCALE <= scale && scale <= MOST_SCALE && -MOST_OFFSET <= offset && offset <= MOST_OFFSET);
    number->scale = scale;
    number->offset = offset;
    REQUIRE(prepare_probe(stream, &number->probe, slices, end));
    REQUIRE(number->probe.width || !number->is_signed);
    return 1;
}

static int prepare_seal(Stream *stream, Seal **place, PyObject *lowered)
{
    if (lowered == Py_None)
        return 1;
    /* A seal starts with its coverage, so it is released as one. */
    Seal *seal = *place = owned(stream, 0, sizeof(Seal), free_coverage);
    PyObject *coverage, *slices;
    REQUIRE(seal);
    PARSE(lowered, "OOpnn", &coverage, &slices, &seal->is_in_footer, &seal->start, &seal->stop);
    Py_ssize_t holder_size = seal->is_in_footer ? stream->footer.size : stream->header.size;
    REQUIRE(coverage_prepare(&seal->coverage, coverage, holder_size));
    REQUIRE(seal->coverage.run_count <= MOST_HOLDER_RUNS);
    return prepare_probe(stream, &seal->probe, slices, holder_size);
}

static int prepare_packet(Stream *stream, Packet *packet, PyObject *lowered)
{
    PyObject *header_tests, *body_tests, *body, *item, *length, *count, *seal;
    PARSE(lowered, "OOOOOOOnpp", &header_tests, &body_tests, &body, &item, &length, &count, &seal,
          &packet->most_bytes, &packet->takes_rest, &packet->pads);
    REQUIRE(packet->most_bytes <= MOST_FRAME_BYTES);
    REQUIRE(prepare_layout(stream, &packet->body, body) && prepare_layout(stream, &packet->item, item));
    Py_ssize_t body_end = stream->header.size + packet->body.size;
    REQUIRE(prepare_tests(stream, &packet->header_tests, header_tests, stream->header.size));
    REQUIRE(prepare_tests(stream, &packet->body_tests, body_tests, body_end));
    REQUIRE(prepare_number(stream, &packet->length, length, body_end));
    REQUIRE(prepare_number(stream, &packet->count, count, body_end));
    if (packet->pads)
        stream->largest_padded = Py_MAX(stream->largest_padded, body_end);
    return prepare_seal(stream, &packet->seal, seal);
}

static int prepare_shortcut(Stream *stream, PyObject *lowered)
{
    PyObject *slices, *steps;
    PARSE(lowered, "OO", &slices, &steps);
    REQUIRE(prepare_probe(stream, &stream->shortcut, slices, stream->header.size));
    REQUIRE(stream->lows = array_for(stream, steps, sizeof(uint64_t)));
    REQUIRE(stream->firsts = array_for(stream, steps, sizeof(Py_ssize_t)));
    for (; stream->low_count < PyTuple_GET_SIZE(steps); stream->low_count++) {
        unsigned long long low;
        Py_ssize_t first;
        PARSE(PyTuple_GET_ITEM(steps, stream->low_count), "Kn", &low, &first);
        REQUIRE(0 <= first && first < stream->packet_count);
        stream->lows[stream->low_count] = low;
        stream->firsts[stream->low_count] = first;
    }
    REQUIRE(stream->low_count > 0);
    return 1;
}

static int prepare_sync(Stream *stream, PyObject *lowered)
{
    Sync *sync = &stream->sync;
    PARSE(lowered, "nbb", &sync->address, &sync->mask, &sync->bits);
    REQUIRE(!sync->mask || (0 <= sync->address && sync->address < stream->header.size));
    return 1;
}

int stream_prepare(Stream *stream, PyObject *lowered)
{
    PyObject *header, *footer, *packets, *shortcut, *sync;
    REQUIRE(stream->owned = PyList_New(0));
    PARSE(lowered, "OOOOO", &header, &footer, &packets, &shortcut, &sync);
    REQUIRE(prepare_layout(stream, &stream->header, header) && prepare_layout(stream, &stream->footer, footer));
    REQUIRE(stream->packets = array_for(stream, packets, sizeof(Packet)));
    for (; stream->packet_count < PyTuple_GET_SIZE(packets); stream->packet_count++) {
        PyObject *packet = PyTuple_GET_ITEM(packets, stream->packet_count);
        REQUIRE(prepare_packet(stream, stream->packets + stream->packet_count, packet));
    }
    REQUIRE(stream->packet_count > 0);
    const Packet *others = stream->packets + stream->packet_count - 1;
    REQUIRE(!others->header_tests.count && !others->body_tests.count);
    return prepare_shortcut(stream, shortcut) && prepare_sync(stream, sync);
}
