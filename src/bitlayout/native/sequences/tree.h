/* The twin of compiler/sequences/tree.py. sequences/lowering.py describes it, and read_tree.c and
 * read_nodes.c check and copy it. It never changes, so any thread may use it. */
#ifndef BITLAYOUT_TREE_H
#define BITLAYOUT_TREE_H

#include "records/core.h"

/* As in schema/limits.py. */
#define SEQUENCE_BYTES ((int64_t)1 << 30)
#define SEQUENCE_DEPTH 64
#define EMPTY_PARTS 65536
#define SEEK_FACTOR 16
#define SEEK_ALLOWANCE 65536

typedef struct Node Node;
typedef struct Layout Layout;

/* A field of a block that packing fills in, if it is not given. A block has at most 32. */
typedef enum { IS_SOLVED, IS_SELECTOR, IS_CHECKSUM } Role;

typedef struct {
    Path path;
    const Field *outermost; /* the block's own field that it is or is in */
    FieldRef ref;
    Role role;
    int has_default;
    int64_t least, most, step; /* the values that it may be rounded up to; none if `step` is 0 */
} Slot;

/* Fields of fixed size, as a fixed layout of their own. Unless it `is_run`, it reads as its one field. */
typedef struct {
    Engine *engine;
    int64_t width;
    int is_msb_first, pad; /* `pad` bits lie below the fields in the engine's integer */
    int on_byte, is_run;
    uint64_t byte_mask; /* ones over its bytes, if it is one to eight whole ones; else 0 */
    PlainBits bits;     /* if it is a prefix or an element, of plain bits with nothing to check */
    /* For packing. */
    Slot *slots;
    int slot_count, python_packs;
    uint32_t checksum_slots; /* a bit for each of those inside its nested layouts */
    uint8_t *blank;          /* its record when nothing is given */
} Block;

typedef enum { LEB128, SIGNED_LEB128, ZIGZAG, VLQ } VarintCode;

/* C can judge the UTFs. Of any other charset, it knows only the bytes that are text on their own. */
typedef enum { NOT_TEXT, LENIENT_UTF8, UTF8, UTF16_LITTLE, UTF16_BIG, OTHER_CHARSET } Charset;

typedef struct {
    Bytes terminator, constant, preset; /* The last two have no data if they are not stated. */
    Charset charset;
    const char *charset_name;
    const uint8_t *plain_bytes; /* a flag for each */
    int unit;                   /* bytes in a code unit */
    Bytes filler;               /* the unit that pads; no data if nothing does */
    int ends_at_nul, is_selector;
} Span;

typedef struct {
    TermList keys;      /* constants, ascending */
    Py_ssize_t *case_of; /* for each key, and then for all other values; -1 if there is none */
    int32_t *case_of_byte; /* the same for each key from 0 to 255 */
    const Node **cases; /* NULL for a case of nothing */
    Py_ssize_t count;
} Choice;

/* C leaves to Python any record that has a PYTHON_NODE. */
typedef enum { BLOCK, VARINT, SPAN, REFERENCE, REPEAT, WITHIN, CHOICE, COMPUTED, SEEK, PYTHON_NODE } NodeKind;

struct Node {
    NodeKind kind;
    Py_ssize_t number; /* its place in the tree's nodes */
    PyObject *python;  /* the compiler's node */
    const Node *inner; /* an array's element, or what is in a window or behind a seek */
    /* A count or a size is stored in a prefix, or else worked out. An array may have neither. */
    const Node *prefix;
    Term *extent;
    Term *term; /* an array's `until`, a choice's key, a `value`, or a seek's offset */
    union {
        struct {
            Block block;
            VarintCode code;
        };
        Span span;
        const Layout *layout;
        struct {
            int64_t least_bits; /* of an element */
            int fills, has_default;
            int is_packed; /* Its elements are blocks, and arithmetic alone says where each one is. */
        } array;
        int may_leave_bytes; /* of a window */
        Choice choice;
        int is_bool;  /* of a `value` */
        Term *origin; /* of a seek: NULL, or a reading that leads to it */
    };
    int height, has_owner; /* for read_nodes.c, to see that the nodes form a tree */
};

/* A name in a layout. */
typedef struct Member {
    PyObject *name; /* interned */
    Py_ssize_t step;
    const Field *field; /* if it is in a run */
    uint32_t slot;      /* the bit of its slot in that run, or 0 */
} Member;

typedef struct {
    const Node *node;
    Term *when;
    int64_t skip, align;   /* in bits; `align` may be 0 */
    Py_ssize_t first_name, name_count; /* among the layout's members */
    Py_ssize_t group;      /* the first step that has the same `when` */
    int is_run;
} Step;

typedef struct {
    const Member *member;
    Coverage coverage;   /* with no runs, since those depend on the record */
    int64_t start, stop; /* a slice of the layout's bytes */
    int zeroed;
} LayoutChecksum;

struct Layout {
    Step *steps;
    Member *members; /* in declared order, and then a blank */
    const Member **slots; /* a hash table by the address of each name */
    size_t slot_mask;
    LayoutChecksum *checksums;
    Py_ssize_t step_count, member_count, checksum_count;
    TermList requires;
    int64_t align; /* in bits */
    int is_msb_first, has_conditions;
    PyObject *indices;  /* name to position in `members`, for a string that is not interned */
    PyObject *template; /* NULL, or every name to None, for unpack_dict to copy */
};

/* In Python, it is `engine.tree`. */
typedef struct {
    PyObject_HEAD
    PyObject *python; /* the SequenceEngine */
    PyObject *spec;   /* what it was read from, which keeps alive that, the engines, and all bytes and nodes */
    Node *nodes;      /* each after those inside it, but for those behind a reference */
    Layout *layouts;
    Py_ssize_t node_count, layout_count;
    const Node *top;
    int checks, strict, has_seeks, takes_window;
} Tree;

extern PyTypeObject TreeType;

HOT size_t member_slot(const Layout *layout, const PyObject *name)
{
    return (size_t)((uintptr_t)name * 0x9E3779B97F4A7C15u >> 40) & layout->slot_mask;
}

/* By an interned name. NULL if it has none such. */
HOT const Member *member_of(const Layout *layout, const PyObject *name)
{
    size_t slot = member_slot(layout, name);
    while (layout->slots[slot] && layout->slots[slot]->name != name)
        slot = (slot + 1) & layout->slot_mask;
    return layout->slots[slot];
}

#endif
