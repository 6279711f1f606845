"""Print an MCUboot image's version and trailer, and check its hash.

Usage: python mcuboot_image.py IMAGE.bin
"""

import hashlib
import sys
from enum import IntEnum
from pathlib import Path
from typing import Annotated

import bitlayout as bl

U8, U16, U32 = Annotated[int, bl.Bits(8)], Annotated[int, bl.Bits(16)], Annotated[int, bl.Bits(32)]
ENCRYPTED = 0x04 | 0x08


class Kind(IntEnum):
    KEY_HASH = 0x01
    PUBLIC_KEY = 0x02
    SHA256 = 0x10
    SHA384 = 0x11
    SHA512 = 0x12
    RSA2048 = 0x20
    ECDSA = 0x22
    RSA3072 = 0x23
    ED25519 = 0x24
    DEPENDENCY = 0x40
    SECURITY_COUNTER = 0x50


class Version(bl.Record):
    major: U8
    minor: U8
    revision: U16
    build: U32

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}.{self.revision}+{self.build}"


class Entry(bl.Record, sequential=True):
    kind: Annotated[Kind | int, bl.Bits(16)]
    value: Annotated[bytes, bl.Bits(size={"prefix": 16})]


class Area(bl.Record, sequential=True):
    magic: Annotated[int, bl.Bits(16, min=0x6907, max=0x6908)]
    size: U16
    entries: Annotated[tuple[Entry, ...], bl.Bits(fill="size - 4")]


class Image(bl.Record, sequential=True):
    magic: Annotated[int, bl.Bits(32, const=0x96F3B83D)]
    load_address: U32
    header_size: U16
    protected_size: U16
    code_size: U32
    flags: U32
    version: Version
    code: Annotated[bytes, bl.Bits(seek="header_size", size="code_size")]
    # The hash covers this area, and lies in the next.
    protected: Annotated[
        Area | None, bl.Bits(when="protected_size != 0", seek="header_size + code_size")
    ]
    trailer: Annotated[Area, bl.Bits(seek="header_size + code_size + protected_size")]


def report(data: bytes) -> bool:
    """False if a hash is wrong."""
    image = bl.Codec(Image).unpack(data)
    print(f"version {image.version}, {len(image.code)} bytes of code")
    hashed, is_sound = data[: image.header_size + image.code_size + image.protected_size], True
    for entry in (*(image.protected.entries if image.protected else ()), *image.trailer.entries):
        name, verdict = getattr(entry.kind, "name", hex(entry.kind)), ""
        # An encrypted image's hash is that of its plain code.
        if name.startswith("SHA") and not image.flags & ENCRYPTED:
            matches = hashlib.new(name.lower(), hashed).digest() == entry.value
            is_sound, verdict = is_sound and matches, " (good)" if matches else " (WRONG)"
        print(f"{name}: {entry.value.hex()}{verdict}")
    return is_sound


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        sys.exit(0 if report(Path(sys.argv[1]).read_bytes()) else 1)
    except (bl.LayoutError, OSError) as error:
        sys.exit(f"{sys.argv[1]}: {error}")
