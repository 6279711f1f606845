/* Between a record's parts and Python's objects. With the GIL. */
#ifndef BITLAYOUT_OBJECTS_H
#define BITLAYOUT_OBJECTS_H

#include "records/unpack.h"
#include "walk.h"

/* After a call that gave NULL. Python words what is wrong with the data, and the rest is passed on. */
HOT int is_for_python(void)
{
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_ValueError) && !PyErr_ExceptionMatches(PyExc_TypeError))
        return 0;
    PyErr_Clear();
    return 1;
}

/* NULL, with no exception, for anything but a field's name. */
HOT const Member *find_member(const Layout *layout, PyObject *name)
{
    const Member *member = member_of(layout, name);
    if (LIKELY(member) || !PyUnicode_CheckExact(name))
        return member;
    PyObject *found = PyDict_GetItem(layout->indices, name);
    return found ? layout->members + PyLong_AsSsize_t(found) : NULL;
}

/* values.c. It follows every seek. NULL with no exception, or with a ValueError, leaves it to Python. */
PyObject *part_value(Walk *walk, Part *part, Form form);

/* A field as a record gives it, in a Reader's walk: each layout in it is an inner_reader(). */
PyObject *live_value(Walk *walk, Part *layout, const Member *member);

/* reader.c. `data` is bytes, which start with a record that has been checked. */
extern PyTypeObject ReaderType;
PyObject *root_reader(Tree *tree, PyObject *data, int64_t slack);
PyObject *inner_reader(Walk *walk, Part *layout);

/* parts.c. The same parts as instances of `cls`, which is that of sequences/parts.py. */
PyObject *python_parts(Walk *walk, const Part *root, PyTypeObject *cls, PyObject *source);
int intern_part_names(void);

/* given.c. Packs `*values`; or else keywords, if there are `names`. NULL is as for part_value. */
PyObject *pack_objects(const Tree *tree, PyObject *const *values, PyObject *names);

#endif
