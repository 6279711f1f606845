/* Between a record's parts and Python's objects. With the GIL. */
#ifndef BITLAYOUT_OBJECTS_H
#define BITLAYOUT_OBJECTS_H

#include "records/unpack.h"
#include "walk.h"

/* values.c. It follows every seek. NULL with no exception, or with a ValueError, leaves it to Python. */
PyObject *part_value(Walk *walk, Part *part, Form form);

/* parts.c. The same parts as instances of `cls`, which is that of sequences/parts.py. */
PyObject *python_parts(Walk *walk, const Part *root, PyTypeObject *cls, PyObject *source);
int intern_part_names(void);

/* given.c. Packs `*values`; or else keywords, if there are `names`. NULL is as for part_value. */
PyObject *pack_objects(const Tree *tree, PyObject *const *values, PyObject *names);

#endif
