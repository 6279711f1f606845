/* One field of a record, read or written in place with no image and no GIL. */
#include "core.h"
#include "plan_parts.h"

/* An element of a nested field, with the steps that lead to the layout that has that field. */
typedef struct Step {
    const struct Step *outer;
    const Field *field;
    Py_ssize_t element;
} Step;

/* From a bit of an element's raw integer to one of its record's. -1 if it has no such bit. */
static Py_ssize_t bit_in_record(const Field *field, Py_ssize_t element, Py_ssize_t bit)
{
    for (Py_ssize_t i = 0; bit >= 0 && i < field->site.piece_count; i++) {
        Piece piece = field->site.pieces[i];
        if (bit < piece.width)
            return piece.start + element * field->site.step + bit;
        bit -= piece.width;
    }
    return -1;
}

/* From a bit of a nested record to one of the raw integer that holds it: `wrap`, for one bit. */
static Py_ssize_t bit_in_holder(const NestedForm *form, Py_ssize_t bit)
{
    Py_ssize_t size = form->engine->size, address = byte_address(form->engine->order, size, bit / 8);
    Py_ssize_t byte = (form->order.reverse ? size - 1 - address : address) ^ form->order.flip;
    return 8 * byte + bit % 8 - form->pad;
}

static int find_runs(FieldRef *ref, const Engine *outermost, Step own)
{
    ref->field = own.field;
    if (own.field->site.width > 64)
        return ref->needs_python = 1;
    REQUIRE(ref->runs = zeroed(own.field->site.width, sizeof(BitRun)));
    Py_ssize_t previous = -1;
    for (int position = 0; position < own.field->site.width; position++) {
        Py_ssize_t bit = bit_in_record(own.field, own.element, position);
        for (const Step *step = own.outer; step && bit >= 0; step = step->outer)
            bit = bit_in_record(step->field, step->element, bit_in_holder(&step->field->nested, bit));
        REQUIRE(bit >= 0);
        int32_t address = (int32_t)byte_address(outermost->order, outermost->size, bit / 8);
        if (position && bit % 8 && bit == previous + 1)
            ref->runs[ref->run_count - 1].mask = (uint8_t)(ref->runs[ref->run_count - 1].mask << 1 | 1);
        else
            ref->runs[ref->run_count++] = (BitRun){address, (uint8_t)(bit % 8), 1, (uint8_t)position};
        ref->end = Py_MAX(ref->end, address + 1);
        previous = bit;
    }
    const BitRun *first = ref->runs, *last = first + ref->run_count - 1;
    if (last == first || (last == first + 1 && !last->shift && first->shift + last->position == 8)) {
        ref->pair.low = first->address, ref->pair.high = last->address;
        ref->pair.shift = first->shift, ref->pair.mask = (uint16_t)own.field->site.mask;
    }
    return 1;
}

static int find_selectors(FieldRef *ref, const Engine *outermost, const Step *last)
{
    Py_ssize_t count = 0;
    for (const Step *step = last; step; step = step->outer)
        count += step->field->arm.count;
    if (count && outermost->python_reads)
        return ref->needs_python = 1;
    REQUIRE(ref->selectors = zeroed(count, sizeof(FieldRef)));
    for (const Step *step = last; step; step = step->outer) {
        for (Py_ssize_t i = 0; i < step->field->arm.count; i++) {
            const Condition *condition = step->field->arm.conditions + i;
            FieldRef *selector = ref->selectors + ref->selector_count++;
            selector->wanted = &condition->numbers;
            REQUIRE(find_runs(selector, outermost, (Step){step->outer, condition->selector, 0}));
            ref->selectors_end = Py_MAX(ref->selectors_end, selector->end);
        }
    }
    return 1;
}

static int follow(FieldRef *ref, const Engine *outermost, const Step *outer, PyObject *path, Py_ssize_t at)
{
    const Engine *engine = outer ? inner_of(outer->field) : outermost;
    Step step = {.outer = outer};
    REQUIRE(engine && at < PyTuple_GET_SIZE(path));
    REQUIRE(step.field = find_field(engine, PyTuple_GET_ITEM(path, at++)));
    if (step.field->site.count) {
        REQUIRE(at < PyTuple_GET_SIZE(path));
        step.element = PyLong_AsSsize_t(PyTuple_GET_ITEM(path, at++));
        REQUIRE(0 <= step.element && step.element < step.field->site.count);
    }
    if (at < PyTuple_GET_SIZE(path))
        return follow(ref, outermost, &step, path, at);
    return find_runs(ref, outermost, step) && find_selectors(ref, outermost, &step);
}

int ref_prepare(FieldRef *ref, const Engine *engine, PyObject *path)
{
    REQUIRE(PyTuple_Check(path));
    REQUIRE(follow(ref, engine, NULL, path, 0));
    ref->is_plain = ref->field->shortcuts.unit_steps && !ref->selector_count && !ref->needs_python;
    return 1;
}

void ref_release(FieldRef *ref)
{
    for (Py_ssize_t i = 0; i < ref->selector_count; i++)
        ref_release(ref->selectors + i);
    PyMem_Free(ref->selectors);
    PyMem_Free(ref->runs);
    *ref = (FieldRef){0};
}

void ref_write_raw(const FieldRef *ref, uint8_t *record, uint64_t raw)
{
    for (const BitRun *run = ref->runs; run < ref->runs + ref->run_count; run++) {
        uint8_t others = record[run->address] & ~(run->mask << run->shift);
        record[run->address] = (uint8_t)(others | (raw >> run->position & run->mask) << run->shift);
    }
}

HOT Reading read_binary(const FieldRef *ref, const uint8_t *record, uint64_t *binary)
{
    if (ref->needs_python || !ref->field->coding.width)
        return FIELD_NEEDS_PYTHON;
    if (!ref_is_present(ref, record))
        return FIELD_ABSENT;
    uint64_t raw = ref_raw(ref, record);
    *binary = to_binary(&ref->field->coding, raw);
    return is_missing(ref->field, raw) ? FIELD_MISSING : FIELD_READ;
}

HOT Reading as_int64(uint64_t number, int is_signed, int64_t *result)
{
    *result = (int64_t)number;
    return is_signed || number <= INT64_MAX ? FIELD_READ : FIELD_NEEDS_PYTHON;
}

Reading ref_integer(const FieldRef *ref, const uint8_t *record, int64_t *value)
{
    const Field *field = ref->field;
    uint64_t binary;
    Reading reading = read_binary(ref, record, &binary);
    if (reading != FIELD_READ)
        return reading;
    if (LIKELY(field->kind == INTEGER))
        return as_int64(integer_of(&field->integer, binary), field->integer.negative, value);
    if (field->kind == BOOL)
        return as_int64(binary != 0, 0, value);
    return field->kind == POW2 ? as_int64((uint64_t)1 << (binary & 63), 0, value) : FIELD_NEEDS_PYTHON;
}
