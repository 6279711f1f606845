"""The fields that a stream's keys name. Each function raises `BadKey` for one that can't serve."""

from collections.abc import Mapping

from bitlayout.compiler.checksums import algorithm_of
from bitlayout.compiler.leaves import leaves
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.report import BadKey
from bitlayout.compiler.selectors import find_selector, head_of, selecting_numbers
from bitlayout.compiler.streams_plan import (
    ITEMS,
    MOST_FRAME_BYTES,
    OFFSET,
    REST,
    SIZE,
    USUAL_FRAME_BYTES,
    FrameChecksum,
    FrameLength,
    PacketSelector,
    Part,
    PartField,
    column_name,
    size_of,
)
from bitlayout.schema.sets import Members
from bitlayout.schema.streams import FrameChecksumSchema, LengthSchema, PacketSchema
from bitlayout.wording import counted, listed, shown, suggestion

Parts = Mapping[Part, Plan | None]

# A frame's checksum is computed, so nothing else may say what its field holds or means.
_NOT_ON_A_CHECKSUM = (
    "enum", "encoding", "scale", "offset", "polynomial", "missing", "const", "min", "max",
    "checksum",
)  # fmt: skip


def _found(name: str, parts: Parts, order: tuple[Part, ...], key: str | None) -> PartField:
    """The field in the first part of `order` that has it."""
    layouts = {part: layout for part in order if (layout := parts.get(part))}
    refusal = None
    for part, layout in layouts.items():
        if head_of(name, layout.fields) is not None:
            try:
                field = find_selector(layout.fields, name).field
            except ValueError as error:
                refusal = refusal or str(error)
            else:
                return PartField(part, layout, field, _path_to(name, layout))
    if not layouts:
        places = listed(part for part in order if part in parts)
        raise BadKey(key, f"{shown(name)} must be a field of the {places}, but there is none")
    known = [known for layout in layouts.values() for known in layout.fields]
    hint = suggestion(name, known)
    raise BadKey(key, refusal or f"no field {shown(name)} in the {listed(layouts)}; {hint}")


def _path_to(name: str, layout: Plan) -> tuple[str, ...]:
    head = head_of(name, layout.fields)
    if head is None or head == name:
        return (name,)
    inner = layout.fields[head].inner
    assert inner
    return head, *_path_to(name.removeprefix(f"{head}."), inner)


def _number(field: PartField, key: str | None) -> PartField:
    plan = field.plan
    if plan.site.count is not None or plan.conversion.value_type is not int:
        raise BadKey(key, f"{field.name!r} must be a single integer, with no scale but a whole one")
    if plan.when:
        raise BadKey(key, f"{field.name!r} must be in every frame, so it can't have a 'when'")
    if plan.missing:
        raise BadKey(key, f"{field.name!r} must always have a value, so it can't have 'missing'")
    return field


def selectors_of(name: str, members: Members, parts: Parts) -> list[PacketSelector]:
    """The selector, after those of the arm that it is in."""
    order: tuple[Part, ...] = ("header", "body")
    is_a_field = any((layout := parts[part]) and head_of(name, layout.fields) for part in order)
    for part in ("preamble", *order):
        if name.startswith(f"{part}.") and not is_a_field:
            name, order = name.removeprefix(f"{part}."), (part,)
            break
    field = _found(name, parts, order, None)
    try:
        own = PacketSelector(field, selecting_numbers(field.plan, members))
    except ValueError as error:
        raise BadKey(None, str(error)) from None
    arm = [
        PacketSelector(_found(other, parts, (field.part,), None), numbers)
        for other, numbers in field.plan.when.items()
    ]
    return [*arm, own]


def count_of(packet: PacketSchema, parts: Parts) -> PartField:
    assert packet.count is not None
    if packet.items is None:
        raise BadKey(None, "counts the items, but there are none; add 'items', or drop it")
    return _number(_found(packet.count, parts, ("body",), None), None)


def length_of(stated: int | LengthSchema, parts: Parts) -> FrameLength:
    if isinstance(stated, int):
        least = max(1, size_of(parts["header"]) + size_of(parts["footer"]))
        if stated < least:
            message = f"a frame takes at least {counted(least, 'byte')}, not {shown(stated)}"
            raise BadKey(None, f"{message}; the length counts the header and the footer too")
        if stated > USUAL_FRAME_BYTES:
            raise BadKey(None, f"{shown(stated)} is past the limit of 1 MiB for a frame")
        return FrameLength(None, stated, stated)
    field = _number(_found(stated.field, parts, ("header", "body"), "field"), "field")
    most = USUAL_FRAME_BYTES
    if field.plan.schema.max is not None and field.plan.bounds:
        most = field.plan.conversion.extremes(field.plan.bounds)[1] + stated.add
    return FrameLength(field, stated.add, max(0, min(most, MOST_FRAME_BYTES)))


def require_an_end(packet: PacketSchema) -> None:
    """With no length and no framing, only the frame's own parts can say where it ends."""
    open_ends = {
        "rest": packet.rest,
        "pad": packet.pad,
        "items": packet.items is not None and packet.count is None,
    }
    for key, is_open in open_ends.items():
        if is_open:
            remedy = "a 'count' or a 'length'" if key == "items" else "a 'length'"
            raise BadKey(
                key,
                f"nothing says where the frame ends; add {remedy}, as in length: {{field: size, "
                "add: 4}, or give the stream a 'framing'",
            )


def checksum_of(stated: FrameChecksumSchema, parts: Parts) -> FrameChecksum:
    if stated.field is None or stated.algorithm is None:
        missing = "field" if stated.field is None else "algorithm"
        example = "{field: crc, algorithm: CRC-16/MODBUS}"
        raise BadKey(None, f"{missing!r} is missing; write it as in {example}")
    header, footer = parts["header"], parts["footer"]
    if header and footer and stated.field in header.fields and stated.field in footer.fields:
        raise BadKey("field", f"{stated.field!r} is in both the header and the footer; rename one")
    field = _number(_found(stated.field, parts, ("footer", "header"), "field"), "field")
    schema = field.plan.schema
    if schema.type != "uint":
        raise BadKey("field", f"{field.name!r} must be a uint to hold a checksum; drop its type")
    for key in _NOT_ON_A_CHECKSUM:
        if getattr(schema, key) is not None:
            raise BadKey("field", f"{field.name!r} holds the frame's checksum; drop its {key!r}")
    try:
        algorithm = algorithm_of(stated.algorithm, field.plan.site.width)
    except ValueError as error:
        raise BadKey("algorithm", str(error)) from None
    for key, place in (("start", stated.start), ("stop", stated.stop)):
        if place is not None and abs(place) > MOST_FRAME_BYTES:
            raise BadKey(key, f"{shown(place)} is outside any frame")
    start, stop = stated.start or 0, stated.stop
    if stop == 0 or (stop is not None and (start < 0) == (stop < 0) and start >= stop):
        raise BadKey("stop", f"the bytes {start}:{stop} are none, in a frame of any size")
    prefix, suffix = (bytes.fromhex(text or "") for text in (stated.prefix, stated.suffix))
    return FrameChecksum(field, algorithm, start, stop, bool(stated.zeroed), prefix, suffix)


def refuse_taken_columns(parts: Parts) -> None:
    body = parts["body"]
    if body is None or not any(name.startswith((*parts, "frame")) for name in body.fields):
        return
    taken = {OFFSET, SIZE, ITEMS, REST}
    for part, layout in parts.items():
        if layout and part in ("header", "footer"):
            taken |= {column_name(part, leaf.name) for leaf in leaves(layout)}
    for leaf in leaves(body):
        if leaf.name in taken:
            message = f"a table has the column {leaf.name!r} already; rename the body's field"
            raise BadKey(None, f"{message} {leaf.chain[0].name!r}")
