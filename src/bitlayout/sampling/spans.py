"""Random bytes and text of varying size."""

from functools import lru_cache
from random import Random
from typing import Any

from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.sequences.tree import Span
from bitlayout.errors import EncodeError
from bitlayout.sampling.extents import MOST_BYTES, Flexible
from bitlayout.sampling.parts import RESULT, Drawn, Worked
from bitlayout.sampling.search import Search
from bitlayout.sampling.variables import Variable, length_variable, letters
from bitlayout.sequences.packing.draft import is_given
from bitlayout.wording import shown


def draw(search: Search, part: Drawn, given: Any, is_raw: bool) -> list[Flexible]:
    """Give `part` its bytes, end and value. Unless those are stated, it fills its window."""
    span, rng = part.node, search.rng
    assert isinstance(span, Span)
    # Its value is the bytes themselves, or else a seed from which bytes of any length follow.
    content = search.variable((part.path, span), lambda: _content(rng, span, given, is_raw))
    length = search.variable((part.path, "length"), lambda: length_variable(rng, MOST_BYTES))

    def room() -> int:
        return (part.window_end() - part.start) // 8

    def blob() -> bytes:
        found = search.read(content)
        if isinstance(found, bytes):
            return found
        return _filler(span, found, search.read(length) if span.terminator else room())

    def bits() -> int:
        found = search.read(content)
        if span.terminator:
            return 8 * (len(blob()) + len(span.terminator))
        if isinstance(found, bytes):
            return 8 * max(len(found), room() if span.padding else 0)
        return 8 * _fitting(span, room())

    part.blob = blob
    part.end = part.start + search.rely_on(RESULT, Worked(bits))
    part.value = lambda: span.charset.decode(blob()) if span.charset and not is_raw else blob()
    return [Flexible(bits, part.end - part.start)]


def _content(rng: Random, span: Span, given: Any, is_raw: bool) -> Variable:
    if is_given(given):
        data = _as_bytes(span, given, is_raw)
        if data is None:
            raise EncodeError(f"{shown(given)} is not {'text' if span.charset else 'bytes'}")
        return Variable(data)
    if span.const is not None:
        return Variable(span.const)

    def seed() -> int:
        return rng.getrandbits(64)

    return Variable(seed(), seed, of_value=lambda value: _as_bytes(span, value, is_raw=False))


def _as_bytes(span: Span, value: Any, is_raw: bool) -> bytes | None:
    try:
        if span.charset and not is_raw:
            return span.charset.encode(value) if isinstance(value, str) else None
        return memoryview(value).tobytes()
    except (Refusal, TypeError):
        return None


def _fitting(span: Span, size: int) -> int:
    """The most bytes up to `size` that it can have: text is whole letters, after any mark."""
    if span.charset is None:
        return max(0, size)
    mark = len(span.charset.encode(""))
    return max(mark, size - (size - mark) % span.charset.unit)


@lru_cache(maxsize=16)
def _filler(span: Span, seed: int, size: int) -> bytes:
    rng, size = Random(seed), _fitting(span, min(size, MOST_BYTES))
    if charset := span.charset:
        count = (size - len(charset.encode(""))) // charset.unit
        return charset.encode(letters(rng, count, avoiding=span.terminator))
    if not span.terminator:
        return rng.randbytes(size)
    return bytes(rng.choices([byte for byte in range(256) if byte != span.terminator[0]], k=size))
