"""Names such as `CH[0..3]`, which stand for several fields or registers."""

import re
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

# `DATA[7..0]` and `MODE[1:0]` name the bits of one field.
_INDEXED = re.compile(
    r"(.*?\S)\s*\[\s*(\d{1,7})\s*(?:\.\.\.?|\u2026|to|[-\u2013])\s*(\d{1,7})\s*\](.*)"
)
# The addresses of an array: `0x10 + 4*n` or `0x10 + (i * 0x20)`.
_STEPPED = re.compile(
    r"(\w+)\s*\+\s*\(?\s*(?:(\d\w*?)\s*[*\u00d7]?\s*[g-z]|[a-z]+\s*[*\u00d7]\s*(\d\w*))\s*\)?"
)
_SPAN = re.compile(r"(\w+)\s*(?:\.\.\.?|\u2026|to|[-\u2013])\s*(\w+)")
_OWN_RANGE = re.compile(r"\[0\.\.(\d{1,7})\]")
_OWN_STEPS = re.compile(r"0x[0-9a-f]+( \+ 0x[0-9a-f]+ \* [a-z])+")


class Indexed(NamedTuple):
    before: str
    first: int
    length: int
    after: str

    @property
    def name(self) -> str:
        """Without the indices."""
        return self.before + self.after

    @property
    def is_plain(self) -> bool:
        """Whether an array's own indices are these."""
        return self.first == 0 and not self.after

    def names(self, *, in_brackets: bool) -> Iterator[str]:
        for index in range(self.first, self.first + self.length):
            yield self.before + (f"[{index}]" if in_brackets else str(index)) + self.after


def indexed(name: str) -> Indexed | None:
    match = _INDEXED.fullmatch(name)
    if not match or int(match[2]) >= int(match[3]):
        return None
    return Indexed(match[1], int(match[2]), int(match[3]) - int(match[2]) + 1, match[4])


def own_elements(address: str, name: str) -> Iterator[tuple[str, str]]:
    """The address and the name of each element, for a row of the map in our own Markdown."""
    counts = [int(last) + 1 for last in _OWN_RANGE.findall(name)]
    if not _OWN_STEPS.fullmatch(address) or address.count("+") != len(counts):
        yield address, name
        return
    first, *steps = (int(number, 16) for number in re.findall("0x[0-9a-f]+", address))
    texts = _OWN_RANGE.split(name)[::2]
    for indices in product(*map(range, counts)):
        offset = sum(index * step for index, step in zip(indices, steps, strict=True))
        parts = (f"[{index}]{text}" for index, text in zip(indices, texts[1:], strict=True))
        yield hex(first + offset), texts[0] + "".join(parts)


def first_and_stride(
    text: str, array: Indexed, number: Callable[[str], int]
) -> tuple[str, int | None]:
    """The first address in a cell, and the stride if it gives more. Raises `ValueError`."""
    if stepped := _STEPPED.fullmatch(text):
        stride = number(stepped[2] or stepped[3])
        return hex(number(stepped[1]) + array.first * stride), stride
    if span := _SPAN.fullmatch(text):
        size = number(span[2]) - number(span[1])
        # It ends at the last register's address, or at its last byte.
        for length, steps in ((size, array.length - 1), (size + 1, array.length)):
            if size > 0 and length % steps == 0 and (length // steps).bit_count() == 1:
                return span[1], length // steps
        raise ValueError(f"does not show the stride of {array.length} registers; write 0x10 + 4*n")
    return text, None
