"""Makes the node of one field of a sequential layout, from the inside out."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from bitlayout.compiler.expressions.checking import checked, place_named, typed
from bitlayout.compiler.expressions.names import Names, NoParent
from bitlayout.compiler.expressions.terms import Expression, Measure, Reading
from bitlayout.compiler.expressions.types import Fields, Type
from bitlayout.compiler.report import BadKey
from bitlayout.compiler.sequences import keys, leaves
from bitlayout.compiler.sequences.scopes import (
    AlreadyReported,
    NeedsOuter,
    Scope,
    not_read_yet,
    type_of,
)
from bitlayout.compiler.sequences.selection import case_key, selected
from bitlayout.compiler.sequences.tree import (
    Block,
    Case,
    Choice,
    Computed,
    Extent,
    Node,
    Reference,
    Repeat,
    Seek,
    Span,
    Varint,
    Within,
)
from bitlayout.schema.faults import Fault, KeyPath
from bitlayout.schema.layouts import FieldSchema, PrefixSchema

if TYPE_CHECKING:
    from bitlayout.compiler.sequences.layouts import SequenceCompiler

_R = TypeVar("_R")
_OTHER_CASES = "_"
_OUTER_KEYS = (*keys.PLACING, *keys.REPEATING, *keys.SIZING)
_PREFIX_KEYS = {
    "width",
    "type",
    "encoding",
    "scale",
    "offset",
    "byte_order",
    "min",
    "max",
    "description",
}
# Its type is not stated, which tells it from a case that the user wrote.
_UNMATCHED = FieldSchema.model_construct(set(), type="bytes")


def resolved(
    scope: Scope,
    where: KeyPath,
    text: object,
    check: Callable[[Names], _R],
    item: Type | None = None,
) -> _R:
    """Run `check` on an expression. Its fault is reported, or noted as what the layout wants."""
    try:
        return check(scope.names(item))
    except NeedsOuter:
        raise
    except ValueError as error:
        # The outermost layout so far need not be the root in the end.
        if isinstance(error, NoParent) or ("root" in str(text) and scope.plan.looks_outward):
            scope.outwards[-1].wants.append((where, error))
            raise NeedsOuter from None
        scope.report.faults.append(Fault(where, str(error)))
        raise AlreadyReported from None


class FieldCompiler:
    """One field, or one of its cases. `where` leads to its keys in the source."""

    def __init__(
        self,
        compiler: "SequenceCompiler",
        scope: Scope,
        name: str,
        field: FieldSchema,
        where: KeyPath,
        cases: tuple[str, ...] = (),
    ) -> None:
        self._compiler, self._scope = compiler, scope
        self._name, self._field, self._where, self._cases = name, field, where, cases

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except BadKey as bad:
            path = (*self._where, *filter(None, [bad.key]))
            self._scope.report.faults.append(Fault(path, bad.message))
            raise AlreadyReported from None

    def when(self) -> Expression | None:
        stated = self._field.when
        if isinstance(stated, Mapping) and stated:
            return self._resolved("when", lambda names: selected(stated, names))
        return self._expression("when") if isinstance(stated, str) else None

    def node(self, has_a_window: bool = False) -> Node:
        field = self._field
        with self.reporting():
            if field.value is not None:
                return self._computed(field.value)
            node = self._element(has_a_window and not field.is_array)
            if field.is_array:
                node = self._array(node)
            if field.seek is None:
                return node
            return Seek(self._expression("seek"), self._origin(), node)

    def _resolved(self, key: str, check: Callable[[Names], _R], item: Type | None = None) -> _R:
        return resolved(self._scope, (*self._where, key), getattr(self._field, key), check, item)

    def _expression(self, key: str, item: Type | None = None) -> Expression:
        return self._resolved(key, lambda names: checked(getattr(self._field, key), names), item)

    def _computed(self, stated: int | str) -> Computed:
        expression = self._resolved("value", lambda names: checked(stated, names, False))
        # It is filled in once the layout is whole, and until then no later field has a type.
        step_of = self._scope.plan.step_of
        for reading in expression.readings if step_of else ():
            if reading.start == 0 and step_of.get(str(reading.path[0]), 0) > step_of[self._name]:
                raise BadKey("value", not_read_yet(str(reading.path[0])))
        return Computed(expression)

    def _element(self, has_a_window: bool) -> Node:
        field = self._field
        size = None if field.size is None else self._extent("size")
        node = self._content(has_a_window or size is not None)
        if size is None:
            return node
        if isinstance(node, Varint) or (isinstance(node, Block) and not node.field.inner):
            hint = "drop 'width'" if field.type in ("bytes", "text") else "use width or fill"
            raise BadKey("size", f"is for bytes, text, a nested layout or a switch; {hint}")
        if field.rest and isinstance(node, Span):
            raise BadKey("rest", f"is for a nested layout or a switch, not for {field.type}")
        leaves_a_rest = field.rest or (isinstance(node, Reference) and node.plan.declared.rest)
        return Within(size, node, leaves_a_rest, "size")

    def _content(self, has_a_window: bool) -> Node:
        field = self._field
        if field.switch is not None:
            return self._choice(has_a_window)
        if field.checksum:
            raise BadKey("checksum", "is only for a single number of fixed width, with no 'seek'")
        if field.is_array and isinstance(field.default, tuple):
            field = keys.without(field, ["default"])
        if leaves.is_span(field):
            return leaves.span(field, has_a_window)
        if field.terminator is not None:
            raise BadKey("terminator", "is for bytes and text with no width; drop it")
        inner = self._compiler.sequential_layout(field)
        if inner is None:
            return self._number(keys.without(field, _OUTER_KEYS), self._where)
        keys.allow_only(field, (*_OUTER_KEYS, "type"), "is not for a sequential layout; drop it")
        if self._scope.plan.is_msb_first and not (inner.byte_order or inner.bit_order):
            raise BadKey(
                "type",
                "the nested layout states no order, but this one is big and msb0; "
                "give the nested layout its own byte_order and bit_order",
            )
        plan = self._compiler.nested(self._scope, self._name, field, self._where)
        return Reference(plan, self._cases)

    def _number(
        self, field: FieldSchema, where: KeyPath, is_prefix: bool = False
    ) -> Block | Varint:
        """Or anything else of fixed size."""
        fixed = leaves.varint_number(field) if keys.is_varint(field) else field
        block = self._compiler.block(self._scope, {self._name: (fixed, where)})
        block = replace(block, cases=self._cases, is_prefix=is_prefix)
        encoding: Any = field.encoding
        return Varint(block, encoding) if keys.is_varint(field) else block

    def _extent(self, key: str) -> Extent:
        stated = getattr(self._field, key)
        if not isinstance(stated, PrefixSchema):
            return self._expression(key)
        number = stated.prefix
        if number.type not in ("uint", "int", "pow2") or not _PREFIX_KEYS.issuperset(
            keys.stated_keys(number)
        ):
            raise BadKey(key, "a prefix is one number, as in {prefix: {encoding: leb128}}")
        prefix = self._number(number, (*self._where, key, "prefix"), is_prefix=True)
        field = (prefix.block if isinstance(prefix, Varint) else prefix).field
        if field.conversion.value_type is not int:
            raise BadKey(key, "a prefix must read as an integer; mend its keys")
        return prefix

    def _array(self, element: Node) -> Node:
        field = self._field
        count = None if field.count is None else self._extent("count")
        fill = None if field.fill is None else self._extent("fill")
        item = type_of(element, self._compiler.scopes)
        until = None if field.until is None else self._expression("until", item)
        array = Repeat(element, count, until, fill is not None, self._default(element))
        return array if fill is None else Within(fill, array, until is not None, "fill")

    def _default(self, element: Node) -> tuple[Any, ...] | None:
        stated = self._field.default
        if not isinstance(stated, tuple):
            return None
        block = element.block if isinstance(element, Varint) else element
        if not isinstance(block, Block) or block.field.inner:
            raise BadKey("default", "can be a list only for numbers; give one value for all")
        conversion = block.field.conversion
        try:
            return tuple(conversion.decode(conversion.encode(conversion.parse(v))) for v in stated)
        except ValueError as error:
            raise BadKey("default", str(error)) from None

    def _choice(self, has_a_window: bool) -> Choice:
        stated, switch = self._field.cases or {}, self._field.switch
        assert switch is not None
        key = self._resolved("switch", lambda names: typed(switch, names))
        if key.kind == "float":
            raise BadKey("switch", "is a float, which can only be compared")
        if not stated:
            raise BadKey("cases", "is empty; give at least one, as in {1: {width: 16}}")
        cases: list[Case] = []
        index_of: dict[Any, int] = {}
        for spelling in stated:
            if spelling == _OTHER_CASES:
                continue
            try:
                value, name = case_key(spelling, key)
            except ValueError as error:
                raise BadKey("cases", str(error)) from None
            if index_of.setdefault(value, len(cases)) != len(cases):
                raise BadKey("cases", f"has {name} twice; keep one")
            cases.append(Case(name, self._case(spelling, stated[spelling], has_a_window)))
        otherwise = len(cases) if _OTHER_CASES in stated or has_a_window else None
        if otherwise is not None:
            field = stated.get(_OTHER_CASES, _UNMATCHED)
            cases.append(Case(_OTHER_CASES, self._case(_OTHER_CASES, field, has_a_window)))
        expression = Expression(" ".join(str(switch).split()), key.term, key.kind)
        return Choice(expression, tuple(cases), index_of, otherwise)

    def _case(self, key: str, field: FieldSchema | None, has_a_window: bool) -> Node | None:
        if field is None:
            return None
        where, cases = (*self._where, "cases", key), (*self._cases, key)
        case = FieldCompiler(self._compiler, self._scope, self._name, field, where, cases)
        with case.reporting():
            keys.check_field_keys(field, is_a_case=True)
        return case.node(has_a_window)

    def _origin(self) -> Reading | None:
        stated = self._field.origin
        if stated is None:
            return None
        named = self._resolved("origin", lambda names: place_named(stated, names))
        is_window = all(one.is_window for one in named.type)
        if not all(one.is_window or isinstance(one, Fields) for one in named.type):
            raise BadKey("origin", f"{named.text} has no size and is no layout, so it is no window")
        # "len" marks a field's own window. Any other is one that a layout lies in.
        measure: Measure = "len" if is_window else "value"
        return Reading(named.start, named.path, measure, "integer", named.text, frozenset())
