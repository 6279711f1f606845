/* Whether a frame is good: the steps of streams/judge.py, in the same order, without the words. */
#include "framer.h"

HOT const uint8_t *bytes_of(const Window *window, const Candidate *frame) { return window->data + frame->start; }

HOT Py_ssize_t around(const Candidate *frame) { return frame->header_size + frame->footer_size; }

HOT int has_rules(const FramePart *part) { return part->engine && part->engine->checks; }

HOT Verdict check_part(Window *window, const FramePart *part, const uint8_t *record)
{
    Checked checked = has_rules(part) ? record_check(part->engine, record) : RULES_HOLD;
    if (UNLIKELY(checked == RULES_NEED_PYTHON))
        return check_in_python(window, part->engine, record);
    return checked == RULES_HOLD ? GOOD : BAD;
}

/* The first `wanted` bytes of the body, of which only `present` need be there: the rest are zeros. */
HOT Verdict body_bytes(Window *window, Candidate *frame, Py_ssize_t wanted, int64_t present, const uint8_t **body)
{
    TRY(await(frame, frame->header_size + Py_MIN(wanted, present)));
    *body = bytes_of(window, frame) + frame->header_size;
    if (UNLIKELY(present < wanted)) {
        memset(window->padded, 0, wanted);
        *body = memcpy(window->padded, *body, present);
    }
    return GOOD;
}

/* A number too large for any frame is cut to one that still is. */
HOT Verdict read_number(Window *window, Candidate *frame, const Packet *packet, const FrameField *field, int64_t present,
                        int64_t *value)
{
    const uint8_t *record = bytes_of(window, frame);
    *value = 0;
    if (field->is_walked) {
        Part *root = frame->head;
        if (field->is_in_body)
            TRY(walk_on(window, frame, &packet->opening, packet->most_bytes, &root));
        TRY(value_at(window, frame, root, field->step, value));
    } else if (field->ref.field) {
        if (field->is_in_body)
            TRY(body_bytes(window, frame, field->ref.end, present, &record));
        if (LIKELY(field->ref.is_plain))
            *value = (int64_t)integer_of(&field->ref.field->integer, ref_raw(&field->ref, record));
        else if (ref_integer(&field->ref, record, value) != FIELD_READ)
            *value = INT64_MAX;
    }
    *value = Py_MAX(-2 * MOST_ADDED, Py_MIN(*value, 2 * MOST_ADDED));
    return GOOD;
}

static Verdict size_by_parts(Window *window, Candidate *frame, const Packet *packet, int64_t *size)
{
    Part *root;
    if (packet->kind == window->stream->packet_count - 1)
        return BAD;
    if (packet->contents.tree) {
        TRY(walk_on(window, frame, &packet->contents, packet->most_bytes, &root));
        *size = size_of(root) + frame->footer_size;
        return GOOD;
    }
    TRY(read_number(window, frame, packet, &packet->count, INT64_MAX, size));
    *size = around(frame) + packet->body.size + Py_MAX(-INT_MAX, Py_MIN(*size, INT_MAX)) * packet->item.size;
    return GOOD;
}

HOT Verdict stated_size(Window *window, Candidate *frame, const Packet *packet, int64_t *size)
{
    if (!packet->has_length)
        return size_by_parts(window, frame, packet, size);
    TRY(read_number(window, frame, packet, &packet->length, INT64_MAX, size));
    *size += packet->add;
    return GOOD;
}

HOT Verdict find_size(Window *window, Candidate *frame, const Packet *packet, int64_t *size)
{
    *size = frame->available;
    return window->stream->framing ? GOOD : stated_size(window, frame, packet, size);
}

/* `record` is for a field at a fixed place, and `root` for any other. */
HOT Verdict test(Window *window, Candidate *frame, const Selector *selector, const uint8_t *record, Part *root, int *holds)
{
    int64_t value = 0;
    Verdict verdict = selector->field.is_walked ? value_at(window, frame, root, selector->field.step, &value) : GOOD;
    uint64_t raw = selector->field.is_walked ? (uint64_t)value : ref_raw(&selector->field.ref, record);
    *holds = verdict == GOOD && set_holds(&selector->numbers, raw);
    return verdict == BAD ? GOOD : verdict;
}

/* `root` stays NULL if it can't be walked within `room`, or at all if that is negative. */
static Verdict walk_opening(Window *window, Candidate *frame, const Packet *packet, int64_t room, Part **root)
{
    int64_t stop = frame->header_size + Py_MAX(0, room);
    if (stop > packet->most_bytes)
        return GOOD;
    TRY(await(frame, stop));
    int was_cut_short = frame->is_cut_short;
    frame->is_cut_short = 0;
    Verdict verdict = room < 0 ? walk_on(window, frame, &packet->opening, packet->most_bytes, root)
                               : walk_within(window, frame, &packet->opening, (Py_ssize_t)stop, root);
    if (verdict == BAD && !frame->is_cut_short) {
        *root = NULL;
        verdict = GOOD;
    }
    frame->is_cut_short |= was_cut_short;
    return verdict;
}

static Verdict match_body(Window *window, Candidate *frame, const Packet *packet, int *matches)
{
    const Selector *first = packet->body_selectors.each, *end = first + packet->body_selectors.count;
    int is_sized = window->stream->framing || packet->pads || (packet->has_length && !packet->length.is_in_body);
    int64_t reach = 0, size;
    for (const Selector *selector = first; selector < end; selector++)
        reach = Py_MAX(reach, selector->field.ref.end);
    int64_t room = reach;
    if (is_sized) {
        TRY(find_size(window, frame, packet, &size));
        room = Py_MAX(0, size - around(frame));
    }
    *matches = room >= reach || packet->pads;
    Part *opening = NULL;
    for (const Selector *selector = first; selector < end && *matches; selector++) {
        const uint8_t *body = NULL;
        if (!selector->field.is_walked)
            TRY(body_bytes(window, frame, selector->field.ref.end, room, &body));
        else if (!opening)
            TRY(walk_opening(window, frame, packet, is_sized ? room : -1, &opening));
        if ((*matches = body || opening))
            TRY(test(window, frame, selector, body, opening, matches));
    }
    if (*matches && !is_sized && packet->has_length) {
        TRY(find_size(window, frame, packet, &size));
        *matches = size - around(frame) >= reach;
    }
    return GOOD;
}

HOT Verdict match(Window *window, Candidate *frame, const Packet *packet, int *matches)
{
    const Selectors *all = &packet->header_selectors;
    *matches = 1;
    for (Py_ssize_t i = 0; i < all->count && *matches; i++)
        TRY(test(window, frame, all->each + i, bytes_of(window, frame), frame->head, matches));
    return *matches && packet->body_selectors.count ? match_body(window, frame, packet, matches) : GOOD;
}

HOT Verdict suiting_size(Window *window, Candidate *frame, const Packet *packet, Py_ssize_t *found)
{
    int64_t size, stated;
    TRY(find_size(window, frame, packet, &size));
    if (window->stream->framing && packet->has_length) {
        TRY(stated_size(window, frame, packet, &stated));
        if (stated != size)
            return BAD;
    }
    Py_ssize_t body_size = packet->body.size;
    if (packet->pads && !packet->opening.tree)
        body_size = packet->length.is_in_body ? packet->length.ref.end : 0;
    if (size < Py_MAX(1, around(frame) + body_size) || size > packet->most_bytes)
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
        TRY(read_number(window, frame, packet, &packet->count, present, &count));
        if (count < 0 || count > fitting)
            return BAD;
    }
    *found = (Py_ssize_t)count;
    return room > count * packet->item.size && !packet->takes_rest ? BAD : GOOD;
}

HOT Verdict check_contents(Window *window, Candidate *frame, const Packet *packet, Py_ssize_t present, Py_ssize_t count)
{
    if (has_rules(&packet->body)) {
        const uint8_t *body;
        TRY(body_bytes(window, frame, packet->body.size, present, &body));
        TRY(check_part(window, &packet->body, body));
    }
    Py_ssize_t start = frame->header_size + packet->body.size, passed = has_rules(&packet->item) ? 0 : count;
    while (passed < count && check_part(window, &packet->item, bytes_of(window, frame) + start + passed * packet->item.size) == GOOD)
        passed++;
    frame->summed += passed * packet->item.size;
    return passed == count ? GOOD : BAD;
}

HOT Verdict judge_as(Window *window, Candidate *frame, const Packet *packet)
{
    const Stream *stream = window->stream;
    Py_ssize_t size, item_count = 0;
    TRY(suiting_size(window, frame, packet, &size));
    if (!packet->contents.tree)
        TRY(count_items(window, frame, packet, size - around(frame), &item_count));
    if (!frame->claim) {
        frame->claim = packet;
        frame->claimed_size = size;
    }
    TRY(await(frame, size));
    if (packet->refuses_zeros && !stream->framing && is_all_zeros(window, frame->start, size))
        return BAD;
    Py_ssize_t footer_start = size - frame->footer_size;
    TRY(stream->ends.tree ? check_walked_footer(window, frame, size)
                          : check_part(window, &stream->footer, bytes_of(window, frame) + footer_start));
    if (packet->is_checked)
        TRY(verify_checksum(window, frame, &packet->checksum, size));
    else if (!frame->sound_size)
        frame->sound_size = size;
    if (!packet->contents.tree) {
        TRY(check_contents(window, frame, packet, size - around(frame), item_count));
    } else if (stream->framing || packet->has_length) {
        Part *root;
        TRY(walk_within(window, frame, &packet->contents, footer_start, &root));
        if (size_of(root) != footer_start)
            return BAD;
    }
    frame->packet = packet;
    frame->size = size;
    frame->item_count = item_count;
    return GOOD;
}

HOT Verdict find_candidates(Window *window, const Candidate *frame, const Candidates **found)
{
    const Stream *stream = window->stream;
    int64_t value = 0;
    if (stream->dispatch.is_walked && value_at(window, frame, frame->head, stream->dispatch.step, &value) == FOR_PYTHON)
        return FOR_PYTHON;
    uint64_t number = value > 0 ? (uint64_t)value : ref_raw(&stream->dispatch.ref, bytes_of(window, frame));
    *found = LIKELY(number < SMALL_NUMBERS) ? stream->candidates + stream->candidates_of[number] : candidates_for(stream, number);
    return GOOD;
}

HOT Verdict first_good_packet(Window *window, Candidate *frame)
{
    const Stream *stream = window->stream;
    const Candidates *candidates;
    TRY(await(frame, stream->header.size));
    if (!stream->head.tree)
        TRY(check_part(window, &stream->header, bytes_of(window, frame)));
    if (stream->python_judge)
        TRY(walk_ends(window, frame));
    frame->has_header = 1;
    TRY(find_candidates(window, frame, &candidates));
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
    frame->head = NULL;
    frame->packet = frame->claim = NULL;
    frame->size = frame->sound_size = frame->summed = 0;
    frame->header_size = window->stream->header.size;
    frame->footer_size = window->stream->footer.size;
    frame->verdict = first_good_packet(window, frame);
    if (UNLIKELY(frame->verdict == FOR_PYTHON))
        frame->verdict = judge_in_python(window, frame);
}
