"""CAN databases: a layout for each message, placed at its frame id."""

from pathlib import Path

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.errors import LayoutError
from bitlayout.importers.dbc.database import read_database
from bitlayout.importers.dbc.ids import pgn_mask
from bitlayout.importers.dbc.messages import Message, Number, Signal, is_whole
from bitlayout.importers.dbc.missing import MissingOption
from bitlayout.importers.imported import Imported, Keys, Origin, tidy, uncalibrated, unused
from bitlayout.importers.number_sets import members_of
from bitlayout.numeric import IntType, round_up_div
from bitlayout.schema import limits
from bitlayout.wording import shown

# A layout has at least one field. This one never has a value, so a frame needs no byte for it.
_NO_DATA = {"width": 8, "missing": {"min": 0}}


def read(
    paths: list[Path], encoding: str | None = None, missing: object = None, j1939: object = None
) -> Imported:
    imported, option = Imported(paths), MissingOption(missing)
    all_are_j1939 = _j1939_option(j1939)
    first_with_id: dict[tuple[int, bool], str] = {}
    for path in paths:
        messages, start_value = read_database(path, encoding, imported)
        for message in messages:
            origin = message.origin
            keys = _LayoutBuilder(imported, message, start_value, option).layout()
            name = imported.add_layout(message.name, keys, origin)
            imported.note_renamed(origin, message.name, name)
            first = first_with_id.setdefault((message.id, message.is_extended), name)
            if first != name:
                imported.warn(origin, f"its id is also that of {first}, which takes a log's frames")
            is_j1939 = message.is_j1939 if all_are_j1939 is None else all_are_j1939
            mask = pgn_mask(message.id) if is_j1939 and message.is_extended else None
            imported.place(name, message.id, name, origin, extended=message.is_extended, mask=mask)
    for glob in option.idle_globs:
        imported.warn(Origin("", str(paths[0])), f"missing: no label matches {shown(glob)}")
    return imported


def _j1939_option(value: object) -> bool | None:
    meanings = {"none": None, "true": True, "false": False}
    if (word := str(value).strip().lower()) not in meanings:
        raise LayoutError(f"the option j1939 is true or false, not {shown(value)}")
    return meanings[word]


class _LayoutBuilder:
    def __init__(
        self,
        imported: Imported,
        message: Message,
        start_value: Number | None,
        missing: MissingOption,
    ) -> None:
        self._imported, self._message, self._start_value = imported, message, start_value
        self._missing = missing
        self._names = {signal.name for signal in message.signals}
        self._is_motorola = all(signal.is_motorola for signal in message.signals)

    def layout(self) -> Keys:
        message = self._message
        fields: Keys = {}
        size = message.size
        for signal in message.signals:
            if doubt := _doubt(signal):
                self._imported.warn(signal.origin, f"left out: {doubt}")
                continue
            self._add(fields, signal)
            if not message.size:
                first_bit = signal.start ^ 7 if signal.is_motorola else signal.start
                size = max(size, round_up_div(first_bit + signal.width, 8))
        if size != message.size:
            self._imported.note(message.origin, f"its size is 0; its signals make it {size}")
        data = (
            {"data": {"width": 8 * size, "type": "bytes"}} if size else {"padding": dict(_NO_DATA)}
        )
        return {
            "description": tidy(message.comment),
            "width": 8 * size or None,
            **({"byte_order": "big", "bit_order": "msb0"} if self._is_motorola else {}),
            "fields": fields or data,
        }

    def _add(self, fields: Keys, signal: Signal) -> None:
        scale, offset = _factors(signal)
        is_scaled = (scale, offset) != (1, 0) or signal.factors is None
        place: Keys = {
            "at": self._position(signal),
            "type": _type(signal),
            "when": self._when(signal),
        }
        missing = self._missing.numbers_of(signal)
        labels = self._labels(signal, missing)
        start = self._start_value if signal.start_value is None else signal.start_value
        if isinstance(start, int):
            start = signal.stored(start)
        if missing:
            place["missing"] = members_of(missing)
        elif not start:
            start = None  # It goes without saying.
        name, keys = (
            signal.name,
            {
                **place,
                "enum": None if is_scaled else labels,
                "scale": scale if scale != 1 else None,
                "offset": offset or None,
                "default": None if start is None else start * scale + offset,
                "unit": signal.unit or None,
                "description": tidy(signal.comment),
            },
        )
        if signal.factors is None:
            name, keys = uncalibrated(name, keys)
            name = unused(name, self._names)
            cause = "write two numbers, with decimal points"
            self._imported.warn(
                signal.origin, f"left out its scale and offset ({cause}); it is now {name!r}"
            )
        elif not scale:
            keys |= {"scale": None, "offset": None, "polynomial": [offset]}
            keys["type"] = None if signal.is_float else keys["type"]
        name = self._imported.add_field(fields, name, keys, signal.origin)
        if labels and is_scaled:
            view = {**place, "enum": labels, "view": "labels"}
            view_name = unused(f"{signal.name}_label", self._names)
            self._imported.add_field(fields, view_name, view, signal.origin)

    def _labels(self, signal: Signal, missing: NumberSet) -> Keys | None:
        if signal.labels and signal.is_float:
            self._imported.warn(signal.origin, "left out its value table: a float has no labels")
            return None
        pairs = [
            (label, number) for number, label in signal.labels.items() if number not in missing
        ]
        return self._imported.enum(pairs, IntType(signal.width, signal.is_signed), signal.origin)

    def _position(self, signal: Signal) -> str | list[str]:
        if not signal.is_motorola:
            return f"{signal.start + signal.width - 1}:{signal.start}"
        # A Motorola signal starts at its top bit, and goes on at the top of the next byte. So 12
        # bits from bit 15 are 15:8 and then 23:20, which counted from each byte's top is 8:19.
        if self._is_motorola:
            first = signal.start ^ 7
            return f"{first}:{first + signal.width - 1}"
        pieces, top, left = [], signal.start, signal.width
        while left:
            width = min(left, top % 8 + 1)
            pieces.append(f"{top}:{top - width + 1}")
            top, left = (top | 7) + 8, left - width
        return pieces

    def _when(self, signal: Signal) -> Keys | None:
        selector = signal.multiplexer
        if selector is None:
            return None
        stated = NumberSet.of(signal.multiplexer_ranges)
        if stated - selector.storable:
            self._imported.warn(
                signal.origin, f"left out multiplexer values that do not fit {selector.name}"
            )
        scale, offset = _factors(selector)
        return {selector.name: members_of(stated & selector.storable, lambda n: n * scale + offset)}


def _doubt(signal: Signal) -> str:
    """Why it is left out: for its own sake, or for that of a multiplexer above it."""
    chain = [signal]
    while not (doubt := chain[-1].doubt):
        if chain[-1].width > limits.INTEGER_BITS:
            doubt = f"it is {chain[-1].width} bits wide"
            break
        selector = chain[-1].multiplexer
        if selector is None:
            return ""
        if selector in chain or len(chain) > limits.NESTING:
            return f"its multiplexers form a circle, or are {limits.TOO_DEEP}"
        if not (selector.factors and selector.factors[0]):
            return f"its multiplexer {selector.name} has no usable scale"
        chain.append(selector)
    return doubt if len(chain) == 1 else f"so is its multiplexer {chain[-1].name}"


def _type(signal: Signal) -> str | None:
    if signal.is_text:
        return "text"
    if signal.is_float:
        return f"float{signal.width}"
    return "int" if signal.is_signed else None


def _factors(signal: Signal) -> tuple[Number, Number]:
    """Whole factors keep an integer signal exact."""
    scale, offset = signal.factors or (1, 0)
    return (int(scale), int(offset)) if is_whole(scale) and is_whole(offset) else (scale, offset)
