/* Reads and writes one field of a record, loading only the words that it needs. */
#include "pack.h"
#include "record.h"
#include "rules.h"
#include "unpack.h"

HOT void load_span(const Engine *engine, const Record *record, const Field *field, uint64_t *image)
{
    for (Py_ssize_t i = field->site.first_word; i <= field->site.last_word + 1; i++)
        image[i] = load_word(record->data, engine->order, engine->size, i);
}

/* True if the field is present. */
HOT int load_field(const Engine *engine, const Record *record, const Field *field, uint64_t *image)
{
    for (Py_ssize_t i = 0; i < field->arm.count; i++)
        load_span(engine, record, field->arm.conditions[i].selector, image);
    load_span(engine, record, field, image);
    return is_present(field, image);
}

static PyObject *nested_records(Record *record, const Field *field)
{
    if (!field->site.count)
        return record_within(record, field->nested.engine, field->nested.address);
    PyObject *records = PyTuple_New(field->site.count);
    for (Py_ssize_t i = 0; records && i < field->site.count; i++) {
        PyObject *inner = record_within(record, field->nested.engine, field->nested.address + i * field->nested.address_step);
        if (inner)
            PyTuple_SET_ITEM(records, i, inner);
        else
            Py_CLEAR(records);
    }
    return records;
}

Outcome get_field(const Engine *engine, Record *record, const Field *field, PyObject **value)
{
    Scratch image;
    if (field->shortcuts.plain) {
        uint64_t words[2] = {load_word(record->data, engine->order, engine->size, field->site.first_word), 0};
        if (field->site.last_word != field->site.first_word)
            words[1] = load_word(record->data, engine->order, engine->size, field->site.last_word);
        *value = decode_integer(field, get_bits(words, field->site.start % 64, field->site.mask));
    } else if (field->kind == NESTED) {
        if (field->nested.address == -1)
            return DEFER;
        *value = nested_records(record, field);
    } else if (scratch_open(&image, engine->words)) {
        int present = load_field(engine, record, field, image.words);
        *value = present ? read_value(engine, field, image.words, AS_TUPLE) : Py_NewRef(Py_None);
        scratch_close(&image);
    } else {
        return DEFER;
    }
    return *value ? DONE : FAILED;
}

static void store_taken(const Draft *draft, Record *record, Py_ssize_t first_word, Py_ssize_t last_word)
{
    const Engine *engine = draft->engine;
    for (Py_ssize_t word = first_word; word <= last_word; word++) {
        uint64_t mask = draft->taken[word];
        store_bits(record->data, engine->order, engine->size, 64 * word, mask, draft->image[word] & mask);
    }
}

Outcome set_field(const Engine *engine, Record *record, const Field *field, PyObject *value)
{
    if (field->kind == NESTED || field->rules.in_python || record->read_only || (value == Py_None && !field->missing.nullable))
        return DEFER;
    Scratch scratch;
    if (!scratch_open(&scratch, 2 * engine->words))
        return DEFER;
    Draft draft = {engine, scratch.words, scratch.words + engine->words, NULL, NULL, KEEPS_MISSING};
    Py_ssize_t first_word = field->site.first_word, last_word = field->site.last_word;
    if (UNLIKELY(engine->reseals)) { /* A checksum may depend on, and lie in, any word. */
        first_word = 0, last_word = engine->words - 2;
        load_image(draft.image, record->data, engine->order, engine->size);
    }
    Outcome outcome = load_field(engine, record, field, draft.image) ? DONE : DEFER;
    for (Py_ssize_t i = first_word; i <= last_word + 1; i++)
        draft.taken[i] = 0;
    if (outcome == DONE)
        outcome = give_value(&draft, field, value);
    if (outcome == DONE && UNLIKELY(engine->reseals))
        outcome = seal(engine, draft.image, draft.taken, 0);
    if (outcome == DONE && field->rules.any && check_field(field, draft.image) != RULES_HOLD)
        outcome = DEFER;
    if (outcome == DONE)
        store_taken(&draft, record, first_word, last_word);
    scratch_close(&scratch);
    return outcome;
}
