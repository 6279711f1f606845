"""Concrete containers as a stream's packets, after the CCSDS primary header that they share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bitlayout.importers.imported import Imported, Keys, unused
from bitlayout.importers.xtce.criteria import Restriction
from bitlayout.importers.xtce.entries import Contents
from bitlayout.importers.xtce.layouts import Layout, Placed, placed
from bitlayout.importers.xtce.shapes import Entry, Group, Path, width_of
from bitlayout.importers.xtce.tree import Item, Untaken
from bitlayout.importers.xtce.types import FieldType
from bitlayout.wording import listed

# A CCSDS primary header ends in the number of bytes after it, less one.
_HEADER_BITS = 48
_APID_BITS, _LENGTH_BITS = (5, 16), (32, _HEADER_BITS)
_UNCOUNTED_BYTES = _HEADER_BITS // 8 + 1

# What a header's entry is, whichever packet's it is: its parameter or member, and its first bit.
_Identity = tuple[Item | str, int | None]


class Packet(NamedTuple):
    container: Item
    root: Item
    # How many of the entries are the root's.
    root_entries: int
    contents: Contents
    restriction: Restriction

    @property
    def root_header(self) -> tuple[_Identity, ...]:
        """Packets that agree in this share a stream."""
        own = _in_header(self.contents.entries[: self.root_entries])
        ends = [(one.start or 0) + (width_of(one.entry.shape) or 0) for one in own]
        count = ends.index(_HEADER_BITS) + 1 if _HEADER_BITS in ends else len(own)
        return tuple(map(_identity, own[:count]))


def _identity(one: Placed) -> _Identity:
    return one.entry.key, one.start


def _cut_at_the_header(entries: Iterable[Placed]) -> Iterator[Placed]:
    """An aggregate that lies across the header's end gives way to its members."""
    for entry, name, start in entries:
        shape = entry.shape
        if (
            start is None
            or not (isinstance(shape, Group) and entry.end is not None)
            or not start < _HEADER_BITS < start + (shape.width or 0)
        ):
            yield Placed(entry, name, start)
            continue
        yield from _cut_at_the_header(
            Placed(one, f"{name}.{one.name}", None if one.start is None else start + one.start)
            for one in shape.entries
        )


def _is_in_header(one: Placed) -> bool:
    return one.start is not None and one.start < _HEADER_BITS


def _in_header(entries: Iterable[Entry]) -> list[Placed]:
    return list(filter(_is_in_header, _cut_at_the_header(placed(entries))))


def _values(header: Iterable[Placed]) -> dict[tuple[int, int], Path]:
    """Each single value of the header, by its first bit and its end."""
    found: dict[tuple[int, int], Path] = {}
    for entry, _, start in header:
        shape, start = entry.shape, start or 0
        inner = _values(placed(shape.entries)) if isinstance(shape, Group) else {}
        for (first, end), path in (inner or {(0, width_of(shape) or 0): ()}).items():
            found.setdefault((start + first, start + end), (entry, *path))
    return found


def header_flaw(contents: Contents) -> str:
    header = _in_header(contents.entries)
    values = _values(header)
    reach = max((end for _, end in values), default=0)
    if contents.stop and reach < _HEADER_BITS and len(header) == len(contents.entries):
        return f"{contents.stop[0].path} is in the header, but {contents.stop[1]}"
    length = values.get(_LENGTH_BITS)
    is_declared = length is not None and isinstance(length[-1].shape, FieldType)
    is_left_free = reach <= _LENGTH_BITS[0] and _APID_BITS in values
    is_fixed = all(one.entry.is_fixed for one in header)
    if reach > _HEADER_BITS or not is_fixed or not (is_declared or is_left_free):
        return f"its first {_HEADER_BITS} bits don't end in a 16-bit length, as CCSDS has it"
    return ""


def add_stream(imported: Imported, packets: list[Packet]) -> None:
    root = packets[0].root
    with imported.within(root.origin):
        header = _header_of(imported, packets)
    values = _values(one for packet in packets for one in _in_header(packet.contents.entries))
    if _APID_BITS not in values:
        imported.warn(root.origin, "it has no 11-bit APID, but its packets are framed as CCSDS")
    if path := _shared_length(packets):
        length = header.stored_name(path)
    else:
        at = f"{_LENGTH_BITS[0]}:{_HEADER_BITS - 1}"
        view = {"view": "length"} if _LENGTH_BITS in values else {}
        length = header.add_own("data_length", {"at": at, **view})
    by_name: Keys = {}
    for packet in packets:
        container = packet.container
        name = unused(container.name, by_name)
        imported.note_renamed(container.origin, container.name, name)
        try:
            with imported.within(container.origin):
                by_name[name] = _packet_keys(imported, name, packet, header)
        except Untaken as cause:
            imported.warn(container.origin, f"left out: its restriction can't be taken: {cause}")
    stream = {
        "header": imported.add_layout(
            f"{root.name}_header", header.keys(_HEADER_BITS), root.origin
        ),
        "length": {"field": length, "add": _UNCOUNTED_BYTES},
        "packets": by_name,
    }
    imported.add_stream("packets", stream, root.origin)


def _shared_length(packets: list[Packet]) -> Path | None:
    """The parameter that holds the length, if every packet has the same."""
    paths = [_values(_in_header(one.contents.entries)).get(_LENGTH_BITS) for one in packets]
    keys = {path if path is None else tuple(entry.key for entry in path) for path in paths}
    return paths[0] if len(keys) == 1 else None


def _header_of(imported: Imported, packets: list[Packet]) -> Layout:
    """Some containers have parameters of their own in it. Those are views of its bits."""
    header, known = Layout(imported, is_sequential=False), dict[_Identity, Entry]()
    own = [_in_header(packet.contents.entries) for packet in packets]
    users = Counter(identity for entries in own for identity in set(map(_identity, entries)))
    shared = {identity for identity, count in users.items() if count == len(packets)}
    for is_shared in (True, False):
        for packet, entries in zip(packets, own, strict=True):
            for one in (one for one in entries if (_identity(one) in shared) == is_shared):
                if (first := known.setdefault(_identity(one), one.entry)) is not one.entry:
                    header.add_same(one.entry, first)
                elif header.has((first,)):
                    continue
                elif is_shared:
                    header.add(one)
                else:
                    when = _selectors(header, packet) if users[_identity(one)] == 1 else {}
                    view = unused(one.name, header.fields)
                    header.add(one, more={"view": view, "when": when or None})
    return header


def _selectors(layout: Layout, packet: Packet) -> Keys:
    """Those of the packet's restriction that are fields of the layout."""
    own = (one for one in packet.restriction.items() if layout.has(one[0]))
    return dict(layout.selector(path, numbers) for path, numbers in own)


def _packet_keys(imported: Imported, name: str, packet: Packet, header: Layout) -> Keys:
    entries = [
        one._replace(start=None if one.start is None else one.start - _HEADER_BITS)
        for one in _cut_at_the_header(placed(packet.contents.entries))
        if not _is_in_header(one)
    ]
    body, keys = _layout_of(imported, packet, entries, header)
    for path in packet.restriction:
        if not (header.has(path) or body.has(path)):
            raise Untaken(f"{path[-1].name} is left to frame.rest")
    when = _selectors(header, packet) | _selectors(body, packet)
    own: Keys = {"description": keys["description"], "rest": True, "when": when or None}
    if body.fields:
        own["body"] = imported.add_layout(name, keys, packet.container.origin)
    return own


def add_whole_layout(imported: Imported, packet: Packet) -> None:
    """For a container that is no packet of the stream, such as a table in memory."""
    container = packet.container
    with imported.within(container.origin):
        entries = placed(packet.contents.entries)
        layout, keys = _layout_of(imported, packet._replace(restriction={}), entries, None)
    if layout.fields:
        imported.add_layout(container.name, keys, container.origin)


def _layout_of(
    imported: Imported, packet: Packet, entries: list[Placed], header: Layout | None
) -> tuple[Layout, Keys]:
    """Of as many of the entries as one layout can hold."""
    stop, after_stop = packet.contents.stop, packet.contents.after_stop
    with_raw: set[Entry] = set()
    while True:
        is_sequential = not all(one.entry.is_fixed for one in entries)
        layout, count, done = Layout(imported, is_sequential, header, with_raw), len(with_raw), 0
        # A selector's name is looked up in the header first, so a body must not reuse one.
        layout.avoid(header.fields if header else ())
        try:
            for one in entries:
                layout.add(one)
                done += 1
        except Untaken as cause:
            # What comes before the first entry that varies is a fixed layout, which takes anything.
            done = max(done, [one.entry.is_fixed for one in entries].index(False))
            later = [one.name for one in entries[done + 1 :]]
            after_stop = [*later, *([stop[0].path] if stop else []), *after_stop]
            stop = packet.container.origin.of(entries[done].name), str(cause)
            entries = entries[:done]
            continue
        _selectors(layout, packet)
        if len(with_raw) == count:
            break
    end = max(((one.start or 0) + (width_of(one.entry.shape) or 0) for one in entries), default=0)
    if stop:
        others = f", with {listed(after_stop, 'and')}" if after_stop else ""
        imported.warn(stop[0], f"{stop[1]}, so it is left to frame.rest{others}")
        # The rest starts at a whole byte, and the bits before that must not be lost.
        if phase := layout.cursor.phase if layout.cursor else end % 8:
            at = None if layout.cursor else end
            layout.add_own("first_bits_of_rest", {"at": at, "width": 8 - phase})
    return layout, layout.keys(end + -end % 8) | {"description": packet.container.description}
