"""XTCE telemetry: a layout for each concrete container, and the stream `packets` of them all."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.importers.imported import Imported, Keys, Origin, unused
from bitlayout.importers.number_sets import members_of
from bitlayout.importers.xtce.criteria import Restriction, all_of, restriction_of
from bitlayout.importers.xtce.entries import Contents, Entry, Walker
from bitlayout.importers.xtce.tree import CONTAINERS, PARAMETERS, Item, Tree, Untaken
from bitlayout.numeric import IntType
from bitlayout.schema import limits
from bitlayout.wording import listed

# A CCSDS primary header ends in the number of bytes after it, less one.
_HEADER_BITS, _LENGTH_START = 48, 32
_APID_BITS = (5, 16)
_UNCOUNTED_BYTES = _HEADER_BITS // 8 + 1
_ORDERS = {"byte_order": "big", "bit_order": "msb0"}
_RAGGED_LITTLE_ENDIAN = (
    "is little-endian, but not whole aligned bytes; it is placed from the top of a byte, as XTCE "
    "has it, where Yamcs would place it from the bottom"
)


class _Packet(NamedTuple):
    container: Item
    root: Item
    contents: Contents
    restriction: Restriction

    @property
    def header(self) -> tuple[tuple[Item, int], ...]:
        entries = self.contents.entries
        return tuple((one.parameter, one.start) for one in entries if one.start < _HEADER_BITS)


def read(paths: list[Path]) -> Imported:
    imported = Imported(paths)
    packets = list(_Containers(Tree(paths), imported).packets())
    headers = Counter(packet.header for packet in packets if not _header_flaw(packet.contents))
    commonest = max(headers, key=headers.__getitem__, default=None)
    kept = []
    for packet in packets:
        if flaw := _header_flaw(packet.contents):
            imported.warn(packet.container.origin, f"left out: {flaw}")
        elif packet.header != commonest:
            imported.warn(packet.container.origin, "left out: its header is not that of the others")
        else:
            kept.append(packet)
    if kept:
        _add_stream(imported, kept)
    else:
        cause = "no concrete SequenceContainer starts with a CCSDS header"
        imported.warn(Origin("", str(paths[0])), cause)
    return imported


def _header_flaw(contents: Contents) -> str:
    header = [entry for entry in contents.entries if entry.start < _HEADER_BITS]
    if contents.stop and contents.position < _HEADER_BITS:
        return f"{contents.stop[0].path} is in the header, but {contents.stop[1]}"
    if any(entry.end > _HEADER_BITS for entry in header) or not any(map(_is_length, header)):
        return f"its first {_HEADER_BITS} bits don't end in a 16-bit length, as CCSDS has it"
    return ""


def _is_length(entry: Entry) -> bool:
    return (entry.start, entry.end) == (_LENGTH_START, _HEADER_BITS)


class _Containers:
    """The tree of containers that inherit from each other."""

    def __init__(self, tree: Tree, imported: Imported) -> None:
        self._tree, self._imported, self._walker = tree, imported, Walker(tree)
        self._roots: list[Item] = []
        self._derived: dict[Item, list[Item]] = {}
        self._included: set[Item] = set()
        # Why each container is no packet, until it is found to be one.
        self._unreached: dict[Item, str] = {}
        for container in tree.items[CONTAINERS]:
            self._link(container)

    def _link(self, container: Item) -> None:
        for entry in container.element.iterfind("EntryList/ContainerRefEntry"):
            with suppress(Untaken):  # The entry gets its own warning.
                self._included.add(
                    self._tree.find(CONTAINERS, entry.get("containerRef"), container)
                )
        try:
            base = self._tree.base_of(container)
        except Untaken as cause:
            self._unreached[container] = str(cause)
            return
        if base is None:
            self._roots.append(container)
        else:
            self._derived.setdefault(base, []).append(container)
            self._unreached[container] = f"so is its base, {base.name}"

    def packets(self) -> Iterator[_Packet]:
        """A derived container comes before its base, and one that takes all comes last."""
        roots = [root for root in self._roots if root in self._derived]
        roots += [
            root for root in self._roots if root not in self._derived and root not in self._included
        ]
        for root in roots:
            yield from self._below(
                _Packet(root, root, self._walker.extended(Contents(), root), {}), 0
            )
        for container, cause in self._unreached.items():
            self._imported.warn(container.origin, f"left out: {cause}")

    def _below(self, base: _Packet, depth: int) -> Iterator[_Packet]:
        for container in self._derived.get(base.container, ()):
            try:
                if depth >= limits.NESTING:
                    raise Untaken(f"it is {limits.TOO_DEEP}")
                packet = self._restricted(base, container)
            except Untaken as cause:
                self._unreached[container] = str(cause)
                continue
            del self._unreached[container]
            yield from self._below(packet, depth + 1)
        is_abstract = base.container.element.get("abstract", "").strip().lower() in ("true", "1")
        is_a_part = base.container in self._included and _header_flaw(base.contents)
        if not (is_abstract or is_a_part):
            yield base

    def _restricted(self, base: _Packet, container: Item) -> _Packet:
        contents = self._walker.extended(base.contents, container)
        inherited = len(base.contents.entries)
        # Of a parameter that repeats, the base's last one counts.
        order = [*reversed(range(inherited)), *range(inherited, len(contents.entries))]

        def lookup(reference: str) -> tuple[int, Entry]:
            parameter = self._tree.find(PARAMETERS, reference, container)
            for index in order:
                if contents.entries[index].parameter == parameter:
                    return index, contents.entries[index]
            raise Untaken(f"{reference} has no fixed place in it")

        restriction = base.restriction
        for criteria in container.element.iterfind("BaseContainer/RestrictionCriteria"):
            try:
                restriction = all_of([restriction, restriction_of(criteria, lookup)])
            except Untaken as cause:
                raise Untaken(f"its restriction can't be taken: {cause}") from None
        if not all(restriction.values()):
            raise Untaken("no packet can meet its restrictions")
        return _Packet(container, base.root, contents, restriction)


class _Layout:
    """The fields of the header or of a body."""

    def __init__(self, imported: Imported, first_bit: int, header: "_Layout | None" = None) -> None:
        self.fields: Keys = {}
        self._imported, self._first_bit = imported, first_bit
        # A selector's name is looked up in the header first, so a body must not reuse one.
        self._names: Keys = dict(header.fields) if header else {}
        self._name_at: dict[tuple[Item, int], str] = {}
        self._views: dict[str, str] = {}

    def add(self, entry: Entry) -> None:
        parameter, type, origin = entry.parameter, entry.type, entry.parameter.origin
        for omission in type.omissions:
            self._imported.warn(origin, omission)
        if type.states_little_endian and (entry.start % 8 or type.width % 8) and not type.why_raw:
            self._imported.warn(origin, _RAGGED_LITTLE_ENDIAN)
        name, why_raw = parameter.name, type.why_raw
        if entry.is_misaligned and type.keys["type"] == "text":
            why_raw = why_raw or "its text starts within a byte"
        elif entry.is_misaligned:
            self._imported.note(origin, "starts within a byte, so it reads as a number")
        if why_raw:
            name = unused(f"{name}_raw", self._names)
            what = "stored value" if type.is_decoded and not entry.is_misaligned else "bits"
            self._imported.warn(origin, f"{why_raw}; it is now {name!r}, which has its {what}")
        keys = entry.keys(self._first_bit)
        is_signed = keys.get("type") == "int" or keys.get("encoding") not in (None, "bcd")
        labels = [(label.name, label.first, label.description) for label in type.labels]
        keys["enum"], keys["label_descriptions"] = self._imported.described_enum(
            labels, IntType(type.width, is_signed), origin
        )
        keys["description"] = parameter.description
        name = self._imported.add_field(self._names, name, keys, origin)
        self.fields[name], self._name_at[parameter, entry.start] = self._names[name], name

    def selector(self, entry: Entry, numbers: NumberSet) -> tuple[str, list[object]]:
        """A field that selects, and its values for these stored numbers."""
        if entry.type.keys.get("type") == "bool" and entry.type.width == 1:
            return self._name_at[entry.parameter, entry.start], members_of(numbers, bool)
        return self.stored(entry), members_of(numbers)

    def stored(self, entry: Entry) -> str:
        """The field that reads as the entry's stored number: its own, or else a view of it."""
        name = self._name_at[entry.parameter, entry.start]
        keys = self.fields[name]
        if "polynomial" not in keys and keys.get("type") != "bool":
            return name
        if name not in self._views:
            view = {key: keys[key] for key in ("at", "byte_order", "encoding") if key in keys}
            view |= {"type": "int" if keys.get("type") == "int" else "uint", "view": "raw"}
            self._views[name] = unused(f"{name}_raw", self._names)
            self.fields[self._views[name]] = self._names[self._views[name]] = view
        return self._views[name]


def _add_stream(imported: Imported, packets: list[_Packet]) -> None:
    header, root = _Layout(imported, 0), packets[0].root
    entries = [entry for entry in packets[0].contents.entries if entry.start < _HEADER_BITS]
    with imported.within(root.origin):
        for entry in entries:
            header.add(entry)
    if _APID_BITS not in [(entry.start, entry.end) for entry in entries]:
        imported.warn(root.origin, "it has no 11-bit APID, but its packets are framed as CCSDS")
    length = header.stored(next(filter(_is_length, entries)))
    by_name: Keys = {}
    for packet in packets:
        name = unused(packet.container.name, by_name)
        imported.note_renamed(packet.container.origin, packet.container.name, name)
        with imported.within(packet.container.origin):
            by_name[name] = _packet_keys(imported, name, packet, header)
    layout = {**_ORDERS, "width": _HEADER_BITS, "fields": header.fields}
    stream = {
        "header": imported.add_layout(f"{root.name}_header", layout, root.origin),
        "length": {"field": length, "add": _UNCOUNTED_BYTES},
        "packets": by_name,
    }
    imported.add_stream("packets", stream, root.origin)


def _packet_keys(imported: Imported, name: str, packet: _Packet, header: _Layout) -> Keys:
    contents, body = packet.contents, _Layout(imported, _HEADER_BITS, header)
    entries = [entry for entry in contents.entries if entry.start >= _HEADER_BITS]
    for entry in entries:
        body.add(entry)
    end = max((entry.end for entry in entries), default=_HEADER_BITS)
    if contents.stop:
        origin, cause = contents.stop
        others = f", with {listed(contents.after_stop, 'and')}" if contents.after_stop else ""
        imported.warn(origin, f"{cause}, so it is left to frame.rest{others}")
        if end % 8:
            # The rest starts at a whole byte, and the bits before that must not be lost.
            leftover = {"at": end - _HEADER_BITS, "width": -end % 8}
            body.fields[unused("first_bits_of_rest", body.fields)] = leftover
    keys: Keys = {"description": packet.container.description, "rest": True}
    when = {}
    for index, numbers in packet.restriction.items():
        entry = contents.entries[index]
        selector, values = (header if entry.start < _HEADER_BITS else body).selector(entry, numbers)
        when[selector] = values
    if body.fields:
        width = end + -end % 8 - _HEADER_BITS
        layout = {
            **_ORDERS,
            "description": keys["description"],
            "width": width,
            "fields": body.fields,
        }
        keys["body"] = imported.add_layout(name, layout, packet.container.origin)
    return {**keys, "when": when or None}
