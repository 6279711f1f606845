/* The packer's front for Python's values. Each Given points to its object, or to those of a run. With the GIL. */
#include "objects.h"
#include "pack.h"
#include "records/record.h"

typedef struct {
    Front front;
    const Tree *tree;
    /* The call's own keywords, if it has them in place of a dict. */
    PyObject *const *keywords, *names;
    /* A reference to each object that is pointed to, since Python may run, or another thread. */
    PyObject **held, *few_held[64];
    size_t held_count, held_room;
} ObjectFront;

static int hold_more(ObjectFront *front)
{
    PyObject **held = PyMem_Malloc(2 * front->held_room * sizeof(PyObject *));
    if (!held)
        return 0;
    memcpy(held, front->held, front->held_count * sizeof(PyObject *));
    if (front->held != front->few_held)
        PyMem_Free(front->held);
    front->held = held, front->held_room *= 2;
    return 1;
}

/* Takes the reference to `object`, which may be NULL, until the record is packed. */
HOT PyObject *hold(ObjectFront *front, PyObject *object)
{
    if (object && UNLIKELY(front->held_count == front->held_room) && !hold_more(front))
        Py_CLEAR(object);
    return object ? front->held[front->held_count++] = object : NULL;
}

HOT Given given_at(PyObject *const *object)
{
    return (Given){!*object ? LEFT_OUT : *object == Py_None ? GIVEN_NONE : GIVEN, {object}};
}

/* Names tend to come in declared order, and then need no lookup. */
HOT const Member *member_named(const Layout *layout, const Member *expected, PyObject *name)
{
    return LIKELY(expected->name == name) ? expected : find_member(layout, name);
}

HOT int take_dict(ObjectFront *front, const Layout *layout, PyObject *dict, PyObject **values)
{
    /* With no GIL, another thread could free a key or a value while it is borrowed. */
    PyObject *name, *value, *own = HAS_GIL ? dict : hold(front, PyDict_Copy(dict));
    const Member *member = layout->members;
    if (!own)
        return 0;
    for (Py_ssize_t position = 0, left = PyDict_GET_SIZE(own); left; left--, member++)
        if (!PyDict_Next(own, &position, &name, &value) || !(member = member_named(layout, member, name)) ||
            !(values[member - layout->members] = hold(front, Py_NewRef(value))))
            return 0;
    return 1;
}

HOT int take_keywords(const ObjectFront *front, const Layout *layout, PyObject **values)
{
    const Member *member = layout->members;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(front->names); i++, member++) {
        if (!(member = member_named(layout, member, PyTuple_GET_ITEM(front->names, i))))
            return 0;
        values[member - layout->members] = front->keywords[i];
    }
    return 1;
}

/* One value for each field, in declared order, and NULL for one that is left out. */
HOT PyObject *const *values_of(ObjectFront *front, const Layout *layout, Given given)
{
    int are_keywords = given.objects == front->keywords;
    PyObject *object = *given.objects;
    if (!are_keywords && !PyDict_CheckExact(object)) {
        PyObject *tuple = PyList_CheckExact(object) ? hold(front, PyList_AsTuple(object)) : object;
        int is_whole = tuple && PyTuple_Check(tuple) && PyTuple_GET_SIZE(tuple) == layout->member_count;
        return is_whole ? &PyTuple_GET_ITEM(tuple, 0) : NULL;
    }
    PyObject **values = arena_take(front->front.arena, layout->member_count * sizeof(PyObject *));
    if (!values)
        return NULL;
    memset(values, 0, layout->member_count * sizeof(PyObject *));
    return (are_keywords ? take_keywords(front, layout, values) : take_dict(front, layout, object, values)) ? values : NULL;
}

HOT int take_bytes(PyObject *object, Bytes *bytes)
{
    if (!object || !PyBytes_CheckExact(object))
        return 0;
    *bytes = (Bytes){(const uint8_t *)PyBytes_AS_STRING(object), PyBytes_GET_SIZE(object)};
    return 1;
}

static int give_steps(Front *any_front, const Node *node, Given given, Given *steps, Bytes *whole)
{
    ObjectFront *front = (ObjectFront *)any_front;
    const Layout *layout = node->layout;
    PyObject *object = *given.objects;
    if (!PyDict_CheckExact(object) && given.objects != front->keywords && PyObject_TypeCheck(object, &RecordType))
        return take_bytes(hold(front, call_python(front->tree->python, "whole_bytes", "(OO)", object, node->python)), whole);
    PyObject *const *values = values_of(front, layout, given);
    for (Py_ssize_t i = 0; values && i < layout->step_count; i++) {
        const Step *step = layout->steps + i;
        steps[i] = given_at(values + step->first_name);
        for (Py_ssize_t k = 1; k < step->name_count && steps[i].state != GIVEN; k++)
            steps[i].state = Py_MAX(steps[i].state, given_at(values + step->first_name + k).state);
    }
    return values != NULL;
}

/* Whether a slot has a value in `object`, which is for `field`. The block's engine has taken it already. */
static int reaches(const Field *field, PyObject *object, Path path)
{
    if (!object || object == Py_None)
        return object && field->missing.nullable;
    if (!path.count || PyObject_TypeCheck(object, &RecordType))
        return 1;
    const Field *inner = path.keys->name ? field_interned(inner_of(field), path.keys->name) : field;
    PyObject *item = NULL;
    if (PyDict_CheckExact(object) && path.keys->name)
        PyDict_GetItemRef(object, path.keys->name, &item);
    else if (PyTuple_Check(object) || PyList_CheckExact(object))
        item = (PyTuple_Check(object) ? &PyTuple_Type : &PyList_Type)->tp_as_sequence->sq_item(
            object, path.keys->name ? inner - inner_of(field)->fields : (Py_ssize_t)path.keys->index);
    int is_given = reaches(inner, item, rest_of(path));
    Py_XDECREF(item);
    return is_given;
}

/* The commonest block is one int that fits. `record` has eight bytes to spare. */
HOT int gave_int(const Block *block, PyObject *object, uint8_t *record)
{
    const Field *field = block->engine->fields;
    int overflow;
    if (!field->shortcuts.unit_steps || field->site.width != block->width || block->engine->field_count != 1 ||
        !object || !PyLong_CheckExact(object))
        return 0;
    uint64_t steps = (uint64_t)as_long_long(object, &overflow) - field->integer.least, word = steps ^ field->integer.flip;
    word = block->is_msb_first ? swapped(word << (64 - block->width)) : word;
    word = PY_LITTLE_ENDIAN ? word : swapped(word);
    memcpy(record, &word, 8);
    return !overflow && steps <= field->site.mask;
}

/* `objects` has one value for each field of each record. */
HOT int give_records(Front *front, const Block *block, PyObject *const *objects, int64_t count, Blocks *blocks)
{
    const Engine *engine = block->engine;
    uint8_t *record = count * engine->size <= 2 * SEQUENCE_BYTES - 16 ? arena_take(front->arena, (size_t)(count * engine->size) + 8) : NULL;
    if (!(blocks->records = record))
        return 0;
    for (blocks->open = 0; count--; objects += engine->field_count, record += engine->size) {
        if (gave_int(block, *objects, record))
            continue;
        if (record_from_values(engine, objects, record) != DONE)
            return 0;
        for (int i = 0; i < block->slot_count; i++) {
            const Slot *slot = block->slots + i;
            PyObject *object = objects[slot->outermost - engine->fields];
            if (!object || !reaches(slot->outermost, object, rest_of(slot->path)))
                blocks->open |= (uint32_t)1 << i;
        }
    }
    return !block->slot_count || !PyErr_Occurred();
}

static int give_block(Front *front, const Node *node, Given given, Blocks *blocks)
{
    return give_records(front, &node->block, given.objects, 1, blocks);
}

static int give_packed(Front *front, const Node *node, Given given, int64_t count, Blocks *blocks)
{
    return give_records(front, &node->inner->block, given.objects, count, blocks);
}

static int give_span(Front *any_front, const Node *node, Given given, Bytes *bytes)
{
    ObjectFront *front = (ObjectFront *)any_front;
    const Span *span = &node->span;
    PyObject *object = *given.objects;
    if (span->charset == NOT_TEXT) {
        int is_a_buffer = PyByteArray_CheckExact(object) || PyMemoryView_Check(object);
        return take_bytes(is_a_buffer ? hold(front, PyBytes_FromObject(object)) : object, bytes);
    }
    if (!PyUnicode_CheckExact(object))
        return 0;
    if (span->charset <= UTF8 && PyUnicode_IS_COMPACT_ASCII(object)) {
        *bytes = (Bytes){PyUnicode_1BYTE_DATA(object), PyUnicode_GET_LENGTH(object)};
        return 1;
    }
    if (span->ends_at_nul && PyUnicode_FindChar(object, 0, 0, PY_SSIZE_T_MAX, 1) != -1)
        return 0;
    const char *errors = span->charset == LENIENT_UTF8 ? "surrogateescape" : "strict";
    return take_bytes(hold(front, PyUnicode_AsEncodedString(object, span->charset_name, errors)), bytes);
}

/* Such as a list, bytes or a NumPy array. A class written in Python could change what the repeat sees. */
HOT int is_plain_sequence(PyObject *object)
{
    return PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_IMMUTABLETYPE) && PySequence_Check(object) &&
           !PyUnicode_Check(object) && !PyMemoryView_Check(object) && PyObject_Size(object) >= 0;
}

static int give_count(Front *front, const Node *Py_UNUSED(node), Given *given, int64_t *count)
{
    PyObject *tuple = *given->objects;
    if (!PyTuple_CheckExact(tuple)) {
        if (!PyList_CheckExact(tuple) && !is_plain_sequence(tuple))
            return 0;
        if (!(tuple = hold((ObjectFront *)front, PySequence_Tuple(tuple))))
            return 0;
    }
    given->objects = &PyTuple_GET_ITEM(tuple, 0);
    *count = PyTuple_GET_SIZE(tuple);
    return 1;
}

static Given give_element(Front *Py_UNUSED(front), const Node *Py_UNUSED(node), Given given, int64_t index)
{
    return given_at(given.objects + index);
}

/* A value of one of our own classes may wait for its case before it is read. */
static int give_case(Front *any_front, const Node *node, Given *given, Py_ssize_t index)
{
    ObjectFront *front = (ObjectFront *)any_front;
    const Node *chosen = node->choice.cases[index];
    PyObject *object = *given->objects, **value;
    if (LIKELY(!PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE) || PyLong_Check(object) || !chosen))
        return 1;
    if (!(value = arena_take(any_front->arena, sizeof *value)) ||
        !(*value = hold(front, call_python(front->tree->python, "case_value", "(OO)", object, chosen->python))))
        return 0;
    *given = given_at(value);
    return 1;
}

PyObject *pack_objects(const Tree *tree, PyObject *const *values, PyObject *names)
{
    ObjectFront front;
    Packer packer;
    Bytes record;
    PyObject *bytes = NULL;
    front.front = (Front){NULL, give_steps, give_block, give_span, give_count, give_packed, give_element, give_case, 0};
    front.tree = tree;
    front.names = names, front.keywords = names ? values : NULL;
    front.held = front.few_held, front.held_count = 0, front.held_room = Py_ARRAY_LENGTH(front.few_held);
    packer_open(&packer, 1);
    if (pack_given(&packer, tree, &front.front, names ? (Given){GIVEN, {values}} : given_at(values), &record))
        bytes = PyBytes_FromStringAndSize((const char *)record.data, record.size);
    packer_close(&packer);
    for (size_t i = 0; i < front.held_count; i++)
        Py_DECREF(front.held[i]);
    if (front.held != front.few_held)
        PyMem_Free(front.held);
    return bytes;
}
