/* Finds where each part of a record lies. */
#include "walking.h"

/* Unless it went well, return why not. */
#define TRY(walking) \
    do { \
        Walked walked_ = (walking); \
        if (UNLIKELY(walked_ != WALKED)) \
            return walked_; \
    } while (0)

/* The part needs the bits up to `end`, which its window lacks. */
static Walked too_few(Walk *walk, const Part *part, int64_t end)
{
    walk->needed = (end + 7) / 8;
    return window_around(part) || end - walk->window[0] > 8 * SEQUENCE_BYTES ? WALK_BAD : WALK_SHORT;
}

HOT Part *new_part(Walk *walk, const Node *node, Part *parent, int64_t start)
{
    Part *part = arena_take(&walk->arena, sizeof(Part));
    if (LIKELY(part))
        part->node = node, part->parent = parent, part->start = start;
    return part;
}

HOT Walked work_out(Walk *walk, const Term *term, Part *anchor, int64_t at, Part *item, Value *value)
{
    PartScope scope = scope_at(walk, walk->layout, anchor, at);
    scope.item = item;
    Evaluated evaluated = evaluate(term, &scope.scope, value);
    return LIKELY(evaluated == HAS_VALUE) ? WALKED : evaluated == UNSURE ? WALK_NEEDS_PYTHON : WALK_BAD;
}

COLD Walked test_in_full(Walk *walk, const Term *term, Part *anchor, int64_t at, Part *item, int *holds)
{
    Value value;
    TRY(work_out(walk, term, anchor, at, item, &value));
    *holds = !is_zero(value.integer);
    return value.kind == AN_INTEGER ? WALKED : WALK_NEEDS_PYTHON;
}

HOT Walked test(Walk *walk, const Term *term, Part *anchor, int64_t at, Part *item, int *holds)
{
    const Part *run = run_of_bits(walk, term);
    if (UNLIKELY(!run))
        return test_in_full(walk, term, anchor, at, item, holds);
    *holds = plain_value(walk, run->start, &term->bits) != 0;
    return WALKED;
}

HOT Walked walk_block(Walk *walk, Part *part, int64_t limit)
{
    const Block *block = &part->node->block;
    if (UNLIKELY(part->start & 7 && block->on_byte))
        return WALK_BAD;
    part->end = part->start + block->width;
    if (UNLIKELY(part->end > limit))
        return too_few(walk, part, part->end);
    return block->engine->checks && walk->checks ? check_block(walk, part) : WALKED;
}

/* The number of a varint's `size` bytes, which are at most ten. */
HOT Integer varint_number(VarintCode code, const uint8_t *data, int size)
{
    Integer number = {0, 0};
    for (int i = 0; i < size; i++) {
        uint64_t group = data[code == VLQ ? i : size - 1 - i] & 0x7F;
        if (!i && code == SIGNED_LEB128 && group & 0x40)
            number = of_signed(-1);
        number.high = number.high * 128 + (int64_t)(number.low >> 57);
        number.low = number.low << 7 | group;
    }
    if (code != ZIGZAG || number.high)
        return number;
    return number.low & 1 ? (Integer){~(number.low >> 1), -1} : of_unsigned(number.low >> 1);
}

static Walked walk_varint(Walk *walk, Part *part, int64_t limit)
{
    const Block *block = &part->node->block;
    const uint8_t *data = walk->buffer.data + part->start / 8;
    int64_t left = (limit - part->start) / 8;
    int size = 0;
    if (part->start & 7)
        return WALK_BAD;
    do {
        if (7 * size >= block->width)
            return WALK_BAD;
        if (size == left)
            return too_few(walk, part, limit + 8);
    } while (data[size++] & 0x80);
    const Field *field = block->engine->fields;
    Integer number = varint_number(part->node->code, data, size);
    Integer from_least = sum(number, of_unsigned(field->coding.sign));
    if (from_least.high || from_least.low > field->site.mask)
        return WALK_BAD;
    part->found = number.low & field->site.mask;
    part->end = part->start + 8 * size;
    return block->engine->checks && walk->checks ? check_block(walk, part) : WALKED;
}

COLD Walked find_terminator(Walk *walk, Part *part, int64_t limit)
{
    const Span *span = &part->node->span;
    Bytes left = {walk->buffer.data + part->start / 8, (Py_ssize_t)((limit - part->start) / 8)};
    Py_ssize_t size = find_aligned(left, span->terminator, span->unit);
    if (size < 0)
        return too_few(walk, part, limit + 8);
    part->end = part->start + 8 * (int64_t)(size + span->terminator.size);
    return WALKED;
}

HOT Walked walk_span(Walk *walk, Part *part, int64_t limit)
{
    const Span *span = &part->node->span;
    if (UNLIKELY(part->start & 7))
        return WALK_BAD;
    part->end = limit;
    if (span->terminator.size)
        TRY(find_terminator(walk, part, limit));
    return (span->charset > LENIENT_UTF8 || span->constant.data) && walk->checks ? check_span(walk, part) : WALKED;
}

/* Blocks and spans are most parts, and need no call. */
HOT Walked walk_child(Walk *walk, Part *part, int64_t limit)
{
    NodeKind kind = part->node->kind;
    return kind == BLOCK ? walk_block(walk, part, limit) : kind == SPAN ? walk_span(walk, part, limit) : walk_part(walk, part, limit);
}

HOT Walked count_if_empty(Walk *walk, const Part *part)
{
    return UNLIKELY(part->end == part->start) && ++walk->empty_parts > EMPTY_PARTS ? WALK_BAD : WALKED;
}

static Walked walk_layout(Walk *walk, Part *part, int64_t limit)
{
    const Layout *layout = part->node->layout;
    Part *outer = walk->layout, *child = part->steps = arena_take(&walk->arena, layout->step_count * sizeof(Part));
    int64_t at = part->start;
    if (UNLIKELY(!child))
        return WALK_NEEDS_PYTHON;
    if (UNLIKELY(at & 7 || ++walk->depth > SEQUENCE_DEPTH))
        return WALK_BAD;
    walk->layout = part;
    part->found = 0;
    for (const Step *step = layout->steps, *end = step + layout->step_count; step < end; step++, child++) {
        int is_present = 1;
        /* The `when` of a seek may name later fields, so it waits until that is followed. */
        if (step->when && step->node->kind != SEEK)
            TRY(test(walk, step->when, part, at, NULL, &is_present));
        child->node = is_present ? step->node : NULL;
        part->found++;
        if (!is_present)
            continue;
        child->parent = part;
        if (step->skip | step->align) {
            at = part->start + round_up_to(at + step->skip - part->start, Py_MAX(step->align, 1));
            if (at > limit)
                return too_few(walk, child, at);
        }
        child->start = at;
        TRY(walk_child(walk, child, limit));
        at = child->end;
    }
    at = round_up_to(at, 8);
    part->end = layout->align == 8 ? at : Py_MIN(limit, part->start + round_up_to(at - part->start, layout->align));
    if (UNLIKELY(part->end == part->start) && part->parent && part->parent->node->kind != REPEAT)
        TRY(count_if_empty(walk, part));
    walk->depth--;
    walk->layout = outer;
    if ((layout->requires.count || layout->checksum_count || walk->tree->strict) && walk->checks)
        return check_layout(walk, part, at);
    return WALKED;
}

COLD Walked find_extent_in_full(Walk *walk, Part *part, int64_t limit, int64_t *extent, int64_t *at)
{
    Value value;
    *at = part->start;
    if (part->node->prefix) {
        Part prefix;
        prefix.node = part->node->prefix, prefix.parent = part->parent, prefix.start = part->start;
        TRY(walk_child(walk, &prefix, limit));
        if (part_number(walk, &prefix, prefix.node->block.engine->fields, ITS_VALUE, &value) != HAS_VALUE)
            return WALK_NEEDS_PYTHON;
        *at = prefix.end;
    } else {
        TRY(work_out(walk, part->node->extent, part, part->start, NULL, &value));
    }
    if (UNLIKELY(value.kind != AN_INTEGER || value.integer.high))
        return value.kind == AN_INTEGER ? WALK_BAD : WALK_NEEDS_PYTHON;
    /* No buffer has so many bits, and eight times it can't overflow. */
    *extent = (int64_t)Py_MIN(value.integer.low, (uint64_t)1 << 58);
    return WALKED;
}

/* A size or a count, and the bit at which what it measures starts. */
HOT Walked find_extent(Walk *walk, Part *part, int64_t limit, int64_t *extent, int64_t *at)
{
    const Node *prefix = part->node->prefix;
    const Part *run;
    *at = part->start;
    if (!prefix && (run = run_of_bits(walk, part->node->extent))) {
        *extent = plain_value(walk, run->start, &part->node->extent->bits);
    } else if (prefix && prefix->block.bits.width && !(part->start & 7) && part->start + prefix->block.width <= limit) {
        *extent = plain_value(walk, part->start, &prefix->block.bits);
        *at += prefix->block.width;
    } else {
        int64_t found[2];
        TRY(find_extent_in_full(walk, part, limit, found, found + 1));
        *extent = found[0], *at = found[1];
    }
    return *extent < 0 ? WALK_BAD : WALKED;
}

COLD Walked find_case_in_full(Walk *walk, Part *part, Py_ssize_t *index)
{
    Value key;
    TRY(work_out(walk, part->node->term, part, part->start, NULL, &key));
    *index = case_for(&part->node->choice, &key);
    return WALKED;
}

HOT Walked walk_choice(Walk *walk, Part *part, int64_t limit)
{
    Py_ssize_t index;
    part->inner = NULL;
    part->end = UNFINISHED;
    if (UNLIKELY(!plain_case(walk, part->node, run_of_bits(walk, part->node->term), &index)))
        TRY(find_case_in_full(walk, part, &index));
    if (UNLIKELY(index < 0))
        return WALK_BAD;
    const Node *node = part->node->choice.cases[part->found = (uint64_t)index];
    if (node) {
        if (UNLIKELY(!(part->inner = new_part(walk, node, part, part->start))))
            return WALK_NEEDS_PYTHON;
        TRY(walk_child(walk, part->inner, limit));
    }
    part->end = node ? part->inner->end : part->start;
    return WALKED;
}

static Walked walk_window(Walk *walk, Part *part, int64_t limit)
{
    int64_t size, at;
    TRY(find_extent(walk, part, limit, &size, &at));
    if (UNLIKELY(at & 7 || (size > SEQUENCE_BYTES && !walk->tree->has_seeks)))
        return WALK_BAD;
    if (UNLIKELY(at + 8 * size > limit))
        return too_few(walk, part, at + 8 * size);
    if (UNLIKELY(!(part->inner = new_part(walk, part->node->inner, part, at))))
        return WALK_NEEDS_PYTHON;
    part->found = (uint64_t)at;
    part->end = at + 8 * size;
    TRY(part->node->inner->kind == CHOICE ? walk_choice(walk, part->inner, part->end) : walk_child(walk, part->inner, part->end));
    return part->end - part->inner->end < 8 || part->node->may_leave_bytes ? WALKED : WALK_BAD;
}

HOT Walked walk_packed(Walk *walk, Part *part, int64_t at, int64_t count)
{
    const Block *block = &part->node->inner->block;
    if (at & 7 && block->on_byte && count)
        return WALK_BAD;
    part->found = (uint64_t)count;
    part->end = at + count * block->width;
    for (int64_t i = 0; block->engine->checks && walk->checks && i < count; i++) {
        Part element;
        packed_element(part, (uint64_t)i, &element);
        TRY(check_block(walk, &element));
    }
    return WALKED;
}

static Walked walk_array(Walk *walk, Part *part, int64_t limit)
{
    const Node *node = part->node;
    int64_t count = -1, at = part->start, least = node->array.least_bits;
    if (node->prefix || node->extent) {
        TRY(find_extent(walk, part, limit, &count, &at));
        Integer bits = LIKELY(!((count | least) >> 30)) ? of_signed(count * least) : product(of_signed(count), of_signed(least));
        if (UNLIKELY(bits.high || bits.low > (uint64_t)(limit - at)))
            return bits.high || bits.low >> 60 ? WALK_BAD : too_few(walk, part, at + (int64_t)bits.low);
    }
    if (node->array.is_packed)
        return walk_packed(walk, part, at, count < 0 ? (limit - at) / least : count);
    int64_t last_start = node->array.fills ? limit - Py_MIN(8, Py_MAX(least, 1)) : limit, index = 0;
    for (int is_last = 0; index != count && at <= last_start && !is_last; index++) {
        Part *item = new_part(walk, node->inner, part, at);
        if (UNLIKELY(!item || !(part->elements = arena_extend(&walk->arena, part->elements, (size_t)index))))
            return WALK_NEEDS_PYTHON;
        part->elements[item->index = index] = item;
        TRY(walk_child(walk, item, limit));
        TRY(count_if_empty(walk, item));
        at = item->end;
        if (node->term)
            TRY(test(walk, node->term, part, at, item, &is_last));
    }
    part->found = (uint64_t)index;
    part->end = at;
    return WALKED;
}

/* A `value` and a seek wait until they are asked for. */
static Walked walk_later(Walk *Py_UNUSED(walk), Part *part, int64_t Py_UNUSED(limit))
{
    part->end = part->start;
    part->found = 0;
    part->inner = NULL;
    return part->node->kind == PYTHON_NODE ? WALK_NEEDS_PYTHON : WALKED;
}

Walked walk_part(Walk *walk, Part *part, int64_t limit)
{
    static Walked (*const walks[])(Walk *, Part *, int64_t) = {
        [BLOCK] = walk_block, [VARINT] = walk_varint, [SPAN] = walk_span, [REFERENCE] = walk_layout,
        [REPEAT] = walk_array, [WITHIN] = walk_window, [CHOICE] = walk_choice, [COMPUTED] = walk_later,
        [SEEK] = walk_later, [PYTHON_NODE] = walk_later};
    part->end = UNFINISHED;
    return walks[part->node->kind](walk, part, limit);
}

Walked walk_record(Walk *walk, const Tree *tree, Py_ssize_t start, Py_ssize_t stop, Part **root)
{
    walk->tree = tree;
    walk->checks = tree->checks && walk->may_check;
    walk->window[0] = 8 * (int64_t)start, walk->window[1] = 8 * (int64_t)stop;
    walk->layout = NULL;
    walk->depth = walk->nesting = 0;
    walk->empty_parts = walk->sought_bytes = 0;
    if (UNLIKELY(!(*root = new_part(walk, tree->top, NULL, walk->window[0]))))
        return WALK_NEEDS_PYTHON;
    (*root)->end = UNFINISHED;
    TRY(walk_layout(walk, *root, walk->window[1]));
    return (*root)->end - (*root)->start > 8 * SEQUENCE_BYTES ? WALK_BAD : WALKED;
}
