/* Reads one field of a plan, refusing any that could reach outside a record, whoever wrote it. */
#include "plan_parts.h"

void *zeroed(Py_ssize_t count, size_t size)
{
    void *memory = PyMem_Calloc(count ? count : 1, size);
    return memory ? memory : PyErr_NoMemory();
}

int is_order_for(Order order, Py_ssize_t size)
{
    int flip = order.flip;
    return (flip == 0 || flip == 1 || flip == 3 || flip == 7) && size % (flip + 1) == 0;
}

int read_pattern(Pattern *pattern, PyObject *spec, Py_ssize_t first, Py_ssize_t last)
{
    const char *mask, *bits;
    Py_ssize_t size, bits_size;
    if (spec == Py_None)
        return 1;
    PARSE(spec, "ny#y#", &pattern->first, &mask, &size, &bits, &bits_size);
    REQUIRE(size == bits_size && size % 8 == 0);
    REQUIRE(first <= pattern->first && pattern->first <= last + 1 - size / 8);
    REQUIRE(pattern->words = zeroed(size / 4, 8));
    pattern->count = size / 8;
    for (Py_ssize_t i = 0; i < pattern->count; i++) {
        pattern->words[2 * i] = load_word((const uint8_t *)mask, (Order){0, 0}, size, i);
        pattern->words[2 * i + 1] = load_word((const uint8_t *)bits, (Order){0, 0}, size, i);
    }
    return 1;
}

static int read_site(Site *site, PyObject *spec, Py_ssize_t bits)
{
    PyObject *pieces;
    Py_ssize_t lowest = bits, highest = 0;
    PARSE(spec, "O!nn", &PyTuple_Type, &pieces, &site->count, &site->step);
    REQUIRE(0 <= site->count && site->count <= bits);
    REQUIRE(-8 * MOST_BYTES <= site->step && site->step <= 8 * MOST_BYTES);
    REQUIRE((site->piece_count = PyTuple_GET_SIZE(pieces)) > 0);
    REQUIRE(site->pieces = zeroed(site->piece_count, sizeof(Piece)));
    for (Py_ssize_t i = 0; i < site->piece_count; i++) {
        Piece *piece = site->pieces + i;
        PARSE(PyTuple_GET_ITEM(pieces, i), "nn", &piece->start, &piece->width);
        REQUIRE(0 < piece->width && piece->width <= bits - site->width);
        REQUIRE(0 <= piece->start && piece->start <= bits - piece->width);
        site->width += piece->width;
        lowest = Py_MIN(lowest, piece->start);
        highest = Py_MAX(highest, piece->start + piece->width - 1);
    }
    int64_t reach = (int64_t)Py_MAX(site->count - 1, 0) * site->step;
    REQUIRE(lowest + reach >= 0 && highest + reach < bits);
    site->first_word = (Py_ssize_t)(lowest + Py_MIN(reach, 0)) / 64;
    site->last_word = (Py_ssize_t)(highest + Py_MAX(reach, 0)) / 64;
    site->start = site->pieces[0].start;
    site->mask = low_ones((int)Py_MIN(site->width, 64));
    return 1;
}

static int read_coding(Coding *coding, PyObject *spec, Py_ssize_t width)
{
    int code, is_signed;
    PARSE(spec, "ip", &code, &is_signed);
    REQUIRE(BINARY <= code && code <= ONES_COMPLEMENT && 0 < width && width <= 64);
    *coding = (Coding){(Code)code, (int)width, is_signed ? (uint64_t)1 << (width - 1) : 0};
    return 1;
}

/* None leaves no set. A condition's width is its selector's, which link_conditions puts in. */
int read_number_set(NumberSet *set, PyObject *spec, Py_ssize_t width)
{
    PyObject *coding, *ends;
    if (spec == Py_None)
        return 1;
    PARSE(spec, "OO!", &coding, &PyTuple_Type, &ends);
    REQUIRE(read_coding(&set->coding, coding, width));
    set->count = PyTuple_GET_SIZE(ends) / 2;
    REQUIRE(set->intervals = zeroed(set->count, sizeof(Interval)));
    set->intervals[0] = (Interval){1, 0}; /* An empty set is searched as this. */
    for (Py_ssize_t i = 0; i < set->count; i++) {
        set->intervals[i].low = PyLong_AsUnsignedLongLong(PyTuple_GET_ITEM(ends, 2 * i));
        REQUIRE(!PyErr_Occurred());
        set->intervals[i].high = PyLong_AsUnsignedLongLong(PyTuple_GET_ITEM(ends, 2 * i + 1));
        REQUIRE(!PyErr_Occurred());
    }
    return 1;
}

static int read_arm(Arm *arm, PyObject *spec, const Site *site)
{
    PyObject *conditions, *preset, *numbers;
    PARSE(spec, "O!O", &PyTuple_Type, &conditions, &preset);
    REQUIRE(arm->conditions = zeroed(PyTuple_GET_SIZE(conditions), sizeof(Condition)));
    while (arm->count < PyTuple_GET_SIZE(conditions)) {
        PyObject *item = PyTuple_GET_ITEM(conditions, arm->count);
        Condition *condition = arm->conditions + arm->count++;
        PARSE(item, "nO", &condition->index, &numbers);
        REQUIRE(read_number_set(&condition->numbers, numbers, 1));
    }
    return read_pattern(&arm->preset, preset, site->first_word, site->last_word);
}

static int read_missing(Missing *missing, PyObject *spec, const Site *site)
{
    PyObject *numbers;
    unsigned long long least;
    PARSE(spec, "OKp", &numbers, &least, &missing->python_nones);
    REQUIRE(read_number_set(&missing->numbers, numbers, site->width));
    REQUIRE(missing->python_nones || missing->numbers.intervals);
    missing->nullable = 1;
    missing->least = least & site->mask;
    return 1;
}

/* As a bound does that only says how far the field reaches. */
static int holds_everything(const NumberSet *set)
{
    return set->count == 1 && set->coding.code == BINARY && set->coding.width && !set->intervals->low &&
           set->intervals->high == low_ones(set->coding.width);
}

static int read_rules(Field *field, PyObject *spec)
{
    FieldRules *rules = &field->rules;
    PyObject *constant, *allowed, *plain_bytes;
    PARSE(spec, "OOOpppp", &constant, &allowed, &plain_bytes, &rules->bcd, &rules->inner, &rules->checksum,
          &rules->in_python);
    REQUIRE(read_pattern(&rules->constant, constant, field->site.first_word, field->site.last_word));
    REQUIRE(read_number_set(&rules->allowed, allowed, field->site.width));
    if (holds_everything(&rules->allowed)) {
        PyMem_Free(rules->allowed.intervals);
        rules->allowed = (NumberSet){0};
    }
    REQUIRE((!rules->bcd || field->site.width <= 64) && (!rules->inner || field->kind == NESTED));
    if (plain_bytes != Py_None) {
        REQUIRE(PyBytes_Check(plain_bytes) && PyBytes_GET_SIZE(plain_bytes) == 256);
        rules->plain_bytes = Py_NewRef(plain_bytes);
    }
    rules->any = rules->constant.count || rules->allowed.intervals || rules->plain_bytes || rules->bcd || rules->inner;
    return 1;
}

static Shortcuts shortcuts_of(const Field *field)
{
    const Site *site = &field->site;
    const IntegerForm *form = &field->integer;
    if (field->kind != INTEGER || field->coding.code != BINARY || site->piece_count != 1 || site->count ||
        field->arm.count || form->members || field->missing.nullable)
        return (Shortcuts){0};
    int fits = form->negative || (form->least <= INT64_MAX && site->mask <= INT64_MAX - form->least);
    Shortcuts shortcuts = {.plain = 1, .unit_steps = form->grid == 1 && fits, .others = {UINT64_MAX, UINT64_MAX}};
    shortcuts.shift = site->start % 64;
    shortcuts.spills = site->last_word != site->first_word;
    put_bits(shortcuts.others, shortcuts.shift, site->mask, 0);
    return shortcuts;
}

int read_field(const Engine *engine, Field *field, PyObject *spec)
{
    PyObject *name, *site, *form, *coding, *arm, *missing, *rules;
    int kind;
    PARSE(spec, "UOiOOOOOp", &name, &site, &kind, &form, &coding, &arm, &missing, &rules, &field->hidden);
    REQUIRE(field->name = PyUnicode_FromObject(name));
    PyUnicode_InternInPlace(&field->name);
    REQUIRE(read_site(&field->site, site, 8 * engine->size));
    REQUIRE(coding == Py_None || read_coding(&field->coding, coding, field->site.width));
    REQUIRE(read_form(engine, field, kind, form));
    REQUIRE(arm == Py_None || read_arm(&field->arm, arm, &field->site));
    REQUIRE(missing == Py_None || read_missing(&field->missing, missing, &field->site));
    REQUIRE(rules == Py_None || read_rules(field, rules));
    field->shortcuts = shortcuts_of(field);
    return 1;
}

void free_field(Field *field)
{
    for (Py_ssize_t i = 0; i < field->arm.count; i++)
        PyMem_Free(field->arm.conditions[i].numbers.intervals);
    PyMem_Free(field->arm.conditions);
    PyMem_Free(field->arm.preset.words);
    PyMem_Free(field->site.pieces);
    PyMem_Free(field->missing.numbers.intervals);
    PyMem_Free(field->rules.constant.words);
    PyMem_Free(field->rules.allowed.intervals);
    Py_XDECREF(field->rules.plain_bytes);
    Py_XDECREF(field->name);
    free_form(field);
}
