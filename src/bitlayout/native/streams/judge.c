/* Whether a frame is good: the steps of streams/judge.py, in the same order, without the words. */
#include "framer.h"

/* Go on only if `step` finds nothing wrong. */
#define TRY(step) \
    do { \
        Verdict verdict_ = (step); \
        if (verdict_ != GOOD) \
            return verdict_; \
    } while (0)

HOT const uint8_t *bytes_of(const Window *window, const Candidate *frame) { return window->data + frame->start; }

static Verdict ask_python(Window *window, const Engine *engine, const uint8_t *record)
{
    if (window->has_raised)
        return BAD;
    if (window->thread)
        PyEval_RestoreThread(window->thread);
    int holds = record_check_in_python(engine, record);
    window->has_raised = holds < 0;
    if (window->thread)
        window->thread = PyEval_SaveThread();
    return holds > 0 ? GOOD : BAD;
}

HOT int has_rules(const FramePart *part) { return part->engine && part->engine->checks; }

HOT Verdict check_part(Window *window, const FramePart *part, const uint8_t *record)
{
    Checked checked = has_rules(part) ? record_check(part->engine, record) : RULES_HOLD;
    if (UNLIKELY(checked == RULES_NEED_PYTHON))
        return ask_python(window, part->engine, record);
    return checked == RULES_HOLD ? GOOD : BAD;
}

HOT Verdict await(Candidate *frame, Py_ssize_t needed)
{
    if (LIKELY(frame->available >= needed))
        return GOOD;
    frame->needed = frame->start + needed;
    frame->is_cut_short |= frame->is_last;
    return frame->is_last ? BAD : UNFINISHED;
}

/* The first `wanted` bytes of the body, of which only `present` need be there: the rest are zeros. */
HOT Verdict body_bytes(Window *window, Candidate *frame, Py_ssize_t wanted, int64_t present, const uint8_t **body)
{
    Py_ssize_t start = window->stream->header.size;
    TRY(await(frame, start + (Py_ssize_t)Py_MIN(wanted, present)));
    *body = bytes_of(window, frame) + start;
    if (UNLIKELY(present < wanted)) {
        memset(window->padded, 0, wanted);
        *body = memcpy(window->padded, *body, present);
    }
    return GOOD;
}

/* A number too large for any frame is cut to one that still is. */
HOT Verdict read_number(Window *window, Candidate *frame, const Number *number, int64_t present, int64_t *value)
{
    const uint8_t *record = bytes_of(window, frame);
    *value = 0;
    if (number->is_in_body)
        TRY(body_bytes(window, frame, number->ref.end, present, &record));
    if (number->ref.field && ref_integer(&number->ref, record, value) != FIELD_READ)
        *value = INT64_MAX;
    *value = Py_MAX(-2 * MOST_ADDED, Py_MIN(*value, 2 * MOST_ADDED));
    return GOOD;
}

HOT Verdict stated_size(Window *window, Candidate *frame, const Packet *packet, int64_t *size)
{
    const Stream *stream = window->stream;
    if (packet->has_length) {
        TRY(read_number(window, frame, &packet->length, INT64_MAX, size));
        *size += packet->add;
        return GOOD;
    }
    if (packet->kind == stream->packet_count - 1)
        return BAD;
    TRY(read_number(window, frame, &packet->count, INT64_MAX, size));
    *size = stream->header.size + packet->body.size + *size * packet->item.size + stream->footer.size;
    return GOOD;
}

HOT Verdict find_size(Window *window, Candidate *frame, const Packet *packet, int64_t *size)
{
    *size = frame->available;
    return window->stream->framing ? GOOD : stated_size(window, frame, packet, size);
}

HOT int selector_holds(const Selector *selector, const uint8_t *record)
{
    return set_holds(&selector->numbers, ref_raw(&selector->ref, record));
}

static Verdict match_body(Window *window, Candidate *frame, const Packet *packet, int *matches)
{
    const Stream *stream = window->stream;
    const Selectors *all = &packet->body_selectors;
    int64_t around = stream->header.size + stream->footer.size, size;
    int64_t reach = all->each[all->count - 1].ref.end, room = reach;
    if (stream->framing || packet->pads || (packet->has_length && !packet->length.is_in_body)) {
        TRY(find_size(window, frame, packet, &size));
        room = Py_MAX(0, size - around);
    }
    if (room < reach && !packet->pads)
        return GOOD;
    for (const Selector *selector = all->each; selector < all->each + all->count; selector++) {
        const uint8_t *body;
        TRY(body_bytes(window, frame, selector->ref.end, room, &body));
        if (!selector_holds(selector, body))
            return GOOD;
    }
    TRY(find_size(window, frame, packet, &size));
    *matches = packet->pads || size - around >= reach;
    return GOOD;
}

HOT Verdict match(Window *window, Candidate *frame, const Packet *packet, int *matches)
{
    const Selectors *all = &packet->header_selectors;
    *matches = 0;
    for (Py_ssize_t i = 0; i < all->count; i++)
        if (!selector_holds(all->each + i, bytes_of(window, frame)))
            return GOOD;
    if (packet->body_selectors.count)
        return match_body(window, frame, packet, matches);
    *matches = 1;
    return GOOD;
}

HOT Verdict suiting_size(Window *window, Candidate *frame, const Packet *packet, Py_ssize_t *found)
{
    const Stream *stream = window->stream;
    int64_t size, stated;
    TRY(find_size(window, frame, packet, &size));
    if (stream->framing && packet->has_length) {
        TRY(stated_size(window, frame, packet, &stated));
        if (stated != size)
            return BAD;
    }
    Py_ssize_t body_size = !packet->pads ? packet->body.size : packet->length.is_in_body ? packet->length.ref.end : 0;
    if (size < Py_MAX(1, stream->header.size + body_size + stream->footer.size) || size > packet->most_bytes)
        return BAD;
    *found = (Py_ssize_t)size;
    return GOOD;
}

/* `present` is the bytes between the header and the footer. */
HOT Verdict count_items(Window *window, Candidate *frame, const Packet *packet, Py_ssize_t present, Py_ssize_t *found)
{
    Py_ssize_t room = Py_MAX(0, present - packet->body.size);
    int64_t fitting = packet->item.size ? room / packet->item.size : 0, count = fitting;
    if (packet->count.ref.field && (packet->takes_rest || room == count * packet->item.size)) {
        TRY(read_number(window, frame, &packet->count, present, &count));
        if (count < 0 || count > fitting)
            return BAD;
    }
    *found = (Py_ssize_t)count;
    return room > count * packet->item.size && !packet->takes_rest ? BAD : GOOD;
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

uint64_t frame_checksum(const FrameChecksum *checksum, const uint8_t *frame, Py_ssize_t size, Py_ssize_t footer_size)
{
    Py_ssize_t holder_start = checksum->is_in_footer ? size - footer_size : 0;
    if (checksum->is_in_footer)
        size = holder_start + checksum->holder_size;
    CoveredRun span = {resolved(checksum->start, size), resolved(checksum->stop, size), 0xFF};
    CoveredRun runs[MOST_HOLDER_RUNS + 1];
    Coverage coverage = checksum->coverage;
    coverage.runs = runs;
    coverage.run_count = 0;
    if (checksum->is_in_footer)
        add_run(&coverage, (CoveredRun){0, holder_start, 0xFF}, span);
    for (Py_ssize_t i = 0; i < checksum->coverage.run_count; i++) {
        CoveredRun run = checksum->coverage.runs[i];
        add_run(&coverage, (CoveredRun){holder_start + run.start, holder_start + run.stop, run.keep}, span);
    }
    if (!checksum->is_in_footer)
        add_run(&coverage, (CoveredRun){checksum->holder_size, size, 0xFF}, span);
    return coverage_compute(&coverage, frame);
}

HOT Verdict verify(const Window *window, Candidate *frame, const FrameChecksum *checksum, Py_ssize_t size)
{
    const uint8_t *data = bytes_of(window, frame);
    frame->summed += Py_MAX(0, resolved(checksum->stop, size) - resolved(checksum->start, size));
    uint64_t stored = ref_raw(&checksum->ref, checksum->is_in_footer ? data + size - frame->footer_size : data);
    return frame_checksum(checksum, data, size, frame->footer_size) == stored ? GOOD : BAD;
}

HOT Verdict check_contents(Window *window, Candidate *frame, const Packet *packet, Py_ssize_t present, Py_ssize_t count)
{
    if (has_rules(&packet->body)) {
        const uint8_t *body;
        TRY(body_bytes(window, frame, packet->body.size, present, &body));
        TRY(check_part(window, &packet->body, body));
    }
    Py_ssize_t start = window->stream->header.size + packet->body.size, passed = has_rules(&packet->item) ? 0 : count;
    while (passed < count && check_part(window, &packet->item, bytes_of(window, frame) + start + passed * packet->item.size) == GOOD)
        passed++;
    frame->summed += passed * packet->item.size;
    return passed == count ? GOOD : BAD;
}

HOT Verdict judge_as(Window *window, Candidate *frame, const Packet *packet)
{
    const Stream *stream = window->stream;
    Py_ssize_t size, item_count;
    TRY(suiting_size(window, frame, packet, &size));
    Py_ssize_t present = size - stream->header.size - stream->footer.size;
    TRY(count_items(window, frame, packet, present, &item_count));
    if (!frame->claim) {
        frame->claim = packet;
        frame->claimed_size = size;
    }
    TRY(await(frame, size));
    if (packet->refuses_zeros && !stream->framing && is_all_zeros(window, frame->start, size))
        return BAD;
    TRY(check_part(window, &stream->footer, bytes_of(window, frame) + size - stream->footer.size));
    if (packet->is_checked)
        TRY(verify(window, frame, &packet->checksum, size));
    else if (!frame->sound_size)
        frame->sound_size = size;
    TRY(check_contents(window, frame, packet, present, item_count));
    frame->packet = packet;
    frame->size = size;
    frame->item_count = item_count;
    return GOOD;
}

HOT const Candidates *candidates_for(const Stream *stream, const uint8_t *header)
{
    uint64_t raw = ref_raw(&stream->dispatch, header);
    const Candidates *found = stream->candidates;
    for (Py_ssize_t left = stream->candidates_count; left > 1; left -= left / 2)
        found += found[left / 2].low <= raw ? left / 2 : 0;
    return found;
}

HOT Verdict first_good_packet(Window *window, Candidate *frame)
{
    const Stream *stream = window->stream;
    frame->header_size = stream->header.size;
    frame->footer_size = stream->footer.size;
    TRY(await(frame, stream->header.size));
    TRY(check_part(window, &stream->header, bytes_of(window, frame)));
    frame->has_header = 1;
    const Candidates *candidates = candidates_for(stream, bytes_of(window, frame));
    int has_failures = 0;
    /* The others come after the last candidate. They have no selectors. */
    for (Py_ssize_t i = 0; i < candidates->count + !has_failures; i++) {
        const Packet *packet = stream->packets + (i < candidates->count ? candidates->kinds[i] : stream->packet_count - 1);
        int matches;
        Verdict verdict = match(window, frame, packet, &matches);
        if (verdict == GOOD && !matches)
            continue;
        if (verdict == GOOD)
            verdict = judge_as(window, frame, packet);
        if (verdict != BAD)
            return verdict;
        has_failures = 1;
    }
    return BAD;
}

void judge(Window *window, Candidate *frame, Py_ssize_t start, Py_ssize_t stop, int is_last)
{
    frame->start = start;
    frame->available = stop - start;
    frame->is_last = is_last;
    frame->has_header = frame->is_cut_short = 0;
    frame->packet = frame->claim = NULL;
    frame->size = frame->sound_size = frame->summed = 0;
    frame->verdict = first_good_packet(window, frame);
}
