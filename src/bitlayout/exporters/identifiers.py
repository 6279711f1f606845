"""Users' names as identifiers of a target language."""

import re
import zlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

_K = TypeVar("_K", bound=Hashable)
# What an identifier stands for, in the user's own names: ("CR1", "UE", "MASK").
Key = tuple[str, ...]
# In a key, this goes before a label, to tell the label MASK from the constant MASK.
LABEL = ""
# From a verb, and the path of a field or of none, to a function's name.
Namer = Callable[[str, Key], str]
# No exported text holds a NUL, since `printable` spells it out.
_PLACEHOLDER = re.compile("\0([0-9]+)\0")


def joined(key: Key) -> str:
    return "_".join(part for part in key if part != LABEL)


def _nothing_is_reserved(name: str) -> bool:
    return False


def identifiers(
    wanted: Mapping[_K, str],
    is_reserved: Callable[[str], object] = _nothing_is_reserved,
    spelt: Callable[[str], str] = str,
    taken: Iterable[str] = (),
) -> dict[_K, str]:
    """A distinct identifier for each key, in the letter case that `spelt` gives.

    A name that is fine as it is always keeps it. A clash is settled by a checksum of the key, so
    that adding a field does not rename the others.
    """
    result: dict[_K, str] = {}
    used = set(taken)
    spellings = {key: _unreserved(spelt(mended(name)), is_reserved) for key, name in wanted.items()}
    for key in sorted(wanted, key=lambda key: spellings[key] != wanted[key]):
        name = spellings[key]
        while name in used:
            name = spelt(f"{name}_{zlib.crc32(ascii(key).encode()) & 0xFFFF:04x}")
        used.add(name)
        result[key] = name
    return result


def mended(name: str) -> str:
    """`CH[2].CR` is `CH_2_CR`, and `1P8` is `n_1P8`."""
    name = re.sub(r"\W+", "_", re.sub(r"\](?=\W|_|$)", "", name), flags=re.ASCII)
    # C keeps these beginnings for itself, and Python mangles or hides them.
    if re.match(r"[A-Za-z]|_[a-z0-9]", name):
        return name
    return f"n{name}" if name.startswith("_") else f"n_{name}"


def _unreserved(name: str, is_reserved: Callable[[str], object]) -> str:
    while is_reserved(name):
        name += "_"
    return name


class Scope:
    """Identifiers that must differ from each other.

    Text is written with placeholders, which `resolved` fills in once every name is known.
    """

    def __init__(
        self,
        is_reserved: Callable[[str], object] = _nothing_is_reserved,
        spelt: Callable[[str], str] = str,
    ) -> None:
        self._is_reserved, self._spelt = is_reserved, spelt
        self._numbers: dict[Key, int] = {}
        self._first: dict[Key, str] = {}
        self._yielding: dict[Key, str] = {}

    def name(self, key: Key, wanted: str, *, yields: bool = False) -> str:
        """The placeholder for `key`. One that `yields` never takes a name from one that doesn't."""
        if key not in self._numbers:
            self._numbers[key] = len(self._numbers)
            (self._yielding if yields else self._first)[key] = wanted
        return f"\0{self._numbers[key]}\0"

    def resolved(self, lines: Iterable[str]) -> list[str]:
        """Each line with its names filled in."""
        texts = list(lines)  # First, since making the lines may ask for names.
        names = identifiers(self._first, self._is_reserved, self._spelt)
        names |= identifiers(self._yielding, self._is_reserved, self._spelt, names.values())
        by_number = [names[key] for key in self._numbers]
        return [_PLACEHOLDER.sub(lambda match: by_number[int(match[1])], text) for text in texts]
