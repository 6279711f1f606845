/* Reads a plan, refusing any that could reach outside a record, whoever wrote it. */
#include "plan.h"

static int read_one_field(Engine *engine, PyObject *item, PyObject *no_args)
{
    /* A private copy, so that nothing run while it is read can free its values. */
    PyObject *spec = PyDict_Check(item) ? PyDict_Copy(item) : Py_NewRef(item);
    int sound = spec && read_field(engine, engine->fields + engine->total_count++, spec, no_args);
    Py_XDECREF(spec);
    return sound;
}

static int read_fields(Engine *engine, PyObject *fields, PyObject *selectors, PyObject *no_args)
{
    REQUIRE((engine->indices = PyDict_New()) && (engine->template = PyDict_New()));
    REQUIRE(engine->fields = zeroed(PyTuple_GET_SIZE(fields) + PyTuple_GET_SIZE(selectors), sizeof(Field)));
    for (; engine->field_count < PyTuple_GET_SIZE(fields); engine->field_count++) {
        REQUIRE(read_one_field(engine, PyTuple_GET_ITEM(fields, engine->field_count), no_args));
        PyObject *name = engine->fields[engine->field_count].name;
        PyObject *index = PyLong_FromSsize_t(engine->field_count);
        int sound = index && !PyDict_SetItem(engine->indices, name, index) &&
                    !PyDict_SetItem(engine->template, name, Py_None);
        Py_XDECREF(index);
        REQUIRE(sound);
    }
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(selectors); i++)
        REQUIRE(read_one_field(engine, PyTuple_GET_ITEM(selectors, i), no_args));
    return 1;
}

static int read_field_list(const Engine *engine, FieldList *list, PyObject *indices)
{
    REQUIRE(list->fields = zeroed(PyTuple_GET_SIZE(indices), sizeof(Field *)));
    while (list->count < PyTuple_GET_SIZE(indices)) {
        Py_ssize_t index = PyLong_AsSsize_t(PyTuple_GET_ITEM(indices, list->count));
        REQUIRE(0 <= index && index < engine->field_count);
        list->fields[list->count++] = engine->fields + index;
    }
    return 1;
}

static int link_conditions(const Engine *engine, const Field *field)
{
    for (Py_ssize_t i = 0; i < field->when_count; i++) {
        Condition *condition = field->when + i;
        REQUIRE(0 <= condition->index && condition->index < engine->total_count);
        const Field *selector = condition->selector = engine->fields + condition->index;
        if (engine->python_reads)
            continue;
        REQUIRE(selector->width <= 64 && condition->numbers.intervals);
        Coding *coding = &condition->numbers.coding;
        coding->width = (int)selector->width;
        coding->sign <<= selector->width - 1;
    }
    return 1;
}

/* Works out what follows from the fields together. */
static int link_fields(Engine *engine)
{
    REQUIRE(engine->checked.fields = zeroed(engine->field_count, sizeof(Field *)));
    REQUIRE(engine->sealed_inners.fields = zeroed(engine->field_count, sizeof(Field *)));
    for (const Field *field = engine->fields; field < engine->fields + engine->field_count; field++) {
        const Engine *inner = field->inner;
        REQUIRE(link_conditions(engine, field));
        if (field->checked)
            engine->checked.fields[engine->checked.count++] = field;
        if (inner) {
            REQUIRE(engine->python_reads || !inner->python_reads);
            engine->depth = Py_MAX(engine->depth, inner->depth + 1);
            if (inner->has_checksums)
                engine->sealed_inners.fields[engine->sealed_inners.count++] = field;
        }
        engine->varying |= field->when_count || (inner && inner->varying);
        engine->checks_checksums |= field->checksum_checked;
    }
    engine->has_checksums = engine->checksum_count || engine->sealed_inners.count;
    REQUIRE(engine->tracks_given || !(engine->varying || engine->with_arm_defaults.count || engine->has_checksums));
    engine->checks = engine->checked.count || engine->checks_checksums || engine->strict || engine->python_checks;
    return 1;
}

static int read_checksums(Engine *engine, PyObject *specs)
{
    REQUIRE(engine->checksums = zeroed(PyTuple_GET_SIZE(specs), sizeof(ChecksumField)));
    while (engine->checksum_count < PyTuple_GET_SIZE(specs)) {
        PyObject *spec = PyTuple_GET_ITEM(specs, engine->checksum_count), *coverage;
        ChecksumField *checksum = engine->checksums + engine->checksum_count++;
        Py_ssize_t index;
        REQUIRE(PyTuple_Check(spec) && PyArg_ParseTuple(spec, "nO", &index, &coverage));
        REQUIRE(0 <= index && index < engine->field_count && engine->fields[index].width <= 64);
        checksum->field = engine->fields + index;
        REQUIRE(coverage_prepare(&checksum->coverage, coverage, engine->size));
    }
    return 1;
}

static int read_undeclared(Engine *engine, PyObject *spec)
{
    PyObject *declared, *reset, *varying;
    if (spec == Py_None)
        return 1;
    engine->strict = 1;
    REQUIRE(PyTuple_Check(spec) && PyArg_ParseTuple(spec, "OOO!", &declared, &reset, &PyTuple_Type, &varying));
    return read_pattern(&engine->declared, declared, 0, engine->words - 2) &&
           read_pattern(&engine->reset, reset, 0, engine->words - 2) &&
           read_field_list(engine, &engine->varying_fields, varying);
}

static int read_initial(Engine *engine, PyObject *spec)
{
    Pattern preset = {0};
    REQUIRE(engine->initial = zeroed(engine->words, 8));
    int sound = read_pattern(&preset, spec, 0, engine->words - 2);
    write_pattern(&preset, engine->initial);
    PyMem_Free(preset.words);
    return sound;
}

int plan_read(Engine *engine, PyObject *args, PyObject *keywords)
{
    static char *keys[] = {"python", "cls", "size", "order", "fields", "preset", "undeclared",
        "with_arm_defaults", "tracks_given", "python_reads", "python_packs", "python_checks",
        "inner_selectors", "checksums", "reseals", "views", NULL};
    PyObject *python, *cls, *fields, *preset, *undeclared, *with_arm_defaults;
    PyObject *no_args = args, *selectors = no_args, *checksums = no_args;
    int tracks_given, reads, packs, checks, reseals = 0, views = 1;
    REQUIRE(PyTuple_GET_SIZE(args) == 0);
    REQUIRE(PyArg_ParseTupleAndKeywords(args, keywords, "OO!n(pi)O!OOO!pppp|O!O!pp", keys, &python,
        &PyType_Type, &cls, &engine->size, &engine->order.reverse, &engine->order.flip,
        &PyTuple_Type, &fields, &preset, &undeclared, &PyTuple_Type, &with_arm_defaults, &tracks_given,
        &reads, &packs, &checks, &PyTuple_Type, &selectors, &PyTuple_Type, &checksums, &reseals, &views));
    engine->python = Py_NewRef(python);
    engine->cls = (PyTypeObject *)Py_NewRef(cls);
    engine->tracks_given = (char)tracks_given;
    engine->reseals = (char)reseals;
    engine->views = (char)views;
    engine->python_reads = (char)reads;
    engine->python_packs = (char)(packs || reads);
    engine->python_checks = (char)checks;
    REQUIRE(PyType_IsSubtype(engine->cls, &RecordType));
    REQUIRE(0 < engine->size && engine->size <= MOST_BYTES);
    REQUIRE(is_order_for(engine->order, engine->size));
    engine->words = image_words(engine->size);
    return read_initial(engine, preset) && read_fields(engine, fields, selectors, no_args) &&
           read_field_list(engine, &engine->with_arm_defaults, with_arm_defaults) &&
           read_undeclared(engine, undeclared) && read_checksums(engine, checksums) && link_fields(engine);
}

int plan_traverse(Engine *engine, visitproc visit, void *arg)
{
    Py_VISIT(engine->python);
    Py_VISIT(engine->cls);
    for (Py_ssize_t i = 0; i < engine->total_count; i++) {
        Py_VISIT(engine->fields[i].members);
        Py_VISIT(engine->fields[i].inner);
    }
    return 0;
}

void plan_free(Engine *engine)
{
    if (engine->spare)
        PyObject_GC_Del(engine->spare);
    for (Py_ssize_t i = 0; i < engine->total_count; i++)
        free_field(engine->fields + i);
    for (Py_ssize_t i = 0; i < engine->checksum_count; i++)
        coverage_release(&engine->checksums[i].coverage);
    PyMem_Free(engine->fields);
    PyMem_Free(engine->checksums);
    PyMem_Free(engine->initial);
    PyMem_Free(engine->declared.words);
    PyMem_Free(engine->reset.words);
    PyMem_Free(engine->with_arm_defaults.fields);
    PyMem_Free(engine->checked.fields);
    PyMem_Free(engine->varying_fields.fields);
    PyMem_Free(engine->sealed_inners.fields);
    Py_XDECREF(engine->indices);
    Py_XDECREF(engine->template);
    Py_XDECREF(engine->python);
    Py_XDECREF(engine->cls);
}
