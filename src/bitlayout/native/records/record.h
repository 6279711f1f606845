/* The object that holds a record's bytes. python_storage.py is its twin. */
#ifndef BITLAYOUT_RECORD_H
#define BITLAYOUT_RECORD_H

#include "plan.h"

typedef struct {
    PyObject_VAR_HEAD
    PyObject *engine; /* native or Python */
    /* The record that `data` points into; or, if `data` is NULL, a window that loads and stores. */
    PyObject *owner;
    uint8_t *data;
    int32_t size;
    char read_only, overlays;
    union {
        Py_buffer view; /* keeps an overlaid buffer from being resized or closed */
        uint8_t bytes[1];
    } own;
} Record;

extern PyMethodDef storage_functions[];

/* Each makes a record that holds a copy of `data`. */
PyObject *record_new(PyTypeObject *cls, PyObject *engine, const void *data, Py_ssize_t size);

HOT PyObject *record_of(Engine *engine, const void *data)
{
    Record *record = (Record *)engine->spare;
    if (!record)
        return record_new(engine->cls, (PyObject *)engine, data, engine->size);
    engine->spare = NULL;
    PyObject_InitVar((PyVarObject *)record, engine->cls, engine->size);
    Py_INCREF(engine);
    copy_bytes(record->data, data, engine->size);
    PyObject_GC_Track(record);
    return (PyObject *)record;
}

/* The record's native engine, if that can work on its bytes directly. */
HOT const Engine *native_engine(const Record *record)
{
    if (!record->data || !Py_IS_TYPE(record->engine, &EngineType))
        return NULL;
    const Engine *engine = (const Engine *)record->engine;
    return engine->size == record->size && !engine->python_reads ? engine : NULL;
}

/* `value`, if it is a record of this engine's layout whose bytes are at hand. */
HOT const Record *record_for(const Engine *engine, PyObject *value)
{
    const Engine *other = Py_IS_TYPE(value, engine->cls) ? native_engine((Record *)value) : NULL;
    return other && other->cls == engine->cls && other->size == engine->size ? (Record *)value : NULL;
}

/* The record that has the bytes. Where there is no GIL, it is locked while they are used, so that
 * two threads that write fields of one byte lose neither. */
HOT PyObject *holder_of(const Record *record)
{
    while (record->owner)
        record = (const Record *)record->owner;
    return (PyObject *)record;
}

/* fields.c: one field of a record. `*value` is set when the outcome is DONE. */
Outcome get_field(const Engine *engine, Record *record, const Field *field, PyObject **value);
Outcome set_field(const Engine *engine, Record *record, const Field *field, PyObject *value);
PyObject *record_within(Record *outer, Engine *engine, Py_ssize_t address);

#endif
