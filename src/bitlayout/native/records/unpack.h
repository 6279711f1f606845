/* Reading an image's fields. */
#ifndef BITLAYOUT_UNPACK_H
#define BITLAYOUT_UNPACK_H

#include "values.h"

typedef enum { AS_TUPLE, AS_DICT } Form;

/* A field that is present. */
PyObject *read_value(const Engine *engine, const Field *field, const uint64_t *image, Form form);
PyObject *read_fields(const Engine *engine, const uint64_t *image, Form form);

#endif
