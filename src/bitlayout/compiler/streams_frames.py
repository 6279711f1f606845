"""Makes sequential layouts of a stream's parts, for the walker and the packer to run."""

import ast
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from bitlayout.compiler.expressions.names import Names
from bitlayout.compiler.expressions.syntax import parsed
from bitlayout.compiler.expressions.terms import Asked, Expression, subterms
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.report import BadKey
from bitlayout.compiler.rules import Check, rules_of
from bitlayout.compiler.sequences import tree
from bitlayout.compiler.sequences.frames import BODY, FOOTER, HEADER, ITEMS, REST, FrameSchema
from bitlayout.compiler.sequences.scopes import AlreadyReported
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.compiler.streams_plan import FrameField, Layout, PacketPlan, StreamPlan, WalkedField
from bitlayout.schema.faults import Fault, KeyPath
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.layouts import FieldSchema, LayoutSchema

if TYPE_CHECKING:
    from bitlayout.compiler.driver import Compiler

_REMAINING = "remaining()"


def frame_schema(
    fields: Mapping[str, FieldSchema], rules: Mapping[str, str | None] = {}
) -> FrameSchema:
    keys: dict[str, Any] = {
        "sequential": True,
        "requires": FrozenDict(rules),
        "fields": FrozenDict(fields),
    }
    return FrameSchema.model_construct(None, **keys)


def part_field(stated: str | LayoutSchema, layout: Layout, **keys: Any) -> FieldSchema:
    """A part takes whole bytes, and has a step of its own."""
    if isinstance(layout, Plan) and layout.shape.width % 8:
        reset = layout.schema.reset and layout.schema.reset << layout.shape.pad
        stated = layout.schema.model_copy(update={"width": 8 * layout.shape.size, "reset": reset})
    return FieldSchema.model_construct(None, type=stated, align=1, **keys)


def rest_field() -> FieldSchema:
    return FieldSchema.model_construct(None, type="bytes", size=_REMAINING)


def contents_fields(
    packet: PacketPlan, body: str | LayoutSchema | None, item: str | LayoutSchema | None
) -> dict[str, FieldSchema]:
    """What lies between the header and the footer."""
    fields = {BODY: part_field(body, packet.body)} if body and packet.body else {}
    if item and packet.item:
        extent = {"fill": _REMAINING}
        if packet.count:
            extent = {"count": spelt((BODY, *packet.count.path))}
        elif packet.schema.rest and isinstance(packet.item, Plan):
            extent = {"count": f"{_REMAINING} // {packet.item.shape.size}"}
        fields[ITEMS] = part_field(item, packet.item, **extent)
    return fields | ({REST: rest_field()} if packet.schema.rest else {})


def packing_schema(stream: StreamPlan, packet: PacketPlan, as_bytes: bool) -> FrameSchema:
    """The header, the footer and then the contents, which may be just bytes. Its rules solve the
    length, and those selectors that are no fields of their own."""
    ends = {HEADER: stream.header, FOOTER: stream.footer}
    fields = {key: part_field(part.schema, part) for key, part in ends.items() if part}
    body, item = (part.schema if part else None for part in packet.parts.values())
    fields |= {REST: rest_field()} if as_bytes else contents_fields(packet, body, item)
    rules: dict[str, str | None] = {}
    if (length := packet.length) and length.field:
        total = _text_of(length.field) + (f" + {length.add}" if length.add else "")
        rules[f"({total}) == position()"] = "the length is not the frame's; leave it out"
    for field, numbers in packet.selectors:
        is_a_number = isinstance(field, WalkedField) and field.expression.kind == "integer"
        if is_a_number and not field.conversion and numbers.least == numbers.most:
            rules[f"{_text_of(field)} == {numbers.least}"] = f"{field.name} selects the packet"
    return frame_schema(fields, rules)


def _text_of(field: FrameField) -> str:
    if isinstance(field, WalkedField) and not field.path:
        return field.expression.text
    return spelt((HEADER if field.part == "header" else BODY, *field.path))


def spelt(path: tuple[str, ...]) -> str:
    return ".".join(f"field({name!r})" for name in path)


def up_to(body: SequencePlan, names: Collection[str]) -> LayoutSchema:
    """The body as far as the last of those fields, since what follows need not be there."""
    fields = list(body.schema.fields.items())
    stop = max((index for index, (name, _) in enumerate(fields) if name in names), default=0) + 1
    keys = {"fields": FrozenDict(fields[:stop]), "requires": (), "align": None}
    return LayoutSchema.model_construct(None, **(dict(body.schema) | keys))


def words_in(text: str) -> set[str]:
    """All that may be a field's name in an expression."""
    try:
        nodes = list(ast.walk(parsed(text)))
    except ValueError as error:
        raise BadKey(None, str(error)) from None
    words = set()
    for node in nodes:
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word):
                words.add(word)
            case ast.Constant(value=value):
                words.add(str(value))
    return words


class FrameCompiler:
    """`places` has the way to each part's keys in the source, for its faults."""

    def __init__(self, compiler: "Compiler", name: str, places: Mapping[str, KeyPath]) -> None:
        self._compiler, self._name, self._places = compiler, name, places

    def compiled(self, fields: Mapping[str, FieldSchema]) -> SequencePlan:
        compiler, sequences = self._compiler, self._compiler.sequences
        known = len(compiler.faults)
        plan, faults = sequences.compile(frame_schema(fields), self._name, ())
        wants = sequences.scopes[plan].wants if plan else []
        faults += [*compiler.faults[known:], *(Fault(path, str(error)) for path, error in wants)]
        del compiler.faults[known:]
        for fault in map(self._in_the_source, faults):
            if fault not in compiler.faults:
                compiler.faults.append(fault)
        if plan is None or faults:
            raise AlreadyReported
        return plan

    def _in_the_source(self, fault: Fault) -> Fault:
        path = fault.path
        if path[:1] != ("fields",):
            return fault if path else fault._replace(path=next(iter(self._places.values())))
        return fault._replace(path=(*self._places[str(path[1])], *path[3:]))

    def names(self, plan: SequencePlan) -> Names:
        return self._compiler.sequences.scopes[plan].names()


def part_of(frame: SequencePlan | None, name: str) -> SequencePlan | None:
    """A sequential part, as it is in its frame: there its names lead to its parents."""
    node = frame.steps[frame.step_of[name]].node if frame and name in frame.step_of else None
    while isinstance(node, (tree.Within, tree.Repeat)):
        node = node.inner if isinstance(node, tree.Within) else node.element
    return node.plan if isinstance(node, tree.Reference) else None


def name_parts(frame: SequencePlan | None, parts: Mapping[str, Layout | None]) -> None:
    """One that names its parent was compiled anew, and called after its place in the frame."""
    for key, layout in parts.items():
        if layout and (own := part_of(frame, key)):
            own.name = layout.name


def step_for(plan: SequencePlan, expression: Expression, key: str) -> int:
    """The step that works out `expression` after the plan's parts. One `key` has one step."""
    if key not in plan.step_of:
        plan.step_of[key] = len(plan.steps)
        plan.steps.append(tree.Step((key,), None, 0, None, tree.Computed(expression)))
    return plan.step_of[key]


def expressions_of(node: tree.Node) -> Iterator[Expression]:
    steps = node.plan.steps if isinstance(node, tree.Reference) else []
    found = [*vars(node).values(), *(step.when for step in steps)]
    return (one for one in found if isinstance(one, Expression))


def _has(layout: Layout | None, test: Callable[[tree.Node], bool], into_windows: bool) -> bool:
    if not isinstance(layout, SequencePlan):
        return False
    return any(map(test, tree.nodes_of(tree.Reference(layout), into_windows)))


def _asks_what_remains(node: tree.Node) -> bool:
    terms = (term for one in expressions_of(node) for term in subterms(one.term))
    is_asked = any(isinstance(term, Asked) and term.query == "remaining" for term in terms)
    return is_asked or isinstance(node, tree.Seek)


def needs_its_end(layout: Layout | None) -> bool:
    """Whether it can be read only once its window is known."""
    return _has(layout, _asks_what_remains, into_windows=False)


def ends_in_padding(frame: SequencePlan) -> bool:
    """Whether it may: it holds a layout with `align`, which is in no window but the frame's."""
    return _has(
        frame, lambda node: isinstance(node, tree.Reference) and bool(node.plan.align), False
    )


def has_rules(layout: SequencePlan | None, check: Check) -> bool:
    """Whether a record that is whole can be refused."""

    def may_refuse(node: tree.Node) -> bool:
        if isinstance(node, tree.Reference):
            return bool(node.plan.requires or node.plan.checksums) or check == "strict"
        if isinstance(node, tree.Span):
            return bool(node.charset) or node.const is not None
        return isinstance(node, tree.Block) and bool(rules_of(node.plan, check))

    return _has(layout, may_refuse, into_windows=True)


def sizes_itself(layout: Layout | None) -> bool:
    """Whether any of its own bytes has a say in its size."""

    def has_a_say(node: tree.Node) -> bool:
        if isinstance(node, tree.Reference) and node.plan is not layout:
            return True
        readings = (one for expression in expressions_of(node) for one in expression.readings)
        return (
            (not isinstance(node, tree.Computed) and any(one.start == 0 for one in readings))
            or isinstance(node, tree.Varint)
            or (isinstance(node, tree.Span) and bool(node.terminator))
            or (isinstance(node, tree.Block) and node.is_prefix)
            or (isinstance(node, tree.Repeat) and node.until is not None)
            or _asks_what_remains(node)
        )

    return _has(layout, has_a_say, into_windows=True)
