"""PEAK's TRC logs, of versions 1.0 to 3.0."""

import re
from datetime import timedelta

from bitlayout.can.frames import ERROR, NO_MESSAGE
from bitlayout.can.lines import CLASSIC_BYTES, FD_BYTES, BadLine, Frame, flagged

# Later versions state their columns, by these letters: the line's Number, its time Offset, Type,
# Bus, Id, a Reserved one, the Length code or the length itself, and the Data.
_COLUMNS = {"1.0": "NOILD", "1.1": "NOTILD", "1.2": "NOBTILD", "1.3": "NOBTIRLD"}
_FD_TYPES, _ERROR_TYPES = ("FD", "FB", "FE", "BI"), ("ER", "Error")
_FRAME_TYPES = ("Rx", "Tx", "DT", "RR", "XL", *_FD_TYPES)
_EVENT_TYPES = ("Warng", "ST", "EC", "EV", "PE", "OF", "EN")
_STATUS_ID, _STANDARD_ID_DIGITS = "FFFFFFFF", 4
# A start time counts days from 30 December 1899.
_UNTIL_1970 = timedelta(days=25569)

_SETTING = re.compile(r"\s*;\$(FILEVERSION|STARTTIME|COLUMNS)\s*=(.*)")
_TIME = re.compile(r"-?[0-9]{1,20}(?:[.,][0-9]{1,20})?")
_ID, _COUNT = re.compile(r"[0-9A-Fa-f]{1,8}"), re.compile(r"[0-9]{1,4}")
_DATA = re.compile(r"(?:[0-9A-Fa-f]{2}(?: |$))*+")


class TrcReader:
    def __init__(self) -> None:
        self._version, self._columns, self._start = "1.0", list(_COLUMNS["1.0"]), 0.0

    def __call__(self, line: str) -> Frame | None:
        words = line.split()
        if not words or words[0].startswith(";"):
            if setting := _SETTING.match(line):
                self._set(setting[1], setting[2].strip())
            return None
        if not self._columns:
            raise BadLine(f"has no known columns: TRC {self._version[:20]} needs ;$COLUMNS")
        cells, data = (
            dict(zip(self._columns[:-1], words, strict=False)),
            words[len(self._columns) - 1 :],
        )
        kind = cells.get("T", "DT")
        if kind in _EVENT_TYPES or cells.get("I") == _STATUS_ID:
            return None
        milliseconds = float(_checked(_TIME, cells.get("O")).replace(",", "."))
        time, bus = milliseconds / 1000 + self._start, cells.get("B", "1")
        if kind in _ERROR_TYPES or data[:1] == ["ERROR"]:
            return Frame(time, ERROR, bus)
        if kind not in _FRAME_TYPES:
            raise BadLine
        digits, bus = _checked(_ID, cells.get("I")), _checked(_COUNT, bus)
        frame_id = flagged(int(digits, 16), len(digits) > _STANDARD_ID_DIGITS)
        if kind == "RR" or data == ["RTR"]:
            return Frame(time, frame_id | NO_MESSAGE, bus)
        payload = bytes.fromhex(_checked(_DATA, " ".join(word for word in data if word != "--")))
        if len(payload) not in _sizes(cells, kind):
            raise BadLine
        return Frame(time, frame_id | NO_MESSAGE if kind == "XL" else frame_id, bus, payload)

    def _set(self, name: str, value: str) -> None:
        if name == "FILEVERSION":
            self._version, self._columns = value, list(_COLUMNS.get(value, ""))
        elif name == "COLUMNS":
            self._columns = value.replace(",", " ").split()
        else:
            try:
                days = timedelta(days=float(value.replace(",", ".")))
                self._start = (days - _UNTIL_1970).total_seconds()
            except (ValueError, OverflowError):
                raise BadLine("has no number of days") from None


def _checked(pattern: re.Pattern[str], cell: str | None) -> str:
    if cell is None or not pattern.fullmatch(cell):
        raise BadLine
    return cell


def _sizes(cells: dict[str, str], kind: str) -> tuple[int, ...]:
    """How many bytes the line may have."""
    length = int(_checked(_COUNT, cells.get("l") or cells.get("L")))
    if "l" in cells:
        return (length,)
    if kind == "XL":
        return (length + 1,)
    if length >= len(FD_BYTES):
        return (length,)  # A J1939 message that PCAN has put together.
    return (FD_BYTES[length],) if kind in _FD_TYPES else (length, min(length, CLASSIC_BYTES))
