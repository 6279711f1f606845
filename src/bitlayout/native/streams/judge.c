/* Whether a frame is good: the steps of streams/judge.py, in the same order, without the words. */
#include "framer.h"

/* Go on only if `step` finds nothing wrong. */
#define TRY(step) \
    do { \
        Verdict verdict_ = (step); \
        if (verdict_ != GOOD) \
            return verdict_; \
    } while (0)

HOT uint64_t probe_read(const Probe *probe, const uint8_t *data)
{
    uint64_t raw = 0;
    for (const Slice *slice = probe->slices; slice < probe->slices + probe->count; slice++)
        raw |= (uint64_t)(data[slice->address] >> slice->shift & slice->mask) << slice->position;
    return raw;
}

HOT int test_passes(const FieldTest *test, const uint8_t *data)
{
    uint64_t raw = probe_read(&test->probe, data);
    const Interval *last = test->raws; /* becomes the last that starts at or below `raw`, if any */
    for (Py_ssize_t count = test->count; count > 1; count -= count / 2)
        if (last[count / 2].low <= raw)
            last += count / 2;
    return test->count && last->low <= raw && raw <= last->high;
}

HOT int all_pass(const FieldTests *all, const uint8_t *data)
{
    for (Py_ssize_t i = 0; i < all->count; i++)
        if (!test_passes(all->tests + i, data))
            return 0;
    return 1;
}

/* A stored number past MOST_STORED is too large for any frame, and stays so when it is cut. */
HOT int64_t number_read(const Number *number, const uint8_t *data)
{
    uint64_t raw = probe_read(&number->probe, data);
    int is_negative = number->is_signed && raw >> (number->probe.width - 1);
    uint64_t magnitude = is_negative ? (0 - raw) & low_ones(number->probe.width) : raw;
    int64_t stored = (int64_t)Py_MIN(magnitude, (uint64_t)MOST_STORED);
    return (is_negative ? -stored : stored) * number->scale + number->offset;
}

static Verdict ask_python(Candidate *candidate, const Layout *layout, const uint8_t *record, Verdict failure)
{
    PyEval_RestoreThread(candidate->thread);
    PyObject *answer = PyObject_CallFunction(layout->passes, "y#", (const char *)record, layout->size);
    Verdict verdict = !answer ? PYTHON_ERROR : answer == Py_True ? GOOD : failure;
    Py_XDECREF(answer);
    candidate->thread = PyEval_SaveThread();
    return verdict;
}

/* GOOD, or else `failure`. */
HOT Verdict check_record(Candidate *candidate, const Layout *layout, const uint8_t *record, Verdict failure)
{
    for (const Rule *rule = layout->rules; rule < layout->rules + layout->rule_count; rule++) {
        if (!all_pass(&rule->conditions, record))
            continue;
        if (rule->coverage ? coverage_compute(rule->coverage, record) != probe_read(&rule->test.probe, record)
                           : !test_passes(&rule->test, record))
            return failure;
    }
    return layout->passes ? ask_python(candidate, layout, record, failure) : GOOD;
}

HOT Verdict await(Candidate *candidate, Py_ssize_t needed, Verdict cut_short)
{
    if (LIKELY(candidate->available >= needed))
        return GOOD;
    candidate->needed = needed;
    return candidate->is_last ? cut_short : UNFINISHED;
}

HOT Verdict stated_size(Candidate *candidate, const Number *length, int64_t *size)
{
    TRY(await(candidate, length->probe.end, BAD));
    *size = number_read(length, candidate->data);
    return GOOD;
}

HOT Verdict match(Candidate *candidate, const Packet *packet, int *matches)
{
    const Stream *stream = candidate->stream;
    const FieldTests *tests = &packet->body_tests;
    *matches = all_pass(&packet->header_tests, candidate->data);
    if (!*matches || !tests->count || !packet->length)
        return GOOD;
    *matches = 0;
    int64_t size, least = tests->tests[tests->count - 1].probe.end + stream->footer.size;
    if (packet->length->probe.end <= stream->header.size && number_read(packet->length, candidate->data) < least)
        return GOOD;
    for (const FieldTest *test = tests->tests; test < tests->tests + tests->count; test++) {
        TRY(await(candidate, test->probe.end, BAD));
        if (!test_passes(test, candidate->data))
            return GOOD;
    }
    TRY(stated_size(candidate, packet->length, &size));
    *matches = size >= least;
    return GOOD;
}

HOT Verdict find_packet(Candidate *candidate)
{
    const Stream *stream = candidate->stream;
    uint64_t raw = probe_read(&stream->shortcut, candidate->data);
    Py_ssize_t step = 0;
    for (Py_ssize_t count = stream->low_count; count > 1; count -= count / 2)
        if (stream->lows[step + count / 2] <= raw)
            step += count / 2;
    for (candidate->kind = stream->firsts[step];; candidate->kind++) {
        int matches;
        TRY(match(candidate, stream->packets + candidate->kind, &matches));
        if (matches)
            return GOOD;
    }
}

HOT Verdict find_size(Candidate *candidate, const Packet *packet)
{
    const Stream *stream = candidate->stream;
    int64_t size;
    if (!packet->length)
        return BAD;
    TRY(stated_size(candidate, packet->length, &size));
    Py_ssize_t least = stream->header.size + (packet->pads ? 0 : packet->body.size);
    least = Py_MAX(least, packet->length->probe.end) + stream->footer.size;
    if (size < Py_MAX(least, 1) || size > packet->most_bytes)
        return BAD;
    candidate->size = (Py_ssize_t)size;
    return GOOD;
}

/* The frame's first `wanted` bytes, with zeros for any that a short body lacks. */
HOT const uint8_t *padded(Candidate *candidate, Py_ssize_t wanted)
{
    Py_ssize_t present = candidate->size - candidate->stream->footer.size;
    if (LIKELY(present >= wanted))
        return candidate->data;
    memcpy(candidate->padded, candidate->data, present);
    memset(candidate->padded + present, 0, wanted - present);
    return candidate->padded;
}

HOT Verdict find_item_count(Candidate *candidate, const Packet *packet)
{
    const Stream *stream = candidate->stream;
    Py_ssize_t footer_start = candidate->size - stream->footer.size;
    Py_ssize_t room = Py_MAX(0, footer_start - stream->header.size - packet->body.size);
    int64_t count = packet->item.size ? room / packet->item.size : 0;
    if (packet->count && (packet->takes_rest || room == count * packet->item.size)) {
        int64_t fitting = count;
        TRY(await(candidate, Py_MIN(packet->count->probe.end, footer_start), BAD));
        count = number_read(packet->count, padded(candidate, packet->count->probe.end));
        if (count < 0 || count > fitting)
            return BAD;
    }
    candidate->item_count = (Py_ssize_t)count;
    return room > count * packet->item.size && !packet->takes_rest ? BAD : GOOD;
}

static Verdict check_next_header(Candidate *candidate)
{
    const Layout *header = &candidate->stream->header;
    if (candidate->is_last && candidate->available == candidate->size)
        return GOOD;
    TRY(await(candidate, candidate->size + header->size, BAD));
    return check_record(candidate, header, candidate->data + candidate->size, BAD);
}

/* An end of a Python slice, as a place in `size` bytes. */
HOT Py_ssize_t resolved(Py_ssize_t end, Py_ssize_t size)
{
    return end < 0 ? Py_MAX(0, size + end) : Py_MIN(end, size);
}

/* Adds what `run` has of the bytes `span`. */
HOT void add_run(Coverage *coverage, CoveredRun run, CoveredRun span)
{
    run.start = Py_MAX(run.start, span.start);
    run.stop = Py_MIN(run.stop, span.stop);
    if (run.start < run.stop)
        coverage->runs[coverage->run_count++] = run;
}

static Verdict verify(Candidate *candidate, const Seal *seal)
{
    const Stream *stream = candidate->stream;
    Py_ssize_t size = candidate->size;
    Py_ssize_t holder_start = seal->is_in_footer ? size - stream->footer.size : 0;
    CoveredRun span = {resolved(seal->start, size), resolved(seal->stop, size), 0xFF};
    CoveredRun runs[MOST_HOLDER_RUNS + 1];
    Coverage coverage = seal->coverage;
    coverage.runs = runs;
    coverage.run_count = 0;
    if (seal->is_in_footer)
        add_run(&coverage, (CoveredRun){0, holder_start, 0xFF}, span);
    for (Py_ssize_t i = 0; i < seal->coverage.run_count; i++) {
        CoveredRun run = seal->coverage.runs[i];
        add_run(&coverage, (CoveredRun){holder_start + run.start, holder_start + run.stop, run.keep}, span);
    }
    if (!seal->is_in_footer)
        add_run(&coverage, (CoveredRun){stream->header.size, size, 0xFF}, span);
    candidate->summed += Py_MAX(0, span.stop - span.start);
    uint64_t stored = probe_read(&seal->probe, candidate->data + holder_start);
    return coverage_compute(&coverage, candidate->data) == stored ? GOOD : BAD;
}

HOT int has_rules(const Layout *layout) { return layout->rule_count || layout->passes; }

HOT Verdict check_contents(Candidate *candidate, const Packet *packet, Verdict failure)
{
    Py_ssize_t body_start = candidate->stream->header.size;
    Py_ssize_t items_start = body_start + packet->body.size;
    if (has_rules(&packet->body))
        TRY(check_record(candidate, &packet->body, padded(candidate, items_start) + body_start, failure));
    if (!has_rules(&packet->item))
        return GOOD;
    for (Py_ssize_t index = 0; index < candidate->item_count; index++) {
        Py_ssize_t passed = index * packet->item.size;
        Verdict verdict = check_record(candidate, &packet->item, candidate->data + items_start + passed, failure);
        if (verdict != GOOD) {
            candidate->summed += passed;
            return verdict;
        }
    }
    return GOOD;
}

Verdict judged(Candidate *candidate, int hunting)
{
    const Stream *stream = candidate->stream;
    candidate->summed = 0;
    TRY(await(candidate, stream->header.size, BAD_HEADER));
    TRY(check_record(candidate, &stream->header, candidate->data, BAD_HEADER));
    TRY(find_packet(candidate));
    const Packet *packet = stream->packets + candidate->kind;
    TRY(find_size(candidate, packet));
    TRY(find_item_count(candidate, packet));
    int needs_next_header = hunting && !packet->seal;
    if (needs_next_header && candidate->kind == stream->packet_count - 1)
        return BAD;
    TRY(await(candidate, candidate->size, BAD));
    if (needs_next_header)
        TRY(check_next_header(candidate));
    TRY(check_record(candidate, &stream->footer, candidate->data + candidate->size - stream->footer.size, BAD));
    if (packet->seal)
        TRY(verify(candidate, packet->seal));
    return check_contents(candidate, packet, packet->seal || hunting ? BAD : BAD_WHOLE);
}
