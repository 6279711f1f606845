"""Selectors, lengths and counts that are at no fixed place, as numbers that a walk works out."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from bitlayout.compiler import streams_frames as frames
from bitlayout.compiler.expressions.checking import checked
from bitlayout.compiler.expressions.names import Named
from bitlayout.compiler.expressions.terms import Asked, Expression, Selected, subterms
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.report import BadKey
from bitlayout.compiler.selectors import head_of
from bitlayout.compiler.sequences.frames import BODY, HEADER
from bitlayout.compiler.sequences.selection import selected
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.compiler.streams_plan import Layout, PacketSelector, Part, WalkedField, field_names
from bitlayout.schema.layouts import FieldSchema
from bitlayout.schema.sets import Members
from bitlayout.schema.streams import LengthSchema, PacketSchema


@contextmanager
def _as_a_bad_key(key: str | None = None) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise BadKey(key, str(error)) from None


class Walks:
    """For one packet. What needs only the header goes to the stream's one `head`."""

    def __init__(
        self,
        compiler: frames.FrameCompiler,
        parts: Mapping[Part, Layout | None],
        packet: PacketSchema,
        header: Mapping[str, FieldSchema],
        head: Callable[[], SequencePlan],
    ) -> None:
        self._compiler, self._parts, self._packet = compiler, parts, packet
        self._header, self._head = header, head
        self.opening: SequencePlan | None = None

    def selector(self, part: Part, name: str, members: Members) -> PacketSelector:
        plan, path = self._plan(part), f"{HEADER if part == 'header' else BODY}.{name}"
        names = self._compiler.names(plan)
        with _as_a_bad_key():
            named = names.dotted(path)
            term = selected({path: members}, names).term
        assert isinstance(term, Selected)
        if isinstance(term.members, NumberSet):
            numbers, expression = term.members, Expression(name, term.selector, "integer")
            conversion = named.scalars[0].conversion if term.selector.measure == "stored" else None
            step = frames.step_for(plan, expression, f"={path}")
        else:  # Text or bytes.
            numbers, expression = NumberSet.listing([1]), Expression(name, term, "bool")
            conversion, step = None, frames.step_for(plan, expression, f"={path} in {members}")
        return PacketSelector(
            WalkedField(part, _path(named), step, expression, conversion), numbers
        )

    def number(self, part: Part, name: str, key: str | None) -> WalkedField:
        """A length's field."""
        plan, path = self._plan(part), f"{HEADER if part == 'header' else BODY}.{name}"
        with _as_a_bad_key(key):
            named = self._compiler.names(plan).dotted(path)
            expression = _integer(named, name)
        step = frames.step_for(plan, expression, f"=+{path}")
        return WalkedField(part, _path(named), step, expression)

    def count(self, name: str) -> WalkedField:
        """The walk of the whole contents reads it, so it has no step."""
        body, fields = self._parts["body"], dict(self._header)
        assert body and self._packet.body
        plan = self._compiler.compiled(fields | {BODY: frames.part_field(self._packet.body, body)})
        with _as_a_bad_key():
            named = self._compiler.names(plan).dotted(f"{BODY}.{name}")
            return WalkedField("body", _path(named), -1, _integer(named, name))

    def length(self, text: str) -> WalkedField:
        header, body = self._parts["header"], self._parts.get("body")
        words = frames.words_in(text)
        own = words - set(field_names(header) if header and "body" not in words else ())
        part: Part = "body" if body and not own.isdisjoint(field_names(body)) else "header"
        plan = self._plan(part)
        expression = self._expression(text, plan)
        return WalkedField(part, (), frames.step_for(plan, expression, f"=+{text}"), expression)

    def trim(self, known: dict[int | str, Expression]) -> Expression:
        stated = self._packet.trim
        assert stated is not None
        if not self._packet.pad:
            raise BadKey(None, "cuts zeros that a reader must put back; add pad: true")
        if stated not in known:
            known[stated] = self._expression(stated, self._head())
        return known[stated]

    def _expression(self, stated: int | str, plan: SequencePlan) -> Expression:
        with _as_a_bad_key():
            expression = checked(stated, self._compiler.names(plan))
        if any(isinstance(term, Asked) for term in subterms(expression.term)):
            raise BadKey(None, "can't ask for a position here; work it out from fields alone")
        return expression

    def _plan(self, part: Part) -> SequencePlan:
        if part == "header":
            return self._head()
        if self.opening is None:
            body, stated = self._parts["body"], self._packet.body
            assert body and stated
            if isinstance(body, SequencePlan):
                stated = frames.up_to(body, self._named_in(body))
            own = {BODY: frames.part_field(stated, body)}
            self.opening = self._compiler.compiled({**self._header, **own})
        return self.opening

    def _named_in(self, body: SequencePlan) -> set[str]:
        """The body's fields that the selectors and the length may name."""
        length, known = self._packet.length, field_names(body)
        names = [*(self._packet.when or ())]
        if isinstance(length, (str, LengthSchema)):
            names += frames.words_in(length) if isinstance(length, str) else [length.field]
        header = self._parts["header"]
        own = (name for name in names if not (header and head_of(name, field_names(header))))
        marked = (name.removeprefix("body.") for name in (names if "body" in names else own))
        return {head for name in marked if (head := head_of(name, known))}


def _integer(named: Named, name: str) -> Expression:
    reading = named.reading("value")
    if reading.kind != "integer":
        raise ValueError(f"{name!r} must be a single integer, with no scale but a whole one")
    return Expression(name, reading, "integer")


def _path(named: Named) -> tuple[str, ...]:
    return tuple(map(str, named.path[1:]))
