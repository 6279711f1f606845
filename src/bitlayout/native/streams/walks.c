/* The judge's calls to the walker, and to Python for what neither can do. */
#include "framer.h"

static void take_gil(Window *window)
{
    if (window->thread)
        PyEval_RestoreThread(window->thread);
}

static void drop_gil(Window *window)
{
    window->has_raised = PyErr_Occurred() != NULL;
    if (window->thread)
        window->thread = PyEval_SaveThread();
}

Verdict check_in_python(Window *window, const Engine *engine, const uint8_t *record)
{
    if (window->has_raised)
        return BAD;
    take_gil(window);
    int holds = record_check_in_python(engine, record);
    drop_gil(window);
    return holds > 0 ? GOOD : BAD;
}

/* As lowering.py gives it. */
static int take_judgement(const Stream *stream, Candidate *frame, PyObject *found)
{
    Py_ssize_t kind, claim;
    REQUIRE(found && PyTuple_Check(found));
    REQUIRE(PyArg_ParseTuple(found, "nnnnnnnnnnpp", &kind, &claim, &frame->size, &frame->item_count, &frame->header_size,
                             &frame->footer_size, &frame->claimed_size, &frame->sound_size, &frame->needed,
                             &frame->summed, &frame->has_header, &frame->is_cut_short));
    REQUIRE(kind < stream->packet_count && claim < stream->packet_count && (kind < 0 || frame->size > 0));
    REQUIRE(claim >= 0 || (kind < 0 && !frame->sound_size));
    REQUIRE((size_t)frame->size <= (size_t)frame->available && (size_t)frame->sound_size <= (size_t)frame->available);
    REQUIRE((size_t)(frame->header_size | frame->footer_size | frame->claimed_size) <= INT_MAX);
    frame->packet = kind < 0 ? NULL : stream->packets + kind;
    frame->claim = claim < 0 ? NULL : stream->packets + claim;
    return 1;
}

Verdict judge_in_python(Window *window, Candidate *frame)
{
    if (!window->has_raised) {
        take_gil(window);
        PyObject *found = PyObject_CallFunction(window->stream->python_judge, "Onni", window->object, frame->start,
                                                frame->start + frame->available, frame->is_last);
        take_judgement(window->stream, frame, found);
        Py_XDECREF(found);
        drop_gil(window);
    }
    if (window->has_raised)
        *frame = (Candidate){.start = frame->start};
    return frame->packet ? GOOD : frame->needed ? UNFINISHED : BAD;
}

/* The header's parts stay while the rest of its frame is walked. */
HOT Walk *walk_for(Window *window, const Walkable *layout, Bytes buffer)
{
    Walk *walk = window->walks + (layout != &window->stream->head);
    walk_over(walk, buffer);
    return walk;
}

/* What seeks lead to is left to Python. */
HOT Walked walked_in_full(Walk *walk, const Tree *tree, Py_ssize_t start, Py_ssize_t stop, Part **root)
{
    return tree->has_seeks ? WALK_NEEDS_PYTHON : walk_record(walk, tree, start, stop, root);
}

HOT Verdict verdict_of(Walked walked) { return walked == WALKED ? GOOD : walked == WALK_NEEDS_PYTHON ? FOR_PYTHON : BAD; }

Verdict walk_within(Window *window, Candidate *frame, const Walkable *layout, Py_ssize_t size, Part **root)
{
    Walk *walk = walk_for(window, layout, (Bytes){window->data, window->size});
    frame->summed += size;
    return verdict_of(walked_in_full(walk, layout->tree, frame->start, frame->start + size, root));
}

Verdict walk_on(Window *window, Candidate *frame, const Walkable *layout, Py_ssize_t most, Part **root)
{
    Walk *walk = walk_for(window, layout, (Bytes){window->data, window->size});
    Py_ssize_t size = Py_MIN(frame->available, most + 1);
    Walked walked = walked_in_full(walk, layout->tree, frame->start, frame->start + size, root);
    if (walked != WALKED && walked != WALK_SHORT)
        return verdict_of(walked);
    int64_t end = walked == WALKED ? size_of(*root) : Py_MAX(size + 1, walk->needed - frame->start);
    frame->summed += Py_MIN(end, size);
    end += end == size && !frame->is_last && layout->ends_in_padding;
    return end > most ? BAD : await(frame, end);
}

Verdict walk_ends(Window *window, Candidate *frame)
{
    const Stream *stream = window->stream;
    Part *ends;
    if ((frame->known = recall_header(window, frame))) {
        frame->has_header = 1;
        frame->header_size = frame->known->header_size;
        frame->footer_size = frame->known->footer_size;
        frame->summed += frame->header_size;
        if (!stream->unchecked_ends.tree)
            return GOOD;
        frame->summed += Py_MIN(frame->header_size + frame->footer_size, frame->available);
        return await(frame, frame->header_size + frame->footer_size);
    }
    if (stream->head.tree) {
        TRY(walk_on(window, frame, &stream->head, USUAL_FRAME_BYTES, &frame->head));
        frame->header_size = Py_MAX(frame->header_size, size_of(frame->head));
    }
    frame->has_header = 1;
    if (stream->unchecked_ends.tree) {
        TRY(walk_on(window, frame, &stream->unchecked_ends, USUAL_FRAME_BYTES, &ends));
        frame->footer_size = Py_MAX(frame->footer_size, size_of(ends) - frame->header_size);
    }
    remember_header(window, frame);
    return GOOD;
}

Verdict check_walked_footer(Window *window, const Candidate *frame, Py_ssize_t size)
{
    const Walkable *layout = &window->stream->ends;
    const uint8_t *data = window->data + frame->start;
    Py_ssize_t both = frame->header_size + frame->footer_size;
    Walk *walk = walk_for(window, layout, (Bytes){NULL, both});
    uint8_t *ends = arena_take(&walk->arena, both);
    Part *root;
    if (!ends)
        return FOR_PYTHON;
    memcpy(ends, data, frame->header_size);
    memcpy(ends + frame->header_size, data + size - frame->footer_size, frame->footer_size);
    walk->buffer.data = ends;
    return verdict_of(walked_in_full(walk, layout->tree, 0, both, &root));
}

Verdict value_at(Window *window, const Candidate *frame, Part *root, Py_ssize_t step, int64_t *number)
{
    if (!root) {
        if (step >= MOST_KNOWN_STEPS)
            return FOR_PYTHON;
        *number = frame->known->values[step];
        return frame->known->has_value[step] ? GOOD : BAD;
    }
    if (root->node->kind != REFERENCE || (uint64_t)step >= root->found)
        return FOR_PYTHON;
    Part *part = root->steps + step;
    if (!part->node || part->node->kind != COMPUTED)
        return FOR_PYTHON;
    Value value;
    Evaluated evaluated = computed_value(window->walks + (root != frame->head), part, &value);
    if (evaluated == IS_ABSENT)
        return BAD;
    if (evaluated != HAS_VALUE || value.kind != AN_INTEGER || !fits_int64(value.integer))
        return FOR_PYTHON;
    *number = part->node->is_bool ? !is_zero(value.integer) : (int64_t)value.integer.low;
    return GOOD;
}
