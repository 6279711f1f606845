/* Reads the nodes of a tree, refusing any that could reach outside a buffer, whoever wrote them. */
#include "tree_parts.h"
#include "walking.h"

#define MOST_HEIGHT 64
#define MOST_SLOTS 32
/* So that sums of these can't overflow. */
#define MOST_VALUE ((int64_t)1 << 60)

int read_any_term(Term **term, PyObject *spec)
{
    if (spec == Py_None)
        return 1;
    REQUIRE(*term = zeroed(1, sizeof(Term)));
    return read_term(*term, spec);
}

void free_any_term(Term *term)
{
    if (term)
        free_term(term);
    PyMem_Free(term);
}

int adopt(Tree *tree, Py_ssize_t index, const Node **child)
{
    REQUIRE(0 <= index && index < tree->node_count && !tree->nodes[index].has_owner);
    tree->nodes[index].has_owner = 1;
    *child = tree->nodes + index;
    return 1;
}

/* An index of -1 stands for no node. Only a step may be a run or a seek. */
static int adopt_inner(Tree *tree, Node *node, Py_ssize_t index, const Node **child)
{
    if (index == -1)
        return 1;
    REQUIRE(index < node->number && adopt(tree, index, child));
    REQUIRE((*child)->kind != SEEK && !((*child)->kind == BLOCK && (*child)->block.is_run));
    REQUIRE((node->height = Py_MAX(node->height, (*child)->height + 1)) <= MOST_HEIGHT);
    return 1;
}

static int read_slot(Block *block, PyObject *spec)
{
    uint32_t bit = (uint32_t)1 << block->slot_count;
    Slot *slot = block->slots + block->slot_count++;
    PyObject *path;
    long long least, most, step;
    int role;
    PARSE(spec, "OipLLL", &path, &role, &slot->has_default, &least, &most, &step);
    REQUIRE(IS_SOLVED <= role && role <= IS_CHECKSUM && -MOST_VALUE <= least && least <= MOST_VALUE && 0 <= step && step <= MOST_VALUE);
    slot->role = (Role)role, slot->least = least, slot->most = most, slot->step = step;
    REQUIRE(read_path(&slot->path, path) && ref_prepare(&slot->ref, block->engine, path));
    REQUIRE(slot->outermost = field_interned(block->engine, slot->path.keys->name));
    if (role == IS_CHECKSUM && slot->outermost->kind == NESTED)
        block->checksum_slots |= bit;
    return 1;
}

static int make_blank(Block *block)
{
    PyObject **nothing = zeroed(block->engine->field_count, sizeof(PyObject *));
    block->blank = nothing ? zeroed(block->engine->size, 1) : NULL;
    Outcome outcome = block->blank ? record_from_values(block->engine, nothing, block->blank) : FAILED;
    PyMem_Free(nothing);
    block->python_packs |= outcome == DEFER;
    return outcome != FAILED;
}

static int read_block(Node *node, PyObject *spec)
{
    Block *block = &node->block;
    PyObject *slots;
    long long width;
    int code;
    PARSE(spec, "O!LpppO!pi", &EngineType, &block->engine, &width, &block->is_msb_first, &block->on_byte,
          &block->is_run, &PyTuple_Type, &slots, &block->python_packs, &code);
    const Engine *engine = block->engine;
    REQUIRE(8 * engine->size - 8 < width && width <= 8 * engine->size && !engine->python_reads);
    REQUIRE(!engine->order.flip && (engine->size == 1 || engine->order.reverse == block->is_msb_first));
    REQUIRE(block->is_run ? engine->field_count > 0 && node->kind == BLOCK : engine->field_count == 1);
    block->width = width;
    block->pad = block->is_msb_first ? (int)(-width & 7) : 0;
    block->byte_mask = node->kind == BLOCK && width <= 64 && width % 8 == 0 ? low_ones((int)width) : 0;
    for (const Field *field = engine->fields; field < engine->fields + engine->field_count; field++) {
        const Site *site = &field->site;
        int64_t reach = (int64_t)(element_count(field) - 1) * site->step;
        REQUIRE(!field->arm.count);
        for (const Piece *piece = site->pieces; piece < site->pieces + site->piece_count; piece++)
            REQUIRE(piece->start + Py_MIN(reach, 0) >= block->pad && piece->start + piece->width + Py_MAX(reach, 0) <= block->pad + width);
    }
    REQUIRE(LEB128 <= code && code <= VLQ);
    node->code = (VarintCode)code;
    if (node->kind == VARINT)
        REQUIRE(width <= 64 && engine->fields->site.width == width && engine->fields->coding.width);
    REQUIRE(PyTuple_GET_SIZE(slots) <= MOST_SLOTS && (block->slots = zeroed(PyTuple_GET_SIZE(slots), sizeof(Slot))));
    while (block->slot_count < PyTuple_GET_SIZE(slots))
        REQUIRE(read_slot(block, PyTuple_GET_ITEM(slots, block->slot_count)));
    return make_blank(block);
}

/* None leaves it with no data. */
static int read_bytes(Bytes *bytes, PyObject *spec)
{
    REQUIRE(spec == Py_None || PyBytes_Check(spec));
    if (spec != Py_None)
        *bytes = (Bytes){(const uint8_t *)PyBytes_AS_STRING(spec), PyBytes_GET_SIZE(spec)};
    return 1;
}

static int read_span(Span *span, PyObject *spec)
{
    PyObject *terminator, *constant, *preset, *name, *plain_bytes, *filler;
    int charset;
    PARSE(spec, "SOOiSSiOpp", &terminator, &constant, &preset, &charset, &name, &plain_bytes, &span->unit, &filler,
          &span->ends_at_nul, &span->is_selector);
    REQUIRE(read_bytes(&span->terminator, terminator) && read_bytes(&span->constant, constant) &&
            read_bytes(&span->preset, preset) && read_bytes(&span->filler, filler));
    REQUIRE(NOT_TEXT <= charset && charset <= OTHER_CHARSET && (charset != OTHER_CHARSET || PyBytes_GET_SIZE(plain_bytes) == 256));
    REQUIRE(1 <= span->unit && span->unit <= 4 && (!span->filler.data || span->filler.size == span->unit));
    span->charset = (Charset)charset;
    span->charset_name = PyBytes_AS_STRING(name);
    span->plain_bytes = (const uint8_t *)PyBytes_AS_STRING(plain_bytes);
    return 1;
}

static int read_array(Node *node, PyObject *spec)
{
    long long least_bits;
    PARSE(spec, "Lpp", &least_bits, &node->array.fills, &node->array.has_default);
    REQUIRE(node->inner && 0 <= least_bits && (node->prefix || node->extent || node->term || node->array.fills));
    node->array.is_packed = node->inner->kind == BLOCK && !node->term;
    node->array.least_bits = node->array.is_packed ? node->inner->block.width : least_bits;
    return 1;
}

static int read_choice(Tree *tree, Node *node, PyObject *spec)
{
    Choice *choice = &node->choice;
    PyObject *keys, *case_of, *cases;
    PARSE(spec, "OO!O!", &keys, &PyTuple_Type, &case_of, &PyTuple_Type, &cases);
    REQUIRE(node->term && read_terms(&choice->keys, keys) && PyTuple_GET_SIZE(case_of) == choice->keys.count + 1);
    REQUIRE(choice->cases = zeroed(choice->count = PyTuple_GET_SIZE(cases), sizeof(Node *)));
    REQUIRE(choice->case_of = zeroed(choice->keys.count + 1, sizeof(Py_ssize_t)));
    for (Py_ssize_t i = 0; i < choice->count; i++)
        REQUIRE(adopt_inner(tree, node, PyLong_AsSsize_t(PyTuple_GET_ITEM(cases, i)), choice->cases + i) && !PyErr_Occurred());
    for (Py_ssize_t i = 0; i <= choice->keys.count; i++) {
        choice->case_of[i] = PyLong_AsSsize_t(PyTuple_GET_ITEM(case_of, i));
        REQUIRE(choice->case_of[i] < choice->count && !PyErr_Occurred());
        REQUIRE(i == choice->keys.count || choice->keys.terms[i].operator == CONSTANT);
    }
    REQUIRE(choice->case_of_byte = zeroed(UINT8_MAX + 1, sizeof(int32_t)));
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
        Value key;
        as_integer(&key, of_unsigned(byte));
        int is_numbered = !choice->keys.count || choice->keys.terms->constant.value.kind == AN_INTEGER;
        choice->case_of_byte[byte] = is_numbered ? (int32_t)Py_MAX(case_for(choice, &key), -1) : -1;
    }
    return 1;
}

static int read_details(Tree *tree, Node *node, PyObject *spec)
{
    Py_ssize_t index;
    switch (node->kind) {
    case BLOCK:
    case VARINT:
        return read_block(node, spec);
    case SPAN:
        return read_span(&node->span, spec);
    case REFERENCE:
        PARSE(spec, "n", &index);
        REQUIRE(0 <= index && index < tree->layout_count);
        node->layout = tree->layouts + index;
        return 1;
    case REPEAT:
        return read_array(node, spec);
    case WITHIN:
        PARSE(spec, "p", &node->may_leave_bytes);
        REQUIRE(node->inner && (node->prefix || node->extent));
        return 1;
    case CHOICE:
        return read_choice(tree, node, spec);
    case COMPUTED:
        PARSE(spec, "p", &node->is_bool);
        REQUIRE(node->term);
        return 1;
    case SEEK:
        tree->has_seeks = 1;
        REQUIRE(node->inner && node->term && read_any_term(&node->origin, spec));
        REQUIRE(!node->origin || node->origin->operator == READING);
        return 1;
    default:
        return 1;
    }
}

int read_node(Tree *tree, Node *node, PyObject *spec)
{
    PyObject *extent, *term, *details;
    Py_ssize_t inner, prefix;
    int kind;
    PARSE(spec, "iOOnnOO", &kind, &node->python, &details, &inner, &prefix, &extent, &term);
    REQUIRE(BLOCK <= kind && kind <= PYTHON_NODE && (prefix == -1 || extent == Py_None));
    node->kind = (NodeKind)kind;
    REQUIRE(adopt_inner(tree, node, inner, &node->inner) && adopt_inner(tree, node, prefix, &node->prefix));
    if (node->prefix) {
        REQUIRE(node->prefix->kind <= VARINT && (kind == REPEAT || kind == WITHIN));
        REQUIRE(is_a_number(node->prefix->block.engine->fields));
    }
    return read_any_term(&node->extent, extent) && read_any_term(&node->term, term) && read_details(tree, node, details);
}

void free_node(Node *node)
{
    free_any_term(node->extent);
    free_any_term(node->term);
    if (node->kind == BLOCK || node->kind == VARINT) {
        for (int i = 0; i < node->block.slot_count; i++) {
            free_path(&node->block.slots[i].path);
            ref_release(&node->block.slots[i].ref);
        }
        PyMem_Free(node->block.slots);
        PyMem_Free(node->block.blank);
    } else if (node->kind == CHOICE) {
        free_terms(&node->choice.keys);
        PyMem_Free(node->choice.case_of);
        PyMem_Free(node->choice.case_of_byte);
        PyMem_Free(node->choice.cases);
    } else if (node->kind == SEEK) {
        free_any_term(node->origin);
    }
}
