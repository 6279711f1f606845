/* Reads a plan, refusing any that could reach outside a record, whoever wrote it. */
#include "plan_parts.h"

const Field *find_field_by_text(const Engine *engine, PyObject *name)
{
    PyObject *found = PyUnicode_CheckExact(name) ? PyDict_GetItemWithError(engine->indices, name) : NULL;
    size_t index = found ? PyLong_AsSize_t(found) : SIZE_MAX;
    if (index < (size_t)engine->field_count)
        return engine->fields + index;
    PyErr_Clear();
    return NULL;
}

static int index_names(Engine *engine)
{
    /* At most a quarter full, so that a search seldom looks twice. */
    for (engine->slot_mask = 3; engine->slot_mask < 4 * (size_t)engine->field_count;)
        engine->slot_mask = 2 * engine->slot_mask + 1;
    REQUIRE(engine->slots = zeroed(engine->slot_mask + 1, sizeof(Field *)));
    REQUIRE((engine->indices = PyDict_New()) && (engine->template = PyDict_New()));
    for (Py_ssize_t position = 0; position < engine->field_count; position++) {
        PyObject *name = engine->fields[position].name, *index = PyLong_FromSsize_t(position);
        int sound = index && !PyDict_SetItem(engine->indices, name, index) &&
                    !PyDict_SetItem(engine->template, name, Py_None);
        Py_XDECREF(index);
        REQUIRE(sound);
        size_t slot = slot_of(engine, name);
        while (engine->slots[slot])
            slot = (slot + 1) & engine->slot_mask;
        engine->slots[slot] = engine->fields + position;
    }
    return 1;
}

static int read_fields(Engine *engine, PyObject *fields, PyObject *selectors)
{
    REQUIRE(engine->fields = zeroed(PyTuple_GET_SIZE(fields) + PyTuple_GET_SIZE(selectors) + 1, sizeof(Field)));
    for (; engine->field_count < PyTuple_GET_SIZE(fields); engine->field_count++)
        REQUIRE(read_field(engine, engine->fields + engine->total_count++, PyTuple_GET_ITEM(fields, engine->field_count)));
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(selectors); i++) {
        Field *selector = engine->fields + engine->total_count++;
        REQUIRE(read_field(engine, selector, PyTuple_GET_ITEM(selectors, i)));
        Py_CLEAR(selector->name);
    }
    return index_names(engine);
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
    for (Py_ssize_t i = 0; i < field->arm.count; i++) {
        Condition *condition = field->arm.conditions + i;
        REQUIRE(0 <= condition->index && condition->index < engine->total_count);
        const Field *selector = condition->selector = engine->fields + condition->index;
        if (engine->python_reads)
            continue;
        REQUIRE(selector->site.width <= 64 && condition->numbers.intervals);
        Coding *coding = &condition->numbers.coding;
        coding->width = (int)selector->site.width;
        coding->sign <<= selector->site.width - 1;
    }
    return 1;
}

static void add_checked_words(Engine *engine, const Site *site)
{
    engine->first_checked_word = Py_MIN(engine->first_checked_word, site->first_word);
    engine->last_checked_word = Py_MAX(engine->last_checked_word, site->last_word);
}

static void find_checked_words(Engine *engine)
{
    int reads_all = engine->strict || engine->checks_checksums || engine->requires.count;
    engine->first_checked_word = reads_all ? 0 : engine->words - 2;
    engine->last_checked_word = reads_all ? engine->words - 2 : 0;
    for (Py_ssize_t index = 0; index < engine->checked.count; index++) {
        const Field *field = engine->checked.fields[index];
        add_checked_words(engine, &field->site);
        for (Py_ssize_t i = 0; i < field->arm.count; i++)
            add_checked_words(engine, &field->arm.conditions[i].selector->site);
    }
}

/* Works out what follows from the fields together. */
static int link_fields(Engine *engine)
{
    REQUIRE(engine->checked.fields = zeroed(engine->field_count, sizeof(Field *)));
    REQUIRE(engine->sealed_inners.fields = zeroed(engine->field_count, sizeof(Field *)));
    for (const Field *field = engine->fields; field < engine->fields + engine->field_count; field++) {
        const Engine *inner = inner_of(field);
        REQUIRE(link_conditions(engine, field));
        if (field->rules.any)
            engine->checked.fields[engine->checked.count++] = field;
        if (inner) {
            REQUIRE(engine->python_reads || !inner->python_reads);
            engine->depth = Py_MAX(engine->depth, inner->depth + 1);
            if (inner->has_checksums)
                engine->sealed_inners.fields[engine->sealed_inners.count++] = field;
        }
        engine->varying |= field->arm.count || (inner && inner->varying);
        engine->checks_checksums |= field->rules.checksum;
    }
    engine->has_checksums = engine->checksum_count || engine->sealed_inners.count;
    REQUIRE(engine->tracks_given || !(engine->varying || engine->with_arm_defaults.count || engine->has_checksums));
    engine->checks = engine->checked.count || engine->checks_checksums || engine->strict || engine->python_checks ||
                     engine->requires.count;
    find_checked_words(engine);
    return 1;
}

static int read_checksums(Engine *engine, PyObject *specs)
{
    REQUIRE(engine->checksums = zeroed(PyTuple_GET_SIZE(specs), sizeof(ChecksumField)));
    while (engine->checksum_count < PyTuple_GET_SIZE(specs)) {
        PyObject *spec = PyTuple_GET_ITEM(specs, engine->checksum_count), *coverage;
        ChecksumField *checksum = engine->checksums + engine->checksum_count++;
        Py_ssize_t index;
        PARSE(spec, "nO", &index, &coverage);
        REQUIRE(0 <= index && index < engine->field_count && engine->fields[index].site.width <= 64);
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
    PARSE(spec, "OOO!", &declared, &reset, &PyTuple_Type, &varying);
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

/* Whether no mixin has given its records slots, a __dict__ or a weak list. */
static int has_only_bytes(const PyTypeObject *cls)
{
    return cls->tp_basicsize == RecordType.tp_basicsize && !cls->tp_dictoffset && !cls->tp_weaklistoffset &&
           !(cls->tp_flags & Py_TPFLAGS_MANAGED_DICT);
}

int plan_read(Engine *engine, PyObject *args, PyObject *keywords)
{
    static char *keys[] = {"python", "cls", "size", "order", "fields", "preset", "undeclared",
        "with_arm_defaults", "tracks_given", "python_reads", "python_packs", "python_checks",
        "inner_selectors", "checksums", "reseals", "views", "requires", NULL};
    PyObject *python, *cls, *fields, *preset, *undeclared, *with_arm_defaults;
    PyObject *selectors = args, *checksums = args, *requires = args; /* empty, unless given */
    int tracks_given, reads, packs, checks, reseals = 0, views = 1;
    REQUIRE(PyTuple_GET_SIZE(args) == 0);
    REQUIRE(PyArg_ParseTupleAndKeywords(args, keywords, "OO!n(pi)O!OOO!pppp|O!O!ppO", keys, &python,
        &PyType_Type, &cls, &engine->size, &engine->order.reverse, &engine->order.flip,
        &PyTuple_Type, &fields, &preset, &undeclared, &PyTuple_Type, &with_arm_defaults, &tracks_given,
        &reads, &packs, &checks, &PyTuple_Type, &selectors, &PyTuple_Type, &checksums, &reseals, &views,
        &requires));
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
    engine->keeps_spare = HAS_GIL && has_only_bytes(engine->cls);
    engine->words = image_words(engine->size);
    return read_initial(engine, preset) && read_fields(engine, fields, selectors) &&
           read_field_list(engine, &engine->with_arm_defaults, with_arm_defaults) &&
           read_undeclared(engine, undeclared) && read_checksums(engine, checksums) &&
           read_terms(&engine->requires, requires) && link_fields(engine);
}

int plan_traverse(Engine *engine, visitproc visit, void *arg)
{
    Py_VISIT(engine->python);
    Py_VISIT(engine->cls);
    for (Py_ssize_t i = 0; i < engine->total_count; i++) {
        const Field *field = engine->fields + i;
        Py_VISIT(field->kind == INTEGER ? field->integer.members : NULL);
        Py_VISIT(inner_of(field));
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
    free_terms(&engine->requires);
    PyMem_Free(engine->fields);
    PyMem_Free(engine->slots);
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
