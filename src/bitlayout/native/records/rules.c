/* The twin of checks.py and compiler/undeclared.py. */
#include "rules.h"

#include "core.h"
#include "operands.h"

HOT int matches(const Pattern *pattern, const uint64_t *image)
{
    for (Py_ssize_t i = 0; i < pattern->count; i++)
        if ((image[pattern->first + i] & pattern->words[2 * i]) != pattern->words[2 * i + 1])
            return 0;
    return 1;
}

static Checked check_elements(const Field *field, const uint64_t *image);

HOT Checked check_one(const Field *field, const uint64_t *image)
{
    const FieldRules *rules = &field->rules;
    if (!matches(&rules->constant, image))
        return RULE_BROKEN;
    return rules->allowed.intervals || rules->bcd || rules->inner || rules->plain_bytes ? check_elements(field, image) : RULES_HOLD;
}

HOT Checked check_fields(const Engine *engine, const uint64_t *image)
{
    Checked checked = RULES_HOLD;
    for (Py_ssize_t i = 0; i < engine->checked.count; i++) {
        const Field *field = engine->checked.fields[i];
        if (is_present(field, image) && (checked = both(checked, check_one(field, image))) == RULE_BROKEN)
            return RULE_BROKEN;
    }
    if (engine->requires.count && (checked = both(checked, check_requires(engine, image))) == RULE_BROKEN)
        return RULE_BROKEN;
    return engine->checks_checksums ? both(checked, check_checksums(engine, image)) : checked;
}

COLD Checked check_nested(const Field *field, const uint64_t *image, Py_ssize_t element)
{
    Scratch inner;
    if (!scratch_open(&inner, 2 * field->nested.engine->words))
        return RULES_NEED_PYTHON;
    unwrap(field, image, element, inner.words);
    Checked checked = check_fields(field->nested.engine, inner.words);
    scratch_close(&inner);
    return checked;
}

/* Only a charset's own decoder can judge text that has other bytes than the plain ones. */
static Checked check_text(const Field *field, const uint64_t *image, Py_ssize_t element)
{
    const char *is_plain = PyBytes_AS_STRING(field->rules.plain_bytes);
    for (const Piece *piece = field->site.pieces; piece < field->site.pieces + field->site.piece_count; piece++) {
        if (piece->width % 8)
            return RULES_NEED_PYTHON;
        for (Py_ssize_t done = 0; done < piece->width; done += 8)
            if (!is_plain[get_bits(image, piece->start + element * field->site.step + done, 0xFF)])
                return RULES_NEED_PYTHON;
    }
    return RULES_HOLD;
}

HOT Checked check_element(const Field *field, const uint64_t *image, Py_ssize_t element)
{
    const FieldRules *rules = &field->rules;
    if (rules->inner)
        return check_nested(field, image, element);
    if (rules->plain_bytes)
        return check_text(field, image, element);
    uint64_t raw = read_raw(field, image, element);
    if (rules->bcd && !is_bcd(raw))
        return RULE_BROKEN;
    return !rules->allowed.intervals || set_holds(&rules->allowed, raw) ? RULES_HOLD : RULE_BROKEN;
}

static Checked check_elements(const Field *field, const uint64_t *image)
{
    Checked checked = RULES_HOLD;
    for (Py_ssize_t i = 0; i < element_count(field) && checked != RULE_BROKEN; i++)
        checked = both(checked, check_element(field, image, i));
    return checked;
}

Checked check_field(const Field *field, const uint64_t *image) { return check_one(field, image); }

static void mark_element(const Field *field, uint64_t *image, Py_ssize_t element)
{
    for (Py_ssize_t i = 0; i < field->site.piece_count; i++) {
        Piece piece = field->site.pieces[i];
        for (Py_ssize_t done = 0; done < piece.width; done += 64) {
            uint64_t mask = low_ones((int)Py_MIN(piece.width - done, 64));
            put_bits(image, piece.start + element * field->site.step + done, mask, mask);
        }
    }
}

static int add_declared(const Engine *engine, const uint64_t *image, uint64_t *declared, uint64_t *reset);

static int add_nested(const Field *field, const uint64_t *image, Py_ssize_t element, uint64_t *declared, uint64_t *reset)
{
    Scratch scratch;
    Py_ssize_t room = 2 * field->nested.engine->words;
    if (!scratch_open(&scratch, 3 * room))
        return 0;
    uint64_t *inner = scratch.words, *inner_declared = inner + room, *inner_reset = inner + 2 * room;
    unwrap(field, image, element, inner);
    unwrap(field, declared, element, inner_declared);
    unwrap(field, reset, element, inner_reset);
    int done = add_declared(field->nested.engine, inner, inner_declared, inner_reset);
    wrap(field, declared, element, inner_declared);
    wrap(field, reset, element, inner_reset);
    scratch_close(&scratch);
    return done;
}

/* Marks the bits of the fields that the record has, and writes its reset. False if memory ran out. */
static int add_declared(const Engine *engine, const uint64_t *image, uint64_t *declared, uint64_t *reset)
{
    write_pattern(&engine->declared, declared);
    write_pattern(&engine->reset, reset);
    for (Py_ssize_t index = 0; index < engine->varying_fields.count; index++) {
        const Field *field = engine->varying_fields.fields[index];
        if (!is_present(field, image))
            continue;
        for (Py_ssize_t i = 0; i < element_count(field); i++) {
            if (field->kind != NESTED)
                mark_element(field, declared, i);
            else if (!add_nested(field, image, i, declared, reset))
                return 0;
        }
    }
    return 1;
}

COLD Checked check_undeclared(const Engine *engine, const uint64_t *image)
{
    Scratch scratch;
    if (!scratch_open(&scratch, 2 * engine->words))
        return RULES_NEED_PYTHON;
    uint64_t *declared = memset(scratch.words, 0, 16 * engine->words), *reset = declared + engine->words;
    Checked checked = add_declared(engine, image, declared, reset) ? RULES_HOLD : RULES_NEED_PYTHON;
    for (Py_ssize_t i = 0; i < engine->words - 1 && checked == RULES_HOLD; i++)
        if ((image[i] ^ reset[i]) & ~declared[i])
            checked = RULE_BROKEN;
    scratch_close(&scratch);
    return checked;
}

HOT Checked check_in_c(const Engine *engine, const uint64_t *image)
{
    Checked checked = both(engine->python_checks ? RULES_NEED_PYTHON : RULES_HOLD, check_fields(engine, image));
    return engine->strict && checked != RULE_BROKEN ? both(checked, check_undeclared(engine, image)) : checked;
}

Checked check_without_gil(const Engine *engine, const uint64_t *image) { return check_in_c(engine, image); }

Checked record_check(const Engine *engine, const uint8_t *record)
{
    Scratch image;
    if (!engine->checks)
        return RULES_HOLD;
    if (engine->python_reads || !scratch_open(&image, engine->words))
        return RULES_NEED_PYTHON;
    for (Py_ssize_t i = engine->first_checked_word; i <= engine->last_checked_word; i++)
        image.words[i] = load_word(record, engine->order, engine->size, i);
    image.words[engine->last_checked_word + 1] = 0;
    Checked checked = check_in_c(engine, image.words);
    scratch_close(&image);
    return checked;
}

/* Takes the reference to `data`, which may be NULL. */
static int python_accepts(const Engine *engine, PyObject *data)
{
    PyObject *verdict = data ? call_python(engine->python, "accepts", "(N)", data) : NULL;
    int accepts = verdict ? verdict == Py_True : -1;
    Py_XDECREF(verdict);
    return accepts;
}

int record_check_in_python(const Engine *engine, const uint8_t *record)
{
    return python_accepts(engine, PyBytes_FromStringAndSize((const char *)record, engine->size));
}

Outcome check_image(const Engine *engine, const uint64_t *image)
{
    Checked checked = check_in_c(engine, image);
    if (LIKELY(checked != RULES_NEED_PYTHON))
        return checked == RULES_HOLD ? DONE : DEFER;
    PyObject *data = PyBytes_FromStringAndSize(NULL, engine->size);
    if (data)
        store_image((uint8_t *)PyBytes_AS_STRING(data), image, engine->order, engine->size);
    int accepts = python_accepts(engine, data);
    return accepts < 0 ? FAILED : accepts ? DONE : DEFER;
}
