/* Follows a field that is found by an offset. The twin of sequences/seeking.py. */
#include "walking.h"

/* A seek's `found`. */
enum { NOT_FOLLOWED, FOLLOWING, FOLLOWED };

/* What a seek costs beside its bytes, so that many pointers to nothing are bounded too. */
#define LEAST_BYTES 8

static Walked failure(Evaluated evaluated) { return evaluated == UNSURE ? WALK_NEEDS_PYTHON : WALK_BAD; }

/* `*window` is as window_around() gives one. */
static Evaluated find_window(PartScope *scope, Part **window)
{
    const Term *origin = scope->anchor->node->origin;
    Part spare, *part = scope->anchor;
    if (origin) {
        Key keys[MOST_KEYS];
        Path path = {keys, origin->reading.path.count};
        Evaluated evaluated = evaluate_keys(origin, &scope->scope, keys);
        if (evaluated != HAS_VALUE || (evaluated = descend(scope, origin->reading.start, &path, &spare, &part)) != HAS_VALUE)
            return evaluated;
        while (part && (part->node->kind == SEEK || part->node->kind == CHOICE))
            part = part->inner;
        if (part && part->node->kind == WITHIN && part->end != UNFINISHED) {
            *window = part;
            return HAS_VALUE;
        }
        if (!part || part->node->kind != REFERENCE)
            return UNSURE;
    }
    *window = window_around(part);
    return HAS_VALUE;
}

static Walked enter(Walk *walk, Part *inner, int64_t limit)
{
    Part *layout = walk->layout;
    int depth = walk->depth;
    walk->layout = inner->parent->parent;
    walk->depth = 0;
    for (const Part *outer = walk->layout; outer; outer = outer->parent)
        walk->depth += outer->node->kind == REFERENCE;
    Walked walked = walk_part(walk, inner, limit);
    walk->layout = layout;
    walk->depth = depth;
    return walked;
}

static Walked follow(Walk *walk, Part *part)
{
    Part *layout = part->parent, *window;
    PartScope scope = scope_at(walk, layout, part, part->start);
    const Term *when = layout->node->layout->steps[part - layout->steps].when;
    Integer number = of_unsigned(1);
    Evaluated evaluated = when ? evaluate_integer(when, &scope.scope, &number) : HAS_VALUE;
    if (evaluated == HAS_VALUE && is_zero(number))
        return WALKED;
    if (evaluated != HAS_VALUE || (evaluated = find_window(&scope, &window)) != HAS_VALUE ||
        (evaluated = evaluate_integer(part->node->term, &scope.scope, &number)) != HAS_VALUE)
        return failure(evaluated);
    int64_t *room = arena_take(&walk->arena, 2 * sizeof(int64_t));
    Part *inner = arena_take(&walk->arena, sizeof(Part));
    if (!room || !inner || (!window && walk->slack))
        return WALK_NEEDS_PYTHON;
    const int64_t *bounds = part->seek.window = bounds_of(walk, window, room);
    if (number.high || number.low > (uint64_t)(bounds[1] - bounds[0]) / 8)
        return WALK_BAD;
    *inner = (Part){.node = part->node->inner, .parent = part, .start = bounds[0] + 8 * (int64_t)number.low};
    Walked walked = enter(walk, part->inner = inner, bounds[1]);
    if (walked != WALKED)
        return walked;
    walk->sought_bytes += LEAST_BYTES + (inner->end - inner->start) / 8;
    int64_t size = (walk->window[1] - walk->window[0]) / 8 + walk->slack;
    return walk->sought_bytes > SEEK_FACTOR * size + SEEK_ALLOWANCE ? WALK_BAD : WALKED;
}

Walked walk_seek(Walk *walk, Part *seek)
{
    if (seek->found != NOT_FOLLOWED)
        return seek->found == FOLLOWED ? WALKED : WALK_BAD;
    /* Each level may walk 64 layouts, so a few are all that the stack should take. */
    if (walk->nesting > MOST_NESTING - 4 || walk->is_packing)
        return WALK_NEEDS_PYTHON;
    walk->nesting += 4;
    seek->found = FOLLOWING;
    Walked walked = follow(walk, seek);
    walk->nesting -= 4;
    if (walked == WALKED)
        seek->found = FOLLOWED;
    return walked;
}
