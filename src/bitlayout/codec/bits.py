"""What a field's annotation carries."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from bitlayout.numeric.floats import Overflow, Rounding
from bitlayout.schema.access import Access, SideEffect
from bitlayout.schema.layouts import (
    Display,
    Endianness,
    IntegerEncoding,
    TextEncoding,
    VarintEncoding,
)

# An expression, or {"prefix": ...}.
_Extent = int | str | Mapping[str, Any]


class _FieldKeys(TypedDict, total=False):
    at: int | str | Sequence[int | str]
    skip: int
    type: Any
    enum: Any
    label_descriptions: Mapping[str, str]
    encoding: IntegerEncoding | TextEncoding | VarintEncoding
    charset: str
    scale: float | str
    offset: float | str
    polynomial: Sequence[float | str]
    missing: Any
    rounding: Rounding
    overflow: Overflow
    count: _Extent
    stride: int
    byte_order: Endianness
    view: str
    when: Mapping[str, Any] | str
    size: _Extent
    rest: bool
    fill: _Extent
    until: str
    terminator: str | bytes
    switch: str
    cases: Mapping[Any, Any]
    align: int
    value: int | str
    seek: int | str
    origin: str
    const: Any
    default: Any
    min: Any
    max: Any
    checksum: str | Mapping[str, Any]
    access: Access | str
    side_effect: SideEffect
    read_effect: bool
    write_enum: Mapping[str, int]
    write_constraint: Any
    display: Display
    unit: str
    description: str


class Bits:
    """A field's schema keys, spelt as in a layout file: `Annotated[int, Bits(at="15:8")]`."""

    __slots__ = ("_keys",)

    def __init__(self, width: int | None = None, **keys: Unpack[_FieldKeys]) -> None:
        self._keys: dict[str, Any] = {**({} if width is None else {"width": width}), **keys}

    def __repr__(self) -> str:
        return f"Bits({', '.join(f'{key}={value!r}' for key, value in self._keys.items())})"


def keys_of(bits: Bits) -> dict[str, Any]:
    return bits._keys


class _Reset:
    def __repr__(self) -> str:
        return "RESET"


RESET: Any = _Reset()
"""As a field's value in a class: no default, but type checkers see the field as optional."""
