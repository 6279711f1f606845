/* How an expression finds a value among a record's parts. The twin of sequences/holders.py and parts.py. */
#include "packing.h"

Part *window_around(const Part *part)
{
    for (Part *outer = part->parent; outer; outer = outer->parent)
        if (outer->node->kind == WITHIN || outer->node->kind == SEEK)
            return outer;
    return NULL;
}

static Evaluated child_of(Walk *walk, Part *layout, Py_ssize_t step, Part **child)
{
    if (!(*child = step_of(layout, step)))
        return IS_ABSENT;
    if ((*child)->node->kind == SEEK)
        return walk_seek(walk, *child) != WALKED ? UNSURE : (*child)->inner ? HAS_VALUE : IS_ABSENT;
    /* Packing leaves the `when` of a `value` to the read-back. */
    return walk->is_packing && (*child)->node->kind == COMPUTED && layout->node->layout->steps[step].when ? UNSURE : HAS_VALUE;
}

/* Goes inside any window, choice and seek. */
HOT Evaluated enter(Part **part)
{
    for (NodeKind kind; (kind = (*part)->node->kind) == WITHIN || kind == CHOICE || kind == SEEK; *part = (*part)->inner) {
        if ((*part)->end == UNFINISHED && (kind == WITHIN || !(*part)->inner))
            return UNSURE;
        if (!(*part)->inner)
            return IS_ABSENT;
    }
    return HAS_VALUE;
}

static Evaluated element_of(const Walk *walk, Part *array, int64_t index, Part *spare, Part **element)
{
    if (array->end == UNFINISHED || (walk->is_packing && array->node->array.is_packed && array->open))
        return UNSURE;
    if ((uint64_t)index >= array->found)
        return NO_VALUE;
    if (array->node->array.is_packed)
        packed_element(array, (uint64_t)index, *element = spare);
    else
        *element = array->elements[index];
    return HAS_VALUE;
}

static Part *start_of(const PartScope *scope, int start)
{
    if (start == AT_ITEM)
        return scope->item;
    Part *layout = scope->layout;
    for (Part *outer; start && (outer = layout_around(layout->parent)); start -= start != AT_ROOT)
        layout = outer;
    return start > 0 ? NULL : layout;
}

Evaluated descend(const PartScope *scope, int start, Path *path, Part *spare, Part **found)
{
    Part *part = start_of(scope, start);
    Evaluated evaluated = part ? HAS_VALUE : UNSURE;
    while (evaluated == HAS_VALUE && path->count && (evaluated = enter(&part)) == HAS_VALUE) {
        const Node *node = part->node;
        const Key *key = path->keys;
        if (node->kind == BLOCK || node->kind == VARINT)
            break;
        if (node->kind == REFERENCE && !part->steps) /* a record that packing was given whole */
            return UNSURE;
        const Member *member = node->kind == REFERENCE && key->name ? member_of(node->layout, key->name) : NULL;
        if (member)
            evaluated = child_of(scope->walk, part, member->step, &part);
        else if (node->kind == REPEAT && !key->name)
            evaluated = element_of(scope->walk, part, key->index, spare, &part);
        else
            return IS_ABSENT;
        if (!member || !member->field)
            *path = rest_of(*path);
    }
    *found = part;
    return evaluated;
}

/* `path` starts with a field's name only in a run. */
static Evaluated read_block(Walk *walk, Part *part, Measure measure, Path path, Value *value)
{
    const Block *block = &part->node->block;
    const Field *field = block->engine->fields;
    if (block->is_run) {
        if (!path.count || !(field = field_interned(block->engine, path.keys->name)))
            return UNSURE;
        path = rest_of(path);
    }
    Evaluated evaluated;
    if (walk->is_packing && marks_of(part) &&
        read_unknown(walk, (Unknown){part, slot_at(block, field, path)}, measure, value, &evaluated))
        return evaluated;
    if (is_a_number(field) && !field->site.count && !path.count)
        return part_number(walk, part, field, measure, value);
    if (is_a_number(field) && path.count == 1 && !path.keys->name && (uint64_t)path.keys->index < (uint64_t)field->site.count)
        return number_operand(field, block_raw(walk->buffer, part->start, block, field, (Py_ssize_t)path.keys->index), measure, value);
    Scratch image;
    if (!scratch_open(&image, block->engine->words))
        return UNSURE;
    load_words(walk, part, field->site.first_word, field->site.last_word, image.words);
    evaluated = field_operand(field, image.words, measure, path, value);
    scratch_close(&image);
    return evaluated;
}

static Evaluated read_part(Walk *walk, Part *part, Measure measure, Path path, Value *value);

/* Whether each element's value is just its bits, as in a mask. */
static int is_plain_array(const Walk *walk, const Part *array)
{
    if (!array->node->array.is_packed || (walk->is_packing && array->open))
        return 0;
    const PlainBits *bits = &array->node->inner->block.bits;
    return bits->width == array->node->inner->block.width && (bits->is_test ? bits->width == 1 : !bits->offset);
}

static Evaluated popcount_of(Walk *walk, Part *array, Value *value)
{
    uint64_t ones = 0;
    if (is_plain_array(walk, array)) {
        const Block *block = &array->node->inner->block;
        for (int64_t at = array->end - (int64_t)array->found * block->width; at < array->end; at += 64)
            ones += ones_in(read_bits(walk->buffer, at, (int)Py_MIN(array->end - at, 64), block->is_msb_first));
        return as_integer(value, of_unsigned(ones));
    }
    for (uint64_t i = 0; i < array->found; i++) {
        Part spare, *element;
        Evaluated evaluated = element_of(walk, array, (int64_t)i, &spare, &element);
        if (evaluated != HAS_VALUE || (evaluated = read_part(walk, element, ITS_VALUE, (Path){0}, value)) != HAS_VALUE)
            return evaluated == WAITING ? UNSURE : evaluated;
        if (value->kind != AN_INTEGER || value->integer.high)
            return UNSURE;
        ones += ones_in(value->integer.low);
    }
    return as_integer(value, of_unsigned(ones));
}

static Evaluated read_span(const Walk *walk, const Part *part, Measure measure, Value *value)
{
    const Span *span = &part->node->span;
    Bytes bytes = span_bytes(walk, part);
    if (measure == ITS_LEN)
        return as_integer(value, of_signed(bytes.size));
    /* The lowering sees to it that ASCII means the same in the charset. */
    int is_utf8 = span->charset <= LENIENT_UTF8 || is_ascii(bytes) ||
                  (span->charset == UTF8 && check_charset(span, bytes) == RULES_HOLD);
    return is_utf8 && measure == ITS_VALUE ? as_blob(value, span->charset ? SOME_TEXT : SOME_BYTES, bytes) : UNSURE;
}

static Evaluated read_part(Walk *walk, Part *part, Measure measure, Path path, Value *value)
{
    Evaluated evaluated = enter(&part);
    if (evaluated != HAS_VALUE || part->end == UNFINISHED)
        return evaluated == HAS_VALUE ? UNSURE : evaluated;
    switch (part->node->kind) {
    case BLOCK:
    case VARINT:
        return read_block(walk, part, measure, path, value);
    case SPAN:
        return read_span(walk, part, measure, value);
    case REPEAT:
        if (measure == ITS_LEN)
            return as_integer(value, of_unsigned(part->found));
        return measure == ITS_POPCOUNT ? popcount_of(walk, part, value) : UNSURE;
    case COMPUTED:
        if ((evaluated = computed_value(walk, part, value)) != HAS_VALUE || measure != ITS_LEN)
            return evaluated;
        return value->kind >= SOME_BYTES ? as_integer(value, of_signed(value->bytes.size)) : UNSURE;
    default:
        return UNSURE;
    }
}

static Evaluated ask(const PartScope *scope, Operator query, Value *value)
{
    Walk *walk = scope->walk;
    if (query == ASK_POSITION)
        return as_integer(value, of_signed((scope->at - scope->layout->start) >> 3));
    if (query == ASK_INDEX) {
        for (const Part *part = scope->item ? scope->item : scope->anchor; part->parent; part = part->parent)
            if (part->parent->node->kind == REPEAT)
                return as_integer(value, of_signed(part->index));
        return NO_VALUE;
    }
    Part *window = window_around(scope->anchor);
    int64_t room[2], end;
    Evaluated evaluated = HAS_VALUE;
    if (walk->is_packing)
        evaluated = stated_end(walk, window, &end);
    else
        end = window ? bounds_of(walk, window, room)[1] : walk->window[1] + 8 * walk->slack;
    return evaluated == HAS_VALUE ? as_integer(value, of_signed((end - scope->at) >> 3)) : evaluated;
}

int read_plain_bits(const Scope *any_scope, const PlainBits *bits, int64_t *number)
{
    const PartScope *scope = (const PartScope *)any_scope;
    const Part *run = step_of(scope->layout, bits->step);
    if (!run || (scope->walk->is_packing && marks_of(run) & bits->slot))
        return 0;
    *number = plain_value(scope->walk, run->start, bits);
    return 1;
}

Evaluated look_up_part(Scope *any_scope, const Term *term, Path path, Value *value)
{
    const PartScope *scope = (PartScope *)any_scope;
    Walk *walk = scope->walk;
    if (term->operator != READING)
        return ask(scope, term->operator, value);
    const Member *number = term->reading.number;
    Part spare, *part;
    Evaluated evaluated;
    if (LIKELY(number)) {
        if (!(part = step_of(scope->layout, number->step)))
            return IS_ABSENT;
        if (walk->is_packing && marks_of(part) & number->slot &&
            read_unknown(walk, (Unknown){part, number->slot}, term->reading.measure, value, &evaluated))
            return evaluated;
        return part_number(walk, part, number->field, term->reading.measure, value);
    }
    evaluated = descend(scope, term->reading.start, &path, &spare, &part);
    return evaluated == HAS_VALUE ? read_part(walk, part, term->reading.measure, path, value) : evaluated;
}

/* Its `found` is 1 once its `value` is known, which is NULL if it has none. In packing it may yet change. */
Evaluated computed_value(Walk *walk, Part *part, Value *value)
{
    if (!part->found) {
        Value *kept = walk->is_packing ? value : arena_take(&walk->arena, sizeof(Value));
        if (!kept || walk->nesting >= MOST_NESTING || (walk->is_packing && !may_compute(walk)))
            return UNSURE;
        PartScope scope = scope_at(walk, layout_around(part), part, part->start);
        walk->nesting++;
        Evaluated evaluated = evaluate(part->node->term, &scope.scope, kept);
        walk->nesting--;
        if (walk->is_packing || evaluated == UNSURE)
            return evaluated == NO_VALUE ? IS_ABSENT : evaluated;
        part->found = 1;
        part->value = evaluated == HAS_VALUE ? kept : NULL;
    }
    if (part->value)
        memcpy(value, part->value, offsetof(Value, room));
    return part->value ? HAS_VALUE : IS_ABSENT;
}
