/* Reads a tree's layouts, refusing any that could reach outside a buffer, whoever wrote them. */
#include "packing.h"
#include "tree_parts.h"
#include "walking.h"

HOT int is_small(const Value *value) { return value->kind == AN_INTEGER && fits_int64(value->integer) && absolute(value->integer).low >> 40 == 0; }

HOT int is_small_constant(const Term *term) { return term->operator == CONSTANT && is_small(&term->constant.value); }

/* Without their step and slot. */
static PlainBits bits_of_field(const Block *block, const Field *field, Measure measure)
{
    Value least, most;
    if (field->coding.code != BINARY || field->coding.sign || field->site.piece_count != 1 || field->site.width > 32 ||
        field->site.count || (measure != ITS_STORED && field->missing.nullable))
        return (PlainBits){0};
    PlainBits bits = {.width = (int)field->site.width, .is_msb_first = block->is_msb_first};
    bits.place = place_in(block, field->site.pieces->start, field->site.width);
    if (field->kind == BOOL && measure == ITS_VALUE) {
        bits.is_test = 1, bits.offset = -1, bits.span = field->site.mask - 1;
        return bits;
    }
    if ((measure != ITS_STORED && field->kind != INTEGER) ||
        number_operand(field, 0, measure, &least) != HAS_VALUE || !is_small(&least) ||
        number_operand(field, field->site.mask, measure, &most) != HAS_VALUE || !is_small(&most) ||
        most.integer.low - least.integer.low != field->site.mask)
        return (PlainBits){0};
    bits.offset = (int64_t)least.integer.low;
    return bits;
}

/* Of a term whose operands have theirs. */
static PlainBits bits_of_operation(const Term *term)
{
    const Term *first = term->operands, *second = first + 1, *last = first + term->count - 1;
    PlainBits bits = first->bits;
    if (term->operator == SELECTED)
        return bits;
    if (term->count != (term->operator == BETWEEN ? 3 : 2) || !is_small_constant(second) || !is_small_constant(last))
        return (PlainBits){0};
    int64_t constant = (int64_t)second->constant.value.integer.low, end = (int64_t)last->constant.value.integer.low;
    int is_test = term->operator == BETWEEN || term->operator == AMONG || term->operator == EQUAL;
    if (bits.is_test)
        return is_test && constant == 1 && end == 1 ? bits : (PlainBits){0};
    bits.is_test = is_test;
    bits.offset += term->operator == ADD ? constant : -constant;
    bits.span = (uint64_t)(end - constant);
    return (bits.is_test && constant <= end) || term->operator == ADD || term->operator == SUBTRACT ? bits : (PlainBits){0};
}

/* Tells each reading of a number in a run of `layout` where that is. */
static void link_term(const Layout *layout, Term *term)
{
    if (!term)
        return;
    for (Py_ssize_t i = 0; i < term->count; i++)
        link_term(layout, term->operands + i);
    if (term->count && term->operator != READING)
        term->bits = bits_of_operation(term);
    if (term->operator != READING || term->reading.start || term->reading.path.count != 1 || term->count)
        return;
    const Member *member = member_of(layout, term->reading.path.keys->name);
    if (member && member->field && is_a_number(member->field) && !member->field->site.count) {
        term->reading.number = member;
        term->bits = bits_of_field(&layout->steps[member->step].node->block, member->field, term->reading.measure);
        term->bits.step = member->step, term->bits.slot = member->slot;
    }
}

static void link_node(const Layout *layout, const Node *node)
{
    if (!node)
        return;
    link_node(layout, node->prefix);
    if (node->kind == BLOCK && !node->block.is_run && !node->block.engine->checks && is_a_number(node->block.engine->fields))
        ((Node *)node)->block.bits = bits_of_field(&node->block, node->block.engine->fields, ITS_VALUE);
    link_term(layout, node->extent);
    link_term(layout, node->term);
    link_node(layout, node->inner);
    for (Py_ssize_t i = 0; node->kind == CHOICE && i < node->choice.count; i++)
        link_node(layout, node->choice.cases[i]);
}

static int add_member(Layout *layout, const Step *step, PyObject *name, Py_ssize_t position)
{
    Member *member = layout->members + layout->member_count;
    REQUIRE(PyUnicode_Check(name) && (member->name = PyUnicode_FromObject(name)));
    PyUnicode_InternInPlace(&member->name);
    PyObject *index = PyLong_FromSsize_t(layout->member_count++);
    int is_listed = index && !PyDict_SetItem(layout->indices, member->name, index);
    Py_XDECREF(index);
    REQUIRE(is_listed && !member_of(layout, member->name));
    member->step = step - layout->steps;
    if (step->is_run) {
        member->field = step->node->block.engine->fields + position;
        REQUIRE(member->field->name == member->name);
        member->slot = slot_at(&step->node->block, member->field, (Path){0});
    }
    size_t slot = member_slot(layout, member->name);
    while (layout->slots[slot])
        slot = (slot + 1) & layout->slot_mask;
    layout->slots[slot] = member;
    return 1;
}

static int read_step(Tree *tree, Layout *layout, PyObject *spec, PyObject *names)
{
    Step *step = layout->steps + layout->step_count++;
    PyObject *when;
    Py_ssize_t node;
    long long skip, align;
    PARSE(spec, "nnOLLn", &node, &step->name_count, &when, &skip, &align, &step->group);
    REQUIRE(adopt(tree, node, &step->node) && read_any_term(&step->when, when));
    REQUIRE(0 <= skip && skip <= 8 * SEQUENCE_BYTES && 0 <= align && align <= SEQUENCE_BYTES);
    REQUIRE(0 <= step->group && step->group < layout->step_count);
    step->skip = skip, step->align = 8 * align;
    step->is_run = step->node->kind == BLOCK && step->node->block.is_run;
    step->first_name = layout->member_count;
    layout->has_conditions |= step->when != NULL;
    REQUIRE(step->name_count == (step->is_run ? step->node->block.engine->field_count : 1));
    REQUIRE(step->name_count <= PyTuple_GET_SIZE(names) - layout->member_count);
    for (Py_ssize_t i = 0; i < step->name_count; i++)
        REQUIRE(add_member(layout, step, PyTuple_GET_ITEM(names, layout->member_count), i));
    return 1;
}

static int read_checksum(Layout *layout, PyObject *spec)
{
    LayoutChecksum *checksum = layout->checksums + layout->checksum_count++;
    PyObject *coverage;
    Py_ssize_t member;
    long long start, stop;
    PARSE(spec, "nOLLp", &member, &coverage, &start, &stop, &checksum->zeroed);
    REQUIRE(0 <= member && member < layout->member_count);
    checksum->member = layout->members + member;
    checksum->start = start, checksum->stop = stop;
    REQUIRE(checksum->member->field && checksum->member->field->site.width <= 64);
    return coverage_prepare(&checksum->coverage, coverage, 0);
}

/* Copying a dict that has the keys is much quicker than growing one, unless many must then go. */
static int make_template(Layout *layout)
{
    Py_ssize_t conditional = 0;
    for (const Member *member = layout->members; member->name; member++)
        conditional += layout->steps[member->step].when != NULL;
    if (4 * conditional > layout->member_count)
        return 1;
    REQUIRE(layout->template = PyDict_New());
    for (const Member *member = layout->members; member->name; member++)
        REQUIRE(!PyDict_SetItem(layout->template, member->name, Py_None));
    return 1;
}

static int read_layout(Tree *tree, Layout *layout, PyObject *spec)
{
    PyObject *names, *steps, *requires, *checksums;
    long long align;
    PARSE(spec, "O!O!OO!Lp", &PyTuple_Type, &names, &PyTuple_Type, &steps, &requires, &PyTuple_Type, &checksums, &align,
          &layout->is_msb_first);
    REQUIRE(0 < align && align <= SEQUENCE_BYTES);
    layout->align = 8 * align;
    /* At most a quarter full, so that a search seldom looks twice. */
    for (layout->slot_mask = 3; layout->slot_mask < 4 * (size_t)PyTuple_GET_SIZE(names);)
        layout->slot_mask = 2 * layout->slot_mask + 1;
    REQUIRE((layout->slots = zeroed(layout->slot_mask + 1, sizeof(Member *))) && (layout->indices = PyDict_New()));
    REQUIRE(layout->members = zeroed(PyTuple_GET_SIZE(names) + 1, sizeof(Member)));
    REQUIRE(layout->steps = zeroed(PyTuple_GET_SIZE(steps), sizeof(Step)));
    REQUIRE(layout->checksums = zeroed(PyTuple_GET_SIZE(checksums), sizeof(LayoutChecksum)));
    while (layout->step_count < PyTuple_GET_SIZE(steps))
        REQUIRE(read_step(tree, layout, PyTuple_GET_ITEM(steps, layout->step_count), names));
    while (layout->checksum_count < PyTuple_GET_SIZE(checksums))
        REQUIRE(read_checksum(layout, PyTuple_GET_ITEM(checksums, layout->checksum_count)));
    REQUIRE(read_terms(&layout->requires, requires));
    for (const Step *step = layout->steps; step < layout->steps + layout->step_count; step++) {
        link_term(layout, step->when);
        link_node(layout, step->node);
    }
    for (Py_ssize_t i = 0; i < layout->requires.count; i++)
        link_term(layout, layout->requires.terms + i);
    return make_template(layout);
}

int tree_read(Tree *tree, PyObject *args)
{
    PyObject *nodes, *layouts;
    tree->spec = Py_NewRef(args);
    PARSE(args, "OO!O!ppp", &tree->python, &PyTuple_Type, &nodes, &PyTuple_Type, &layouts, &tree->checks, &tree->strict,
          &tree->takes_window);
    REQUIRE(tree->nodes = zeroed(PyTuple_GET_SIZE(nodes), sizeof(Node)));
    REQUIRE(tree->layouts = zeroed(PyTuple_GET_SIZE(layouts), sizeof(Layout)));
    tree->layout_count = PyTuple_GET_SIZE(layouts);
    while (tree->node_count < PyTuple_GET_SIZE(nodes)) {
        Node *node = tree->nodes + tree->node_count;
        node->number = tree->node_count++;
        REQUIRE(read_node(tree, node, PyTuple_GET_ITEM(nodes, node->number)));
    }
    REQUIRE(adopt(tree, tree->node_count - 1, &tree->top) && tree->top->kind == REFERENCE);
    for (Py_ssize_t i = 0; i < tree->layout_count; i++)
        REQUIRE(read_layout(tree, tree->layouts + i, PyTuple_GET_ITEM(layouts, i)));
    return 1;
}

static void free_layout(Layout *layout)
{
    for (Py_ssize_t i = 0; i < layout->step_count; i++)
        free_any_term(layout->steps[i].when);
    for (Py_ssize_t i = 0; i < layout->member_count; i++)
        Py_DECREF(layout->members[i].name);
    for (Py_ssize_t i = 0; i < layout->checksum_count; i++)
        coverage_release(&layout->checksums[i].coverage);
    free_terms(&layout->requires);
    PyMem_Free(layout->steps);
    PyMem_Free(layout->members);
    PyMem_Free(layout->slots);
    PyMem_Free(layout->checksums);
    Py_XDECREF(layout->indices);
    Py_XDECREF(layout->template);
}

void tree_free(Tree *tree)
{
    for (Py_ssize_t i = 0; i < tree->layout_count; i++)
        free_layout(tree->layouts + i);
    for (Py_ssize_t i = 0; i < tree->node_count; i++)
        free_node(tree->nodes + i);
    PyMem_Free(tree->layouts);
    PyMem_Free(tree->nodes);
    Py_XDECREF(tree->spec);
}
