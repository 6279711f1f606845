"""Numbers and bytes as engineers paste them."""

import re
from collections.abc import Iterable
from typing import Literal

from bitlayout.compiler.plan import Plan
from bitlayout.errors import DecodeError
from bitlayout.numeric import round_up_div
from bitlayout.rows.integers import typed_integer
from bitlayout.schema import literals
from bitlayout.wording import counted, shown

_WORD = re.compile(r"(0x)?[0-9a-f]{1,16}", re.IGNORECASE)
_WHOLE_WORD = re.compile(r"(0x)?([0-9a-f]{8}){1,2}", re.IGNORECASE)


def integer(text: str) -> int:
    """For options. Raises `ValueError`."""
    return typed_integer(text)


def number(text: str, other_choice: str = "") -> int:
    try:
        return typed_integer(text, other_choice)
    except ValueError as error:
        raise DecodeError(str(error)) from None


def memory(text: str) -> bytes:
    try:
        return literals.parse_bytes(text)
    except ValueError as error:
        hint = ", or give words to --words" if looks_like_words(text) else ""
        raise DecodeError(f"{error}{hint}") from None


def looks_like_words(text: str) -> bool:
    groups = _groups(text)
    return len(groups) > 1 and all(map(_WHOLE_WORD.fullmatch, groups))


def records_in_words(plan: Plan, texts: Iterable[str]) -> list[bytes]:
    """From 32-bit or 64-bit hex words in memory order, each in the layout's byte order."""
    words = _groups(" ".join(texts))
    for word in words:
        if not _WORD.fullmatch(word):
            raise DecodeError(f"{shown(word)} is not a word; write 8 or 16 hex digits")
    size = plan.shape.size
    word_bytes = _word_bytes([word.lower().removeprefix("0x") for word in words], size)
    order: Literal["big", "little"] = "big" if plan.shape.byte_order == "big" else "little"
    data = b"".join(int(word, 16).to_bytes(word_bytes, order) for word in words)
    if len(words) == round_up_div(size, word_bytes) and not any(data[size:]):
        return [data[:size]]  # Zeros fill its last word.
    if not data or len(data) % size:
        found = f"{counted(len(data), 'byte')} in {counted(len(words), 'word')}"
        if 2 * len(data) == size and word_bytes == 4:
            found += "; if they have 64 bits, write one with all its 16 digits"
        raise DecodeError(f"{plan.name} takes {counted(size, 'byte')}, but found {found}")
    return [data[start : start + size] for start in range(0, len(data), size)]


def _word_bytes(words: list[str], record_size: int) -> int:
    """One slip of the keys must not double the size of every word."""
    longest = max(words, key=len, default="")
    if len(longest) <= 8:
        return 4
    if len(longest) < 16 and 8 * len(words) != record_size:
        raise DecodeError(f"{shown(longest)} is not a 32-bit word; write 8 or 16 hex digits")
    if padded := next((word for word in words if len(word) == 8 and word[0] == "0"), None):
        raise DecodeError(f"{shown(padded)} has 32 bits and {shown(longest)} has 64; give one size")
    return 8


def _groups(text: str) -> list[str]:
    return re.findall(r"[^\s,]+", text.strip().strip("{}[]").replace("_", ""))
