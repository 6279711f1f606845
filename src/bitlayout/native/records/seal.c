/* A record's checksums. sealing.py is its twin. */
#include "core.h"
#include "rules.h"

/* `room` has space for the record. */
HOT const uint8_t *in_memory_order(const Engine *engine, const uint64_t *image, uint64_t *room)
{
    /* On most machines, the image of a little-endian record is its bytes already. */
    if (PY_LITTLE_ENDIAN && !engine->order.reverse && !engine->order.flip)
        return (const uint8_t *)image;
    store_image((uint8_t *)room, image, engine->order, engine->size);
    return (const uint8_t *)room;
}

HOT uint64_t computed(const Engine *engine, const ChecksumField *checksum, const uint64_t *image, uint64_t *room)
{
    return coverage_compute(&checksum->coverage, in_memory_order(engine, image, room));
}

Checked check_checksums(const Engine *engine, const uint64_t *image)
{
    Scratch bytes;
    if (!scratch_open(&bytes, engine->words))
        return RULES_NEED_PYTHON;
    Checked checked = RULES_HOLD;
    for (Py_ssize_t i = 0; i < engine->checksum_count && checked == RULES_HOLD; i++) {
        const ChecksumField *checksum = engine->checksums + i;
        const Field *field = checksum->field;
        if (is_present(field, image) && read_raw(field, image, 0) != computed(engine, checksum, image, bytes.words))
            checked = RULE_BROKEN;
    }
    scratch_close(&bytes);
    return checked;
}

static Outcome seal_nested(const Field *field, uint64_t *image, uint64_t *taken, Py_ssize_t element, int is_new)
{
    Scratch scratch;
    if (!scratch_open(&scratch, 4 * field->nested.engine->words))
        return DEFER;
    uint64_t *inner = scratch.words, *inner_taken = inner + 2 * field->nested.engine->words;
    unwrap(field, image, element, inner);
    unwrap(field, taken, element, inner_taken);
    Outcome outcome = seal(field->nested.engine, inner, inner_taken, is_new);
    wrap(field, image, element, inner);
    wrap(field, taken, element, inner_taken);
    scratch_close(&scratch);
    return outcome;
}

static int covers_any(const Coverage *coverage, const uint8_t *bits)
{
    for (const CoveredRun *run = coverage->runs; run < coverage->runs + coverage->run_count; run++)
        for (Py_ssize_t address = run->start; address < run->stop; address++)
            if (bits[address] & run->keep)
                return 1;
    return 0;
}

static Outcome seal_own(const Engine *engine, uint64_t *image, uint64_t *taken, int is_new)
{
    Scratch bytes;
    if (!scratch_open(&bytes, engine->words))
        return DEFER;
    Outcome outcome = DONE;
    for (Py_ssize_t i = 0; i < engine->checksum_count && outcome == DONE; i++) {
        const ChecksumField *checksum = engine->checksums + i;
        const Field *field = checksum->field;
        uint64_t given = read_raw(field, taken, 0);
        if (!is_present(field, image))
            continue;
        if (!is_new && !given && !covers_any(&checksum->coverage, in_memory_order(engine, taken, bytes.words)))
            continue;
        uint64_t number = computed(engine, checksum, image, bytes.words) & field->site.mask;
        if ((read_raw(field, image, 0) ^ number) & given)
            outcome = DEFER;
        write_raw(field, image, 0, number);
        write_raw(field, taken, 0, field->site.mask);
    }
    scratch_close(&bytes);
    return outcome;
}

Outcome seal(const Engine *engine, uint64_t *image, uint64_t *taken, int is_new)
{
    Outcome outcome = DONE;
    for (Py_ssize_t index = 0; index < engine->sealed_inners.count; index++) {
        const Field *field = engine->sealed_inners.fields[index];
        if (is_present(field, image))
            for (Py_ssize_t i = 0; i < element_count(field) && outcome == DONE; i++)
                outcome = seal_nested(field, image, taken, i, is_new);
    }
    return outcome == DONE ? seal_own(engine, image, taken, is_new) : outcome;
}

int record_seal(const Engine *engine, uint8_t *record)
{
    Scratch scratch;
    if (!engine->has_checksums)
        return 1;
    if (engine->python_reads || !scratch_open(&scratch, 2 * engine->words))
        return 0;
    uint64_t *image = scratch.words, *taken = memset(image + engine->words, 0, 8 * engine->words);
    load_image(image, record, engine->order, engine->size);
    int is_sealed = seal(engine, image, taken, 1) == DONE;
    if (is_sealed)
        store_image(record, image, engine->order, engine->size);
    scratch_close(&scratch);
    return is_sealed;
}
