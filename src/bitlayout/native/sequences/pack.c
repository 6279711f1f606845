/* Packs one record, and reads it back unless it can only read as it was written. */
#include "packing.h"

/* Each attempt finds every varint that has too little room, so only those around them are left for the next. */
#define MOST_ATTEMPTS 8

void packer_open(Packer *packer, int has_gil)
{
    walk_open(&packer->walk, has_gil);
    packer->output = memset(packer->small, 0, sizeof packer->small);
    packer->room = 8 * (sizeof packer->small - 8);
    packer->used = 0;
    packer->varint_sizes = NULL;
    packer->varint_room = 0;
}

void packer_close(Packer *packer)
{
    if (packer->output != packer->small)
        PyMem_RawFree(packer->output);
    if (packer->varint_sizes)
        PyMem_RawFree(packer->varint_sizes);
    walk_close(&packer->walk);
}

static int reads_as(const Part *written, const Part *found)
{
    const Node *node = written->node;
    if (node != found->node)
        return 0;
    switch (node ? node->kind : COMPUTED) {
    case SPAN:
        if (written->found || node->span.filler.data)
            return 1;
        break;
    case REFERENCE:
        for (uint64_t i = 0; i < written->found; i++)
            if (node->layout->steps[i].node->kind != COMPUTED && !reads_as(written->steps + i, found->steps + i))
                return 0;
        break;
    case REPEAT:
        /* What is read from a window's padding is no difference. */
        if (found->found < written->found || (found->found > written->found && !node->array.fills))
            return 0;
        for (uint64_t i = 0; !node->array.is_packed && i < written->found; i++)
            if (!reads_as(written->elements[i], found->elements[i]))
                return 0;
        return 1;
    case CHOICE:
        return written->found == found->found && (!written->inner || reads_as(written->inner, found->inner));
    case WITHIN:
        if (!reads_as(written->inner, found->inner))
            return 0;
        break;
    case COMPUTED:
        return 1;
    default:
        break;
    }
    return written->end - written->start == found->end - found->start;
}

HOT int attempt(Packer *packer, const Tree *tree, Part *root, Given given)
{
    Walk *walk = &packer->walk;
    if (packer->used)
        memset(packer->output, 0, (size_t)((packer->used + 7) / 8));
    walk_over(walk, (Bytes){packer->output, (Py_ssize_t)(packer->room / 8 + 8)});
    walk->tree = tree;
    walk->checks = tree->checks;
    walk->is_packing = 1;
    walk->layout = NULL;
    walk->depth = walk->nesting = 0;
    walk->empty_parts = packer->used = 0;
    packer->has_decided = packer->steered = packer->needs_read_back = packer->has_outgrown = 0;
    packer->has_given_way = packer->has_assumed = 0;
    packer->must_end = -1;
    packer->blank = NULL;
    packer->seal_count = packer->varint_count = 0;
    root->node = tree->top, root->parent = NULL, root->start = 0;
    return place(packer, root, given);
}

int pack_given(Packer *packer, const Tree *tree, Front *front, Given given, Bytes *record)
{
    Part written, *found;
    int is_placed, attempts = 0;
    if (tree->has_seeks)
        return 0;
    packer->front = front;
    front->arena = &packer->walk.arena;
    packer->varints_noted = 0;
    do
        is_placed = attempt(packer, tree, &written, given);
    while (packer->has_outgrown && ++attempts < MOST_ATTEMPTS && !(packer->walk.has_gil && PyErr_Occurred()));
    if (!is_placed || packer->has_outgrown || packer->steered)
        return 0;
    *record = (Bytes){packer->output, (Py_ssize_t)(written.end / 8)};
    if (!packer->needs_read_back && (packer->must_end < 0 || packer->must_end == written.end))
        return 1;
    seal_layouts(packer);
    packer->walk.is_packing = 0;
    return walk_record(&packer->walk, tree, 0, record->size, &found) == WALKED && reads_as(&written, found);
}
