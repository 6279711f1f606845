"""Gathers what a DBC file's statements say about each message and signal."""

import re
from pathlib import Path
from typing import NamedTuple

from bitlayout.importers.dbc import statements as syntax
from bitlayout.importers.dbc.ids import EXTENDED_ID_MASK, STANDARD_ID_MASK
from bitlayout.importers.dbc.messages import Message, Number, Signal, is_whole
from bitlayout.importers.dbc.multiplexing import Stated, link_multiplexers
from bitlayout.importers.dbc.statements import Statement
from bitlayout.importers.imported import Imported, Origin
from bitlayout.readers.source import file_error
from bitlayout.readers.text import read_text
from bitlayout.wording import shown

_EXTENDED_FLAG = 1 << 31
_ORPHANS = "VECTOR__INDEPENDENT_SIG_MSG"
# The digit after `@` is 0 or 1 by the standard. SavvyCAN also writes floats and text there.
_MOTOROLA_ORDERS, _FLOAT_ORDERS, _TEXT_ORDER = "023", "2356", "4"
_INTEGER_TYPE, _FLOAT_TYPES, _FLOAT_WIDTHS = "0", "12", (32, 64)
_FRAME_FORMATS = ["StandardCAN", "ExtendedCAN", "reserved", "J1939PG"]
_LIKE_A_MESSAGE = re.compile(r"^[^\w\n]*(?:\w++[ \t]++)?\d++[ \t]++\w++[ \t]*+:", re.MULTILINE)
_SECOND_WORD = re.compile(r"\w+\s+([\w.-]+)")
_MOST_WRONG = 10_000
# Without one of these, a signal would read as something else.
_ESSENTIAL = {"SIG_VALTYPE_": "a value type", "SG_MUL_VAL_": "multiplexer values"}
_ABOUT_A_SIGNAL = re.compile(r"\w+\s+([0-9]{1,20})\s+([\w.-]+)")


class Database(NamedTuple):
    messages: list[Message]
    # For the signals that state none of their own.
    start_value: Number | None


def read_database(path: Path, encoding: str | None, imported: Imported) -> Database:
    reader, is_dbc, wrong = _Reader(str(path), imported), False, 0
    for statement in syntax.statements(read_text(path, encoding)):
        reader.take(statement)
        is_dbc = is_dbc or bool(statement.keyword)
        wrong += statement.parts is None
        if wrong > _MOST_WRONG:
            message = f"is not a valid DBC file: more than {_MOST_WRONG:,} statements are wrong"
            raise file_error(path, message, statement.line)
    if wrong and not is_dbc:
        raise file_error(path, "is not a valid DBC file: it has no message (BO_)")
    return reader.finish()


class _Subject(NamedTuple):
    """What a statement is about: the file, a message, or a signal of it."""

    key: int | None = None
    signal: str | None = None


class _Said(NamedTuple):
    parts: dict[str, str]
    origin: Origin


def _key(text: str) -> int:
    """Many files leave the flag off an id that can only be extended."""
    number = syntax.whole(text)
    return number | _EXTENDED_FLAG if number > STANDARD_ID_MASK else number


def _subject(parts: dict[str, str]) -> _Subject:
    frame = parts.get("id") or parts.get("signal_id")
    return _Subject(_key(frame), parts.get("signal")) if frame else _Subject()


class _Reader:
    """Statements may come in any order, so all but messages and signals wait for the end."""

    def __init__(self, file: str, imported: Imported) -> None:
        self._file, self._imported = file, imported
        self._messages: list[Message] = []
        # The message that signals join. After a wrong one, it is one that is not kept.
        self._open: Message | None = None
        self._said: dict[tuple[str, _Subject], _Said] = {}
        self._attributes: dict[tuple[str, _Subject], _Said] = {}
        self._named: dict[tuple[str, str], _Said] = {}
        self._multiplexers: dict[_Subject, list[Stated]] = {}
        self._doubts: dict[_Subject, str] = {}
        self._orphans: Message | None = None

    def take(self, statement: Statement) -> None:
        keyword, parts = statement.keyword, statement.parts
        origin = Origin("", self._file, statement.line)
        if parts is None:
            self._leave_out(statement, origin)
        elif keyword == "BO_":
            self._add_message(parts, origin.of(parts["name"]))
        elif keyword == "SG_":
            self._add_signal(parts, origin)
        elif keyword == "VAL_TABLE_":
            self._named[keyword, parts["name"]] = _Said(parts, origin)
        elif keyword in ("BA_DEF_", "BA_DEF_DEF_"):
            self._named[keyword, syntax.string(parts["name"])] = _Said(parts, origin)
        elif keyword == "BA_":
            if not parts["other"]:
                name = syntax.string(parts["name"])
                self._attributes[name, _subject(parts)] = _Said(parts, origin)
        elif keyword == "SG_MUL_VAL_":
            stated = parts["multiplexer"], syntax.ranges(parts["ranges"])
            self._multiplexers.setdefault(_subject(parts), []).append(stated)
            self._said[keyword, _subject(parts)] = _Said(parts, origin)
        elif keyword != "VAL_" or parts["pairs"] or parts["table"]:
            self._said[keyword, _subject(parts)] = _Said(parts, origin)

    def _leave_out(self, statement: Statement, origin: Origin) -> None:
        keyword, text = statement.keyword, statement.text.strip()
        what = shown(text)
        about = _ABOUT_A_SIGNAL.match(text) if keyword in _ESSENTIAL else None
        if about:
            self._doubts[_Subject(_key(about[1]), about[2])] = f"its {keyword} can't be read"
        if keyword == "BO_" or _LIKE_A_MESSAGE.search(text, about.end() if about else 0):
            self._open = Message("", origin, 0, 0)
            what += " and its signals"
        elif keyword == "SG_" and self._open and (name := _SECOND_WORD.match(text)):
            origin = self._open.origin.of(name[1], origin.line)
        is_remark = keyword == "CM_" and not _LIKE_A_MESSAGE.search(text)
        say = self._imported.note if is_remark else self._imported.warn
        say(origin, f"left out {what}: its syntax is wrong")

    def _add_message(self, parts: dict[str, str], origin: Origin) -> None:
        message = Message(parts["name"], origin, _key(parts["id"]), syntax.whole(parts["bytes"]))
        self._open = message
        if message.name == _ORPHANS:
            self._orphans = message
            self._imported.note(origin, "left out: its signals belong to no frame")
            return
        self._messages.append(message)
        if message.key & ~_EXTENDED_FLAG > EXTENDED_ID_MASK:
            self._imported.warn(origin, f"its id is past 29 bits, so it is cut to {message.id:#x}")
        elif message.key != syntax.whole(parts["id"]):
            self._imported.note(origin, "its id is past 11 bits, so it is taken as extended")

    def _add_signal(self, parts: dict[str, str], origin: Origin) -> None:
        if self._open is None:
            self._imported.warn(origin.of(parts["name"]), "left out: it follows no message")
            return
        minimum, maximum = syntax.bounds(parts["bounds"])
        signal = Signal(
            name=parts["name"],
            origin=self._open.origin.of(parts["name"], origin.line),
            start=syntax.whole(parts["start"]),
            width=syntax.whole(parts["width"]),
            is_motorola=parts["order"] in _MOTOROLA_ORDERS,
            is_signed=parts["sign"] == "-",
            is_float=parts["order"] in _FLOAT_ORDERS,
            is_text=parts["order"] == _TEXT_ORDER,
            factors=syntax.factors(parts["factors"]),
            minimum=minimum,
            maximum=maximum,
            unit=syntax.string(parts["unit"] or '""'),
            marker=parts["marker"] or "",
        )
        if signal.width:
            self._open.signals.append(signal)
        else:
            self._imported.warn(signal.origin, "left out: it is 0 bits wide")

    def finish(self) -> Database:
        self._warn_of_strays()
        for message in self._messages:
            subjects = (_Subject(message.key, signal.name) for signal in message.signals)
            stated = {str(one.signal): self._multiplexers.get(one, []) for one in subjects}
            link_multiplexers(message, stated)
            self._complete_message(message)
            for signal in message.signals:
                self._complete_signal(signal, message)
        return Database(self._messages, self._start_value(self._default("GenSigStartValue")))

    def _warn_of_strays(self) -> None:
        subjects = {
            _Subject(message.key, signal.name)
            for message in filter(None, [*self._messages, self._orphans])
            for signal in message.signals
        }
        for (keyword, subject), (parts, origin) in self._said.items():
            if subject.signal and subject not in subjects and keyword != "CM_":
                cause = f"frame {parts['id']} has no signal {subject.signal}"
                say = self._imported.warn if keyword in _ESSENTIAL else self._imported.note
                say(origin, f"left out {_ESSENTIAL.get(keyword, 'a value table')}: {cause}")
        undefined: dict[str, Origin] = {}
        for (name, _), said in self._attributes.items():
            if ("BA_DEF_", name) not in self._named:
                undefined.setdefault(name, said.origin)
        for name, origin in undefined.items():
            self._imported.note(origin, f"the attribute {shown(name)} has no definition (BA_DEF_)")

    def _complete_message(self, message: Message) -> None:
        subject = _Subject(message.key)
        message.name = self._long_name("SystemMessageLongSymbol", subject) or message.name
        message.origin = message.origin._replace(path=message.name)
        message.comment = self._comment(subject)
        if stated := self._attributes.get(("VFrameFormat", subject)):
            is_j1939 = self._frame_format(stated) == "J1939PG"
        else:
            protocol = self._attributes.get(("ProtocolType", _Subject()))
            is_j1939 = (
                self._frame_format(self._default("VFrameFormat")) == "J1939PG"
                or _value(protocol or self._default("ProtocolType")).upper() == "J1939"
            )
        message.is_j1939 = is_j1939 and message.is_extended

    def _complete_signal(self, signal: Signal, message: Message) -> None:
        subject = _Subject(message.key, signal.name)
        signal.name = self._long_name("SystemSignalLongSymbol", subject) or signal.name
        signal.origin = message.origin.of(signal.name, signal.origin.line)
        signal.comment = self._comment(subject)
        signal.start_value = self._start_value(self._attributes.get(("GenSigStartValue", subject)))
        signal.doubt = self._doubts.get(subject, signal.doubt)
        said = self._said.get(("SIG_VALTYPE_", subject))
        if said and said.parts["type"] != _INTEGER_TYPE:
            signal.is_float = True
            if said.parts["type"] not in _FLOAT_TYPES:
                signal.doubt = f"its value type {said.parts['type']} is not known"
        if signal.is_float and not signal.doubt and signal.width not in _FLOAT_WIDTHS:
            signal.doubt = f"it is a float of {signal.width} bits, and not of 32 or 64"
        if said := self._said.get(("VAL_", subject)):
            signal.labels = self._labels(said, signal)

    def _labels(self, said: _Said, signal: Signal) -> dict[int, str]:
        name, origin = said.parts["table"], signal.origin
        table = self._named.get(("VAL_TABLE_", name)) if name else said
        if table is None:
            self._imported.warn(origin, f"left out its value table: there is none named {name}")
            return {}
        labels: dict[int, str] = {}
        for number, label in syntax.pairs(table.parts["pairs"]):
            if not is_whole(number):
                self._imported.warn(origin, f"left out the label {label!r}: {number} is not whole")
                continue
            earlier = labels.get(signal.stored(int(number)), label)
            if earlier != label:
                self._imported.warn(
                    origin, f"left out the label {earlier!r}: {number} is {label!r}"
                )
            labels[signal.stored(int(number))] = label
        return labels

    def _comment(self, subject: _Subject) -> str | None:
        said = self._said.get(("CM_", subject))
        return syntax.string(said.parts["text"]) if said else None

    def _default(self, attribute: str) -> _Said | None:
        return self._named.get(("BA_DEF_DEF_", attribute))

    def _long_name(self, attribute: str, subject: _Subject) -> str:
        """A name of more than 32 characters is cut short, and given whole by an attribute."""
        is_defined = ("BA_DEF_", attribute) in self._named
        return _value(self._attributes.get((attribute, subject))) if is_defined else ""

    def _frame_format(self, said: _Said | None) -> str:
        """An enumerated attribute is given by its text, or by its place among the choices."""
        definition = self._named.get(("BA_DEF_", "VFrameFormat"))
        choices = syntax.strings(definition.parts["choices"]) if definition else []
        by_place = {str(place): text for place, text in enumerate(choices or _FRAME_FORMATS)}
        return by_place.get(_value(said), _value(said))

    def _start_value(self, said: _Said | None) -> Number | None:
        if said is None:
            return None
        try:
            number = syntax.number(_value(said))
        except ValueError:
            self._imported.warn(said.origin, "left out a start value: it is no number")
            return None
        return int(number) if is_whole(number) else number


def _value(said: _Said | None) -> str:
    """An attribute's value as text, whether or not it was quoted."""
    text = said.parts["value"] if said else ""
    return syntax.string(text) if text.startswith('"') else text
