/* What the parts of a record must satisfy, beyond being there. The twin of sequences/checks.py and checksums.py. */
#include "records/rules.h"
#include "walking.h"

HOT Walked as_walked(Checked checked)
{
    return checked == RULES_HOLD ? WALKED : checked == RULE_BROKEN ? WALK_BAD : WALK_NEEDS_PYTHON;
}

Walked check_block(Walk *walk, const Part *part)
{
    const Engine *engine = part->node->block.engine;
    Scratch image;
    if (!scratch_open(&image, engine->words))
        return WALK_NEEDS_PYTHON;
    load_words(walk, part, engine->first_checked_word, engine->last_checked_word, image.words);
    Checked checked = check_without_gil(engine, image.words);
    if (UNLIKELY(checked == RULES_NEED_PYTHON) && walk->has_gil) {
        load_words(walk, part, 0, engine->words - 2, image.words);
        Outcome outcome = check_image(engine, image.words);
        checked = outcome == DONE ? RULES_HOLD : outcome == DEFER ? RULE_BROKEN : RULES_NEED_PYTHON;
    }
    scratch_close(&image);
    return as_walked(checked);
}

Walked check_span(Walk *walk, const Part *part)
{
    const Span *span = &part->node->span;
    Bytes bytes = span_bytes(walk, part), wanted = span->constant;
    if (wanted.data && (bytes.size != wanted.size || (wanted.size && memcmp(bytes.data, wanted.data, wanted.size))))
        return WALK_BAD;
    Checked checked = check_charset(span, bytes);
    if (checked != RULES_NEED_PYTHON || !walk->has_gil)
        return as_walked(checked);
    PyObject *text = decode_span(span, bytes);
    if (!text)
        return PyErr_ExceptionMatches(PyExc_UnicodeError) ? (PyErr_Clear(), WALK_BAD) : WALK_NEEDS_PYTHON;
    Py_DECREF(text);
    return WALKED;
}

HOT Py_ssize_t slice_end(int64_t stated, int64_t size)
{
    return (Py_ssize_t)(stated < 0 ? Py_MAX(stated + size, 0) : Py_MIN(stated, size));
}

uint64_t layout_checksum(const Walk *walk, const Part *layout, const LayoutChecksum *checksum)
{
    const Part *run = layout->steps + checksum->member->step;
    const Block *block = &run->node->block;
    const Site *site = &checksum->member->field->site;
    int64_t first = INT64_MAX, size = (layout->end - layout->start) / 8;
    for (const Piece *piece = site->pieces; piece < site->pieces + site->piece_count; piece++)
        first = Py_MIN(first, run->start - layout->start + place_in(block, piece->start, piece->width));
    int64_t end = first + site->width;
    int is_left_out = !checksum->zeroed && !((first | end) & 7);
    Py_ssize_t start = slice_end(checksum->start, size), stop = slice_end(checksum->stop, size);

    /* What lies before the field, each of its nine bytes at most, and what lies after it. */
    CoveredRun runs[11];
    Coverage coverage = checksum->coverage;
    coverage.runs = runs, coverage.run_count = 0;
    for (Py_ssize_t byte = (Py_ssize_t)(first / 8); 8 * byte < end; byte++) {
        if (byte < start || byte >= stop)
            continue;
        int low = (int)Py_MAX(first - 8 * byte, 0), high = (int)Py_MIN(end - 8 * byte, 8);
        uint64_t own = low_ones(high - low) << (block->is_msb_first ? 8 - high : low);
        if (start < byte)
            runs[coverage.run_count++] = (CoveredRun){start, byte, 0xFF};
        if (!is_left_out)
            runs[coverage.run_count++] = (CoveredRun){byte, byte + 1, (uint8_t)~own};
        start = byte + 1;
    }
    if (start < stop)
        runs[coverage.run_count++] = (CoveredRun){start, stop, 0xFF};
    return coverage_compute(&coverage, walk->buffer.data + layout->start / 8);
}

static int are_zeros(const Walk *walk, const Layout *layout, int64_t start, int64_t end)
{
    for (; start < end; start += 64)
        if (read_bits(walk->buffer, start, (int)Py_MIN(end - start, 64), layout->is_msb_first))
            return 0;
    return 1;
}

static int has_clean_padding(const Walk *walk, const Part *part)
{
    const Layout *layout = part->node->layout;
    int64_t at = part->start;
    for (const Part *child = part->steps; child < part->steps + layout->step_count; child++) {
        if (!child->node || child->node->kind == SEEK)
            continue;
        if (!are_zeros(walk, layout, at, child->start))
            return 0;
        at = child->end;
    }
    return are_zeros(walk, layout, at, part->end);
}

Walked check_layout(Walk *walk, Part *part, int64_t last_bit)
{
    const Layout *layout = part->node->layout;
    PartScope scope = scope_at(walk, part, part, last_bit);
    Checked checked = RULES_HOLD;
    for (Py_ssize_t i = 0; i < layout->requires.count && checked == RULES_HOLD; i++)
        checked = check_requirement(layout->requires.terms + i, &scope.scope);
    for (Py_ssize_t i = 0; i < layout->checksum_count && checked == RULES_HOLD; i++) {
        const LayoutChecksum *checksum = layout->checksums + i;
        const Part *run = step_of(part, checksum->member->step);
        if (run && block_raw(walk->buffer, run->start, &run->node->block, checksum->member->field, 0) !=
                       layout_checksum(walk, part, checksum))
            checked = RULE_BROKEN;
    }
    if (checked == RULES_HOLD && walk->tree->strict && !has_clean_padding(walk, part))
        checked = RULE_BROKEN;
    return as_walked(checked);
}
