"""What every conversion does."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar

from bitlayout.compiler.encodings import Encoding
from bitlayout.compiler.fast_forms import CharsetForm, FastForm
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.numeric.nulls import is_null
from bitlayout.wording import listed, shown

NO_LABELS: Mapping[str, int] = MappingProxyType({})
_LONGEST_RUN_SPELT_OUT = 12


class Refusal(ValueError):
    """A value that its field can't hold. The message does not name the field."""


class Unfit(Refusal):
    """A value that the bits can't hold. Its field may allow fewer than the message lists."""

    def __init__(self, fault: str, allowed: str) -> None:
        super().__init__(f"{fault}; allowed: {allowed}")
        self.fault = fault


def as_integer(value: Any) -> int | None:
    """Anything with `__index__`, or a NumPy bool, as an int; None for a null and the rest."""
    if isinstance(value, int):
        return int.__int__(value)
    if getattr(value, "ndim", 0) or is_null(value):
        return None
    kind = getattr(getattr(value, "dtype", None), "kind", "i")
    if kind == "b":
        return int(bool(value))
    return operator.index(value) if kind in "iu" and hasattr(type(value), "__index__") else None


class Conversion(ABC):
    """`encoding` turns raw bits into the stored number, and the conversion makes that a value.

    The stored number of a float, of bytes and of text is the raw integer itself.
    """

    # What `decode` gives: int, bool, float, bytes or str.
    value_type: ClassVar[type]
    encoding: Encoding
    labels: Mapping[str, int] = NO_LABELS

    def __init_subclass__(cls) -> None:
        # A subclass may read the bits otherwise, so it must not pass for its base.
        if "_fast_form" not in vars(cls):
            cls._fast_form = Conversion._fast_form  # type: ignore[method-assign]

    @abstractmethod
    def decode(self, raw: int) -> Any:
        """The value of any raw bits."""

    @abstractmethod
    def encode(self, value: Any) -> int:
        """The raw bits for `value`, or a `Refusal`."""

    def parse(self, value: Any) -> Any:
        """`value` as files and command lines spell it, made ready for `encode`."""
        return value

    @cached_property
    def fast(self) -> FastForm | None:
        """A description that gives the same results as `decode` and `encode`, if there is one."""
        return self._fast_form()

    def _fast_form(self) -> FastForm | None:
        return None

    @property
    def charset_form(self) -> CharsetForm | None:
        return None

    def unreadable(self, raw: int) -> str | None:
        """Why these bits have no value, even unchecked. `decode` then gives one only to show."""
        return None

    def stored(self, raw: int) -> int:
        return self.encoding.stored(raw)

    @cached_property
    def storable(self) -> NumberSet:
        """The stored numbers that can be written."""
        return NumberSet.between(*self.encoding.range)

    @cached_property
    def label_of(self) -> dict[int, str]:
        """Each listed number's first label."""
        return {number: label for label, number in reversed(list(self.labels.items()))}

    @cached_property
    def range(self) -> tuple[Any, Any]:
        """A number's least and greatest value."""
        return self.extremes(self.storable)

    def extremes(self, stored: NumberSet) -> tuple[Any, Any]:
        """The least and greatest of the values that these stored numbers have."""
        values = [self.decode(self.encoding.raw(end)) for end in (stored.least, stored.most)]
        return min(values), max(values)

    @cached_property
    def allowed(self) -> str:
        """The values that a number's bits can hold, for a message."""
        return self.range_text(*self.range)

    def range_text(self, least: Any, most: Any) -> str:
        return f"{shown(least)} to {shown(most)}"

    def ranges_text(self, stored: NumberSet) -> str:
        """As `allowed`, for only these stored numbers."""
        ends = sorted(self.extremes(NumberSet.between(*run)) for run in stored.intervals)
        return listed(
            shown(low) if low == high else self.range_text(low, high) for low, high in ends
        )

    def between(self, least: Any, most: Any) -> NumberSet:
        """The stored numbers of the values within two bounds, as files spell them or None."""
        raise Refusal("is only for numbers; drop it")

    def equal_to(self, value: Any) -> NumberSet:
        """The stored numbers that read as `value`, as files spell it."""
        return NumberSet.listing([self.stored(self.encode(self.parse(value)))])

    @property
    def is_lossless(self) -> bool:
        """Whether any bits at all, read and written back, are sure to come out the same."""
        return self.encoding.is_one_to_one and not self.encoding.flaw

    def has_synonym(self, raw: int) -> bool:
        """Whether other bits may read as the same value, as for a NaN or a negative zero."""
        return self.encoding.has_synonym(raw)

    def reads_alike(self, raw: int, other: int) -> bool:
        """Whether both stand for the same value. Any NaN is like any other."""
        return raw == other or bool(self.decode(raw) == self.decode(other))

    def text(self, raw: int) -> str:
        """The value, for a message."""
        return shown(self.decode(raw))

    def set_text(self, stored: NumberSet) -> str:
        """The values of some stored numbers, for a message: `1, 2 or 10 to 99`."""
        return listed(dict.fromkeys(self._run_texts(stored & self.storable)))

    def _run_texts(self, stored: NumberSet) -> Iterator[str]:
        for low, high in stored.intervals:
            first, last = (self.text(self.encoding.raw(end)) for end in (low, high))
            if first == last:
                yield first
            elif high - low < _LONGEST_RUN_SPELT_OUT:
                yield from (self.text(self.encoding.raw(one)) for one in range(low, high + 1))
            else:
                yield f"{first} to {last}"
