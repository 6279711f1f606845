"""Packs a frame that has a sequential part, or an expression, as one sequential record."""

from collections.abc import Iterator, Mapping
from typing import Any

from bitlayout.codec.codec import Codec
from bitlayout.codec.record import Record, binding_of
from bitlayout.compiler.expressions.terms import Binary, Conditional, NoValue, Reading, Term, Unary
from bitlayout.compiler.sequences.frames import BODY, FOOTER, HEADER, ITEMS, REST
from bitlayout.compiler.sequences.tree import Repeat, Within, nodes_of
from bitlayout.compiler.streams_frames import packing_schema
from bitlayout.compiler.streams_plan import Part, PartField, WalkedField, still_named
from bitlayout.errors import EncodeError
from bitlayout.sequences import values as sequence_values
from bitlayout.sequences.binding import view_of
from bitlayout.sequences.parts import PartScope
from bitlayout.streams import walks
from bitlayout.streams.binding import StreamBinding
from bitlayout.streams.fills import Fills, Path, Values, flattened, merged, value_in, with_value
from bitlayout.streams.framer import Framer
from bitlayout.streams.framings import on_the_wire
from bitlayout.streams.packing import Packer, bytes_of
from bitlayout.wording import shown

_PARTS: Mapping[Part, str] = {"header": HEADER, "body": BODY, "footer": FOOTER}


def packer_for(stream: StreamBinding, framer: Framer, name: str | None) -> Packer:
    plan = stream.by_name[name].plan
    is_walked = stream.head or stream.ends or plan.opening or plan.contents
    return (SolvingPacker if is_walked else Packer)(stream, framer, name)


class SolvingPacker(Packer):
    """The record has the footer before the body, so that nothing follows what fills its window."""

    def __init__(self, stream: StreamBinding, framer: Framer, name: str | None) -> None:
        super().__init__(stream, framer, name)
        plan = self._packet.plan
        if self._packet.is_sought_in and (plan.length or stream.plan.footer):
            raise EncodeError(
                f"{self._title} seeks in its frame, so it can be read but not packed; put the "
                "fields with 'seek' in a nested layout that has size: remaining()"
            )
        self._codec = self._codec_of(as_bytes=False)
        field = plan.length and plan.length.field
        may_cut = self._packet.pads and not plan.opening and not (field and field.part == "body")
        self._cut_codec = self._codec_of(as_bytes=True) if may_cut else None
        self._fields = self._codec.schema.fields
        self._length_fields = list(self._solved_by_the_length())
        self._solved = {*self._length_fields, *self._solved_by_other_parts()}

    def _codec_of(self, as_bytes: bool) -> Codec[Any]:
        stream, plan = self._stream, self._packet.plan
        named = still_named([*stream.plan.parts.values(), *plan.parts.values()])
        binding = binding_of(packing_schema(stream.plan, plan, as_bytes), self._title, named)
        return Codec(binding.cls, check=stream.check, engine=stream.engine)

    def _solved_by_the_length(self) -> Iterator[Path]:
        field = self._packet.plan.length and self._packet.plan.length.field
        if isinstance(field, WalkedField):
            yield from _linear_in(field.expression.term)
        elif field:
            yield _PARTS[field.part], *field.path

    def _solved_by_other_parts(self) -> Iterator[Path]:
        for node in nodes_of(walks.engine_behind(self._codec).top):
            extent = node.size if isinstance(node, Within) else None
            extent = node.count if isinstance(node, Repeat) else extent
            paths = _linear_in(extent.term) if extent and hasattr(extent, "term") else ()
            yield from (path for path in paths if path[0] in (HEADER, BODY))

    def frame(self, body: Values, header: Values, items: Any, rest: Any, footer: Values) -> bytes:
        packet, checksum = self._packet, self._packet.plan.checksum
        given: dict[Part, Values] = {"header": header, "body": body, "footer": footer}
        record: dict[str, Any] = {ITEMS: self._item_values(items), REST: bytes_of(rest)}
        if record[REST] and not packet.takes_rest:
            raise self._no_rest()
        item_count = 0 if packet.contents else len(record[ITEMS])
        for part, values in given.items():
            if _PARTS[part] not in self._fields:
                self._refuse_values(part, values)
            record[_PARTS[part]] = _filled(values, self._selected.get(part, {}))
        record = {key: value for key, value in record.items() if key in self._fields}
        try:
            frame, footer_size = self._packed(record)
            if checksum:
                total = self._framer.checksum(packet.kind, frame, footer_size)
                self._seal(record, checksum.field, total)
                frame, footer_size = self._packed(record)
        except EncodeError as error:
            raise EncodeError(*walks.reworded(error)) from None
        if self._stream.check != "none" and not self._framer.reads_as(
            frame, packet.kind, item_count
        ):
            raise self._misread(frame)
        return on_the_wire(self._stream.framing, frame)

    def _seal(self, record: dict[str, Any], field: PartField, total: int) -> None:
        values = record[part := _PARTS[field.part]]
        stated = None if isinstance(values, (Record, _Read)) else value_in(values, field.path)
        if stated not in (None, total) and self._stream.check != "none":
            must = f"but must be {shown(total)} in this frame; leave it out"
            raise EncodeError(f"{field.part}: {field.name}: is given as {shown(stated)}, {must}")
        record[part] = _filled(values, with_value({}, field.path, total))

    def _packed(self, record: dict[str, Any]) -> tuple[bytes, int]:
        """The frame, and its footer's size."""
        codec = self._codec
        if self._cut_codec and not (record.get(ITEMS) or record.get(REST)):
            ends = {key: record[key] for key in (HEADER, FOOTER) if key in record}
            codec, record = self._cut_codec, ends | {REST: self._cut_body(record, ends)}
        try:
            data = codec.pack(record)
        except EncodeError:
            # A record's sizes and counts are those of the frame that it came from.
            stale = {key: one for key, one in record.items() if isinstance(one, (Record, _Read))}
            if not stale:
                raise
            data = codec.pack(record | {key: self._unsolved(key, stale[key]) for key in stale})
        if FOOTER not in record:
            return data, 0
        root = walks.engine_behind(codec).locate(data)
        start = walks.end_of(root, 0) if HEADER in record else 0
        stop = walks.end_of(root, int(HEADER in record))
        return data[:start] + data[stop:] + data[start:stop], stop - start

    def _unsolved(self, part: str, values: Any) -> Fills:
        unsolved = _values_of(values)
        for path in self._solved:
            if path[0] == part and value_in(unsolved, path[1:]) is not None:
                unsolved = with_value(unsolved, path[1:], None)
        return unsolved

    def _cut_body(self, record: dict[str, Any], ends: dict[str, Any]) -> bytes:
        """Without the zeros at its end, as far as the given header asks, or else `trim`."""
        stream, plan = self._stream, self._packet.plan
        body = self._packet.body.pack(record[BODY]) if self._packet.body else b""
        least = len(body.rstrip(b"\0"))
        around = stream.unchecked(stream.plan.ends or stream.plan.head)
        given = {key: ends[key] for key in ends if around and key in around.schema.fields}
        data = around.pack(given) if around else b""
        head = stream.head and walks.engine_behind(stream.head).locate(data)
        is_stated = any(value_in(record, path) is not None for path in self._length_fields)
        if plan.length and (is_stated or not plan.length.field):
            field, number = plan.length.field, 0
            if isinstance(field, WalkedField) and head:
                number = walks.value_at(head, field.step) or 0
            elif isinstance(field, PartField):
                number = field.conversion.decode(field.raw(data))
            kept = number + plan.length.add - len(data) - (0 if stream.ends else stream.footer_size)
            if max(1, least) <= kept <= len(body):
                return body[:kept]
        if plan.trim and head:
            try:
                return body[: max(least, plan.trim.term.evaluate(PartScope(head, head.end)))]
            except NoValue as error:
                raise EncodeError(f"trim, {plan.trim.text}, can't be worked out: {error}") from None
        return body


class _Read(dict[str, Any]):
    """The values of a record, which may be written over as a mapping's may not."""


def _values_of(values: Any) -> Fills:
    """A record's, less its checksums, which packing works out anew."""
    if not isinstance(values, Record):
        return dict(values)
    if view := view_of(values):
        found = sequence_values.as_dict(view.part)
    else:
        found = Codec(type(values), check="none").unpack_dict(bytes(values))
    fields = binding_of(type(values)).plan.schema.fields
    return {name: value for name, value in found.items() if not fields[name].checksum}


def _filled(values: Any, fills: Fills) -> Any:
    if not isinstance(values, (Record, _Read)):
        return merged(fills, values or {}) if isinstance(values, Mapping | None) else values
    stale = [(path, value) for path, value in flattened(fills) if value_in(values, path) != value]
    for path, value in stale:
        values = _Read(with_value(_values_of(values), path, value))
    return values


def _linear_in(term: Term) -> Iterator[Path]:
    """The fields that packing can work out from the value of `term`."""
    match term:
        case Reading(measure="value") if all(isinstance(step, str) for step in term.path):
            yield tuple(map(str, term.path))
        case Binary(operator="+" | "-" | "*"):
            yield from (*_linear_in(term.left), *_linear_in(term.right))
        case Binary(operator="<<"):
            yield from _linear_in(term.left)
        case Unary(operator="-"):
            yield from _linear_in(term.operand)
        case Conditional():
            yield from (*_linear_in(term.then), *_linear_in(term.otherwise))
