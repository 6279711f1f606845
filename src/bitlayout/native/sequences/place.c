/* Writes each part of a record in turn. The twin of the drafts in sequences/packing/. */
#include "packing.h"

static const Given NOTHING = {LEFT_OUT, {0}};
static const uint8_t NULS[4];

HOT Part *new_part(Packer *packer, const Node *node, Part *parent, int64_t start)
{
    Part *part = arena_take(&packer->walk.arena, sizeof(Part));
    if (LIKELY(part))
        part->node = node, part->parent = parent, part->start = start;
    return part;
}

HOT int place_block(Packer *packer, Part *part, Given given)
{
    const Block *block = &part->node->block;
    Blocks blocks = {block->blank, (uint32_t)(((uint64_t)1 << block->slot_count) - 1)};
    if (UNLIKELY(block->python_packs || (part->start & 7 && (block->on_byte || part->node->kind == VARINT))))
        return 0;
    if (given.state != LEFT_OUT && !packer->front->block(packer->front, part->node, given, &blocks))
        return 0;
    part->open = blocks.open, part->assumed = part->steered = 0;
    packer->needs_read_back |= block->engine->checks;
    if (UNLIKELY(part->node->kind == VARINT)) {
        part->found = read_bits((Bytes){blocks.records, block->engine->size}, 0, (int)block->width, block->is_msb_first);
        return put_varint(packer, part);
    }
    if (!reserve(packer, part->end = part->start + block->width))
        return 0;
    put_block(packer, part->start, block, blocks.records);
    return 1;
}

HOT int place_child(Packer *packer, Part *part, Given given)
{
    return part->node->kind == BLOCK ? place_block(packer, part, given) : place(packer, part, given);
}

HOT int put_bytes(Packer *packer, int64_t at, Bytes bytes)
{
    if (bytes.size > SEQUENCE_BYTES || !reserve(packer, at + 8 * (int64_t)bytes.size))
        return 0;
    if (bytes.size)
        copy_bytes(packer->output + (at >> 3), bytes.data, bytes.size);
    return 1;
}

/* Its `found` says whether it is blank. */
static int place_span(Packer *packer, Part *part, Given given)
{
    const Span *span = &part->node->span;
    Bytes bytes = span->preset;
    if (part->start & 7 || (given.state == GIVEN ? !packer->front->span(packer->front, part->node, given, &bytes) : span->is_selector))
        return 0;
    if ((part->found = given.state != GIVEN && !bytes.data && !span->terminator.size))
        packer->blank = part;
    if (!put_bytes(packer, part->start, bytes) || (span->ends_at_nul && find_aligned(bytes, (Bytes){NULS, span->unit}, span->unit) >= 0))
        return 0;
    part->end = part->start + 8 * (int64_t)bytes.size;
    if (span->terminator.size) {
        if (!put_bytes(packer, part->end, span->terminator))
            return 0;
        part->end += 8 * (int64_t)span->terminator.size;
        Bytes whole = {packer->output + (part->start >> 3), bytes.size + span->terminator.size};
        if (find_aligned(whole, span->terminator, span->unit) != bytes.size)
            return 0;
    }
    return !(span->charset > LENIENT_UTF8 || span->constant.data) || !packer->walk.checks ||
           check_span(&packer->walk, part) == WALKED;
}

/* Whether a step that has a `when` is there; -1 to leave the record to Python. */
COLD int presence(Packer *packer, Part *layout, const Step *step, int64_t at)
{
    Value value;
    if (step->node->kind == COMPUTED)
        return packer->needs_read_back = 1;
    if (is_needed(layout, step))
        return steer(packer, step->when, at) ? 1 : -1;
    Evaluated evaluated = decide(packer, step->when, layout, at, &value);
    if (evaluated == NO_WINDOW)
        return packer->needs_read_back = 1, 0;
    return evaluated == HAS_VALUE && value.kind == AN_INTEGER ? !is_zero(value.integer) : -1;
}

static int place_steps(Packer *packer, Part *part, const Given *given, int64_t *end)
{
    const Layout *layout = part->node->layout;
    Part *child = part->steps;
    int64_t at = part->start;
    for (Py_ssize_t i = 0; layout->has_conditions && i < layout->step_count; i++) {
        child[i].index = 0;
        child[layout->steps[i].group].index |= given[i].state == GIVEN && layout->steps[i].node->kind != COMPUTED;
    }
    for (const Step *step = layout->steps, *last = step + layout->step_count; step < last; step++, child++, given++) {
        int is_present = step->when ? presence(packer, part, step, at) : 1;
        if (UNLIKELY(is_present < 0))
            return 0;
        child->node = is_present ? step->node : NULL;
        part->found++;
        if (!is_present)
            continue;
        if (step->skip | step->align) {
            at = part->start + round_up_to(at + step->skip - part->start, Py_MAX(step->align, 1));
            if (!reserve(packer, at))
                return 0;
        }
        child->parent = part, child->start = at;
        if (!place_child(packer, child, *given))
            return 0;
        at = child->end;
    }
    *end = at;
    return 1;
}

COLD int finish_layout(Packer *packer, Part *part, int64_t last_bit)
{
    const Layout *layout = part->node->layout;
    for (Py_ssize_t i = 0; i < layout->requires.count; i++)
        if (!solve_rule(packer, layout->requires.terms + i, round_up_to(last_bit, 8)))
            return 0;
    if (layout->checksum_count) {
        if (!(packer->to_seal = arena_extend(&packer->walk.arena, packer->to_seal, packer->seal_count)))
            return 0;
        packer->to_seal[packer->seal_count++] = part;
    }
    return packer->needs_read_back = 1;
}

static int place_layout(Packer *packer, Part *part, Given given)
{
    const Layout *layout = part->node->layout;
    Walk *walk = &packer->walk;
    Part *outer = walk->layout;
    Bytes whole = {0};
    int64_t at;
    part->found = 0;
    if (UNLIKELY(part->start & 7 || !(part->steps = arena_take(&walk->arena, layout->step_count * (sizeof(Part) + sizeof(Given))))))
        return 0;
    Given *steps = (Given *)(part->steps + layout->step_count);
    if (given.state != GIVEN)
        memset(steps, 0, layout->step_count * sizeof(Given));
    else if (!packer->front->steps(packer->front, part->node, given, steps, &whole))
        return 0;
    if (UNLIKELY(whole.data)) {
        part->steps = NULL;
        packer->needs_read_back = 1;
        part->end = part->start + round_up_to(8 * (int64_t)whole.size, layout->align);
        return put_bytes(packer, part->start, whole) && reserve(packer, part->end);
    }
    walk->layout = part;
    if (++walk->depth > SEQUENCE_DEPTH || !place_steps(packer, part, steps, &at))
        return 0;
    part->end = part->start + round_up_to(at - part->start, layout->align);
    if (!reserve(packer, part->end))
        return 0;
    if (UNLIKELY(layout->requires.count || layout->checksum_count || part->end == part->start) && !finish_layout(packer, part, at))
        return 0;
    walk->depth--;
    walk->layout = outer;
    return 1;
}

/* Gives the bit at which what it measures starts; -1 to leave the record to Python. */
HOT int64_t place_prefix(Packer *packer, Part *part, Part *prefix)
{
    if (!(prefix->node = part->node->prefix))
        return part->start;
    prefix->parent = part, prefix->start = part->start;
    return place_child(packer, prefix, NOTHING) ? prefix->end : -1;
}

/* `stride` is 0 to repeat one record. */
static int put_elements(Packer *packer, int64_t at, const Block *block, const uint8_t *records, Py_ssize_t stride, int64_t count)
{
    if (!count)
        return 1;
    if (block->python_packs || (at & 7 && block->on_byte) || count > 8 * SEQUENCE_BYTES || !reserve(packer, at + count * block->width))
        return 0;
    packer->needs_read_back |= block->engine->checks;
    if (stride && !((at | block->width) & 7))
        memcpy(packer->output + (at >> 3), records, (size_t)(count * stride));
    else
        for (int64_t i = 0; i < count; i++)
            put_block(packer, at + i * block->width, block, records + i * stride);
    return 1;
}

/* The window is larger than what is inside, or may be. */
COLD int pad_window(Packer *packer, Part *part, Part *prefix, const Part *content)
{
    const Span *span = content && content->node->kind == SPAN && content->node->span.filler.data ? &content->node->span : NULL;
    int64_t start = (int64_t)part->found, used = round_up_to(part->inner->end, 8), size;
    int64_t spare = span && span->ends_at_nul && content != packer->blank ? span->unit : 0;
    if (!round_up_extent(packer, part, prefix, (used - start) / 8, spare, &size) || size > SEQUENCE_BYTES ||
        !reserve(packer, part->end = start + 8 * size))
        return 0;
    packer->needs_read_back |= part->end > used;
    for (; span && used + 8 * span->unit <= part->end; used += 8 * span->unit)
        memcpy(packer->output + (used >> 3), span->filler.data, span->unit);
    if (part->inner != packer->blank || part->inner->node->kind != REPEAT || !part->inner->node->array.is_packed)
        return 1;
    const Block *element = &part->inner->node->inner->block;
    return put_elements(packer, start, element, element->blank, 0, 8 * size / element->width);
}

static int place_window(Packer *packer, Part *part, Given given)
{
    Part prefix;
    int64_t at = place_prefix(packer, part, &prefix), must_end = packer->must_end;
    if (UNLIKELY(at & 7 || !(part->inner = new_part(packer, part->node->inner, part, at))))
        return 0;
    part->found = (uint64_t)at;
    packer->must_end = -1;
    if (!place_child(packer, part->inner, given))
        return 0;
    int64_t inner_must_end = packer->must_end;
    packer->must_end = must_end;
    const Part *content = part->inner;
    while (content && content->node->kind == CHOICE)
        content = content->inner;
    int is_padded = part->node->may_leave_bytes ||
                    (content && (content == packer->blank || (content->node->kind == SPAN && content->node->span.filler.data)));
    part->end = round_up_to(part->inner->end, 8);
    if (!(is_padded ? pad_window(packer, part, &prefix, content) : match_extent(packer, part, &prefix, (part->end - at) >> 3)))
        return 0;
    packer->needs_read_back |= inner_must_end >= 0 && inner_must_end != part->end;
    return 1;
}

static int place_elements(Packer *packer, Part *part, Given given, int64_t at, int64_t count)
{
    const Node *node = part->node;
    if (node->array.is_packed) {
        const Block *block = &node->inner->block;
        Blocks blocks = {block->blank, 0};
        if (given.state == GIVEN && count && !packer->front->packed_elements(packer->front, node, given, count, &blocks))
            return 0;
        if (!put_elements(packer, at, block, blocks.records, given.state == GIVEN ? block->engine->size : 0, count))
            return 0;
        part->open = blocks.open;
        part->end = at + count * block->width;
        return 1;
    }
    if (count > (given.state == GIVEN ? 8 * SEQUENCE_BYTES : EMPTY_PARTS) || (uint64_t)count > SIZE_MAX / 16 ||
        !(part->elements = arena_take(&packer->walk.arena, (size_t)count * sizeof(Part *))))
        return 0;
    for (int64_t i = 0; i < count; i++) {
        Part *item = part->elements[i] = new_part(packer, node->inner, part, at);
        if (UNLIKELY(!item))
            return 0;
        item->index = i;
        if (!place_child(packer, item, given.state == GIVEN ? packer->front->element(packer->front, node, given, i) : NOTHING))
            return 0;
        if (UNLIKELY(item->end == at) && (packer->needs_read_back = 1, ++packer->walk.empty_parts > EMPTY_PARTS))
            return 0;
        at = item->end;
    }
    part->end = at;
    return 1;
}

static int place_array(Packer *packer, Part *part, Given given)
{
    const Node *node = part->node;
    Part prefix;
    int64_t at = place_prefix(packer, part, &prefix), count = 0;
    int is_given = given.state == GIVEN, is_counted = node->prefix || node->extent;
    if (at < 0 || (is_given ? !packer->front->count(packer->front, node, &given, &count) : node->array.has_default))
        return 0;
    if (is_counted && !(is_given ? match_extent(packer, part, &prefix, count) : round_up_extent(packer, part, &prefix, 0, 0, &count)))
        return 0;
    if (!place_elements(packer, part, given, at, count))
        return 0;
    if (!is_given && node->array.fills)
        packer->blank = part;
    part->found = (uint64_t)count;
    packer->needs_read_back |= node->term || (node->array.fills && part->end & 7);
    return 1;
}

/* -1 leaves the record to Python. */
COLD Py_ssize_t decide_case(Packer *packer, Part *part)
{
    Value key;
    if (decide(packer, part->node->term, part, part->start, &key) != HAS_VALUE || packer->met_late)
        return -1;
    return case_for(&part->node->choice, &key);
}

static int place_choice(Packer *packer, Part *part, Given given)
{
    Py_ssize_t index;
    part->inner = NULL;
    if (UNLIKELY(!plain_case(&packer->walk, part->node, settled_run(packer, part->node->term), &index)))
        index = decide_case(packer, part);
    Front *front = packer->front;
    if (index < 0 || (front->in_case && given.state != LEFT_OUT && !front->in_case(front, part->node, &given, index)))
        return 0;
    const Node *node = part->node->choice.cases[part->found = (uint64_t)index];
    if (node ? !(part->inner = new_part(packer, node, part, part->start)) || !place_child(packer, part->inner, given) : given.state == GIVEN)
        return 0;
    part->end = node ? part->inner->end : part->start;
    return 1;
}

static int place_nothing(Packer *Py_UNUSED(packer), Part *part, Given Py_UNUSED(given))
{
    part->end = part->start;
    part->found = 0;
    return part->node->kind == COMPUTED;
}

int place(Packer *packer, Part *part, Given given)
{
    static int (*const places[])(Packer *, Part *, Given) = {
        [BLOCK] = place_block, [VARINT] = place_block, [SPAN] = place_span, [REFERENCE] = place_layout,
        [REPEAT] = place_array, [WITHIN] = place_window, [CHOICE] = place_choice, [COMPUTED] = place_nothing,
        [SEEK] = place_nothing, [PYTHON_NODE] = place_nothing};
    NodeKind kind = part->node->kind;
    if (UNLIKELY(given.state == GIVEN_NONE) && packer->front->refuses_none && (kind == SPAN || kind == REFERENCE || kind == REPEAT))
        return 0;
    part->end = UNFINISHED;
    return places[kind](packer, part, given);
}
