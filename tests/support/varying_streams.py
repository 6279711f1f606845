"""Streams with sequential parts, and frames of each that are built without bitlayout."""

import struct

from crccheck.crc import Crc16Mcrf4Xx

from support.streams import HEADER, POINT, SYNC, plain

BYTE = {"width": 8}
NAME = {"type": "text", "size": {"prefix": 8}}
TAGGED = {"header": HEADER, "length": "size + 3"}


def sequence(**fields):
    return {"sequential": True, "fields": fields}


NAMES = TAGGED | {
    "packets": {
        "user": {"when": {"id": 1}, "body": sequence(name=NAME, age={"width": 8, "max": 150})},
        "list": {"when": {"id": 2}, "body": sequence(title=NAME, n=BYTE), "count": "n", "items": sequence(name=NAME), "rest": True},
        "blob": {"when": {"id": 3}, "body": sequence(data={"type": "bytes", "size": "parent.size - 1"}, end=BYTE)},
        "rows": {"when": {"id": 4}, "body": {"fields": {"w": BYTE}}, "items": sequence(cells={"width": 8, "count": "parent.w"}, of={"value": "parent.parent.id + index()"})},
    }
}  # fmt: skip
NAMED_FRAMES = [
    plain(1, 2, *b"Al", 30),
    plain(2, 1, *b"t", 2, 1, *b"a", 0, *b"xy"),
    plain(3, *b"abc", 9),
    plain(4, 2, 1, 2, 3, 4),
]


ENDLESS = {
    "header": {"fields": {"sync": {"width": 8, "const": SYNC}, "id": BYTE}},
    "packets": {
        "line": {"when": {"id": 1}, "body": sequence(text={"type": "text", "terminator": "0a"})},
        "point": {"when": {"id": 2}, "body": POINT},
        "path": {"when": {"id": 3}, "body": {"fields": {"n": BYTE}}, "count": "n", "items": POINT},
        "blob": {"when": {"id": 4}, "body": sequence(data={"type": "bytes", "size": {"prefix": 32}})},
    },
}  # fmt: skip
ENDLESS_FRAMES = [b"\xaa\1hi\n", b"\xaa\2\1\2", b"\xaa\3\1\5\6", b"\xaa\4\1\0\0\0z"]


# As MAVLink has it: two versions of a header, zeros cut from a body, and an optional signature.
NEWER = {"magic": 0xFD}
TWO_VERSIONS = {
    "header": sequence(
        magic={"width": 8, "min": 0xFD, "max": 0xFE, "default": 0xFD},
        len=BYTE,
        flags={"width": 8, "max": 1, "when": NEWER},
        msgid={"switch": "magic", "cases": {0xFD: {"width": 24}, 0xFE: BYTE}},
    ),
    "length": "len + (5 if magic == 0xFE else 8 + 4 * flags)",
    "footer": sequence(crc={"width": 16}, signature={"type": "bytes", "width": 32, "when": {"parent.flags": 1}}),
    "packets": {
        "m": {
            "when": {"msgid": 7},
            "body": {"fields": {"a": BYTE, "b": {"width": 16}}},
            "pad": True,
            "trim": "1 if magic == 0xFD else 3",
            "checksum": {"field": "crc", "algorithm": "CRC-16/MCRF4XX", "start": 1, "suffix": "32"},
        }
    },
}  # fmt: skip


def with_crc(*start):
    return bytes(start) + struct.pack("<H", Crc16Mcrf4Xx.calc(bytes(start[1:]) + b"\x32"))


VERSIONED_FRAMES = [
    with_crc(0xFD, 1, 0, 7, 0, 0, 5),
    with_crc(0xFE, 3, 7, 5, 0, 0),
    with_crc(0xFD, 2, 1, 7, 0, 0, 5, 6) + b"sign",
    with_crc(0xFD, 3, 0, 7, 0, 0, 5, 0, 0),
    bytes([0xFE, 1, 9, 1, 2, 3]),
]
