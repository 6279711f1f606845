#include "operands.h"

#include "values.h"

Evaluated number_operand(const Field *field, uint64_t raw, Measure measure, Value *value)
{
    const Coding *coding = &field->coding;
    if (measure > ITS_STORED || (coding->code == BCD && !is_bcd(raw)))
        return UNSURE;
    uint64_t binary = to_binary(coding, raw);
    if (measure == ITS_STORED)
        return as_integer(value, difference(of_unsigned(binary ^ coding->sign), of_unsigned(coding->sign)));
    if (is_missing(field, raw))
        return IS_ABSENT;
    switch (field->kind) {
    case INTEGER:
        return as_integer(value, integer_value(field, binary));
    case BOOL:
        return as_integer(value, of_unsigned(raw != 0));
    case POW2:
        return as_integer(value, of_unsigned((uint64_t)1 << raw));
    default:
        value->kind = A_FLOAT;
        return decode_real(field, raw, &value->real) ? HAS_VALUE : UNSURE;
    }
}

/* Text in a charset is read only if it is ASCII. The lowering sees to it that this is then its UTF-8. */
static Evaluated blob_operand(const Field *field, const uint64_t *image, Py_ssize_t element, Measure measure, Value *value)
{
    uint64_t raw[sizeof value->room / 8 + 1];
    Bytes bytes = {value->room, raw_bytes(field)};
    if (field->kind == BYTES && measure == ITS_LEN)
        return as_integer(value, of_signed(bytes.size));
    if ((size_t)bytes.size > sizeof value->room || (measure != ITS_VALUE && measure != ITS_LEN))
        return UNSURE;
    gather(field, image, element, raw);
    store_image(value->room, raw, field->kind == TEXT ? field->text.order : field->bytes.order, bytes.size);
    if (field->kind == BYTES)
        return as_blob(value, SOME_BYTES, bytes);
    if (field->text.charset && !is_ascii(bytes))
        return UNSURE;
    bytes.size = unpadded_size(field->text.padding, bytes.data, bytes.size);
    return measure == ITS_LEN ? as_integer(value, of_signed(bytes.size)) : as_blob(value, SOME_TEXT, bytes);
}

static Evaluated record_operand(const Engine *engine, const uint64_t *image, Measure measure, Path path, Value *value)
{
    const Field *field = path.count ? field_interned(engine, path.keys->name) : NULL;
    if (engine->python_reads || !path.count)
        return UNSURE;
    return field && is_present(field, image) ? field_operand(field, image, measure, rest_of(path), value) : IS_ABSENT;
}

static Evaluated element_operand(
    const Field *field, const uint64_t *image, Py_ssize_t element, Measure measure, Path path, Value *value)
{
    Scratch inner;
    if (field->kind != NESTED && path.count)
        return IS_ABSENT;
    if (field->kind == BYTES || field->kind == TEXT)
        return blob_operand(field, image, element, measure, value);
    if (is_a_number(field))
        return number_operand(field, read_raw(field, image, element), measure, value);
    if (field->kind != NESTED || !scratch_open(&inner, 2 * field->nested.engine->words))
        return UNSURE;
    unwrap(field, image, element, inner.words);
    Evaluated evaluated = record_operand(field->nested.engine, inner.words, measure, path, value);
    scratch_close(&inner);
    return evaluated;
}

static Evaluated popcount_of(const Field *field, const uint64_t *image, Value *value)
{
    uint64_t ones = 0;
    for (Py_ssize_t i = 0; i < field->site.count; i++) {
        Evaluated evaluated = element_operand(field, image, i, ITS_VALUE, (Path){0}, value);
        if (evaluated != HAS_VALUE)
            return evaluated;
        if (value->kind != AN_INTEGER || value->integer.high)
            return UNSURE;
        ones += ones_in(value->integer.low);
    }
    return as_integer(value, of_unsigned(ones));
}

Evaluated field_operand(const Field *field, const uint64_t *image, Measure measure, Path path, Value *value)
{
    Py_ssize_t count = field->site.count;
    if (!count)
        return element_operand(field, image, 0, measure, path, value);
    if (!path.count)
        return measure == ITS_LEN ? as_integer(value, of_signed(count)) : popcount_of(field, image, value);
    if (path.keys->name)
        return IS_ABSENT;
    if (path.keys->index < 0 || path.keys->index >= count)
        return NO_VALUE;
    return element_operand(field, image, (Py_ssize_t)path.keys->index, measure, rest_of(path), value);
}

typedef struct {
    Scope scope;
    const Engine *engine;
    const uint64_t *image;
} RecordScope;

static Evaluated look_up(Scope *scope, const Term *term, Path path, Value *value)
{
    const RecordScope *record = (RecordScope *)scope;
    return record_operand(record->engine, record->image, term->reading.measure, path, value);
}

Checked check_requires(const Engine *engine, const uint64_t *image)
{
    RecordScope record = {{look_up, NULL}, engine, image};
    Checked checked = RULES_HOLD;
    for (Py_ssize_t i = 0; i < engine->requires.count && checked != RULE_BROKEN; i++)
        checked = both(checked, check_requirement(engine->requires.terms + i, &record.scope));
    return checked;
}
