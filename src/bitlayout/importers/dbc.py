"""CAN databases: a layout for each message, placed at its frame id."""

from pathlib import Path
from typing import Any

from bitlayout.importers.dbc_parsing import parse
from bitlayout.importers.imported import Imported, Keys, Origin, tidy, unused
from bitlayout.numeric import IntType, is_cast_valid
from bitlayout.schema import limits


def read(paths: list[Path], encoding: str = "cp1252") -> Imported:
    imported = Imported(paths)
    for path in paths:
        messages, lines = parse(path, encoding, imported)
        for message in messages:
            origin = Origin(message.name, str(path), lines.get(message.name))
            keys = _Message(imported, message, origin).layout()
            name = imported.add_layout(message.name, keys, origin)
            if name != message.name:
                imported.warn(origin, f"the name is used twice; this one is now {name!r}")
            imported.place(name, message.frame_id, name, origin)
    return imported


class _Message:
    def __init__(self, imported: Imported, message: Any, origin: Origin) -> None:
        self._imported, self._message, self._origin = imported, message, origin
        self._signals = {signal.name: signal for signal in reversed(message.signals)}
        self._motorola = all(signal.byte_order == "big_endian" for signal in message.signals)

    def layout(self) -> Keys:
        fields: Keys = {}
        for signal in self._message.signals:
            origin = self._origin.of(signal.name)
            if 0 < signal.length <= limits.INTEGER_BITS:
                self._add(fields, signal, origin)
            else:
                self._imported.warn(origin, f"left out: it is {signal.length} bits wide")
        width = 8 * self._message.length
        return {
            "description": tidy(self._message.comment),
            "width": width,
            **({"byte_order": "big", "bit_order": "msb0"} if self._motorola else {}),
            "fields": fields or {"data": {"width": width, "type": "bytes"}},
        }

    def _add(self, fields: Keys, signal: Any, origin: Origin) -> None:
        scale, offset = _factors(signal)
        scaled = (scale, offset) != (1, 0)
        kind = f"float{signal.length}" if signal.is_float else "int" if signal.is_signed else None
        place = {"at": self._position(signal), "type": kind, "when": self._when(signal, origin)}
        pairs = [(str(label), number) for number, label in (signal.choices or {}).items()]
        if pairs and signal.is_float:
            self._imported.warn(origin, "left out its value table: a float has no labels")
            pairs = []
        labels = self._imported.enum(pairs, IntType(signal.length, signal.is_signed), origin)
        keys = {
            **place,
            "enum": None if scaled else labels,
            "scale": scale if scale != 1 else None,
            "offset": offset or None,
            "default": signal.raw_initial * scale + offset if signal.raw_initial else None,
            "unit": signal.unit or None,
            "description": tidy(signal.comment),
        }
        name = self._imported.add_field(fields, signal.name, keys, origin)
        if labels and scaled:
            view = unused(f"{name}_label", self._signals)
            self._imported.add_field(
                fields, view, {**place, "enum": labels, "view": "labels"}, origin
            )

    def _position(self, signal: Any) -> Any:
        if signal.byte_order == "little_endian":
            return f"{signal.start + signal.length - 1}:{signal.start}"
        # A Motorola signal starts at its top bit, and goes on at the top of the next byte.
        if self._motorola:
            return f"{signal.start ^ 7}:{(signal.start ^ 7) + signal.length - 1}"
        pieces, top, left = [], signal.start, signal.length
        while left:
            width = min(left, top % 8 + 1)
            pieces.append(f"{top}:{top - width + 1}")
            top, left = (top | 7) + 8, left - width
        return pieces

    def _when(self, signal: Any, origin: Origin) -> Keys | None:
        if signal.multiplexer_ids is None:
            return None
        selector = self._signals.get(signal.multiplexer_signal)
        if selector is None or not 0 < selector.length <= limits.INTEGER_BITS:
            self._imported.warn(origin, "is multiplexed, but by no signal; it now always exists")
            return None
        type, (scale, offset) = IntType(selector.length, selector.is_signed), _factors(selector)
        ids = [number for number in signal.multiplexer_ids if is_cast_valid(number, type)]
        if len(ids) < len(signal.multiplexer_ids):
            self._imported.warn(
                origin, f"left out multiplexer values that do not fit {selector.name}"
            )
        return {selector.name: [number * scale + offset for number in sorted(ids)]}


def _factors(signal: Any) -> tuple[float, float]:
    """Whole factors keep an integer signal exact."""
    factors = signal.scale, signal.offset
    if all(isinstance(factor, int) or factor.is_integer() for factor in factors):
        return int(factors[0]), int(factors[1])
    return factors
