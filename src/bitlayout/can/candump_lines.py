"""The rest of what candump writes: its screen output under any option, CAN XL, and its notes."""

import re
from datetime import UTC, datetime

from bitlayout.can.frames import ERROR, NO_MESSAGE
from bitlayout.can.lines import CLASSIC_BYTES, BadLine, Frame, flagged

_CAUSE = "is not a frame as candump writes it"
_STANDARD_ID_DIGITS = 3


def _compiled(pattern: str) -> re.Pattern[str]:
    """A space stands for any white space, and `%` for a hex digit."""
    return re.compile(pattern.replace(" ", r"\s++").replace("%", "[0-9A-Fa-f]"), re.ASCII)


_START = (
    r"(?:\((?:(?P<date>\d{4}-\d\d-\d\d\s\d\d:\d\d:\d\d)(?P<fraction>\.\d{1,20})?"
    r"|(?P<seconds>\d{1,20}(?:\.\d{1,20})?))\) )?(?P<channel>[^\s()#]++) "
)
# (1.5)  can0  RX - -  123   [2]  10 27   '.''
_SCREEN = _compiled(
    rf"{_START}(?:[RT]X \S \S )?(?P<id>%{{3}}|%{{8}}) (?:\[(?P<size>\d{{1,4}})\]|\{{(?P<code>%)\}})"
    r"(?P<xl> \(%%\|%%:%%:%{8}\))?"
    r"(?: (?P<remote>remote request)|(?P<data>(?:(?: |`)(?:[01]{8}|%%)\b)*+))"
    r"(?: (?:ERRORFRAME|'.{0,8}'|`.{0,8}`))?"
)
# (1.5) can0 00123#80:03:00000000#1027
_LOGGED_XL = _compiled(rf"{_START}%%(?P<id>%{{3}})#%%:%%:%{{8}}#(?P<data>(?:%%)++)(?: [RT])?")
_NOTE = _compiled(
    r"|DROPCOUNT: dropped \d+ CAN frames? on '\S+' socket \(total drops \d+\)"
    r"|Disabled standard output while logging\.|Enabling Logfile '.*'|\S+: interface down"
    r"|Warning: Console output active while logging!|read: [A-Za-z/\s]+"
    # The lines that explain an error frame.
    r"|(?:tx-timeout|lost-arbitration|controller-problem|protocol-violation|transceiver-status"
    r"|no-acknowledgement-on-tx|bus-off|bus-error|restarted-after-bus-off|error-counter-tx-rx)"
    r"(?:\{.*\})?"
)


def read_line(line: str) -> Frame | None:
    text = line.strip()
    if match := _SCREEN.fullmatch(text):
        number = int(match["id"], 16)
        is_extended = len(match["id"]) > _STANDARD_ID_DIGITS and not number & ERROR
        frame_id = flagged(number & ~ERROR, is_extended) | number & ERROR
        if match["remote"] or match["xl"]:
            frame_id |= NO_MESSAGE
        return Frame(_time(match), frame_id, match["channel"], _payload(match))
    if match := _LOGGED_XL.fullmatch(text):
        frame_id = int(match["id"], 16) | NO_MESSAGE
        return Frame(_time(match), frame_id, match["channel"], bytes.fromhex(match["data"]))
    if _NOTE.fullmatch(text):
        return None
    raise BadLine(_CAUSE)


def _time(match: re.Match[str]) -> float | None:
    if not match["date"]:
        return float(match["seconds"]) if match["seconds"] else None
    try:
        moment = datetime.fromisoformat(match["date"]).replace(tzinfo=UTC)
    except ValueError:
        raise BadLine(_CAUSE) from None
    return moment.timestamp() + float(match["fraction"] or 0)


def _payload(match: re.Match[str]) -> bytes:
    if match["remote"]:
        return b""
    size = int(match["size"]) if match["size"] else min(int(match["code"], 16), CLASSIC_BYTES)
    words = match["data"].replace("`", " ").split()
    if len(words) != size or len(set(map(len, words))) > 1:
        raise BadLine(f"does not have the {size} bytes that it states")
    payload = bytes(int(word, 16 if len(word) == 2 else 2) for word in words)
    # `candump -S` prints the bytes backwards, and marks that by what it puts between them.
    return payload[::-1] if "`" in match["data"] else payload
