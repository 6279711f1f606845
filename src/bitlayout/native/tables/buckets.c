/* Checks and copies what `lowered_buckets` describes. */
#include "buckets.h"
#include "module.h"

static int read_bucket(Bucket *bucket, PyObject *spec, Bucket *earlier)
{
    PyObject *children;
    int kind, value_type;
    REQUIRE(PyTuple_Check(spec));
    REQUIRE(PyArg_ParseTuple(spec, "ipinO!", &kind, &bucket->is_optional, &value_type, &bucket->row_bytes, &PyTuple_Type, &children));
    REQUIRE(kind >= OF_BLOCK && kind <= OF_CHOICE && value_type >= AS_INT64 && value_type <= AS_BYTES);
    bucket->kind = (BucketKind)kind, bucket->value_type = (ValueType)value_type;
    bucket->child_count = PyTuple_GET_SIZE(children);
    REQUIRE(kind == OF_BLOCK ? bucket->row_bytes > 0 && bucket->row_bytes <= SEQUENCE_BYTES
                             : bucket->row_bytes == (kind == OF_VALUE && value_type < AS_TEXT ? 8 : 0));
    REQUIRE(kind == OF_ARRAY ? bucket->child_count == 1 : kind >= OF_LAYOUT || !bucket->child_count);
    REQUIRE((bucket->children = PyMem_Calloc(bucket->child_count + 1, sizeof(Bucket *))));
    for (Py_ssize_t i = 0; i < bucket->child_count; i++) {
        if (PyTuple_GET_ITEM(children, i) == Py_None)
            continue;
        Py_ssize_t number = PyLong_AsSsize_t(PyTuple_GET_ITEM(children, i));
        REQUIRE(number >= 0 && number < bucket - earlier && !earlier[number].has_parent);
        bucket->children[i] = earlier + number;
        earlier[number].has_parent = 1;
    }
    REQUIRE(kind != OF_ARRAY || bucket->children[0]);
    return 1;
}

static int suits(const Bucket *bucket, const Node *node, int depth)
{
    while (node && (node->kind == WITHIN || node->kind == SEEK))
        node = node->inner;
    if (!bucket || (node && node->kind == PYTHON_NODE))
        return 1;
    REQUIRE(node && depth < 1024);
    switch (bucket->kind) {
    case OF_BLOCK:
        REQUIRE((node->kind == BLOCK || node->kind == VARINT) && node->block.engine->size == bucket->row_bytes);
        return 1;
    case OF_LAYOUT:
        REQUIRE(node->kind == REFERENCE && node->layout->step_count == bucket->child_count);
        for (Py_ssize_t i = 0; i < bucket->child_count; i++)
            REQUIRE(suits(bucket->children[i], node->layout->steps[i].node, depth + 1));
        return 1;
    case OF_CHOICE:
        REQUIRE(node->kind == CHOICE && node->choice.count == bucket->child_count);
        for (Py_ssize_t i = 0; i < bucket->child_count; i++)
            REQUIRE(suits(bucket->children[i], node->choice.cases[i], depth + 1));
        return 1;
    case OF_ARRAY:
        REQUIRE(node->kind == REPEAT);
        return suits(bucket->children[0], node->inner, depth + 1);
    default:
        REQUIRE(node->kind == (bucket->kind == OF_SPAN ? SPAN : bucket->kind == OF_VALUE ? COMPUTED : REFERENCE));
        return 1;
    }
}

int read_buckets(Buckets *buckets, PyObject *specs, const Tree *tree)
{
    *buckets = (Buckets){0};
    REQUIRE(PyTuple_GET_SIZE(specs) > 0 && PyTuple_GET_SIZE(specs) < 1 << 20);
    REQUIRE((buckets->all = PyMem_Calloc(PyTuple_GET_SIZE(specs), sizeof(Bucket))));
    buckets->count = PyTuple_GET_SIZE(specs);
    for (Py_ssize_t i = 0; i < buckets->count; i++)
        REQUIRE(read_bucket(buckets->all + i, PyTuple_GET_ITEM(specs, i), buckets->all));
    for (Py_ssize_t i = 0; i < buckets->count - 1; i++)
        REQUIRE(buckets->all[i].has_parent);
    return suits(top_of(buckets), tree->top, 0);
}

void free_buckets(Buckets *buckets)
{
    for (Py_ssize_t i = 0; i < buckets->count; i++)
        PyMem_Free(buckets->all[i].children);
    PyMem_Free(buckets->all);
}

static PyMethodDef functions[] = {
    {"gather_rows", gather_rows, METH_VARARGS, "See `sequences/tables/reader.py`."},
    {"pack_rows", pack_rows, METH_VARARGS, "See `sequences/tables/packer.py`."},
    {0},
};

int add_tables(PyObject *module) { return !PyModule_AddFunctions(module, functions) && !PyType_Ready(&GrownType); }
