"""How two sequential layouts differ."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.diagrams import captions
from bitlayout.diagrams.sequence_captions import prefix_text, sequence_text
from bitlayout.diagrams.sequence_rows import AnyPlan, FieldRow, field_rows
from bitlayout.inspection.changes import Change, Fact, Pairing, changed_facts
from bitlayout.inspection.field_facts import expression_fact, field_facts, stated_facts
from bitlayout.inspection.label_changes import label_changes, requirement_changes
from bitlayout.schema.layouts import FieldSchema, PrefixSchema

CompareFixed = Callable[[Plan, Plan], Iterable[Change]]

_EXPRESSION_KEYS = ("size", "count", "fill", "until", "switch", "value", "seek", "origin")
_PLACING_KEYS = ("skip", "align", "rest", "terminator")
# The aspects that say where the bits of a sequential layout are.
PLACING_ASPECTS = (
    "size", "count", "fill", "until", "switch", "seek", "origin", *_PLACING_KEYS, "byte_order",
    "place", "last field",
)  # fmt: skip
_NOTHING = FieldSchema(type="nothing")


def size_text(plan: AnyPlan) -> str:
    return f"{plan.shape.width} bits" if isinstance(plan, Plan) else "sequential"


class SequenceComparison:
    """A pair of layouts that is met again, as one inside itself is, is not reported again."""

    def __init__(self, fixed: CompareFixed) -> None:
        self._fixed = fixed
        self._met: set[tuple[int, int]] = set()

    def of_layouts(self, old: AnyPlan, new: AnyPlan) -> Iterator[Change]:
        if isinstance(old, Plan) and isinstance(new, Plan):
            yield from self._fixed(old, new)
        elif isinstance(old, Plan) or isinstance(new, Plan):
            yield Change("changed", "layout", "", True, "size", size_text(old), size_text(new))
        elif (pair := (id(old.declared), id(new.declared))) not in self._met:
            self._met.add(pair)
            if (old.schema, old.named) != (new.schema, new.named):
                yield from self._of_sequences(old, new)

    def _of_sequences(self, old: SequencePlan, new: SequencePlan) -> Iterator[Change]:
        before, after = ({row.name: row for row in field_rows(plan)} for plan in (old, new))
        follows = {
            id(row): previous
            for rows in (before, after)
            for previous, row in zip([None, *rows], rows.values(), strict=False)
        }
        pairing = Pairing(
            before,
            after,
            lambda row: (follows[id(row)], _likeness(row)),
            lambda row: row.description or None,
        )
        names = pairing.new_name
        yield from changed_facts("layout", "", _layout_facts(old), _layout_facts(new))
        yield from requirement_changes(old.schema, new.schema, names)

        def of_field(name: str, was: FieldRow, now: FieldRow) -> Iterator[Change]:
            return self._of_row(name, was, now, (old, new), names)

        for change in pairing.changes("field", _summary, of_field):
            is_new_room = change.name in pairing.added and _takes_room(after[change.name])
            yield change._replace(breaks=True) if is_new_room else change
        yield from _moves(before, after, names)

    def _of_row(
        self,
        name: str,
        old: FieldRow,
        new: FieldRow,
        owners: tuple[SequencePlan, SequencePlan],
        names: Mapping[str, str],
    ) -> Iterator[Change]:
        are_numbers = bool(old.field and new.field)
        facts = _facts(old, owners[0], names, are_numbers), _facts(new, owners[1], {}, are_numbers)
        yield from changed_facts("case" if old.is_case else "field", name, *facts)
        inside = list(label_changes(old.schema or _NOTHING, new.schema or _NOTHING))
        if old.inner and new.inner:
            inside += self.of_layouts(old.inner, new.inner)
        before, after = ({case.name: case for case in row.cases} for row in (old, new))
        cases = Pairing(before, after, _key)
        inside += cases.changes(
            "case", _summary, lambda key, was, now: self._of_row(key, was, now, owners, names)
        )
        yield from (change.within(name) for change in inside)


def _key(case: FieldRow) -> Hashable:
    key: Hashable = case.key
    return key


def _likeness(row: FieldRow) -> Hashable:
    return row.type, row.size


def _summary(row: FieldRow) -> str:
    return ", ".join(filter(None, [row.type, row.size]))


def _takes_room(row: FieldRow) -> bool:
    return row.schema is not None and row.schema.value is None and row.schema.seek is None


def _moves(
    before: Mapping[str, FieldRow], after: Mapping[str, FieldRow], names: Mapping[str, str]
) -> Iterator[Change]:
    """A field has moved if another now comes before it. None stands for the start and the end."""
    was, now = (
        {name: previous for previous, name in pairwise([None, *in_line, None])}
        for rows in (before, after)
        for in_line in [[name for name, row in rows.items() if _takes_room(row)]]
    )
    for name, previous in was.items():
        new_name = name and names.get(name)
        if (name and not new_name) or new_name not in now:
            continue
        if now[new_name] == (previous and names.get(previous, previous)):
            continue
        if name is None:
            yield Change("changed", "layout", "", True, "last field", previous, now[None])
        else:
            texts = (f"after {one}" if one else "first" for one in (previous, now[new_name]))
            yield Change("moved", "field", name, True, "place", *texts)


def _layout_facts(plan: SequencePlan) -> dict[str, Fact]:
    schema = plan.schema
    order = sequence_text(schema).split(", ")[1]
    return {
        "byte_order": Fact(order, order),
        "align": Fact(schema.align or 1, str(schema.align or 1)),
        "rest": Fact(schema.rest, str(schema.rest).lower()),
        "description": Fact(schema.description, schema.description, breaks=False),
    }


def _facts(
    row: FieldRow, owner: SequencePlan, names: Mapping[str, str], is_a_number: bool
) -> dict[str, Fact]:
    schema = row.schema or _NOTHING
    facts = stated_facts(schema)
    if is_a_number and row.block and row.field:
        own = field_facts(LeafField(row.block, (row.field,)), {})
        facts |= {key: fact for key, fact in own.items() if key != "encoding"}
    elif row.inner or row.cases or schema.value is not None:
        kind = "layout" if row.inner else "switch" if row.cases else "computed"
        facts["type"] = Fact(kind, kind)
    width = None if row.inner else row.width
    facts["bits"] = Fact(width, None if width is None else str(width))
    facts["byte_order"] = Fact(schema.byte_order, schema.byte_order)
    facts["checksum"] = Fact(
        schema.checksum, captions.checksum_text(schema.checksum) if schema.checksum else None
    )
    facts["condition"] = _condition(row, owner, names)
    for key in _EXPRESSION_KEYS:
        stated = getattr(schema, key)
        is_a_prefix = isinstance(stated, PrefixSchema)
        facts[key] = (
            Fact(stated, prefix_text(stated)) if is_a_prefix else expression_fact(stated, names)
        )
    for key in _PLACING_KEYS:
        stated = getattr(schema, key) or None
        facts[key] = Fact(stated, stated and str(stated).lower())
    return facts


def _condition(row: FieldRow, owner: SequencePlan, names: Mapping[str, str]) -> Fact:
    schema = row.schema or _NOTHING
    if not schema.selections:
        return expression_fact(row.condition or None, names)
    admitted = {}
    for name, members in schema.selections.items():
        labels = owner.schema.fields.get(name, _NOTHING).enum or {}
        admitted[names.get(name, name)] = _as_numbers(members, labels)
    return Fact(admitted, row.condition)


def _as_numbers(members: Any, labels: Mapping[str, int]) -> Hashable:
    """So that a label equals its number, and the order of a set does not count."""
    if isinstance(members, Mapping):
        return frozenset((key, _as_numbers(one, labels)) for key, one in members.items())
    if isinstance(members, tuple):
        return frozenset(_as_numbers(one, labels) for one in members)
    found: Hashable = labels.get(members, members)
    return found
