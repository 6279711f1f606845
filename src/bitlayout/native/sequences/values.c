/* The values of a record's parts, as dicts and tuples. The twin of sequences/values.py. With the GIL. */
#include "objects.h"
#include "walking.h"

static PyObject *field_value(const Walk *walk, const Part *part, const Field *field, Form form)
{
    const Block *block = &part->node->block;
    Scratch image;
    if (!scratch_open(&image, block->engine->words))
        return NULL;
    load_words(walk, part, field->site.first_word, field->site.last_word, image.words);
    PyObject *value = read_value(block->engine, field, image.words, form);
    scratch_close(&image);
    return value;
}

/* A field of a BLOCK. */
HOT PyObject *block_value(const Walk *walk, const Part *part, const Field *field, Form form)
{
    if (LIKELY(field->shortcuts.plain))
        return decode_integer(field, block_raw(walk->buffer, part->start, &part->node->block, field, 0));
    return field_value(walk, part, field, form);
}

static PyObject *packed_values(const Walk *walk, const Part *array, Form form)
{
    const Block *block = &array->node->inner->block;
    const Field *field = block->engine->fields;
    PyObject *values = PyTuple_New((Py_ssize_t)array->found);
    Part element;
    packed_element(array, 0, &element);
    for (Py_ssize_t i = 0; values && i < (Py_ssize_t)array->found; i++, element.start += block->width) {
        PyObject *value = block_value(walk, &element, field, form);
        if (value)
            PyTuple_SET_ITEM(values, i, value);
        else
            Py_CLEAR(values);
    }
    return values;
}

static PyObject *array_values(Walk *walk, const Part *array, Form form)
{
    PyObject *values = PyTuple_New((Py_ssize_t)array->found);
    for (Py_ssize_t i = 0; values && i < (Py_ssize_t)array->found; i++) {
        PyObject *value = part_value(walk, array->elements[i], form);
        if (value)
            PyTuple_SET_ITEM(values, i, value);
        else
            Py_CLEAR(values);
    }
    return values;
}

static PyObject *computed_object(Walk *walk, Part *part)
{
    Value value;
    Evaluated evaluated = computed_value(walk, part, &value);
    if (evaluated != HAS_VALUE)
        return evaluated == IS_ABSENT ? Py_NewRef(Py_None) : NULL;
    switch (value.kind) {
    case AN_INTEGER:
        if (part->node->is_bool)
            return PyBool_FromLong(!is_zero(value.integer));
        if (!value.integer.high)
            return PyLong_FromUnsignedLongLong(value.integer.low);
        return fits_int64(value.integer) ? PyLong_FromLongLong((long long)value.integer.low) : NULL;
    case A_FLOAT:
        return PyFloat_FromDouble(value.real);
    case SOME_TEXT:
        return decode_utf8(value.bytes.data, value.bytes.size);
    default:
        return PyBytes_FromStringAndSize((const char *)value.bytes.data, value.bytes.size);
    }
}

/* 1 if it is there, 0 if not, -1 if it can't be followed. */
HOT int is_there(Walk *walk, Part *child)
{
    if (!child->node || LIKELY(child->node->kind != SEEK))
        return child->node != NULL;
    return walk_seek(walk, child) == WALKED ? child->inner != NULL : -1;
}

HOT PyObject *member_value(Walk *walk, Part *child, const Member *member, Form form)
{
    return member->field ? block_value(walk, child, member->field, form) : part_value(walk, child, form);
}

static PyObject *layout_tuple(Walk *walk, const Part *part)
{
    const Layout *layout = part->node->layout;
    PyObject *values = PyTuple_New(layout->member_count);
    for (Py_ssize_t i = 0; values && i < layout->member_count; i++) {
        Part *child = part->steps + layout->members[i].step;
        int there = is_there(walk, child);
        PyObject *value = there < 0 ? NULL : there ? member_value(walk, child, layout->members + i, AS_TUPLE) : Py_NewRef(Py_None);
        if (value)
            PyTuple_SET_ITEM(values, i, value);
        else
            Py_CLEAR(values);
    }
    return values;
}

static PyObject *layout_dict(Walk *walk, const Part *part)
{
    const Layout *layout = part->node->layout;
    PyObject *values = layout->template ? PyDict_Copy(layout->template) : PyDict_New();
    for (const Member *member = layout->members; values && member->name; member++) {
        Part *child = part->steps + member->step;
        int there = is_there(walk, child);
        PyObject *value = there > 0 ? member_value(walk, child, member, AS_DICT) : NULL;
        if (there ? !value || PyDict_SetItem(values, member->name, value) : layout->template && PyDict_DelItem(values, member->name))
            Py_CLEAR(values);
        Py_XDECREF(value);
    }
    return values;
}

PyObject *part_value(Walk *walk, Part *part, Form form)
{
    while (part->node->kind == WITHIN || part->node->kind == CHOICE || part->node->kind == SEEK)
        if (!(part = part->inner))
            return Py_NewRef(Py_None);
    switch (part->node->kind) {
    case BLOCK:
        return block_value(walk, part, part->node->block.engine->fields, form);
    case VARINT:
        return field_value(walk, part, part->node->block.engine->fields, form);
    case SPAN:
        return decode_span(&part->node->span, span_bytes(walk, part));
    case REFERENCE:
        return form == AS_DICT ? layout_dict(walk, part) : layout_tuple(walk, part);
    case REPEAT:
        return part->node->array.is_packed ? packed_values(walk, part, form) : array_values(walk, part, form);
    default:
        return computed_object(walk, part);
    }
}

static PyObject *live_part(Walk *walk, Part *part);

static PyObject *live_elements(Walk *walk, const Part *array)
{
    PyObject *values = PyList_New((Py_ssize_t)array->found);
    for (Py_ssize_t i = 0; values && i < (Py_ssize_t)array->found; i++) {
        PyObject *value = live_part(walk, array->elements[i]);
        if (value)
            PyList_SET_ITEM(values, i, value);
        else
            Py_CLEAR(values);
    }
    return values;
}

/* A nested layout of fixed size is a live view that only Python can make. */
static PyObject *live_part(Walk *walk, Part *part)
{
    while (part->node->kind == WITHIN || part->node->kind == CHOICE)
        if (!(part = part->inner))
            return Py_NewRef(Py_None);
    if (part->node->kind == REFERENCE)
        return inner_reader(walk, part);
    const Node *leaf = part->node->kind == REPEAT ? part->node->inner : part->node;
    if (leaf->kind == BLOCK && leaf->block.engine->fields->kind == NESTED)
        return NULL;
    return part->node->kind == REPEAT && leaf->kind > SPAN ? live_elements(walk, part) : part_value(walk, part, AS_TUPLE);
}

PyObject *live_value(Walk *walk, Part *layout, const Member *member)
{
    Part *child = step_of(layout, member->step);
    if (!child || !member->field)
        return child ? live_part(walk, child) : Py_NewRef(Py_None);
    return member->field->kind == NESTED ? NULL : block_value(walk, child, member->field, AS_TUPLE);
}
