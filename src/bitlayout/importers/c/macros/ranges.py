"""NVIDIA's macros: `hi:lo` within a word, `MW(hi:lo)` across several, and either with an index."""

import re
from bisect import bisect_right
from typing import NamedTuple

from bitlayout.compiler.patterns import ones
from bitlayout.importers.c.compiler import Definition
from bitlayout.importers.c.macros.masks import Mask, Omissions, after, prefixes
from bitlayout.importers.c.macros.values import Macro
from bitlayout.schema import limits

_RANGE = re.compile(r"(MW\s*\()?[^?:]+:[^?:]+")
_INDICES = (0, 1, 2)
_WORD_BITS = 32


class _Range(NamedTuple):
    name: str
    low: int
    width: int
    # None unless it takes an index.
    stride: int | None
    spans_words: bool


def range_probes(definitions: list[Definition]) -> list[Definition]:
    """Expressions for the ends of each range. `1 ? 7:4` is 7, and `0 ? 7:4` is 4."""
    probes = []
    for one in definitions:
        if _RANGE.fullmatch(one.body):
            for use in _uses(one):
                probes += [
                    Definition(f"({end} ? {use})", one.body, False, one.file) for end in "01"
                ]
    return probes


def _uses(definition: Definition) -> list[str]:
    name = definition.name
    return [f"{name}({index})" for index in _INDICES] if definition.takes_arguments else [name]


class RangeFields:
    """`fields` has each register's. A header names a register, then each field and its labels."""

    def __init__(
        self, definitions: list[Definition], macros: list[Macro], omissions: Omissions
    ) -> None:
        self.fields: dict[str, list[Mask]] = {}
        self._values = {macro.name: macro.value for macro in macros}
        self._omissions = omissions
        self._ranges = {one.name: found for one in definitions if (found := self._range(one))}
        self._masks: dict[str, Mask] = {}
        if not self._ranges:
            return
        groups, ungrouped = self._walk([one.name for one in definitions])
        for register, ranges in (*groups.items(), *_by_prefix(ungrouped, 0).items()):
            self._add(register, ranges)

    def _range(self, definition: Definition) -> _Range | None:
        name, match = definition.name, _RANGE.fullmatch(definition.body)
        if not match:
            return None
        try:
            ends = [[self._values[f"({end} ? {use})"] for end in "01"] for use in _uses(definition)]
        except KeyError:
            self._omissions.doubt([name], "its range of bits can't be worked out")
            return None
        (low, high), step = ends[0], ends[-1][0] - ends[-2][0] if ends[1:] else 0
        is_even = ends == [[low + index * step, high + index * step] for index in range(len(ends))]
        if not (
            low <= high < limits.RECORD_BITS and is_even and (step > high - low or not ends[1:])
        ):
            self._omissions.doubt([name], "it is no range from high to low, at even steps")
            return None
        return _Range(name, low, high - low + 1, step or None, bool(match[1]))

    def _walk(self, names: list[str]) -> tuple[dict[str, list[_Range]], list[_Range]]:
        groups: dict[str, list[_Range]] = {}
        ungrouped: list[_Range] = []
        others: set[str] = set()
        register, mask = "", None
        for name, following in zip(names, [*names[1:], ""], strict=True):
            if found := self._ranges.get(name):
                mask = self._masks[name] = Mask(name, ones(found.width) << found.low, [name])
                above = prefixes(name)
                if register not in above:
                    register = next((one for one in above if one in others), "")
                (groups.setdefault(register, []) if register else ungrouped).append(found)
            elif following in self._ranges and name in prefixes(following):
                register, mask = name, None
                others.add(name)
            elif mask and mask.stem in prefixes(name):
                if name in self._values and not name.startswith(f"{mask.stem}__"):
                    mask.labels[after(mask.stem, name)] = self._values[name]
                mask.macros.append(name)
            elif name not in self._omissions.reasons:
                others.add(name)
        return groups, ungrouped

    def _add(self, register: str, ranges: list[_Range]) -> None:
        counts = self._counts(register, ranges)
        for one in ranges:
            mask = self._masks[one.name]
            if one.stride and one.name not in counts:
                reason = f"nothing shows how many there are; define {one.name}__SIZE_1"
                self._omissions.doubt(mask.macros, reason)
                continue
            mask.count, mask.stride = counts.get(one.name), one.stride
            self.fields.setdefault(register, []).append(mask)

    def _counts(self, register: str, ranges: list[_Range]) -> dict[str, int]:
        """An array's length is stated, or else it and its namesakes fill a gap exactly."""
        families: dict[str, list[_Range]] = {}
        for one in ranges:
            if one.stride:
                families.setdefault(after(register, one.name).partition("_")[0], []).append(one)
        counts = {}
        for family in families.values():
            starts = sorted({one.low for one in ranges if one not in family})
            if not any(one.spans_words for one in ranges):
                starts.append(max([_WORD_BITS, *starts]))
            filling = _filling(family, starts)
            for one in family:
                count = (
                    self._values.get(f"{one.name}__SIZE_1")
                    or self._values.get(f"{one.name}__SIZE")
                    or filling
                )
                if count and one.low + count * (one.stride or 0) <= limits.RECORD_BITS:
                    counts[one.name] = count
        return counts


def _filling(arrays: list[_Range], starts: list[int]) -> int | None:
    """How many elements all have room for, if that leaves no gap after one of them."""
    rooms = []
    for one in arrays:
        if one.stride and (index := bisect_right(starts, one.low)) < len(starts):
            room = starts[index] - one.low
            rooms.append(((room - one.width) // one.stride + 1, room % one.stride == 0))
    count = min((count for count, _ in rooms), default=0)
    return count if count > 1 and (count, True) in rooms else None


def _by_prefix(ranges: list[_Range], words: int) -> dict[str, list[_Range]]:
    """Where no macro names the record, it is the first prefix whose parts lie mostly apart."""
    parts: dict[str, list[_Range]] = {}
    for one in ranges:
        parts.setdefault([*reversed(prefixes(one.name)), one.name][words], []).append(one)
    if words:
        spans = [_bits(part) for part in parts.values()]
        lie_apart = (
            len(parts) > 1 and 4 * sum(map(int.bit_count, spans)) < 5 * _bits(ranges).bit_count()
        )
        if lie_apart or any(one.name in parts for one in ranges):
            return {prefixes(ranges[0].name)[-words]: ranges}
    groups: dict[str, list[_Range]] = {}
    for prefix, part in parts.items():
        is_one_word = any(one.name == prefix for one in part)
        groups |= {prefix: part} if is_one_word else _by_prefix(part, words + 1)
    return groups


def _bits(ranges: list[_Range]) -> int:
    bits = 0
    for one in ranges:
        bits |= ones(one.width) << one.low
    return bits
