"""Vector's ASC logs, as CANoe, can-utils, Kvaser and python-can write them."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import cache

from bitlayout.can.frames import ERROR, EXTENDED, NO_MESSAGE
from bitlayout.can.lines import CLASSIC_BYTES, FD_BYTES, BadLine, Frame, flagged
from bitlayout.importers.dbc.ids import EXTENDED_ID_MASK, STANDARD_ID_MASK


def _compiled(pattern: str) -> re.Pattern[str]:
    """A space stands for any white space."""
    return re.compile(pattern.replace(" ", r"\s++"), re.IGNORECASE | re.ASCII)


_HEX = "[0-9a-f]"
_CHANNEL, _DIRECTION = r"(?P<channel>\d{1,5})", r"(?P<direction>Rx|Tx|TxRq)"
_NAME, _CODE = r"(?: [a-z_]\S*+)?", rf"(?P<code>1[0-5]|0?{_HEX}|\d\d)"
_SIZE, _NUMBERS = r"(?P<size>[1-6]?\d)\b", rf"(?P<numbers>(?: {_HEX}++)*+)"

_SETTINGS = _compiled(r"\s*base (?P<base>hex|dec)\b(?: timestamps (?P<times>\w+))?")
_REMARK = _compiled(r"\s*(?:$|//|date\s|(?:no )?internal events|(?:begin|end) triggerblock)")
_TIMED = _compiled(r"\s*(?P<time>[-+]?\d{1,20}[.,]\d{1,20})(?:\s+|$)")

# 1  123  Rx  d 2 10 27  Length = 120000 BitCount = 63 ID = 291
_CLASSIC = _compiled(
    rf"{_CHANNEL} (?P<id>\S++) {_DIRECTION} (?:(?P<remote>r)(?: {_HEX}{{1,2}}\b)?|d {_CODE}\b"
    rf"(?P<numbers>(?: {_HEX}{{1,3}}\b)*+))"
    r"(?: (?:ID\s*=\s*(?P<stated_id>\d{1,10}x?)\b|\w+\s*=\s*\w+|TE|WU|XX))*+(?:\s*//.*)?"
)
# CANFD  1 Rx  123  Drive  1 0 2  2 10 27, then the duration, the bit count, the flags and more.
_FD = _compiled(
    rf"CANFD {_CHANNEL} {_DIRECTION} (?P<id>\S++){_NAME} [01] [01] {_CODE} (?P<size>\d\d?)\b"
    + _NUMBERS
)
# A CANXL line holds a frame of any kind. After the data come a checksum, the flags and more.
_XL_START, _XL_ID = f"CANXL {_CHANNEL} {_DIRECTION}", r"\d+ \d+ (?P<id>\S++)"
# With a name first, since the name `A` could also be a length code.
_XL_SHORT = [
    _compiled(rf"{_XL_START} (?P<kind>[CF])[BE]FF {_XL_ID}{name} {_CODE} {_SIZE}{_NUMBERS}")
    for name in (r" [a-z_]\S*+", "")
]
_XL_LONG = _compiled(
    rf"{_XL_START} XLFF {_XL_ID}{_NAME} {_HEX}+ [01] {_HEX}+ (?P<size>\d{{1,4}})"
    rf"(?: {_HEX}+){{3}} {_HEX}{{8,10}}\b{_NUMBERS}"
)
_REMOTE_FLAG = 0x10

_ERROR_FRAME = _compiled(rf"(?:CAN(?:FD|XL) )?{_CHANNEL}(?: [RT]x)? ErrorFrame\b")
_CHANNEL_EVENT = _compiled(r"(?:CAN\w* )?\d+ (?:[a-z]\w*:(?!:)|J1939TP\b|OverloadFrame\b)")
# These have a direction, but are on no CAN bus: LIN, MOST, FlexRay, variables and so on.
_OTHER_TRAFFIC = _compiled(r"(?:L\d+|Li|M\d+|Fr|ETH|AFDX|A429|J1708|K-?Line)\s|\w+:\s\d+\s|\S+ :=")
_LIKE_A_FRAME = _compiled(r"[^a-z_]|$|CAN(?:FD|XL)?\s*$|CAN(?:FD|XL) \d|.*\s(?:Rx|Tx|TxRq)(?:\s|$)")
_IDS = {16: _compiled(rf"({_HEX}{{1,8}})(x?)"), 10: _compiled(r"(\d{1,10})(x?)")}


class AscReader:
    """`ids` has the flagged id of each message, for a log that gives only their names."""

    def __init__(self, ids: Mapping[str, int]) -> None:
        self._ids, self._base, self._is_relative = ids, 16, False
        # The sum of relative times. It is not known after a line whose own time is lost.
        self._elapsed: Fraction | None = Fraction(0)

    def __call__(self, line: str) -> Frame | None:
        timed = _TIMED.match(line)
        if not timed:
            self._take_untimed(line)
            return None
        time, event = self._time(timed["time"]), line[timed.end() :].rstrip()
        may_be_cut = not line[-1].isspace()
        if match := _CLASSIC.fullmatch(event):
            frame_id, payload = self._classic(match, may_be_cut)
        elif match := _FD.fullmatch(event):
            frame_id, payload = self._sized(match, flags_at=2)
        elif match := self._xl_short(event):
            frame_id, payload = self._sized(
                match, flags_at=1 if match["kind"].upper() == "C" else 2
            )
        elif match := _XL_LONG.fullmatch(event):
            frame_id = self._id(match["id"]) | NO_MESSAGE
            payload = self._bytes(match["numbers"].split(), int(match["size"]))
        elif match := _ERROR_FRAME.match(event):
            return Frame(time, ERROR, _channel(match))
        elif _CHANNEL_EVENT.match(event) or _OTHER_TRAFFIC.match(event):
            return None
        elif _LIKE_A_FRAME.match(event):
            raise BadLine
        else:
            return None
        # A request to send is logged once more, when the frame is on the bus.
        is_request = match["direction"].lower() == "txrq"
        return None if is_request else Frame(time, frame_id, _channel(match), payload)

    def _take_untimed(self, line: str) -> None:
        if settings := _SETTINGS.match(line):
            self._base = 16 if settings["base"].lower() == "hex" else 10
            self._is_relative = (settings["times"] or "").lower() == "relative"
            self._elapsed = Fraction(0)
        elif not _REMARK.match(line):
            if any(map(str.isdigit, line)):
                self._elapsed = None
            raise BadLine

    def _time(self, text: str) -> float | None:
        text = text.replace(",", ".")
        if not self._is_relative:
            return float(text)
        if self._elapsed is None:
            return None
        self._elapsed += Fraction(text)
        return float(self._elapsed)

    def _classic(self, match: re.Match[str], may_be_cut: bool) -> tuple[int, bytes]:
        word, stated = match["id"], match["stated_id"]
        if stated and not (match["remote"] and word[0].isdigit()):
            ends_in_id = may_be_cut and match.end("stated_id") == match.end()
            frame_id = self._id_stated(word, stated, ends_in_id)
        else:
            frame_id = self._id(word)
        if match["remote"]:
            return frame_id | NO_MESSAGE, b""
        numbers, sizes = match["numbers"].split(), _sizes(match["code"])
        ends_in_data = may_be_cut and numbers and match.end("numbers") == match.end()
        if len(numbers) not in sizes or (ends_in_data and self._base == 16 and not numbers[-1][1:]):
            raise BadLine
        return frame_id, self._bytes([number.zfill(2) for number in numbers], len(numbers))

    def _sized(self, match: re.Match[str], flags_at: int) -> tuple[int, bytes]:
        """A frame that states its size. `flags_at` counts the numbers after the data."""
        if not _has_its_size(match):
            raise BadLine
        numbers, size = match["numbers"].split(), int(match["size"])
        flags = numbers[size + flags_at :]
        is_remote = not size and (
            _code(match["code"]) or (flags and int(flags[0], 16) & _REMOTE_FLAG)
        )
        return self._id(match["id"]) | (NO_MESSAGE if is_remote else 0), self._bytes(numbers, size)

    def _xl_short(self, event: str) -> re.Match[str] | None:
        matches = (pattern.fullmatch(event) for pattern in _XL_SHORT)
        return next((match for match in matches if match and _has_its_size(match)), None)

    def _bytes(self, numbers: list[str], size: int) -> bytes:
        data = numbers[:size]
        if len(data) < size or (self._base == 16 and set(map(len, data)) - {2}):
            raise BadLine
        try:
            return bytes.fromhex("".join(data)) if self._base == 16 else bytes(map(int, data))
        except ValueError:
            raise BadLine from None

    def _id(self, word: str) -> int:
        """`word` is a number or a name, and `DA` may be either."""
        number, named = _flagged_id(word, self._base), self._ids.get(word)
        if named is None:
            if number is None:
                raise BadLine("has no id, nor the name of a message in the catalog")
            return number
        if number is None or STANDARD_ID_MASK < number < EXTENDED:
            return named
        if number != named and not word[0].isdigit():
            raise BadLine(f"has {word}, which is both an id and a message's name")
        return number

    def _id_stated(self, word: str, stated: str, may_be_cut: bool) -> int:
        """A classic line may end in its id, in decimal, which settles what `word` is."""
        number, found = _flagged_id(word, self._base), _flagged_id(stated, 10) or 0
        if number is not None and word[0].isdigit():
            if (found ^ number) & EXTENDED_ID_MASK and stated != word:
                raise BadLine("states two ids")
            return number
        expected = self._ids.get(word, number)
        is_doubtful = may_be_cut and expected is not None and expected != found
        if is_doubtful and str((expected or 0) & EXTENDED_ID_MASK).startswith(stated):
            raise BadLine
        return found


def _code(text: str) -> int:
    return int(text, 10 if text.isdigit() else 16)


@cache
def _sizes(text: str) -> frozenset[int]:
    """What a length code may mean. Some tools write the size itself in its place."""
    code = _code(text)
    sizes = {code, int(text, 16)}.intersection(FD_BYTES)
    return frozenset([min(code, CLASSIC_BYTES), *FD_BYTES[code : code + 1], *sizes])


def _has_its_size(match: re.Match[str]) -> bool:
    """A remote frame has a length code, but no data."""
    size = int(match["size"])
    return not size or size in _sizes(match["code"])


def _flagged_id(word: str, base: int) -> int | None:
    match = _IDS[base].fullmatch(word)
    if match is None or (not word[0].isdigit() and int(match[1], base) > EXTENDED_ID_MASK):
        return None
    return flagged(int(match[1], base), bool(match[2]))


def _channel(match: re.Match[str]) -> str:
    """From 0, as python-can numbers them in BLF logs too."""
    return str(int(match["channel"]) - 1)
