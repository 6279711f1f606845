"""Gets a DBC file through cantools, which refuses a whole file for one bad statement."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import cantools.database

from bitlayout.errors import LayoutError
from bitlayout.importers.imported import Imported, Origin
from bitlayout.readers.source import file_error, read_source
from bitlayout.wording import shown

_STRING_OR_KEYWORD = re.compile(r'"(?:\\.|[^"\\])*+"|^[ \t]*([A-Z][A-Z_]*_)(?=\s)', re.MULTILINE)
_MESSAGE = re.compile(r"^[ \t]*BO_\s+(\d{1,20})\s+(\w+)", re.MULTILINE)
_SIGNAL = re.compile(r"\s*SG_\s+(\w+)")
_NO_BITS = re.compile(r"[^:]*:\s*\d+\s*\|\s*0\s*@")
_VALUE_TABLE = re.compile(r"\s*VAL_\s+(\d{1,20})\s+(\w+)")
_FRAME_ID = re.compile(
    r'\s*(?:(?:CM_|BA_\s+"[^"]*")\s+)?(?:BO_|SG_|VAL_|SIG_\w+|SG_MUL_VAL_|BO_TX_BU_)\s+(\d{1,20})\b'
)
_ORPHANS = "VECTOR__INDEPENDENT_SIG_MSG"
_ENCODING_HINT = "if it was saved as Unicode, give the option encoding=utf-8 or encoding=utf-16"
_LAST_STANDARD_ID, _EXTENDED = 0x7FF, 1 << 31
# Finding one refused statement takes about twenty parses.
_MOST_REFUSED = 20


class _Statement(NamedTuple):
    text: str
    origin: Origin
    # For a signal, the line of its message.
    owner: int | None = None


class Parsed(NamedTuple):
    messages: list[Any]
    lines: dict[str, int | None]


def parse(path: Path, encoding: str, imported: Imported) -> Parsed:
    text = _text(path, encoding)
    first = _MESSAGE.search(text)
    header = text[: first.start()] if first else text
    statements = list(_mended(list(_statements(text, len(header), str(path))), imported))
    lines = {s.origin.path: s.origin.line for s in reversed(statements) if _MESSAGE.match(s.text)}
    return Parsed(_Sieve(path, header, imported).messages(statements), lines)


def _text(path: Path, encoding: str) -> str:
    try:
        return read_source(path).decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise file_error(path, f"is not {encoding} ({error}); {_ENCODING_HINT}") from None
    except (LookupError, TypeError):
        raise LayoutError(f"unknown encoding {encoding!r}") from None


def _statements(text: str, start: int, file: str) -> Iterator[_Statement]:
    starts = [match.start() for match in _STRING_OR_KEYWORD.finditer(text, start) if match[1]]
    line, message = text.count("\n", 0, start) + 1, Origin("", file)
    for begin, end in pairwise([*starts, len(text)]):
        body = text[begin:end]
        if body.split()[0] == "BO_":
            named = _MESSAGE.match(body)
            message = Origin(named[2] if named else "", file, line)
            yield _Statement(body, message)
        elif signal := _SIGNAL.match(body):
            yield _Statement(body, message.of(signal[1], line), message.line)
        else:
            yield _Statement(body, Origin("", file, line))
        line += body.count("\n")


def _mended(statements: list[_Statement], imported: Imported) -> Iterator[_Statement]:
    """The mistakes that a file may have by the hundred."""
    ids: dict[int | None, int] = {}
    signals = set()
    for statement in statements:
        text, origin, owner = statement
        if message := _MESSAGE.match(text):
            ids[origin.line] = int(message[1])
            if message[2] == _ORPHANS:
                imported.warn(origin, "left out: its signals belong to no frame")
        elif owner and _NO_BITS.match(text):
            imported.warn(origin, "left out: it is 0 bits wide")
            continue
        elif owner:
            signals.add((ids.get(owner), origin.path.rpartition(".")[2]))
        elif (table := _VALUE_TABLE.match(text)) and (int(table[1]), table[2]) not in signals:
            imported.warn(
                origin, f"left out a value table: frame {table[1]} has no signal {table[2]}"
            )
            continue
        if (frame := _FRAME_ID.match(text)) and _LAST_STANDARD_ID < int(frame[1]) < _EXTENDED:
            text = f"{text[: frame.start(1)]}{int(frame[1]) | _EXTENDED}{text[frame.end(1) :]}"
            if message:
                imported.warn(origin, "its id is past 11 bits, so it is taken as extended")
        yield statement._replace(text=text)


class _Sieve:
    """Keeps the statements that cantools takes, and finds the others by halving."""

    def __init__(self, path: Path, header: str, imported: Imported) -> None:
        self._path, self._text, self._imported = path, header, imported
        self._messages: list[Any] = []
        self._refused: set[int | None] = set()

    def messages(self, statements: list[_Statement]) -> list[Any]:
        if self._refusal(statements):
            if cause := self._refusal([]):
                line = getattr(cause, "line", None)
                hint = f"; {_ENCODING_HINT}" * (line == 1)
                raise file_error(self._path, f"is not a valid DBC file: {cause!s:.200}{hint}", line)
            self._sift(statements)
        return self._messages

    def _refusal(self, statements: list[_Statement]) -> Exception | None:
        """Why these can't follow what is kept so far; if they can, they are kept too."""
        text = self._text + "".join(statement.text for statement in statements)
        try:
            database: Any = cantools.database.load_string(
                text, "dbc", strict=False, sort_signals=None
            )
        except Exception as error:  # cantools lets through whatever a broken file makes it raise.
            return getattr(error, "e_dbc", None) or error
        self._text, self._messages = text, database.messages
        return None

    def _sift(self, statements: list[_Statement]) -> None:
        # A refused message's signals must not join the message before it.
        statements = [
            one for one in statements if one.owner is None or one.owner not in self._refused
        ]
        if not statements or not (cause := self._refusal(statements)):
            return
        if len(statements) > 1:
            self._sift(statements[: len(statements) // 2])
            self._sift(statements[len(statements) // 2 :])
            return
        text, origin, _ = statements[0]
        why = (
            "its syntax is wrong"
            if hasattr(cause, "line")
            else f"cantools refuses it ({cause!s:.200})"
        )
        self._imported.warn(origin, f"left out {shown(text.strip())}: {why}")
        self._refused.add(origin.line)
        if len(self._refused) > _MOST_REFUSED:
            message = f"is not a valid DBC file: more than {_MOST_REFUSED} statements are wrong"
            raise file_error(self._path, message, min(filter(None, self._refused)))
