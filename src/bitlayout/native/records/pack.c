#include "pack.h"

#include "core.h"
#include "record.h"
#include "rules.h"

static Outcome give_inner(Draft *draft, PyObject *values);

/* DEFER if the bits disagree with those given before. */
static Outcome give_wide(Draft *draft, const Field *field, Py_ssize_t element, uint64_t *raw)
{
    if (draft->taken) {
        Py_ssize_t words = image_words(raw_bytes(field));
        uint64_t *before = raw + words, *taken = before + words;
        gather(field, draft->image, element, before);
        gather(field, draft->taken, element, taken);
        for (Py_ssize_t i = 0; i < words; i++) {
            if ((before[i] ^ raw[i]) & taken[i])
                return DEFER;
            taken[i] = UINT64_MAX;
        }
        scatter(field, draft->taken, element, taken);
    }
    scatter(field, draft->image, element, raw);
    return DONE;
}

HOT Outcome give_narrow(Draft *draft, const Field *field, Py_ssize_t element, uint64_t raw)
{
    if (draft->taken) {
        uint64_t taken = read_raw(field, draft->taken, element);
        if (taken && (read_raw(field, draft->image, element) ^ raw) & taken)
            return DEFER;
        write_raw(field, draft->taken, element, field->site.mask);
    }
    write_raw(field, draft->image, element, raw);
    return DONE;
}

static Outcome give_none(Draft *draft, const Field *field, Py_ssize_t element)
{
    if (!field->missing.nullable)
        return DONE;
    if (field->missing.python_nones || draft->none_rule == NEEDS_PYTHON)
        return DEFER;
    uint64_t raw = read_raw(field, draft->image, element);
    int is_kept = draft->none_rule == KEEPS_MISSING && is_missing(field, raw);
    return give_narrow(draft, field, element, is_kept ? raw : field->missing.least);
}

static Outcome give_record(Draft *draft, const Record *record)
{
    const Engine *engine = draft->engine;
    Outcome outcome = DONE;
    Py_BEGIN_CRITICAL_SECTION(holder_of(record));
    for (Py_ssize_t i = 0; i < engine->words - 1; i++) {
        uint64_t word = load_word(record->data, engine->order, engine->size, i);
        if (draft->taken && (draft->image[i] ^ word) & draft->taken[i])
            outcome = DEFER;
        draft->image[i] = word;
        if (draft->taken)
            draft->taken[i] = UINT64_MAX;
    }
    Py_END_CRITICAL_SECTION();
    return outcome;
}

static Outcome give_nested(Draft *draft, const Field *field, Py_ssize_t element, PyObject *value)
{
    const Engine *engine = field->nested.engine;
    const Record *record = record_for(engine, value);
    Scratch scratch;
    /* An inner arm can only be confirmed once the outermost record is whole. */
    if (engine->varying && !record)
        return DEFER;
    if (!scratch_open(&scratch, 4 * engine->words))
        return DEFER;
    Draft inner = {.engine = engine, .image = scratch.words, .none_rule = draft->none_rule};
    inner.taken = draft->taken ? scratch.words + 2 * engine->words : NULL;
    unwrap(field, draft->image, element, inner.image);
    if (inner.taken)
        unwrap(field, draft->taken, element, inner.taken);
    Outcome outcome = record ? give_record(&inner, record) : give_inner(&inner, value);
    wrap(field, draft->image, element, inner.image);
    if (inner.taken)
        wrap(field, draft->taken, element, inner.taken);
    scratch_close(&scratch);
    return outcome;
}

HOT int may_read_as_none(const Field *field, uint64_t raw)
{
    return !field->missing.numbers.intervals || is_missing(field, raw);
}

static Outcome give_element(Draft *draft, const Field *field, Py_ssize_t element, PyObject *value)
{
    if (value == Py_None)
        return give_none(draft, field, element);
    if (field->kind == NESTED)
        return give_nested(draft, field, element, value);
    Scratch raw;
    if (!scratch_open(&raw, 3 * image_words(raw_bytes(field))))
        return DEFER;
    Outcome outcome = encode_element(draft->engine, field, value, raw.words);
    if (outcome == DONE && field->missing.nullable && may_read_as_none(field, raw.words[0]))
        outcome = DEFER;
    if (outcome == DONE)
        outcome = field->site.width <= 64 ? give_narrow(draft, field, element, raw.words[0])
                                     : give_wide(draft, field, element, raw.words);
    scratch_close(&raw);
    return outcome;
}

/* A list is copied, because another thread could change it while Python encodes a value. */
HOT Outcome as_tuple(PyObject *values, Py_ssize_t count, PyObject **tuple)
{
    if (!(PyTuple_Check(values) || PyList_CheckExact(values)))
        return DEFER;
    if (!(*tuple = PyTuple_Check(values) ? Py_NewRef(values) : PyList_AsTuple(values)))
        return FAILED;
    if (PyTuple_GET_SIZE(*tuple) == count)
        return DONE;
    Py_CLEAR(*tuple);
    return DEFER;
}

Outcome give_value(Draft *draft, const Field *field, PyObject *value)
{
    Outcome outcome = DONE;
    if (value == Py_None && !field->missing.nullable)
        return DONE;
    if (field->arm.count && draft->named) {
        int waits = value == Py_None && !field->missing.python_nones && draft->none_rule != NEEDS_PYTHON;
        put_bits(waits ? draft->nones : draft->named, field - draft->engine->fields, 1, 1);
        if (waits)
            return DONE;
    }
    if (!field->site.count)
        return give_element(draft, field, 0, value);
    PyObject *elements = NULL;
    if (value != Py_None)
        outcome = as_tuple(value, field->site.count, &elements);
    for (Py_ssize_t i = 0; outcome == DONE && i < field->site.count; i++)
        outcome = give_element(draft, field, i, elements ? PyTuple_GET_ITEM(elements, i) : Py_None);
    Py_XDECREF(elements);
    return outcome;
}

static Outcome give_held(Draft *draft, const Field *field, PyObject *value)
{
    uint64_t raw;
    if (field->shortcuts.plain && PyLong_Check(value) && encode_integer(field, value, &raw))
        return give_narrow(draft, field, 0, raw);
    Py_INCREF(value);
    Outcome outcome = give_value(draft, field, value);
    Py_DECREF(value);
    return outcome;
}

/* The commonest value, with nothing to track: an int that fits. `image` is NULL if bits are tracked. */
HOT int gave_int(uint64_t *image, const Field *field, PyObject *value)
{
    if (UNLIKELY(!image || !field->shortcuts.unit_steps || !PyLong_CheckExact(value)))
        return 0;
    int overflow;
    uint64_t steps = (uint64_t)as_long_long(value, &overflow) - field->integer.least;
    if (UNLIKELY(overflow || steps > field->site.mask))
        return 0;
    write_plain(field, image, steps ^ field->integer.flip);
    return 1;
}

HOT uint64_t *untracked_image(const Draft *draft) { return draft->taken ? NULL : draft->image; }

HOT Outcome give(Draft *draft, uint64_t *untracked, const Field *field, PyObject *value)
{
    return LIKELY(gave_int(untracked, field, value)) ? DONE : give_held(draft, field, value);
}

/* Names tend to come in declared order, and then need no lookup. What follows the last field has no name. */
HOT const Field *field_named(const Engine *engine, const Field *expected, PyObject *name)
{
    return LIKELY(expected->name == name) ? expected : find_field(engine, name);
}

HOT Outcome give_dict(Draft *draft, PyObject *values)
{
    /* With no GIL, another thread could free a key or a value while it is borrowed. */
    PyObject *name, *value, *own = HAS_GIL ? values : PyDict_Copy(values);
    if (!own)
        return FAILED;
    const Field *field = draft->engine->fields;
    uint64_t *untracked = untracked_image(draft);
    Outcome outcome = DONE;
    for (Py_ssize_t position = 0, left = PyDict_GET_SIZE(own); left && outcome == DONE; left--) {
        if (LIKELY(PyDict_Next(own, &position, &name, &value) && (field = field_named(draft->engine, field, name))))
            outcome = give(draft, untracked, field++, value);
        else
            outcome = DEFER;
    }
    if (!HAS_GIL)
        Py_DECREF(own);
    return outcome;
}

HOT Outcome give_all(Draft *draft, PyObject *values)
{
    if (PyDict_CheckExact(values))
        return give_dict(draft, values);
    const Field *field = draft->engine->fields;
    Py_ssize_t count = draft->engine->field_count;
    uint64_t *untracked = untracked_image(draft);
    PyObject *tuple = NULL;
    Outcome outcome = as_tuple(values, count, &tuple);
    for (Py_ssize_t i = 0; outcome == DONE && i < count; i++)
        outcome = give(draft, untracked, field++, PyTuple_GET_ITEM(tuple, i));
    Py_XDECREF(tuple);
    return outcome;
}

static Outcome give_inner(Draft *draft, PyObject *values) { return give_all(draft, values); }

HOT Outcome give_each(Draft *draft, PyObject *const *values)
{
    uint64_t *untracked = untracked_image(draft);
    Outcome outcome = DONE;
    for (Py_ssize_t i = 0; outcome == DONE && i < draft->engine->field_count; i++)
        if (values[i])
            outcome = give(draft, untracked, draft->engine->fields + i, values[i]);
    return outcome;
}

/* Keywords must agree with each other, but are written over what came before. */
static Outcome give_keywords(Draft draft, const Arguments *arguments)
{
    uint64_t *earlier = draft.taken;
    Outcome outcome = DONE;
    const Field *field = draft.engine->fields;
    if (arguments->mapping)
        draft.none_rule = NEEDS_PYTHON;
    if (earlier)
        draft.taken += draft.engine->words;
    for (Py_ssize_t i = 0; outcome == DONE && i < PyTuple_GET_SIZE(arguments->names); i++) {
        field = field_named(draft.engine, field, PyTuple_GET_ITEM(arguments->names, i));
        outcome = field ? give(&draft, untracked_image(&draft), field++, arguments->keywords[i]) : DEFER;
    }
    for (Py_ssize_t i = 0; earlier && i < draft.engine->words; i++)
        earlier[i] |= draft.taken[i];
    return outcome;
}

static void fill_arms(Draft *draft)
{
    const Engine *engine = draft->engine;
    for (Py_ssize_t index = 0; index < engine->with_arm_defaults.count; index++) {
        const Field *field = engine->with_arm_defaults.fields[index];
        if (!is_present(field, draft->image))
            continue;
        for (Py_ssize_t i = 0, at = field->arm.preset.first; i < field->arm.preset.count; i++, at++) {
            uint64_t mask = field->arm.preset.words[2 * i] & ~draft->taken[at];
            draft->image[at] = (draft->image[at] & ~mask) | (field->arm.preset.words[2 * i + 1] & mask);
        }
    }
}

/* Each field that was given a value must be present. Those given None are written if they are. */
static Outcome confirm_arms(Draft *draft)
{
    const Engine *engine = draft->engine;
    Outcome outcome = DONE;
    for (Py_ssize_t word = 0; word <= engine->field_count / 64; word++) {
        uint64_t named = draft->named[word], nones = draft->nones[word];
        const Field *field = engine->fields + 64 * word;
        for (; (named | nones) && outcome == DONE; named >>= 1, nones >>= 1, field++) {
            if (named & 1)
                outcome = is_present(field, draft->image) && !(nones & 1) ? DONE : DEFER;
            else if (nones & 1 && is_present(field, draft->image))
                outcome = give_none(draft, field, 0);
        }
    }
    return outcome;
}

HOT Outcome build(Draft *draft, const Arguments *arguments)
{
    const Engine *engine = draft->engine;
    PyObject *values = arguments->mapping ? arguments->mapping : arguments->sequence;
    Outcome outcome = values ? give_all(draft, values) : arguments->each ? give_each(draft, arguments->each) : DONE;
    if (outcome == DONE && arguments->names)
        outcome = give_keywords(*draft, arguments);
    if (outcome == DONE && engine->varying) {
        if (!arguments->base)
            fill_arms(draft);
        outcome = confirm_arms(draft);
    }
    if (outcome == DONE && engine->has_checksums && (engine->reseals || !arguments->base))
        outcome = seal(engine, draft->image, draft->taken, !arguments->base);
    return outcome == DONE && engine->checks && !arguments->each ? check_image(engine, draft->image) : outcome;
}

HOT Outcome pack_to(const Engine *engine, const Arguments *arguments, uint8_t *data)
{
    const Record *base = arguments->base ? record_for(engine, arguments->base) : NULL;
    if (engine->python_packs || (arguments->base && !base))
        return DEFER;
    Py_ssize_t words = engine->words;
    /* Two layers of given bits, and two bits for each field. */
    Py_ssize_t field_words = engine->field_count / 64 + 2;
    Py_ssize_t marks = engine->tracks_given ? 2 * words + 2 * field_words : 0;
    Scratch scratch;
    Draft draft = {.engine = engine, .image = scratch_open(&scratch, words + marks)};
    if (!draft.image)
        return DEFER;
    if (engine->views)
        draft.none_rule = NEEDS_PYTHON;
    else
        draft.none_rule = base ? KEEPS_MISSING : WRITES_LEAST;
    if (marks) {
        draft.taken = memset(draft.image + words, 0, 8 * marks);
        draft.named = draft.taken + 2 * words;
        draft.nones = draft.named + field_words;
    }
    if (base) {
        Py_BEGIN_CRITICAL_SECTION(holder_of(base));
        load_image(draft.image, base->data, engine->order, engine->size);
        Py_END_CRITICAL_SECTION();
    } else {
        copy_bytes(draft.image, engine->initial, 8 * words);
    }
    Outcome outcome = build(&draft, arguments);
    if (outcome == DONE)
        store_image(data, draft.image, engine->order, engine->size);
    scratch_close(&scratch);
    return outcome;
}

Outcome pack_record(const Engine *engine, const Arguments *arguments, PyObject **bytes)
{
    if (!(*bytes = PyBytes_FromStringAndSize(NULL, engine->size)))
        return FAILED;
    Outcome outcome = pack_to(engine, arguments, (uint8_t *)PyBytes_AS_STRING(*bytes));
    if (outcome != DONE)
        Py_CLEAR(*bytes);
    return outcome;
}

Outcome record_from_values(const Engine *engine, PyObject *const *values, uint8_t *record)
{
    return pack_to(engine, &(Arguments){.each = values}, record);
}
