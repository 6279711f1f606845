"""What register descriptions say about reading and writing a field, as the schema's keys."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, get_args

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import ones
from bitlayout.importers.import_log import Origin
from bitlayout.importers.imported import Imported, Keys
from bitlayout.numeric import uint_bit
from bitlayout.schema.access import READ_EFFECTS, SPELLINGS, Access, SideEffect

_NO_EFFECT = re.compile(r"no?_?(effect|action|change|op|operation)|unchanged|ignored?", re.I)
_OUR_WORDS = re.compile(
    rf"({'|'.join(get_args(Access))})(?:, ({'|'.join(get_args(SideEffect))}))?"
    r"(, reading has an effect)?"
)
# Write labels that name what the write does to their bit, by the last letter of its access.
_COMMANDS = {"clear": "c", "clr": "c", "set": "s", "toggle": "t"}


class Effects(NamedTuple):
    """`direction` is rw, ro, wo or unknown, or rw1 or wo1 if only the first write counts.

    The others are words of `access`, or None if nothing happens; `on_read` is `change` for any
    change but `rc` and `rs`.
    """

    direction: str = "rw"
    on_write: str | None = None
    on_read: str | None = None

    def as_keys(self) -> Keys:
        direction, on_write, on_read = self
        if direction.endswith("1"):  # Writing it back would use up its one write.
            direction, on_write = direction[:2], on_write or "unknown"
        elif direction == "unknown":
            on_write = None
        words = [
            None if direction == "rw" else direction,
            on_write,
            on_read if on_read in READ_EFFECTS else None,
        ]
        if words[:2] == [None, "unknown"]:  # Reading it is understood.
            words[0] = "rw"
        # Of three words, `read_effect` stands for the last.
        access, side_effect, *_ = [*filter(None, words), None, None]
        return {"access": access, "side_effect": side_effect, "read_effect": bool(on_read) or None}


_BITWISE = {f"{bit}{verb}": f"w{bit}{verb.lower()}" for bit in "10" for verb in "CST"}
_DATASHEET_WORDS: dict[str, Effects] = {
    **{
        re.sub("[^A-Z0-9]", "", text): (
            Effects(word) if word in ("ro", "wo") else Effects("rw", word)
        )
        for text, word in SPELLINGS.items()
        if word not in ("rw", "unknown", *READ_EFFECTS)
    },
    **dict.fromkeys(("RW", "WR", "READWRITE"), Effects()),
    **dict.fromkeys(("READ", "READONLY", "ROS"), Effects("ro")),
    **dict.fromkeys(("WRITE", "WRITEONLY"), Effects("wo")),
    **{f"WO{end}": Effects("wo", word) for end, word in _BITWISE.items()},
    # Intel's and ST's. `RS` is left out: to ST a write sets the bit, and to UVM a read does.
    **dict.fromkeys(("RWC", "RCW1", "RW1CS", "WRITE1TOCLEAR"), Effects("rw", "w1c")),
    "RCW0": Effects("rw", "w0c"),
    **dict.fromkeys(("RC", "WRC"), Effects("rw", None, "rc")),
    **dict.fromkeys(("ROC", "RORC", "RCR", "COR", "CLEARONREAD"), Effects("ro", None, "rc")),
    # UVM's.
    "WRS": Effects("rw", None, "rs"),
    "WOC": Effects("wo", "wc"),
    "WOS": Effects("wo", "ws"),
    **{f"W{bit}SRC": Effects("rw", f"w{bit}s", "rc") for bit in ("", "0", "1")},
    **{f"W{bit}CRS": Effects("rw", f"w{bit}c", "rs") for bit in ("", "0", "1")},
}


def datasheet_effects(text: str) -> Effects | None:
    """None if it is no known spelling. TI's `R/W-0h` ends in the reset."""
    return _DATASHEET_WORDS.get(re.sub(r"-\s*(?:0X)?[0-9A-F]+H?$|[^A-Z0-9]", "", text.upper()))


def keys_of_cell(text: str) -> Keys | None:
    """As `datasheet_effects`, but also for what our own Markdown writes: `ro, rc`."""
    match = _OUR_WORDS.fullmatch(text)
    if match and text != "rs":
        access, side_effect, remark = match.groups()
        has_effect = bool(remark) or side_effect in READ_EFFECTS
        return {"access": access, "side_effect": side_effect, "read_effect": has_effect or None}
    effects = datasheet_effects(text)
    return effects and effects.as_keys()


class Label(NamedTuple):
    """`usage` is `read`, `write`, or anything else for both."""

    name: str
    number: int
    usage: str | None
    description: str | None = None


class Constraint(NamedTuple):
    """SVD's `writeConstraint`, which is IP-XACT's `writeValueConstraint`."""

    is_as_read: bool = False
    is_to_labels: bool = False
    minimum: int | None = None
    maximum: int | None = None

    @classmethod
    def of(cls, texts: Mapping[str, str], number: Callable[[str], int]) -> "Constraint":
        """`number` reads the value at a key. Raises `ValueError`."""
        as_read, to_labels = (
            texts.get(key, "").lower() in ("true", "1")
            for key in ("writeAsRead", "useEnumeratedValues")
        )
        low, high = (number(key) if key in texts else None for key in ("minimum", "maximum"))
        return cls(as_read, to_labels, low, high)


def field_keys(
    imported: Imported,
    origin: Origin,
    width: int,
    effects: Effects,
    labels: Iterable[Label],
    constraint: Constraint,
    is_signed: bool = False,
) -> Keys:
    """A field's labels, and all that says how it is read and written. Numbers are bit patterns."""
    labels = list(labels)
    read = [(label.name, label.number) for label in labels if label.usage != "write"]
    written = [(label.name, label.number) for label in labels if label.usage != "read"]
    read_names = {name for name, _ in read}
    # Labels for reading come first, so that a number reads as one of them.
    others = [pair for pair in written if pair[0] not in read_names]
    texts = {(label.name, label.number): label.description for label in reversed(labels)}

    def enum_of(pairs: list[tuple[str, int]]) -> tuple[Keys, Keys]:
        described = ((*pair, texts[pair]) for pair in pairs)
        numbers, descriptions = imported.described_enum(described, uint_bit(width), origin)
        return numbers or {}, descriptions or {}

    enum, descriptions = enum_of([*read, *others])
    write_enum = enum
    if read != written and effects.direction != "ro":
        fitting = [pair for pair in written if not pair[1] >> width]
        write_enum, write_descriptions = enum_of(fitting)
        descriptions = write_descriptions | descriptions if enum else {}
        if effects.on_write is None:
            effects = effects._replace(on_write=_implied_effect(dict(read), dict(fitting), width))
    if constraint.is_as_read and effects.direction in ("rw", "rw1"):
        effects = effects._replace(direction="ro")

    allowed = everything = NumberSet.between(0, ones(width))
    if constraint.is_to_labels and write_enum:
        allowed = NumberSet.listing(write_enum.values())
    top = everything.most if constraint.maximum is None else constraint.maximum
    allowed &= NumberSet.between(constraint.minimum or 0, top)
    if not allowed:
        imported.warn(origin, "left out its write constraint, which allows no value")
    sign = 1 << width - 1 if is_signed else 0
    return {
        "enum": _signed(enum, sign) or None,
        "label_descriptions": descriptions or None,
        **effects.as_keys(),
        "write_enum": None if write_enum == enum or not enum else _signed(write_enum, sign),
        "write_constraint": _as_set(allowed, sign) if allowed and allowed != everything else None,
    }


def _implied_effect(read: dict[str, int], written: dict[str, int], width: int) -> str | None:
    """Many files say only through its labels that writing a field is a command, as in Clear = 1.

    Start = 1 does not say what a 0 does, unless that has a label such as NoEffect.
    """
    idle = [number for name, number in written.items() if _NO_EFFECT.fullmatch(name)]
    commands = {name: number for name, number in written.items() if number not in idle}
    if width == 1 and len(commands) == 1 and not commands.keys() <= read.keys():
        [(name, bit)] = commands.items()
        if letter := _COMMANDS.get(_first_word(name), "s" if idle else None):
            return f"w{bit}{letter}"
    for name, number in read.items():
        meanings = [other for other in written if written[other] == number]
        if name not in written and meanings and not any(_alike(name, one) for one in meanings):
            return "unknown"
    return None


def _first_word(label: str) -> str:
    """Of ClearFlag or CLEAR_FLAG."""
    match = re.match("[A-Z]?[a-z]+|[A-Z]+", label)
    return match[0].lower() if match else ""


def _alike(state: str, command: str) -> bool:
    """As Enabled and Enable are."""
    return state.lower().startswith(command.lower()) or command.lower().startswith(state.lower())


def _signed(labels: Keys, sign: int) -> Keys:
    """So 0xFF of 8 bits is -1."""
    return {label: (bits ^ sign) - sign for label, bits in labels.items()}


def _as_set(numbers: NumberSet, sign: int) -> list[int | dict[str, int]]:
    if sign:
        negative = numbers & NumberSet.between(sign, 2 * sign)
        moved = NumberSet.of((low - 2 * sign, high - 2 * sign) for low, high in negative.intervals)
        numbers = (numbers - negative) | moved
    return [low if low == high else {"min": low, "max": high} for low, high in numbers.intervals]
