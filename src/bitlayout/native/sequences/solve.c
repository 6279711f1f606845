/* Works out the fields that are not given.
 *
 * Python's solver waits until nothing else helps before it gives way, by taking a default, rounding up or
 * guessing a varint's size. Here that is done at once, so each slot has marks for what the order may have changed:
 *
 *   open      it is not given, and not yet decided
 *   steered   it is open, and the `when` of a given field names it
 *   assumed   it was left at its default, or follows from one that was
 *   late      it was solved after giving way, so Python might have given way on it first
 *
 * If a size then disagrees with a marked slot, or would have had a say in it, the record is left to Python. */
#include "packing.h"

uint32_t slot_at(const Block *block, const Field *field, Path path)
{
    for (int i = 0; i < block->slot_count; i++) {
        Path own = block->slots[i].path;
        int is_same = own.count == path.count + 1 && own.keys->name == field->name;
        for (Py_ssize_t k = 0; is_same && k < path.count; k++)
            is_same = own.keys[k + 1].name == path.keys[k].name && own.keys[k + 1].index == path.keys[k].index;
        if (is_same)
            return (uint32_t)1 << i;
    }
    return 0;
}

HOT const Slot *slot_for(Unknown unknown) { return slot_of_bit(&unknown.part->node->block, unknown.bit); }

int read_unknown(Walk *walk, Unknown unknown, Measure measure, Value *value, Evaluated *evaluated)
{
    Packer *packer = (Packer *)walk;
    if (!(marks_of(unknown.part) & unknown.bit))
        return 0;
    const Slot *slot = slot_for(unknown);
    if (unknown.part->assumed & unknown.bit)
        *(slot->has_default ? &packer->met_default : &packer->met_assumed) = 1;
    packer->met_late |= (unknown.part->late & ~unknown.part->open & unknown.bit) != 0;
    if (!(unknown.part->open & unknown.bit) || slot->role == IS_CHECKSUM)
        return 0;
    *evaluated = WAITING;
    if (slot->ref.needs_python || slot->ref.selector_count) {
        *evaluated = UNSURE;
    } else if (packer->met.part && (packer->met.part != unknown.part || packer->met.bit != unknown.bit)) {
        packer->also_met = unknown;
    } else {
        packer->met = unknown;
        if (slot->role == IS_SOLVED && measure == ITS_VALUE) {
            value->kind = A_LINEAR, value->integer = of_unsigned(0), value->factor = of_unsigned(1);
            *evaluated = HAS_VALUE;
        }
    }
    return 1;
}

HOT void forget_what_was_met(Packer *packer)
{
    packer->met.part = packer->also_met.part = NULL;
    packer->met_default = packer->met_assumed = packer->met_late = packer->met_remaining = packer->computations = 0;
}

HOT Evaluated attempt(Packer *packer, const Term *term, Part *anchor, int64_t at, Value *value)
{
    const Part *run = settled_run(packer, term);
    forget_what_was_met(packer);
    if (run)
        return as_integer(value, of_signed(plain_value(&packer->walk, run->start, &term->bits)));
    PartScope scope = scope_at(&packer->walk, packer->walk.layout, anchor, at);
    return evaluate(term, &scope.scope, value);
}

HOT int is_waiting(Evaluated evaluated, const Value *value)
{
    return evaluated == WAITING || (evaluated == HAS_VALUE && value->kind == A_LINEAR);
}

HOT int met_any_assumed(const Packer *packer) { return packer->met_default | packer->met_assumed; }

/* It keeps its default, unless Python would look for a value that suits a `when`. */
static int assume(Packer *packer, Unknown unknown)
{
    if (!unknown.part || unknown.part->steered & unknown.bit)
        return 0;
    unknown.part->open &= ~unknown.bit;
    if (slot_for(unknown)->role == IS_SOLVED)
        unknown.part->assumed |= unknown.bit, packer->has_assumed = 1;
    return packer->has_decided = packer->has_given_way = 1;
}

/* Whether the last attempt came straight to an unknown, of which `term` lets just one value pass. */
HOT int selects_one(const Packer *packer, const Term *term)
{
    return term->operator == SELECTED && term->selected.is_single && packer->met.part && !packer->computations;
}

static int select_ahead(Packer *packer, const Term *when)
{
    Value value;
    if (when->operator == AND)
        return select_ahead(packer, when->operands) && select_ahead(packer, when->operands + 1);
    if (when->operator != SELECTED || attempt(packer, when, packer->walk.layout, 0, &value) != WAITING)
        return 1;
    return !selects_one(packer, when) || store_unknown(packer, packer->met, when->selected.raw);
}

Evaluated decide(Packer *packer, const Term *term, Part *anchor, int64_t at, Value *value)
{
    Evaluated evaluated = attempt(packer, term, anchor, at, value);
    if (LIKELY(!is_waiting(evaluated, value)))
        return evaluated;
    const Part *part = packer->walk.layout;
    const Layout *layout = part->node->layout;
    for (const Step *step = layout->steps + part->found; step < layout->steps + layout->step_count; step++)
        if (step->when && is_needed(part, step) && !select_ahead(packer, step->when))
            return UNSURE;
    while (is_waiting(evaluated = attempt(packer, term, anchor, at, value), value))
        if (!assume(packer, packer->met))
            return UNSURE;
    return evaluated;
}

int steer(Packer *packer, const Term *when, int64_t at)
{
    Value value;
    if (when->operator == AND)
        return steer(packer, when->operands, at) && steer(packer, when->operands + 1, at);
    Evaluated evaluated = attempt(packer, when, packer->walk.layout, at, &value);
    if (met_any_assumed(packer) || packer->also_met.part)
        return 0;
    if (!is_waiting(evaluated, &value)) {
        packer->needs_read_back |= evaluated == NO_WINDOW;
        return evaluated == NO_WINDOW || (evaluated == HAS_VALUE && value.kind == AN_INTEGER && !is_zero(value.integer));
    }
    Unknown unknown = packer->met;
    if (selects_one(packer, when)) {
        /* Text may read back as other text. */
        packer->needs_read_back |= !is_a_number(slot_for(unknown)->ref.field);
        return store_unknown(packer, unknown, when->selected.raw);
    }
    if (slot_for(unknown)->role == IS_SOLVED && !(unknown.part->steered & unknown.bit))
        unknown.part->steered |= unknown.bit, packer->steered++;
    return packer->needs_read_back = 1;
}

/* One side of an equation. Of two unknowns, one that states a default takes it. */
static Evaluated side_of(Packer *packer, const Term *term, Part *anchor, int64_t at, Value *value)
{
    Evaluated evaluated;
    while ((evaluated = attempt(packer, term, anchor, at, value)) == WAITING && packer->also_met.part) {
        int first_has_one = slot_for(packer->met)->has_default;
        if (first_has_one == slot_for(packer->also_met)->has_default ||
            !assume(packer, first_has_one ? packer->met : packer->also_met))
            return UNSURE;
    }
    if (evaluated != HAS_VALUE || value->kind == AN_INTEGER)
        return evaluated;
    if (value->kind != A_LINEAR || packer->met_assumed || packer->met_remaining || (packer->met_late && packer->has_assumed))
        return UNSURE;
    return packer->met_default && slot_for(packer->met)->has_default ? UNSURE : HAS_VALUE;
}

/* Gives the unknown that was met this value. What follows from an assumed value is assumed too. */
HOT int store_value(Packer *packer, Integer value)
{
    const Field *field = slot_for(packer->met)->ref.field;
    uint64_t raw;
    if (packer->met_default)
        packer->met.part->assumed |= packer->met.bit;
    return fits_int64(value) && raw_of_integer(field, (int64_t)value.low, &raw) && !is_missing(field, raw) &&
           store_unknown(packer, packer->met, raw);
}

HOT int is_one(Integer number) { return number.low == 1 && !number.high; }

/* Has a side come to `wanted`. While a varint has too little room, sizes are off, and will be tried again. */
HOT int solve(Packer *packer, const Value *side, Integer wanted)
{
    Integer value = difference(wanted, side->integer), left_over = {0, 0};
    if (side->kind == AN_INTEGER)
        return is_zero(value) || packer->has_outgrown;
    if (UNLIKELY(!is_one(side->factor)) && !has_overflowed(value))
        value = quotient(value, side->factor, &left_over);
    return is_zero(left_over) ? store_value(packer, value) : packer->has_outgrown;
}

int solve_rule(Packer *packer, const Term *rule, int64_t at)
{
    Value value;
    if (rule->operator == AND)
        return solve_rule(packer, rule->operands, at) && solve_rule(packer, rule->operands + 1, at);
    if (rule->operator != EQUAL)
        return 1;
    Evaluated evaluated = attempt(packer, rule, packer->walk.layout, at, &value);
    if (evaluated == HAS_VALUE && met_any_assumed(packer)) /* Python might have solved that field by this rule. */
        return 0;
    if (evaluated != WAITING)
        return evaluated == HAS_VALUE ? !is_zero(value.integer) || packer->has_outgrown : evaluated != UNSURE;
    Term gap = {.operator = SUBTRACT, .operands = rule->operands, .count = 2};
    evaluated = side_of(packer, &gap, packer->walk.layout, at, &value);
    return evaluated == HAS_VALUE ? solve(packer, &value, of_unsigned(0)) : evaluated != UNSURE;
}

HOT Evaluated extent_of(Packer *packer, Part *part, Part *prefix, Value *value)
{
    const Term *term = part->node->extent;
    Unknown unknown = {prefix, 1};
    Evaluated evaluated;
    /* Most are a prefix, or a field of the same layout that is not given. */
    if (term) {
        const Member *number = term->operator == READING ? term->reading.number : NULL;
        unknown = number ? (Unknown){step_of(packer->walk.layout, number->step), number->slot} : (Unknown){0};
    }
    forget_what_was_met(packer);
    if (unknown.part && read_unknown(&packer->walk, unknown, ITS_VALUE, value, &evaluated))
        return evaluated;
    return term ? side_of(packer, term, part, part->start, value) : UNSURE;
}

Evaluated stated_end(Walk *walk, Part *window, int64_t *end)
{
    Packer *packer = (Packer *)walk;
    const Term *term = window ? window->node->extent : NULL;
    /* Python may come to the window before it has decided what has been decided here. */
    if (!term || (packer->has_decided && term->operator != CONSTANT))
        return NO_WINDOW;
    if (!may_compute(walk))
        return UNSURE;
    PartScope scope = scope_at(walk, layout_around(window), window, window->start);
    Unknown met = packer->met;
    Integer size;
    Evaluated evaluated = evaluate_integer(term, &scope.scope, &size);
    packer->met = met, packer->also_met.part = NULL;
    if (evaluated == WAITING || evaluated == NO_WINDOW)
        return NO_WINDOW;
    if (evaluated != HAS_VALUE || size.high || size.low > SEQUENCE_BYTES)
        return UNSURE;
    *end = window->start + 8 * (int64_t)size.low;
    packer->met_remaining = 1;
    return HAS_VALUE;
}

/* The extent can't be worked out until its window is whole. */
static int leave_to_the_window(Packer *packer, const Part *part)
{
    int takes_the_rest = part->node->kind == WITHIN && part->node->extent->operator == ASK_REMAINING;
    if (takes_the_rest && packer->must_end < 0)
        packer->must_end = part->end;
    else
        packer->needs_read_back = 1;
    return 1;
}

int solve_extent(Packer *packer, Part *part, Part *prefix, int64_t actual)
{
    Value value;
    Evaluated evaluated = extent_of(packer, part, prefix, &value);
    if (evaluated == NO_WINDOW)
        return leave_to_the_window(packer, part);
    return evaluated == HAS_VALUE && solve(packer, &value, of_signed(actual));
}

HOT int64_t divided_up(int64_t number, int64_t divisor) { return number / divisor + (number % divisor > 0); }

HOT int is_modest(Integer number) { return !absolute(number).high && absolute(number).low <= SEQUENCE_BYTES; }

int round_up_extent(Packer *packer, Part *part, Part *prefix, int64_t least, int64_t spare, int64_t *extent)
{
    Value value;
    Evaluated evaluated = extent_of(packer, part, prefix, &value);
    *extent = least + spare;
    if (evaluated == NO_WINDOW)
        return packer->needs_read_back = 1;
    if (evaluated != HAS_VALUE || !is_modest(value.integer))
        return 0;
    int64_t constant = (int64_t)value.integer.low;
    if (value.kind == AN_INTEGER) {
        int was_free = packer->has_decided && part->node->extent->operator != CONSTANT;
        return !met_any_assumed(packer) && !packer->met_late && (*extent = constant) >= (was_free ? least + spare : least);
    }
    const Slot *slot = slot_for(packer->met);
    if (!slot->step || packer->met_late || packer->met_default || value.factor.high || !is_modest(value.factor))
        return 0;
    int64_t factor = (int64_t)value.factor.low, floor = divided_up(least + spare - constant, factor);
    int64_t chosen = slot->least + divided_up(Py_MAX(floor - slot->least, 0), slot->step) * slot->step;
    if (chosen > slot->most || !is_modest(of_signed(chosen)))
        return 0;
    *extent = constant + factor * chosen;
    int is_stored = store_value(packer, of_signed(chosen));
    packer->has_given_way = 1;
    return is_stored;
}
