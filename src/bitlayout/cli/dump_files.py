"""Memory dumps, as debuggers print them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bitlayout.errors import DecodeError
from bitlayout.wording import shown

# OpenOCD  0x40000000: 0000abcd
# GDB      0x40000000 <name+4>:   0x0000abcd
# J-Link   40000000 = 0000ABCD
_LINE = re.compile(
    r"(?:\[[^\]]*\]|\(gdb\)|J-Link>|[>\s])*+"
    r"(?:0x(?P<hex>[0-9a-f]{1,16})(?P<symbol> <.*>)?:|(?P<bare>[0-9a-f]{8}|[0-9a-f]{16}) =)"
    r"(?P<words>\s.*)",
    re.IGNORECASE,
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_WORD = re.compile(r"(0x)?([0-9a-f]+)", re.IGNORECASE)


class Word(NamedTuple):
    """What the target read at `address`, so `value` is already in the target's byte order."""

    address: int
    size: int
    value: int


def words_in(lines: Iterable[str]) -> Iterator[Word]:
    """Lines that are not part of a dump are skipped."""
    for number, line in enumerate(lines, 1):
        match = _LINE.match(_COLOUR.sub("", line))
        if not match:
            continue
        address = int(match["hex"] or match["bare"], 16)
        # J-Link's byte dumps end in a column of characters; GDB may end in an error.
        tokens = (
            re.split(r" {3,}|(?<=\w)  (?![0-9A-F]{2}\b)", match["words"].strip())[0]
            if match["bare"]
            else match["words"]
        )
        words = _leading_words(tokens.split())
        if not words:
            continue
        from_gdb = match["symbol"] or match["words"].startswith("\t")
        sizes = {len(word[2]) for word in words}
        if from_gdb and not match["bare"] and not all(word[1] for word in words):
            raise DecodeError(f"line {number}: {shown(line.strip())} is not hex; dump with x/…xw")
        if len(sizes) > 1 or not sizes <= {2, 4, 8, 16}:
            raise DecodeError(f"line {number}: {shown(line.strip())} has a word that is cut short")
        size = sizes.pop() // 2
        for index, word in enumerate(words):
            yield Word(address + index * size, size, int(word[2], 16))


def _leading_words(tokens: list[str]) -> list[re.Match[str]]:
    words = []
    for token in tokens:
        if not (word := _WORD.fullmatch(token)):
            break
        words.append(word)
    return words


class Memory:
    """The bytes of a dump. A later reading of an address replaces an earlier one."""

    def __init__(self, words: Iterable[Word]) -> None:
        self.words: dict[int, Word] = {}
        self.reread: set[int] = set()
        self._holder: dict[int, Word] = {}
        for word in words:
            if self.words.get(word.address, word) != word:
                self.reread.add(word.address)
            self.words[word.address] = word
            self._holder |= dict.fromkeys(range(word.address, word.address + word.size), word)

    def read(self, address: int, size: int, byte_order: str) -> bytes | None:
        """None unless the dump holds every byte."""
        data = bytearray()
        for at in range(address, address + size):
            if (word := self._holder.get(at)) is None:
                return None
            index = at - word.address
            data.append(
                word.value >> 8 * (index if byte_order == "little" else word.size - 1 - index)
                & 0xFF
            )
        return bytes(data)

    def words_within(self, spans: Iterable[range]) -> tuple[int, int]:
        """How many words touch these spans, and how many there are."""
        return len({self._holder[at] for span in spans for at in span}), len(self.words)


class RawMemory:
    """Bytes as they lay in memory from `start` on."""

    def __init__(self, data: bytes, start: int) -> None:
        self._data, self._start = data, start

    def read(self, address: int, size: int, byte_order: str) -> bytes | None:
        at = address - self._start
        return self._data[at : at + size] if 0 <= at <= len(self._data) - size else None

    def words_within(self, spans: Iterable[range]) -> tuple[int, int]:
        touched = {(at - self._start) // 4 for span in spans for at in span}
        return len(touched), (len(self._data) + 3) // 4
