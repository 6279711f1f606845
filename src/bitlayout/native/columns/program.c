/* Reads a program. Every plane, table entry and buffer that it names is checked here, once. */
#include "program.h"

#define MOST_PLANES (1u << 28)
#define MOST_ROW_BYTES (1u << 27)

typedef struct {
    const char *name;
    size_t result, a, b, c;
} Signature;

#define SIGNATURE(name, result, a, b, c) {#name, result, a, b, c},
static const Signature signatures[] = {EACH_LANEWISE_OPERATION(SIGNATURE) EACH_MOVING_OPERATION(SIGNATURE)};

static int fits(const Program *program, size_t first, size_t planes) { return first + planes <= program->planes; }

static int check_moves(const Program *program, const Instruction *in)
{
    REQUIRE(in->table_length % 5 == 0);
    for (const Move *move = (const Move *)in->table; move < (const Move *)(in->table + in->table_length); move++) {
        size_t sources = (size_t)move->from + 1;
        REQUIRE(fits(program, in->result, (size_t)move->to + 1) && fits(program, in->a, sources));
        REQUIRE(in->operation != OP_move_where || fits(program, in->b, sources));
    }
    return 1;
}

static int check_format(const Instruction *in)
{
    const Format *format = (const Format *)in->table;
    REQUIRE(4 * in->table_length == sizeof(Format));
    REQUIRE(format->fraction_bits < 23u + (in->operation == OP_narrow_real) && format->bias <= 127);
    return 1;
}

static int check_checksum(Instruction *in, size_t row_bytes, PyObject *coverage)
{
    REQUIRE(row_bytes && in->y <= row_bytes && in->table_length == in->depth);
    for (size_t element = 0; element < in->depth; element++)
        REQUIRE(in->table[element] <= row_bytes - in->y);
    REQUIRE(in->coverage = PyMem_Calloc(1, sizeof(Coverage)));
    return coverage_prepare(in->coverage, coverage, in->y);
}

static int check_quads(const Instruction *in, size_t row_bytes)
{
    size_t quads = (row_bytes + 15) / 16;
    REQUIRE(row_bytes && in->depth == 4 * quads);
    for (size_t index = 0; index < in->table_length; index++)
        REQUIRE(in->table[index] < quads);
    return 1;
}

static int check_buffer(const Program *program, Instruction *in, PyObject *coverage, int writes)
{
    REQUIRE(in->x < program->buffer_count);
    size_t size = program->demands[in->x].size;
    REQUIRE(!writes || program->demands[in->x].is_written);
    switch (in->operation) {
    case OP_checksum: return check_checksum(in, size, coverage);
    case OP_load_rows:
    case OP_store_rows: return check_quads(in, size);
    case OP_load_flags:
    case OP_store_flags: REQUIRE(size == 0); break;
    case OP_load_zeros: REQUIRE(size == 1); break;
    case OP_load_reals:
    case OP_store_reals: REQUIRE(size == 8); break;
    default: REQUIRE(size == 1 || size == 2 || size == 4);
    }
    /* The first buffer's rows may lie apart. */
    REQUIRE(in->x);
    return 1;
}

static int read_instruction(const Program *program, Instruction *in, PyObject *given)
{
    const char *name;
    PyObject *table, *coverage;
    REQUIRE(PyTuple_Check(given));
    REQUIRE(PyArg_ParseTuple(given, "s(IIII)I(III)(dd)SO", &name, &in->result, &in->a, &in->b, &in->c, &in->depth,
        &in->x, &in->y, &in->z, &in->p, &in->q, &table, &coverage));
    const Signature *signature = signatures;
    while (signature < signatures + Py_ARRAY_LENGTH(signatures) && strcmp(signature->name, name))
        signature++;
    REQUIRE(signature < signatures + Py_ARRAY_LENGTH(signatures));
    in->operation = (Operation)(signature - signatures);
    in->table = (const uint32_t *)PyBytes_AS_STRING(table);
    in->table_length = PyBytes_GET_SIZE(table) / 4;
    REQUIRE((uintptr_t)in->table % 4 == 0 && in->table_length <= UINT32_MAX);
    REQUIRE(0 < in->depth && in->depth <= MOST_PLANES);
    REQUIRE(fits(program, in->result, signature->result * in->depth) && fits(program, in->a, signature->a * in->depth));
    REQUIRE(fits(program, in->b, signature->b * in->depth) && fits(program, in->c, signature->c * in->depth));
    switch (in->operation) {
    case OP_look_up:
    case OP_search: REQUIRE(in->table_length > 0); return 1;
    case OP_fill: REQUIRE(in->table_length == in->depth); return 1;
    case OP_move:
    case OP_move_where: return check_moves(program, in);
    case OP_insert_items:
    case OP_insert_where: return check_moves(program, in) && check_buffer(program, in, coverage, 0);
    case OP_widen_float:
    case OP_narrow_float:
    case OP_narrow_real: return check_format(in);
    case OP_load_rows:
    case OP_load_items:
    case OP_load_zeros:
    case OP_load_reals:
    case OP_load_flags:
    case OP_checksum: return check_buffer(program, in, coverage, 0);
    case OP_store_rows:
    case OP_store_items:
    case OP_store_reals:
    case OP_store_flags: return check_buffer(program, in, coverage, 1);
    default: return 1;
    }
}

static int read_program(Program *program, PyObject *args)
{
    PyObject *instructions, *demands;
    Py_ssize_t planes;
    REQUIRE(PyArg_ParseTuple(args, "O!nO!", &PyTuple_Type, &instructions, &planes, &PyTuple_Type, &demands));
    REQUIRE(0 <= planes && planes <= MOST_PLANES && PyTuple_GET_SIZE(demands) > 0);
    program->source = Py_NewRef(instructions);
    program->planes = planes;
    program->buffer_count = PyTuple_GET_SIZE(demands);
    REQUIRE(program->demands = PyMem_Calloc(program->buffer_count, sizeof(Demand)));
    for (size_t index = 0; index < program->buffer_count; index++) {
        PyObject *given = PyTuple_GET_ITEM(demands, index);
        Py_ssize_t size;
        REQUIRE(PyTuple_Check(given) && PyArg_ParseTuple(given, "np", &size, &program->demands[index].is_written));
        REQUIRE((index == 0) <= size && size <= MOST_ROW_BYTES);
        program->demands[index].size = size;
    }
    REQUIRE(program->instructions = PyMem_Calloc(PyTuple_GET_SIZE(instructions) + 1, sizeof(Instruction)));
    program->instruction_count = PyTuple_GET_SIZE(instructions);
    for (size_t index = 0; index < program->instruction_count; index++)
        REQUIRE(read_instruction(program, program->instructions + index, PyTuple_GET_ITEM(instructions, index)));
    return 1;
}

static PyObject *program_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    PyObject *program = type->tp_alloc(type, 0);
    if (program && !read_program((Program *)program, args))
        Py_CLEAR(program);
    return program;
}

static void program_dealloc(PyObject *self)
{
    Program *program = (Program *)self;
    for (size_t index = 0; index < program->instruction_count; index++) {
        if (program->instructions[index].coverage)
            coverage_release(program->instructions[index].coverage);
        PyMem_Free(program->instructions[index].coverage);
    }
    PyMem_Free(program->instructions);
    PyMem_Free(program->demands);
    Py_XDECREF(program->source);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef methods[] = {
    {"run", program_run, METH_VARARGS, "As NumPyProgram.run."},
    {"unpack", (PyCFunction)(void (*)(void))program_unpack, METH_FASTCALL,
        "New arrays by name for a plain buffer of good records; None for anything else."},
    {0},
};

PyTypeObject ProgramType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "bitlayout._native.Program",
    .tp_basicsize = sizeof(Program),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = program_new,
    .tp_dealloc = program_dealloc,
    .tp_methods = methods,
};
