"""How two layouts differ."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import partial
from typing import NamedTuple

from bitlayout.compiler.access import access_size
from bitlayout.compiler.leaves import LeafField, all_fields
from bitlayout.compiler.plan import Plan
from bitlayout.diagrams import captions
from bitlayout.diagrams.sequence_rows import AnyPlan, field_rows
from bitlayout.inspection.changes import Change, Fact, Pairing, changed_facts
from bitlayout.inspection.field_facts import field_facts
from bitlayout.inspection.label_changes import label_changes, requirement_changes
from bitlayout.inspection.memory_bits import position, span
from bitlayout.inspection.sequence_changes import SequenceComparison


class FromC(NamedTuple):
    """Which sides were read from C. Where C is silent, it does not disagree."""

    old: bool = False
    new: bool = False


def layout_changes(old: AnyPlan, new: AnyPlan, from_c: FromC) -> list[Change]:
    """Names start at the fields; a change to the whole layout has none."""
    return list(SequenceComparison(partial(_fixed_changes, from_c=from_c)).of_layouts(old, new))


def _fixed_changes(old: Plan, new: Plan, from_c: FromC) -> list[Change]:
    if old.schema == new.schema:
        return []
    comparison = _Comparison(old, new, from_c)
    return [*comparison.of_whole(), *comparison.of_fields()]


def outline(plan: AnyPlan) -> Hashable:
    """What a layout keeps when it is only renamed."""
    if not isinstance(plan, Plan):
        return tuple((row.name, row.size) for row in field_rows(plan))
    return plan.shape.size, frozenset((found.name, found.bits_text()) for found in all_fields(plan))


def _layout_facts(plan: Plan, states_width: bool) -> dict[str, Fact]:
    shape, schema = plan.shape, plan.schema
    reset = None if schema.reset is None else captions.number_text(plan, schema.reset)
    # Fields that another order moves are reported one by one.
    order = captions.order_text(plan).partition(", ")[2]
    return {
        "access_width": Fact(schema.access_width, f"{8 * access_size(plan)} bits"),
        "size": Fact(shape.width if states_width else shape.size, f"{shape.width} bits"),
        "order": Fact(order, order, breaks=False),
        "reset": Fact(schema.reset, reset, breaks=False),
        "description": Fact(schema.description, schema.description, breaks=False),
    }


def _is_raw_bytes(found: LeafField) -> bool:
    field = found.field
    is_array = field.site.count is not None and field.site.width == field.site.stride == 8
    return field.schema.type in ("bytes", "text") or (is_array and not field.inner)


class _Comparison:
    def __init__(self, old: Plan, new: Plan, from_c: FromC) -> None:
        self._old, self._new, self._from_c = old, new, from_c
        self._one_is_c = from_c.old != from_c.new
        before, after = ({f.name: f for f in all_fields(plan)} for plan in (old, new))
        self._descriptions = Counter(
            found.field.schema.description for found in (*before.values(), *after.values())
        )
        self._fields = Pairing(
            before, after, self._place_and_meaning, self._place, self._own_description
        )

    def _place_and_meaning(self, found: LeafField) -> Hashable:
        """Tells apart the arms and views that share bits."""
        schema = found.field.schema
        return self._place(found), frozenset(found.field.when.values()), schema.view, schema.access

    def _place(self, found: LeafField) -> Hashable:
        return position(found), found.field.inner is None

    def _own_description(self, found: LeafField) -> Hashable | None:
        """A field that was both renamed and moved may keep words that no other has."""
        description = found.field.schema.description
        return description if self._descriptions[description] == 2 else None

    def _facts(
        self, item: str, name: str, old: dict[str, Fact], new: dict[str, Fact]
    ) -> Iterator[Change]:
        if self._one_is_c:
            c_facts = old if self._from_c.old else new
            old = {key: fact for key, fact in old.items() if c_facts[key].value is not None}
        return changed_facts(item, name, old, new)

    def of_whole(self) -> Iterator[Change]:
        plans = self._old, self._new
        # A width that is not stated grows with the fields, and C counts in whole bytes.
        states_width = all(plan.schema.width for plan in plans) and not self._one_is_c
        yield from self._facts("layout", "", *(_layout_facts(plan, states_width) for plan in plans))
        yield from self._of_rules(self._old, self._new, "")

    def _of_rules(self, old: Plan, new: Plan, prefix: str) -> Iterator[Change]:
        """`prefix` starts the dotted names of their fields."""
        if self._one_is_c or not (old.requires or new.requires):
            return
        renamed = {
            was.rpartition(".")[2]: now.rpartition(".")[2]
            for was, now in sorted(self._fields.new_name.items(), key=lambda pair: -len(pair[0]))
            if was.startswith(prefix)
        }
        yield from requirement_changes(old.schema, new.schema, renamed)

    def of_fields(self) -> Iterator[Change]:
        return self._fields.changes("field", LeafField.bits_text, self._of_field)

    def _of_field(self, name: str, old: LeafField, new: LeafField) -> Iterator[Change]:
        before, after = field_facts(old, self._fields.new_name), field_facts(new, {})
        if self._one_is_c:
            del before["view"]  # The names of a union's views are made up.
        types = {before["type"].value, after["type"].value}
        if (
            self._one_is_c
            and _is_raw_bytes(old)
            and _is_raw_bytes(new)
            and types & {"bytes", "text"}
        ):
            del before["type"]  # C has only arrays for bytes and text.
            same_bits = span(old) == span(new)
        else:
            if self._one_is_c and types == {"bool", "uint"}:
                del before["type"]
            # The fields of a nested layout tell of its moves.
            same_bits = bool(old.field.inner and new.field.inner) or position(old) == position(new)
        if not same_bits:
            yield _bits_change(name, old, new)
        yield from self._facts("field", name, before, after)
        yield from (change.within(name) for change in self._of_labels(old, new))
        if old.field.inner and new.field.inner:
            rules = self._of_rules(old.field.inner, new.field.inner, f"{name}.")
            yield from (change.within(name) for change in rules)

    def _of_labels(self, old: LeafField, new: LeafField) -> Iterator[Change]:
        if self._one_is_c and not (old if self._from_c.old else new).field.conversion.labels:
            return iter(())
        return label_changes(old.field.schema, new.field.schema, described=not self._one_is_c)


def _bits_change(name: str, old: LeafField, new: LeafField) -> Change:
    before, after = old.bits_text(), new.bits_text()
    if before == after:
        before, after = (f"{before} ({_memory_text(found)})" for found in (old, new))
    same_size = (old.field.site.width, old.dims) == (new.field.site.width, new.dims)
    return Change("moved" if same_size else "changed", "field", name, True, "bits", before, after)


def _memory_text(found: LeafField) -> str:
    first, last, _ = span(found)
    if first == last:
        return f"byte {first}"
    order = found.field.schema.byte_order or found.owner.shape.byte_order
    return f"bytes {first} to {last}, {order}-endian"
