/* Checks and copies what `lowered_branches` describes. */
#include "branches.h"
#include "module.h"

static int read_branch(Branch *branch, PyObject *spec, Branch *earlier)
{
    PyObject *children;
    int kind, value_type;
    REQUIRE(PyTuple_Check(spec));
    REQUIRE(PyArg_ParseTuple(spec, "ipinO!", &kind, &branch->is_optional, &value_type, &branch->row_bytes, &PyTuple_Type, &children));
    REQUIRE(kind >= OF_BLOCK && kind <= OF_CHOICE && value_type >= AS_INT64 && value_type <= AS_BYTES);
    branch->kind = (BranchKind)kind, branch->value_type = (ValueType)value_type;
    branch->child_count = PyTuple_GET_SIZE(children);
    REQUIRE(kind == OF_BLOCK ? branch->row_bytes > 0 && branch->row_bytes <= SEQUENCE_BYTES
                             : branch->row_bytes == (kind == OF_VALUE && value_type < AS_TEXT ? 8 : 0));
    REQUIRE(kind == OF_ARRAY ? branch->child_count == 1 : kind >= OF_LAYOUT || !branch->child_count);
    REQUIRE((branch->children = PyMem_Calloc(branch->child_count + 1, sizeof(Branch *))));
    for (Py_ssize_t i = 0; i < branch->child_count; i++) {
        if (PyTuple_GET_ITEM(children, i) == Py_None)
            continue;
        Py_ssize_t number = PyLong_AsSsize_t(PyTuple_GET_ITEM(children, i));
        REQUIRE(number >= 0 && number < branch - earlier && !earlier[number].has_parent);
        branch->children[i] = earlier + number;
        earlier[number].has_parent = 1;
    }
    REQUIRE(kind != OF_ARRAY || branch->children[0]);
    return 1;
}

static int suits(const Branch *branch, const Node *node, int depth)
{
    while (node && (node->kind == WITHIN || node->kind == SEEK))
        node = node->inner;
    if (!branch || (node && node->kind == PYTHON_NODE))
        return 1;
    REQUIRE(node && depth < 1024);
    switch (branch->kind) {
    case OF_BLOCK:
        REQUIRE((node->kind == BLOCK || node->kind == VARINT) && node->block.engine->size == branch->row_bytes);
        return 1;
    case OF_LAYOUT:
        REQUIRE(node->kind == REFERENCE && node->layout->step_count == branch->child_count);
        for (Py_ssize_t i = 0; i < branch->child_count; i++)
            REQUIRE(suits(branch->children[i], node->layout->steps[i].node, depth + 1));
        return 1;
    case OF_CHOICE:
        REQUIRE(node->kind == CHOICE && node->choice.count == branch->child_count);
        for (Py_ssize_t i = 0; i < branch->child_count; i++)
            REQUIRE(suits(branch->children[i], node->choice.cases[i], depth + 1));
        return 1;
    case OF_ARRAY:
        REQUIRE(node->kind == REPEAT);
        return suits(branch->children[0], node->inner, depth + 1);
    default:
        REQUIRE(node->kind == (branch->kind == OF_SPAN ? SPAN : branch->kind == OF_VALUE ? COMPUTED : REFERENCE));
        return 1;
    }
}

int read_branches(Branches *branches, PyObject *specs, const Tree *tree)
{
    *branches = (Branches){0};
    REQUIRE(PyTuple_GET_SIZE(specs) > 0 && PyTuple_GET_SIZE(specs) < 1 << 20);
    REQUIRE((branches->all = PyMem_Calloc(PyTuple_GET_SIZE(specs), sizeof(Branch))));
    branches->count = PyTuple_GET_SIZE(specs);
    for (Py_ssize_t i = 0; i < branches->count; i++)
        REQUIRE(read_branch(branches->all + i, PyTuple_GET_ITEM(specs, i), branches->all));
    for (Py_ssize_t i = 0; i < branches->count - 1; i++)
        REQUIRE(branches->all[i].has_parent);
    return suits(top_of(branches), tree->top, 0);
}

void free_branches(Branches *branches)
{
    for (Py_ssize_t i = 0; i < branches->count; i++)
        PyMem_Free(branches->all[i].children);
    PyMem_Free(branches->all);
}

static PyMethodDef functions[] = {
    {"gather_rows", gather_rows, METH_VARARGS, "See `sequences/tables/reader.py`."},
    {"pack_rows", pack_rows, METH_VARARGS, "See `sequences/tables/packer.py`."},
    {0},
};

int add_tables(PyObject *module) { return !PyModule_AddFunctions(module, functions) && !PyType_Ready(&GrownType); }
