"""What `encode` does with a stream: one frame, from a packet's name and `NAME=VALUE` arguments."""

from typing import Any

from bitlayout.cli.sequence_values import TypedReader, nested_texts, path_named
from bitlayout.codec.codec import Codec, any_engine_of
from bitlayout.codec.record import binding_of
from bitlayout.compiler.sequences.frames import BODY, FOOTER, HEADER, ITEMS, REST
from bitlayout.compiler.streams_frames import packing_schema
from bitlayout.compiler.streams_plan import PacketPlan, field_names, still_named
from bitlayout.errors import EncodeError, UnknownLayoutError
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.streams.stream import Stream
from bitlayout.wording import shown, suggestion


def packed_frame(stream: Stream, name: str, assignments: list[str]) -> bytes:
    """The names are those of the packet's columns."""
    packet = next((packet for packet in stream.plan.packets if packet.name == name), None)
    if packet is None:
        hint = suggestion(name, stream.schema.packets)
        raise UnknownLayoutError(f"no packet {shown(name)}; {hint}")
    pairs = (assignment.partition("=")[::2] for assignment in assignments)
    try:
        texts = nested_texts((_path(stream, packet, column), text) for column, text in pairs)
        parts = _FrameReader(stream, packet).record(texts) if texts else {}
    except EncodeError as error:
        message = str(error).removeprefix(f"{BODY}.")
        is_of_an_end = message.startswith((HEADER, FOOTER))
        raise EncodeError(message.removeprefix("frame.") if is_of_an_end else message) from None
    return stream.pack(
        name,
        parts.get(BODY),
        header=parts.get(HEADER),
        items=parts.get(ITEMS, ()),
        rest=parts.get(REST, b""),
        footer=parts.get(FOOTER),
    )


def _path(stream: Stream, packet: PacketPlan, column: str) -> KeyPath:
    in_body = field_names(packet.body) if packet.body else {}
    path = path_named(column, in_body)
    if path[0] in in_body:
        return BODY, *path
    for part, layout in (("header", stream.plan.header), ("footer", stream.plan.footer)):
        if layout and column.startswith(f"{part}."):
            return f"frame.{part}", *path_named(column[len(part) + 1 :], field_names(layout))
    extras = {ITEMS: packet.item, REST: packet.schema.rest}
    if extras.get(joined := ".".join(map(str, path[:2]))):
        return joined, *path[2:]
    in_header = field_names(stream.plan.header) if stream.plan.header else {}
    columns = [*in_body, *(f"header.{name}" for name in in_header), *filter(extras.get, extras)]
    raise EncodeError(f"{packet.name} has no field {shown(column)}; {suggestion(column, columns)}")


class _FrameReader(TypedReader):
    def __init__(self, stream: Stream, packet: PacketPlan) -> None:
        named = still_named([*stream.plan.parts.values(), *packet.parts.values()])
        binding = binding_of(packing_schema(stream.plan, packet, False), stream.name, named)
        engine = any_engine_of(Codec(binding.cls))
        assert isinstance(engine, SequenceEngine)
        super().__init__(engine)
        self._item_fields = list(field_names(packet.item)) if packet.item else []

    def as_layout(self, value: Any, path: KeyPath) -> Any:
        """An item of one field may be just its value."""
        value = super().as_layout(value, path)
        is_an_item = len(path) == 2 and path[0] == ITEMS
        if is_an_item and len(self._item_fields) == 1 and not isinstance(value, dict):
            return {self._item_fields[0]: value}
        return value
