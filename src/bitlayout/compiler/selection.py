"""Picks entries of a map by name, by pattern or by address."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from bitlayout.compiler.compiled import Compiled
from bitlayout.errors import UnknownLayoutError
from bitlayout.numeric import round_up_div
from bitlayout.schema import literals
from bitlayout.schema.models import PlacementSchema
from bitlayout.wording import shown, suggestion

_STANDARD_ID_BITS = 11


def glob(pattern: str) -> Callable[[str], object]:
    """Only `*` and `?` are special, since brackets are an index."""
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]"))).match


def has_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def matching_names(pattern: str, names: Iterable[str]) -> list[str]:
    """The names that the first rule to find any finds, in their own order."""
    names = list(names)
    if pattern in names:
        return [pattern]
    wanted = pattern.casefold()
    stem = wanted.removesuffix(".")
    rules: tuple[Callable[[str], object], ...] = (
        lambda name: name == wanted,
        lambda name: name.startswith((f"{stem}.", f"{stem}[")),
        glob(wanted),
        lambda name: name.endswith(f".{wanted}"),
    )
    folded = [name.casefold() for name in names]
    for rule in rules:
        if found := [name for name, key in zip(names, folded, strict=True) if rule(key)]:
            return found
    return []


def address_in(text: str) -> int | None:
    """The address that `text` spells, if it does."""
    try:
        return literals.parse_integer(text)
    except ValueError:
        return None


def addresses_taken(compiled: Compiled, entry: PlacementSchema) -> int:
    """How many addresses a placed layout takes."""
    size = compiled.plans[entry.layout].shape.size
    return round_up_div(8 * size, compiled.schema.address_unit)


def is_frame_id(compiled: Compiled, entry: PlacementSchema) -> bool:
    """Whether its address is a CAN id, which has no extent."""
    has_database = any(path.suffix.lower() == ".dbc" for path in compiled.files)
    return entry.extended or (has_database and entry.address.bit_length() <= _STANDARD_ID_BITS)


def _covers(compiled: Compiled, entry: PlacementSchema, address: int) -> bool:
    if entry.mask is not None:
        return (entry.address ^ address) & entry.mask == 0
    if is_frame_id(compiled, entry):
        return False
    return entry.address <= address < entry.address + addresses_taken(compiled, entry)


def by_address(entries: Iterable[PlacementSchema]) -> list[PlacementSchema]:
    return sorted(entries, key=lambda entry: entry.address)


def select(compiled: Compiled, pattern: str | int, cover: bool = True) -> list[PlacementSchema]:
    """The entries that `pattern` stands for, in address order."""
    entries: Sequence[PlacementSchema] = compiled.schema.map
    if isinstance(pattern, int):
        starting = [entry for entry in entries if entry.address == pattern]
        if starting or not cover:
            return starting
        return by_address(entry for entry in entries if _covers(compiled, entry, pattern))
    names = set(matching_names(pattern, (entry.name for entry in entries)))
    if not names and (address := address_in(pattern)) is not None:
        return select(compiled, address, cover)
    return by_address(entry for entry in entries if entry.name in names)


class Selection(NamedTuple):
    """What a command's `SOURCE:NAME` stands for. `entries` are in address order."""

    entries: list[PlacementSchema]
    layouts: list[str]
    streams: list[str]
    # The entries were asked for and brought their layouts, rather than the other way round.
    is_of_places: bool = False


def selection_of(compiled: Compiled, name: str | None, cover: bool = True) -> Selection:
    """An exact name of any kind, or else placements as `select` finds them, or else layouts."""
    entries, plans, streams = compiled.schema.map, compiled.layouts, compiled.streams
    if name is None:
        return Selection(by_address(entries), list(plans), list(streams))
    # A layout that many registers share is named after one of them, which is what the name means.
    is_placement = any(entry.name == name for entry in entries)
    if not is_placement and (name in plans or name in streams):
        return selection_of_layouts(compiled, [name])
    if places := select(compiled, name, cover):
        layouts = list(dict.fromkeys(entry.layout for entry in places))
        return Selection(places, layouts, [], is_of_places=True)
    if names := matching_names(name, dict.fromkeys([*plans, *streams])):
        return selection_of_layouts(compiled, names)
    if "," in name and (parts := parts_of(name)):
        return _union([selection_of(compiled, part, cover) for part in parts])
    raise UnknownLayoutError(_nothing_found(compiled, name))


def parts_of(name: str) -> list[str]:
    """`USART1,RCC` is two selections."""
    return [part.strip() for part in name.split(",") if part.strip()]


def _union(parts: list[Selection]) -> Selection:
    entries = {entry.name: entry for part in parts for entry in part.entries}
    return Selection(
        by_address(entries.values()),
        list(dict.fromkeys(layout for part in parts for layout in part.layouts)),
        list(dict.fromkeys(stream for part in parts for stream in part.streams)),
        all(part.is_of_places for part in parts),
    )


def selection_of_layouts(compiled: Compiled, names: list[str]) -> Selection:
    """The layouts and streams of these names, with every placement of the layouts."""
    layouts = [name for name in names if name in compiled.plans or name in compiled.sequences]
    wanted = set(layouts)
    placed = by_address(entry for entry in compiled.schema.map if entry.layout in wanted)
    return Selection(placed, layouts, [name for name in names if name in compiled.streams])


def _nothing_found(compiled: Compiled, name: str) -> str:
    entries, address = compiled.schema.map, address_in(name)
    problem = f"no layout {shown(name)}" if address is None else f"nothing is at {shown(name)}"
    if (as_hex := address_in(f"0x{name}")) and select(compiled, as_hex, cover=False):
        return f"{problem}; did you mean the address {as_hex:#x}?"
    if holder := _holder_of_field(compiled, name):
        return f"{problem}; that is a field, so name what holds it: {holder}"
    if address is None:
        names = [*compiled.layouts, *compiled.streams, *(entry.name for entry in entries)]
        return f"{problem}; {_nearest_name(name, names)}"
    if not entries:
        return f"{problem}: the source has no map"
    nearest = min(entries, key=lambda entry: abs(entry.address - address))
    return f"{problem}; the nearest is {nearest.name}, at {nearest.address:#x}"


def _holder_of_field(compiled: Compiled, name: str) -> str | None:
    """`find` prints a field as `USART1.CR1.UE`, and people paste that."""
    holder, _, field = name.rpartition(".")
    layouts = compiled.schema.layouts
    layout_of = {layout: layout for layout in layouts}
    layout_of |= {entry.name: entry.layout for entry in compiled.schema.map}
    for found in matching_names(holder, layout_of):
        if field.casefold() in map(str.casefold, layouts[layout_of[found]].fields):
            return found
    return None


def _nearest_name(name: str, names: list[str]) -> str:
    """A chip has too many names to compare all, so a dotted name is mended part by part."""
    stem, dot, _ = name.rpartition(".")
    if dot and (siblings := matching_names(f"{stem}.*", names)):
        return suggestion(name, dict.fromkeys(siblings))
    groups = dict.fromkeys(other.partition(".")[0] for other in names)
    return suggestion(name.partition(".")[0] if len(groups) < len(set(names)) else name, groups)
