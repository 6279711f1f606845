"""The CSV logs that python-can writes."""

import base64
import re

from bitlayout.can.frames import ERROR, NO_MESSAGE
from bitlayout.can.lines import CLASSIC_BYTES, FD_BYTES, BadLine, Frame, flagged

_COLUMNS = "timestamp,arbitration_id,extended,remote,error,dlc,data"
_CAUSE = f"is not a frame as python-can writes it ({_COLUMNS}, with the data in base64)"
_NO_FRAME = re.compile(rf"\s*{_COLUMNS}\s*|[\s,]*", re.IGNORECASE)
_FRAME = re.compile(r"([^,]+),([^,]+),([01]),([01]),([01]),([0-9]{1,4}),([A-Za-z0-9+/]*=*)\s*")


def read_line(line: str) -> Frame | None:
    match = _FRAME.fullmatch(line)
    if not match:
        if _NO_FRAME.fullmatch(line):
            return None
        raise BadLine(_CAUSE)
    is_extended, is_remote, is_error = (flag == "1" for flag in match.group(3, 4, 5))
    try:
        time, frame_id, payload = float(match[1]), int(match[2], 16), base64.b64decode(match[7])
    except ValueError:
        raise BadLine(_CAUSE) from None
    if is_error:
        return Frame(time, flagged(frame_id, False) | ERROR, None, payload)
    if is_remote:
        return Frame(time, flagged(frame_id, is_extended) | NO_MESSAGE, None)
    # `dlc` is a length or its code, as the interface gave it.
    dlc = int(match[6])
    if len(payload) not in (dlc, min(dlc, CLASSIC_BYTES), *FD_BYTES[dlc : dlc + 1]):
        raise BadLine(_CAUSE)
    return Frame(time, flagged(frame_id, is_extended), None, payload)
