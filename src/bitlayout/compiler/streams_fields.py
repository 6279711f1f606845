"""The fields that a stream's keys name. Each function raises `BadKey` for one that can't serve."""

import re
from collections.abc import Iterator, Mapping

from bitlayout.compiler import streams_frames as frames
from bitlayout.compiler.checksums import algorithm_of
from bitlayout.compiler.leaves import leaves
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.report import BadKey
from bitlayout.compiler.selectors import find_selector, head_of, selecting_numbers
from bitlayout.compiler.sequences.frames import BODY, FOOTER, HEADER, ITEMS, REST
from bitlayout.compiler.sequences.tree import Reference, Seek, SequencePlan, Within
from bitlayout.compiler.streams_plan import (
    MOST_FRAME_BYTES,
    OFFSET,
    SIZE,
    USUAL_FRAME_BYTES,
    FrameChecksum,
    FrameField,
    FrameLength,
    Layout,
    PacketPlan,
    PacketSelector,
    Part,
    PartField,
    column_name,
    field_names,
    fixed_start,
    size_of,
)
from bitlayout.compiler.streams_walks import Walks
from bitlayout.schema.sets import Members
from bitlayout.schema.streams import FrameChecksumSchema, LengthSchema, PacketSchema, StreamSchema
from bitlayout.wording import counted, listed, shown, suggestion

Parts = Mapping[Part, Layout | None]

_ADD_A_LENGTH = "as in length: {field: size, add: 4}, or give the stream a 'framing'"
# A field and a number to add, which take no walk to work out.
_SUM = re.compile(r" *([^\W\d]\w*) *(?:([-+]) *([1-9][0-9]{0,9}) *)?")
# A frame's checksum is computed, so nothing else may say what its field holds or means.
_NOT_ON_A_CHECKSUM = (
    "enum", "encoding", "scale", "offset", "polynomial", "missing", "const", "min", "max",
    "checksum",
)  # fmt: skip


def _found(name: str, parts: Parts, order: tuple[Part, ...], key: str | None) -> PartField | Part:
    """The field in the first part of `order` that has it; or that part, if its place varies."""
    layouts = {part: layout for part in order if (layout := parts.get(part))}
    refusal = None
    for part, layout in layouts.items():
        if head := head_of(name, field_names(layout)):
            fixed = fixed_start(layout)
            if fixed is None or head not in fixed.fields:
                return part
            try:
                field = find_selector(fixed.fields, name).field
            except ValueError as error:
                refusal = refusal or str(error)
            else:
                return PartField(part, _path_to(name, fixed), fixed, field)
    if not layouts:
        places = listed(part for part in order if part in parts)
        raise BadKey(key, f"{shown(name)} must be a field of the {places}, but there is none")
    hint = suggestion(name, [known for layout in layouts.values() for known in field_names(layout)])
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


def selectors_of(name: str, members: Members, parts: Parts, walks: Walks) -> list[PacketSelector]:
    """The selector, after those of the arm that it is in."""
    order: tuple[Part, ...] = ("header", "body")
    is_a_field = any((one := parts[part]) and head_of(name, field_names(one)) for part in order)
    for part in ("preamble", *order):
        if name.startswith(f"{part}.") and not is_a_field:
            name, order = name.removeprefix(f"{part}."), (part,)
            break
    field = _found(name, parts, order, None)
    if not isinstance(field, PartField):
        return [walks.selector(field, name, members)]
    if field.conversion.value_type in (str, bytes) and field.part != "preamble":
        return [walks.selector(field.part, name, members)]
    try:
        selectors = [PacketSelector(field, selecting_numbers(field.plan, members))]
    except ValueError as error:
        raise BadKey(None, str(error)) from None
    for other, numbers in reversed(list(field.plan.when.items())):
        selector = _found(other, parts, (field.part,), None)
        assert isinstance(selector, PartField)
        selectors.insert(0, PacketSelector(selector, numbers))
    return selectors


def count_of(packet: PacketSchema, parts: Parts, walks: Walks) -> FrameField:
    assert packet.count is not None
    if packet.items is None:
        raise BadKey(None, "counts the items, but there are none; add 'items', or drop it")
    field = _found(packet.count, parts, ("body",), None)
    return _number(field, None) if isinstance(field, PartField) else walks.count(packet.count)


def length_of(stated: int | str | LengthSchema, parts: Parts, walks: Walks) -> FrameLength:
    if isinstance(stated, int):
        least = max(1, size_of(parts["header"]) + size_of(parts["footer"]))
        if stated < least:
            message = f"a frame takes at least {counted(least, 'byte')}, not {shown(stated)}"
            raise BadKey(None, f"{message}; the length counts the header and the footer too")
        if stated > USUAL_FRAME_BYTES:
            raise BadKey(None, f"{shown(stated)} is past the limit of 1 MiB for a frame")
        return FrameLength(None, stated, stated)
    if isinstance(stated, LengthSchema):
        name, add, key = stated.field, stated.add, "field"
    elif found := _SUM.fullmatch(stated):
        name, add, key = found[1], int(f"{found[2] or ''}{found[3] or 0}"), None
    else:
        return FrameLength(walks.length(stated), 0, USUAL_FRAME_BYTES)
    field = _found(name, parts, ("header", "body"), key)
    if not isinstance(field, PartField):
        return FrameLength(walks.number(field, name, key), add, USUAL_FRAME_BYTES)
    plan, most = _number(field, key).plan, USUAL_FRAME_BYTES
    if plan.schema.max is not None and plan.bounds:
        most = plan.conversion.extremes(plan.bounds)[1] + add
    return FrameLength(field, add, max(0, min(most, MOST_FRAME_BYTES)))


def refuse_no_length() -> None:
    raise BadKey(None, f"'length' is missing; write it {_ADD_A_LENGTH}")


def refuse_unfit_parts(stream: StreamSchema, parts: Parts) -> None:
    if parts["preamble"] and stream.framing == "datagram":
        raise BadKey("preamble", "datagrams have no preamble; drop it")
    if isinstance(parts["preamble"], SequencePlan):
        raise BadKey("preamble", "must be of fixed size; drop sequential: true")


def refuse_open_ends(ends: SequencePlan) -> None:
    if frames.needs_its_end(frames.part_of(ends, HEADER)):
        message = "is read before the frame's end is known, so it can't use remaining() or seek"
        raise BadKey("header", message)
    if frames.sizes_itself(frames.part_of(ends, FOOTER)):
        message = "is found from the frame's end, so only the header's fields may set its size"
        raise BadKey("footer", f"{message}, as in when: parent.is_signed")


def refuse_unclear_contents(packet: PacketPlan, has_an_end: bool) -> None:
    """With no length and no framing, only the frame's own parts can say where it ends."""
    schema, contents = packet.schema, packet.contents
    is_uncounted = schema.items is not None and schema.count is None
    if contents and schema.pad:
        raise BadKey("pad", "is only for a body and items of fixed size; drop it")
    if is_uncounted and schema.rest and isinstance(packet.item, SequencePlan):
        raise BadKey("rest", "can't be told from one more item, since those vary; add a 'count'")
    open_ends = {"rest": schema.rest, "pad": schema.pad, "items": is_uncounted}
    for key, part in (("body", BODY), ("items", ITEMS)) if contents else ():
        open_ends[key] = open_ends.get(key) or frames.needs_its_end(frames.part_of(contents, part))
    for key in (key for key, is_open in open_ends.items() if is_open and not has_an_end):
        remedy = "a 'count' or a 'length'" if key == "items" and is_uncounted else "a 'length'"
        raise BadKey(key, f"nothing says where the frame ends; add {remedy}, {_ADD_A_LENGTH}")


def checksum_of(stated: FrameChecksumSchema, parts: Parts) -> FrameChecksum:
    if stated.field is None or stated.algorithm is None:
        missing = "field" if stated.field is None else "algorithm"
        example = "{field: crc, algorithm: CRC-16/MODBUS}"
        raise BadKey(None, f"{missing!r} is missing; write it as in {example}")
    header, footer = parts["header"], parts["footer"]
    if all(part and stated.field in field_names(part) for part in (header, footer)):
        raise BadKey("field", f"{stated.field!r} is in both the header and the footer; rename one")
    found = _found(stated.field, parts, ("footer", "header"), "field")
    if not isinstance(found, PartField):
        raise BadKey("field", f"{stated.field!r} must come before all that varies in the {found}")
    field = _number(found, "field")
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
    if body is None or not any(name.startswith((*parts, "frame")) for name in field_names(body)):
        return
    taken = {OFFSET, SIZE, ITEMS, REST}
    for part in ("header", "footer"):
        taken |= {column_name(part, column) for column, _ in _columns(parts[part])}
    for column, field in _columns(body):
        if column in taken:
            message = f"a table has the column {column!r} already"
            raise BadKey(None, f"{message}; rename the body's field {field!r}")


def _columns(layout: Layout | None) -> Iterator[tuple[str, str]]:
    """Each with the field that it is or is in."""
    if isinstance(layout, Plan):
        yield from ((leaf.name, leaf.chain[0].name) for leaf in leaves(layout))
    for step in layout.steps if isinstance(layout, SequencePlan) else ():
        if step.run:
            yield from _columns(step.run.plan)
        else:
            name = step.names[0]
            inner = step.node.inner if isinstance(step.node, (Within, Seek)) else step.node
            yield name, name
            nested = field_names(inner.plan) if isinstance(inner, Reference) else ()
            yield from ((f"{name}.{column}", name) for column in nested)
