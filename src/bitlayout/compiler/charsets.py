"""Between text and its bytes, for fields of any size."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bitlayout.compiler.conversions.interface import Refusal
from bitlayout.compiler.fast_forms import Padding
from bitlayout.wording import shown


def find_aligned(data: Any, wanted: bytes, unit: int, start: int, stop: int) -> int:
    """As `data.find`, but only a whole number of units after `start`."""
    found: int = data.find(wanted, start, stop)
    while found >= 0 and (found - start) % unit:
        found = data.find(wanted, found + 1, stop)
    return found


@dataclass(frozen=True)
class Charset:
    """One of Python's codecs; or else UTF-8, in which other bytes survive as surrogates."""

    name: str | None = None

    @property
    def is_strict(self) -> bool:
        """Whether some bytes are no text."""
        return self.name is not None

    @cached_property
    def space(self) -> bytes:
        # The second of two, since the first may come with a byte-order mark.
        return self._encoded("  ")[len(self._encoded(" ")) :]

    @property
    def unit(self) -> int:
        """The bytes of a code unit."""
        return len(self.space) or 1

    def filler(self, padding: Padding) -> bytes:
        return self.space if padding == "space_padded" else bytes(self.unit)

    def encode(self, text: str) -> bytes:
        data = self._encoded(text)
        # Some charsets store a character as another that looks like it.
        if self.name and (found := self.decode(data)) != text:
            raise Refusal(f"{shown(text)} would read back from {self.name} as {shown(found)}")
        return data

    def _encoded(self, text: str) -> bytes:
        try:
            return text.encode(self.name) if self.name else text.encode(errors="surrogateescape")
        except UnicodeError as error:
            if not self.name:
                raise Refusal(f"{shown(text)} holds a surrogate that UTF-8 can't store") from None
            is_located = isinstance(error, UnicodeEncodeError)
            what = ascii(text[error.start]) if is_located else "something"  # type: ignore[attr-defined]
            raise Refusal(f"{shown(text)} holds {what}, which {self.name} can't store") from None

    def decode(self, data: bytes) -> str:
        try:
            return data.decode(self.name) if self.name else data.decode(errors="surrogateescape")
        except UnicodeError as error:
            reason = getattr(error, "reason", error)
            raise Refusal(f"{shown(data)} is not {self.name}: {reason}") from None

    def unpadded(self, data: bytes, padding: Padding) -> bytes:
        """Trailing NULs count as padding of every kind."""
        unit, end = self.unit, len(data)
        nul = bytes(unit)
        if padding == "nul_terminated" and (found := find_aligned(data, nul, unit, 0, end)) >= 0:
            end = found
        if unit == 1:
            return data[:end].rstrip(nul + self.filler(padding))
        if end % unit and not any(data[end - end % unit : end]):
            end -= end % unit
        fillers = nul, self.filler(padding)
        while end % unit == 0 and end and data[end - unit : end] in fillers:
            end -= unit
        return data[:end]
