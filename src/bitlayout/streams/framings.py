"""How frames are set apart and escaped on a serial line. `native/streams/framings.c` cuts too."""

import re
from array import array

from bitlayout.schema.streams import Framing
from bitlayout.streams.judge import Bad

DELIMITERS = {"cobs": b"\0", "slip": b"\xc0", "hdlc": b"\x7e"}
_ESCAPES = {"slip": b"\xdb", "hdlc": b"\x7d"}
_LONGEST_COBS_RUN = 254


def on_the_wire(framing: Framing | None, frame: bytes) -> bytes:
    match framing:
        case "cobs":
            return _stuffed(frame) + b"\0"
        case "slip":
            return frame.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0"
        case "hdlc":
            return b"\x7e%s\x7e" % frame.replace(b"\x7d", b"\x7d\x5d").replace(b"\x7e", b"\x7d\x5e")
    return frame


def _stuffed(frame: bytes) -> bytes:
    blocks, runs = [], frame.split(b"\0")
    for number, run in enumerate(runs, 1):
        # A full block stands for no zero, so an empty one follows it, unless the frame ends there.
        stop = max(1, len(run)) if number == len(runs) else len(run) + 1
        for start in range(0, stop, _LONGEST_COBS_RUN):
            block = run[start : start + _LONGEST_COBS_RUN]
            blocks.append(b"%c%s" % (len(block) + 1, block))
    return b"".join(blocks)


def unescaped(framing: Framing | None, run: bytes) -> bytes:
    """The frame that the bytes between two delimiters stand for."""
    if framing == "cobs":
        return _unstuffed(run)
    if framing == "slip":
        if stray := re.search(b"\xdb(?![\xdc\xdd])", run):
            raise Bad(f"SLIP: the escape at byte {stray.start()} is not followed by dc or dd")
        return run.replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb")
    if framing == "hdlc":
        if (len(run) - len(run.rstrip(b"\x7d"))) % 2:
            raise Bad("HDLC: the sender aborted the frame, with an escape before the flag")
        return re.sub(b"(?s)\x7d(.)", lambda pair: bytes([pair[1][0] ^ 0x20]), run)
    return run


def _unstuffed(run: bytes) -> bytes:
    frame, start = bytearray(), 0
    while start < len(run):
        stop = start + run[start]
        if stop > len(run):
            raise Bad(f"COBS: the code at byte {start} points past the frame's end")
        frame += run[start + 1 : stop]
        if stop < len(run) and run[start] <= _LONGEST_COBS_RUN:
            frame.append(0)
        start = stop
    return bytes(frame)


def least_size(framing: Framing, run: bytes) -> int:
    """Of a frame whose bytes on the wire start with `run`."""
    if framing == "cobs":
        return len(run) - len(run) // (_LONGEST_COBS_RUN + 1) - 1
    return max(len(run) // 2, len(run) - run.count(_ESCAPES[framing])) if framing in _ESCAPES else 0


def cut(
    framing: Framing | None, data: bytes, position: int, most_bytes: int
) -> tuple[bytes, bytes, int]:
    """The frames that are whole, end to end; four C ints for each; and where to go on from.

    The numbers are its offset and size on the wire, then its start and size, which is 0 if its
    escapes are bad. On the wire it has its delimiter, and any HDLC flag that only opens it.
    """
    assert framing
    delimiter, stop = DELIMITERS[framing], position + most_bytes
    frames, spans, start = bytearray(), array("i"), position
    while position < stop and (end := data.find(delimiter, start)) >= 0:
        if end == start:
            position, start = (end if framing == "hdlc" else end + 1), end + 1
            continue
        try:
            if frame := unescaped(framing, data[start:end]):
                spans.extend((position, end + 1 - position, len(frames), len(frame)))
                frames += frame
        except Bad:
            spans.extend((position, end + 1 - position, 0, 0))
        position = start = end + 1
    return bytes(frames), spans.tobytes(), position
