"""Every other format of log, through python-can.

Its readers pass over some lines that they can't read, and stop for good at others. So we choose the
lines that ought to be frames, and see that each of them gives one.
"""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import can

from bitlayout.can.frames import ERROR, EXTENDED, REMOTE, Frames, frame_table, unreadable_line
from bitlayout.captures.tables import Reject
from bitlayout.errors import DecodeError
from bitlayout.importers.dbc.ids import EXTENDED_ID_MASK

_T = TypeVar("_T")

_CHUNK = 2048
_CLASSIC_BYTES = 8
# A file that ends in the first digit of a byte.
_HALF_A_BYTE = re.compile(r"\s(?:[0-9A-Fa-f]{2}|d\s+1)\s[0-9A-Fa-f]\Z")


class _Line(NamedTuple):
    number: int
    text: str


class _TextFormat:
    """Knows a format's lines that are not frames, and keeps those that its reader needs."""

    reader: Any
    header = ""
    # What is said of a line that can't be read.
    cause = "is not a whole frame"
    _HEADER: re.Pattern[str]
    _NO_FRAME: re.Pattern[str]

    def is_frame(self, line: str) -> bool:
        if setting := self._HEADER.match(line):
            self.keep(setting)
            return False
        return not self._NO_FRAME.match(line)

    def keep(self, setting: re.Match[str]) -> None:
        pass

    def is_cut_short(self, line: str) -> bool:
        return bool(_HALF_A_BYTE.search(line))

    def messages(self, lines: list[str]) -> list[can.Message]:
        return list(self.reader(io.StringIO(self.header + "".join(lines), newline=None)))


class _Asc(_TextFormat):
    reader, header = can.ASCReader, "base hex\ninternal events logged\n"
    _HEADER = re.compile(r"\s*base\s+(hex|dec)", re.IGNORECASE)
    # After a time, a word starts another kind of event, unless it is CANFD.
    _NO_FRAME = re.compile(
        r"\s*(?:$|//|date\s|(?:no\s+)?internal events|(?:begin|end)\s+triggerblock"
        r"|\d+\.\d+\s+(?:(?!CANFD)[a-z]|\d+\s+(?:Statistic|J1939|OverloadFrame|CAN\s|Status)))",
        re.IGNORECASE,
    )

    def keep(self, setting: re.Match[str]) -> None:
        self.header = _Asc.header.replace("hex", setting[1].lower())

    def is_cut_short(self, line: str) -> bool:
        return "hex" in self.header and super().is_cut_short(line)


class _Trc(_TextFormat):
    reader = can.TRCReader
    _HEADER = re.compile(r"\s*;\$(FILEVERSION|STARTTIME|COLUMNS)=.*")
    _NO_FRAME = re.compile(r"\s*(?:$|;|\d+\)?\s+[\d.]+\s+(?:\d+\s+)?(?:Warng|ST|EC|EV|FFFFFFFF)\s)")
    _ERROR_FRAME = re.compile(r"\s*\d+\)?\s+([\d.]+)\s+(?:(\d+)\s+)?(?:Error|ER(?:\s+(\d+))?)\s")
    # From the day on which a start time is 0, 30 December 1899.
    _DAYS_TO_1970 = 25569

    def __init__(self) -> None:
        self._settings: dict[str, str] = {}

    def keep(self, setting: re.Match[str]) -> None:
        self._settings[setting[1]] = setting[0].strip()
        self.header = "".join(f"{line}\n" for line in self._settings.values())

    def messages(self, lines: list[str]) -> list[can.Message]:
        """python-can leaves this format's error frames out."""
        error = self._ERROR_FRAME.match(lines[0]) if len(lines) == 1 else None
        if not error:
            return super().messages(lines)
        start = self._settings.get("STARTTIME", "").partition("=")[2]
        days = float(start) - self._DAYS_TO_1970 if start else 0
        time, channel = days * 86400 + float(error[1]) / 1000, error[2] or error[3] or 1
        return [can.Message(timestamp=time, channel=channel, is_error_frame=True)]


class _Csv(_TextFormat):
    reader, header = can.CSVReader, "timestamp\n"
    _COLUMNS = "timestamp,arbitration_id,extended,remote,error,dlc,data"
    cause = f"is not a frame as python-can writes it ({_COLUMNS}, with the data in base64)"
    _HEADER = re.compile(rf"\s*{_COLUMNS}\s*$", re.IGNORECASE)
    _NO_FRAME = re.compile(r"[\s,]*$")
    _FRAME = re.compile(r"[^,]+,[^,]+,[01],[01],[01],\d+,[A-Za-z0-9+/]*=*\s*")

    def messages(self, lines: list[str]) -> list[can.Message]:
        """python-can takes any flag but `1` as false, and passes over what is not base64."""
        return super().messages(lines) if all(map(self._FRAME.fullmatch, lines)) else []


_TEXT_FORMATS = {".asc": _Asc, ".trc": _Trc, ".csv": _Csv}


def read_text(texts: Iterable[str], suffix: str) -> Iterator[Frames]:
    format = _TEXT_FORMATS[suffix]()
    lines = (_Line(number, text) for number, text in enumerate(texts, 1) if format.is_frame(text))
    return _in_frames(_outcomes(format, lines))


def _chunks(items: Iterable[_T]) -> Iterator[list[_T]]:
    """If the file fails midway, what was read of it comes before the error."""
    chunk: list[_T] = []
    try:
        for item in items:
            chunk.append(item)
            if len(chunk) == _CHUNK:
                yield chunk
                chunk = []
    except Exception:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


def _outcomes(format: _TextFormat, lines: Iterator[_Line]) -> Iterator[can.Message | Reject]:
    for chunk in _chunks(lines):
        yield from _messages(format, chunk) or (_one_message(format, line) for line in chunk)


def _messages(format: _TextFormat, lines: list[_Line]) -> list[can.Message] | None:
    """One for each line, or else None."""
    if format.is_cut_short(lines[-1].text):
        return None
    try:
        messages = format.messages([line.text for line in lines])
    except Exception:  # The readers raise whatever a bad line happens to cause.
        return None
    is_whole = len(messages) == len(lines) and all(map(_is_sound, messages))
    return messages if is_whole else None


def _one_message(format: _TextFormat, line: _Line) -> can.Message | Reject:
    if messages := _messages(format, [line]):
        return messages[0]
    return unreadable_line(0, line.number, line.text, format.cause)


def _is_sound(message: can.Message) -> bool:
    if message.is_error_frame:
        return True
    # Some readers give a length as `dlc`, and some its code. A classic frame's may be past 8.
    sizes = {message.dlc, can.util.dlc2len(message.dlc)}
    if not message.is_fd:
        sizes.add(min(message.dlc, _CLASSIC_BYTES))
    is_whole = message.is_remote_frame or len(message.data) in sizes
    return is_whole and 0 <= message.arbitration_id <= EXTENDED_ID_MASK


def read_binary(stream: IO[bytes], suffix: str, path: Path) -> Iterator[Frames]:
    reader_class, source = {
        ".blf": (can.BLFReader, _KeptOpen(stream)),
        ".mf4": (can.MF4Reader, stream),
        ".db": (can.SqliteReader, path),
    }[suffix]
    try:
        reader = reader_class(source)
    except Exception as error:
        raise DecodeError(f"{path}: can't be read as a {suffix} log: {_cause(error)}") from None
    return _in_frames(_until_damage(reader, stream))


class _KeptOpen:
    """A reader closes its file at the end, before we have asked how much of it there was."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def close(self) -> None:
        pass


def _until_damage(reader: Any, stream: IO[bytes]) -> Iterator[can.Message | Reject]:
    try:
        with reader:
            yield from reader
    except Exception as error:
        yield Reject(0, 0, f"the rest of the log can't be read: {_cause(error)}")
        return
    if isinstance(reader, can.BLFReader) and (lacking := reader.file_size - stream.tell()) > 0:
        yield Reject(0, 0, f"the log is cut short: its header states {lacking} bytes more")


def _cause(error: Exception) -> str:
    return str(error) or type(error).__name__


def _in_frames(outcomes: Iterable[can.Message | Reject]) -> Iterator[Frames]:
    for chunk in _chunks(enumerate(outcomes)):
        good = {number: one for number, one in chunk if not isinstance(one, Reject)}
        table = frame_table(
            list(good),
            [message.timestamp for message in good.values()],
            [_flagged_id(message) for message in good.values()],
            [None if one.channel is None else str(one.channel) for one in good.values()],
            [bytes(message.data) for message in good.values()],
        )
        rejects = [one._replace(offset=number) for number, one in chunk if isinstance(one, Reject)]
        yield Frames(table, rejects)


def _flagged_id(message: can.Message) -> int:
    frame_id = message.arbitration_id & EXTENDED_ID_MASK
    if message.is_error_frame:
        return frame_id | ERROR
    if message.is_extended_id:
        frame_id |= EXTENDED
    return frame_id | REMOTE if message.is_remote_frame else frame_id
