"""A sequential layout as rows, one for each field and case. All that describes one starts here."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from bitlayout.compiler.driver import compile_layout
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.sequences import keys, leaves
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Node,
    Reference,
    Repeat,
    Seek,
    SequencePlan,
    Varint,
    Within,
)
from bitlayout.diagrams import captions, sequence_captions
from bitlayout.schema.layouts import BUILT_IN_TYPES, FieldSchema, LayoutSchema

AnyPlan: TypeAlias = Plan | SequencePlan
HEADINGS = ("Field", "Type", "Size", "Place", "When", "Unit", "Values", "Description")


class FieldRow(NamedTuple):
    """A field; or one of a switch's cases, whose `name` is its key."""

    name: str
    # As it was declared. None is a case of nothing.
    schema: FieldSchema | None
    # What reads one element, if that is of fixed size or a varint, and the plan that it is in.
    block: Plan | None = None
    field: FieldPlan | None = None
    # The layout that it holds.
    inner: AnyPlan | None = None
    cases: tuple["FieldRow", ...] = ()
    is_case: bool = False
    # The value that chooses a case. It is None for `_`, and where the switch names a parent.
    key: Any = None

    @property
    def inner_name(self) -> str | None:
        """None for a layout that is written in place."""
        kind = self.schema and self.schema.type
        return kind if self.inner and isinstance(kind, str) else None

    @property
    def width(self) -> int | None:
        """The bits of one element, where they are fixed."""
        if isinstance(self.inner, Plan):
            return self.inner.shape.width
        return self.field.site.width if self.field else None

    @property
    def type(self) -> str:
        schema = self.schema
        if schema is None:
            return "nothing"
        if schema.value is not None:
            return f"= {schema.value}"
        if schema.switch is not None:
            return f"switch on {schema.switch}"
        return captions.stated_type_text(
            schema, self.inner_name or ("layout" if self.inner else "")
        )

    @property
    def size(self) -> str:
        return sequence_captions.extent_text(self.schema, self.width) if self.schema else ""

    @property
    def place(self) -> str:
        return sequence_captions.place_text(self.schema) if self.schema else ""

    @property
    def condition(self) -> str:
        return sequence_captions.condition_text(self.schema) if self.schema else ""

    @property
    def values(self) -> str:
        return captions.stated_values_text(self.schema) if self.schema else ""

    @property
    def unit(self) -> str:
        return (self.schema and self.schema.unit) or ""

    @property
    def description(self) -> str:
        return (self.schema and self.schema.description) or ""

    def cells(self) -> list[str]:
        """What goes under `HEADINGS`."""
        name = self.name
        if self.is_case:
            name = "otherwise" if name == "_" else f"case {name}"
        words = self.type, self.size, self.place, self.condition, self.unit, self.values
        return [name, *words, self.description]


def field_rows(plan: SequencePlan) -> list[FieldRow]:
    """In declared order. A layout inside is not entered: a row's `inner` leads to it."""
    return [
        _row(plan, name, name, declared, plan.schema.fields[name], plan.steps[index].node)
        for name, declared in plan.declared.fields.items()
        for index in [plan.step_of[name]]
    ]


def with_cases(
    rows: Iterable[FieldRow], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], FieldRow]]:
    """Each row and then its cases, with the names that lead to it, its own the last."""
    for row in rows:
        yield (*path, row.name), row
        yield from with_cases(row.cases, (*path, row.name))


def table_of(plan: SequencePlan) -> list[list[str]]:
    """The cells under `HEADINGS`. A case is drawn as a branch of its switch."""
    table = []
    for path, row in with_cases(field_rows(plan)):
        name, *others = row.cells()
        branch = f"{'│ ' * (len(path) - 2)}├ " if row.is_case else ""
        table.append([branch + name, *others])
    return table


def layouts_inside(plan: SequencePlan, title: str) -> dict[str, AnyPlan]:
    """The layouts that it leads to, each once. One written in place is titled by the way to it."""
    found: dict[str, AnyPlan] = {}
    entered = {id(plan.declared)}

    def enter(outer: SequencePlan, outer_title: str) -> None:
        for path, row in with_cases(field_rows(outer)):
            inner, name = row.inner, row.inner_name
            if inner is None:
                continue
            own_title = name or ".".join((outer_title, *path))
            if isinstance(inner, Plan):
                found.setdefault(own_title, inner)
            elif own_title not in found and not (name and id(inner.declared) in entered):
                found[own_title] = inner
                enter(inner, own_title)

    enter(plan, title)
    return found


def _content(node: Node | None) -> Node | None:
    while isinstance(node, (Seek, Within, Repeat, Varint)):
        if isinstance(node, Varint):
            return node.block
        node = node.element if isinstance(node, Repeat) else node.inner
    return node


def _row(
    plan: SequencePlan,
    field_name: str,
    name: str,
    declared: FieldSchema,
    whole: FieldSchema,
    outer: Node | None,
) -> FieldRow:
    """`whole` is `declared` with its layouts written in place."""
    node = _content(outer)
    if declared.cases:
        cases = _case_rows(plan, field_name, declared.cases, whole.cases or {}, node)
        return FieldRow(name, declared, cases=tuple(cases))
    if isinstance(node, Block):
        field = node.plan.fields[field_name]
        return FieldRow(name, declared, node.plan, field, field.inner)
    if isinstance(node, Reference):
        return FieldRow(name, declared, inner=node.plan)
    if declared.value is not None or leaves.is_span(declared):
        return FieldRow(name, declared)
    return _compiled_apart(plan, name, declared, whole)


def _case_rows(
    plan: SequencePlan,
    field_name: str,
    declared: Mapping[str, FieldSchema | None],
    whole: Mapping[str, FieldSchema | None],
    choice: Node | None,
) -> Iterator[FieldRow]:
    values = (
        {i: value for value, i in choice.index_of.items()} if isinstance(choice, Choice) else {}
    )
    # The compiler keeps the cases in their order, but for `_`, which it puts last.
    for index, key in enumerate(sorted(declared, key="_".__eq__)):
        name, node = choice.cases[index] if isinstance(choice, Choice) else (key, None)
        case, whole_case = declared[key], whole[key]
        row = FieldRow(name, None)
        if case and whole_case:
            row = _row(plan, field_name, name, case, whole_case, node)
        yield row._replace(is_case=True, key=values.get(index))


def _compiled_apart(
    plan: SequencePlan, name: str, declared: FieldSchema, whole: FieldSchema
) -> FieldRow:
    """A field that names a parent has no nodes while its layout stands alone."""
    if whole.type in BUILT_IN_TYPES:
        number = keys.without(whole, (*keys.PLACING, *keys.REPEATING, "checksum", "default"))
        number = leaves.varint_number(number) if keys.is_varint(number) else number
        block, _ = compile_layout(leaves.fixed_layout(plan.declared, {name: number}), plan.name)
        if isinstance(block, Plan):
            return FieldRow(name, declared, block, block.fields[name])
        return FieldRow(name, declared)
    layout = whole.type if isinstance(whole.type, LayoutSchema) else plan.named[whole.type]
    title = declared.type if isinstance(declared.type, str) else name
    return FieldRow(name, declared, inner=compile_layout(layout, title, plan.named)[0])
