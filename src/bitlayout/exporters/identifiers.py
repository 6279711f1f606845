"""Users' names as identifiers of a target language."""

import re
import zlib
from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

_K = TypeVar("_K", bound=Hashable)


def identifiers(wanted: Mapping[_K, str], is_reserved: Callable[[str], object]) -> dict[_K, str]:
    """A distinct identifier for each key.

    A name that is fine as it is always keeps it. A clash is settled by a checksum of the key, so
    that adding a field does not rename the others.
    """
    result: dict[_K, str] = {}
    taken: set[str] = set()
    mended = {key: _mended(name, is_reserved) for key, name in wanted.items()}
    for key in sorted(wanted, key=lambda key: mended[key] != wanted[key]):
        name = mended[key]
        while name in taken:
            name += f"_{zlib.crc32(ascii(key).encode()) & 0xFFFF:04x}"
        taken.add(name)
        result[key] = name
    return result


def _mended(name: str, is_reserved: Callable[[str], object]) -> str:
    name = re.sub(r"\W+", "_", re.sub(r"\](?=\W|_|$)", "", name), flags=re.ASCII)
    # C keeps these beginnings for itself, and Python mangles or hides them.
    if not re.match(r"[A-Za-z]|_[a-z0-9]", name):
        name = f"n{name}" if name.startswith("_") else f"n_{name}"
    while is_reserved(name):
        name += "_"
    return name
