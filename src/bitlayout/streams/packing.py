"""One frame's bytes from its parts, with what the stream implies filled in."""

from collections.abc import Iterable, Mapping
from typing import Any

from bitlayout.codec.codec import Codec
from bitlayout.codec.record import Record
from bitlayout.compiler.expressions.terms import Selected
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.streams_plan import FrameField, Part, PartField, WalkedField, field_names
from bitlayout.engines.buffers import byte_view
from bitlayout.errors import DecodeError, EncodeError
from bitlayout.streams.binding import StreamBinding
from bitlayout.streams.fills import Fills, Path, Values, flattened, merged, value_in, with_value
from bitlayout.streams.framer import Framer
from bitlayout.streams.framings import on_the_wire
from bitlayout.streams.judge import Candidate, holds
from bitlayout.wording import counted, shown


class Packer:
    """Packs the frames of one packet, whose parts are all of fixed size."""

    def __init__(self, stream: StreamBinding, framer: Framer, name: str | None) -> None:
        self._stream, self._framer = stream, framer
        self._packet = packet = stream.by_name[name]
        self._title = name or "a frame of no packet"
        self._codecs = {"header": stream.header, "body": packet.body, "footer": stream.footer}
        self._size = stream.header_size + packet.body_size + stream.footer_size
        self._selected: dict[Part, Fills] = {"preamble": {}, "header": {}, "body": {}}
        # The bits of each selector that must hold another missing number than None is written as.
        self._raw_selected: dict[Part, Fills] = {}
        for field, numbers in packet.plan.selectors:
            part, path, raw = field.part, field.path, _missing_bits(field, numbers)
            value = _only_value(field, numbers) if raw is None else None
            if value is not None or raw is not None:
                self._selected[part] = with_value(self._selected[part], path, value)
            if isinstance(field, PartField) and raw not in (None, field.plan.missing_raw):
                self._raw_selected[part] = with_value(self._raw_selected.get(part, {}), path, raw)

    def frame(self, body: Values, header: Values, items: Any, rest: Any, footer: Values) -> bytes:
        packet, part = self._packet, self._part
        plan, length, checksum = packet.plan, packet.plan.length, packet.plan.checksum
        # Under check="none", a wrong length, count or checksum is written as given, and noted here.
        forged: list[Path] = []
        packed_items = [] if type(items) is tuple and not items else self._items(items)
        tail = b"".join(packed_items) + (rest if type(rest) is bytes else bytes_of(rest))
        if not packet.takes_rest and len(tail) > len(packed_items) * packet.item_size:
            raise self._no_rest()
        size = self._size + len(tail)
        in_header, in_body = self._selected["header"], self._selected["body"]
        if plan.count:
            in_body = with_value(in_body, plan.count.path, len(packed_items))
        if length and length.field and length.field.part == "body":
            in_body = with_value(in_body, length.field.path, size - length.add)
        contents = part("body", body, in_body, forged) + tail
        if packet.pads and not tail:
            contents = self._shortened(contents, header)
            size += len(contents) - packet.body_size
        if length and length.field and length.field.part == "header":
            in_header = with_value(in_header, length.field.path, size - length.add)
        start, end = part("header", header, in_header, forged), part("footer", footer, {}, forged)
        if checksum:
            total, path = (
                self._framer.checksum(packet.kind, start + contents + end, len(end)),
                checksum.field.path,
            )
            if checksum.field.part == "header":
                start = part("header", header, with_value(in_header, path, total), forged)
            else:
                end = part("footer", footer, with_value({}, path, total), forged)
        frame = start + contents + end
        if not forged and not self._framer.reads_as(frame, packet.kind, len(packed_items)):
            raise self._misread(frame)
        return on_the_wire(self._stream.framing, frame) if self._stream.framing else frame

    def _item_values(self, items: Any) -> list[Any]:
        layout = self._packet.plan.item
        if isinstance(items, (str, Mapping, Record)) or not isinstance(items, Iterable):
            raise EncodeError(f"items must be a list, with one for each item, not {shown(items)}")
        values, names = list(items), list(field_names(layout)) if layout else []
        if values and not layout:
            raise EncodeError(f"{self._title} has no items")
        if len(names) == 1:
            return [
                one if isinstance(one, (Mapping, Record)) else {names[0]: one} for one in values
            ]
        return values

    def _items(self, items: Any) -> list[bytes]:
        codec, packed = self._packet.item, list[bytes]()
        for item in self._item_values(items):
            assert codec
            try:
                packed.append(codec.pack(item))
            except EncodeError as error:
                raise EncodeError(f"item {len(packed)}: {error}", error.field) from None
        return packed

    def _refuse_values(self, part: Part, values: Values) -> None:
        if values is not None and (not isinstance(values, Mapping) or values):
            raise EncodeError(f"{self._title} has no {part}, so it takes no values for one")

    def _no_rest(self) -> EncodeError:
        return EncodeError(f"{self._title} has no rest; declare it with rest: true")

    def _shortened(self, body: bytes, header: Values) -> bytes:
        """Without the zeros at its end, as far as a fixed length or the given header's asks."""
        length = self._packet.plan.length
        if length is None or (length.field and length.field.part == "body"):
            return body
        stated = value_in(header, length.field.path) if length.field else 0
        if not isinstance(stated, int):
            return body
        kept = stated + length.add - self._stream.header_size - self._stream.footer_size
        return body[:kept] if kept > 0 and not any(body[kept:]) else body

    def _part(self, part: Part, values: Values, fills: Fills, forged: list[Path]) -> bytes:
        data = self._with_fills(part, values, fills, forged)
        if part in self._raw_selected and (codec := self._codecs[part]) and not forged:
            return codec.raw.pack(codec.raw.unpack(data), **self._raw_selected[part])
        return data

    def _with_fills(self, part: Part, values: Values, fills: Fills, forged: list[Path]) -> bytes:
        codec = self._codecs[part]
        if codec is None:
            self._refuse_values(part, values)
            return b""
        try:
            if values is None:
                return codec.pack(fills)
            if not fills:
                return codec.pack(values)
            if isinstance(values, Mapping) and not fills.keys().isdisjoint(values):
                return self._in_agreement(codec, values, fills, forged)
            return codec.pack(values, **fills)
        except EncodeError as error:
            if part == "body":
                raise
            field = f"{part}.{error.field}" if error.field else None
            raise EncodeError(f"{part}: {error}", field) from None

    def _in_agreement(
        self, codec: Codec[Any], values: Mapping[str, Any], fills: Fills, forged: list[Path]
    ) -> bytes:
        """A record's fields are written over. A mapping's must agree, for each was asked for."""
        record, stale = codec.unpack(codec.pack(merged(fills, values))), Fills()
        for path, value in flattened(fills):
            found, name = value_in(record, path), ".".join(path)
            if found == value or found is None:
                continue
            if any(isinstance(value_in(values, path[:n]), Record) for n in range(len(path))):
                stale = with_value(stale, path, value)
            elif self._stream.check == "none":
                forged.append(path)
            else:
                must = f"but must be {shown(value)} in this frame; leave it out"
                raise EncodeError(f"{name}: is given as {shown(found)}, {must}", name)
        return codec.pack(record, **stale)

    def _misread(self, frame: bytes) -> EncodeError:
        """Why the frame would not be read as what it was made from."""
        packet, length = self._packet, self._packet.plan.length
        if length and not length.field and len(frame) != length.add:
            must = f"must be {counted(length.add, 'byte')} long"
            return EncodeError(f"{self._title} {must}, but its parts make {len(frame)}")
        read = Candidate(self._stream, frame, 0, len(frame))
        for selector in (*packet.header_selectors, *packet.body_selectors):
            field = selector.field
            record = frame[read.header_size :] if field.part == "body" else frame
            if isinstance(field, PartField) and not holds(selector, record):
                return EncodeError(
                    f"{field.column}: is {field.conversion.text(field.raw(record))}, but must be "
                    f"{field.conversion.set_text(selector.numbers)} in {self._title}",
                    field.column,
                )
        if read.bad:
            return EncodeError(f"the frame would be bad: {read.bad.reason}", read.bad.field)
        if read.packet is not packet:
            name = (read.packet and read.packet.name) or "no packet"
            return EncodeError(f"{self._title} would be read as {name}, by its selectors")
        if read.size != len(frame):
            return EncodeError(f"{self._title} would be read as {counted(read.size, 'byte')} long")
        return EncodeError("the rest would be read as more items; give the packet a count")


def _missing_bits(field: FrameField, numbers: NumberSet) -> int | None:
    """Of the least of `numbers`, if they all mean that the field has no value."""
    if isinstance(field, PartField) and field.plan.missing:
        storable = numbers & field.conversion.storable
        if storable and not storable - field.plan.missing:
            return field.conversion.encoding.raw(storable.least)
    return None


def _only_value(field: FrameField, numbers: NumberSet) -> Any:
    if isinstance(field, WalkedField) and isinstance(term := field.expression.term, Selected):
        texts = () if term.negated or isinstance(term.members, NumberSet) else term.members
        return texts[0] if len(texts) == 1 else None
    ends = numbers.least, numbers.most
    if conversion := field.conversion:
        if not (writable := numbers & conversion.storable):
            return None
        ends = conversion.extremes(writable)
    return ends[0] if ends[0] == ends[1] else None


def bytes_of(rest: Any) -> bytes:
    try:
        with byte_view(rest) as view:
            return view.tobytes()
    except DecodeError as error:
        raise EncodeError(f"rest: {error}") from None
