"""What an access does to the fields of a simulated register."""

from collections.abc import Callable

from bitlayout.compiler.access import Behaviour, behaviour_of, relabelling
from bitlayout.compiler.patterns import Image, ones
from bitlayout.compiler.plan import FieldPlan, Plan

# A field's new raw bits, from those that it holds and those that were written.
Rule = Callable[[FieldPlan, Behaviour, int, int], int]


def applied(
    rule: Rule, plan: Plan, held: Image, written: Image, outer: tuple[FieldPlan, ...] = ()
) -> Image:
    """`held`, after `rule` has acted on each field of the arms that `written` chooses."""
    result = held.copy()
    for field in plan.fields.values():
        chain = (*outer, field)
        for i in range(field.site.elements if plan.present(field, written) else 0):
            old, given = field.read(held, i), field.read(written, i)
            if nested := field.nested:
                inner = applied(rule, nested.plan, nested.unwrap(old), nested.unwrap(given), chain)
                new = nested.wrap(inner)
            else:
                new = rule(field, behaviour_of(*chain), old, given) & ones(field.site.width)
            # Only what changes is written, since another view may share the other bits.
            field.site.pattern(new, new ^ old, i).write(result)
    return result


def on_write(field: FieldPlan, behaviour: Behaviour, held: int, written: int) -> int:
    if not (behaviour.is_readable and behaviour.is_writable):
        return held
    results = {
        "w1c": held & ~written,
        "w1s": held | written,
        "w1t": held ^ written,
        "w0c": held & written,
        "w0s": held | ~written,
        "w0t": held ^ ~written,
        "wc": 0,
        "ws": -1,
    }
    if behaviour.on_write in results:
        return results[behaviour.on_write]
    reads_as = {given: read for read, given in relabelling(field).items()}
    return reads_as.get(written, written)


def on_read(field: FieldPlan, behaviour: Behaviour, held: int, written: int) -> int:
    return {"rc": 0, "rs": -1}.get(behaviour.on_read or "", held)


def bits_of_fields(plan: Plan, image: Image, *, readable: bool) -> int:
    """Of those that can be read, or of those that can't."""

    def mark(field: FieldPlan, behaviour: Behaviour, held: int, written: int) -> int:
        return -1 if behaviour.is_readable == readable else 0

    return int.from_bytes(applied(mark, plan, plan.image(), image), "little")
