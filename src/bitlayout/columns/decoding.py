"""From a column's raw integers to its values, for what the kernels do not finish themselves."""

from typing import Any

import numpy as np

from bitlayout.columns import floats
from bitlayout.columns.column import Column
from bitlayout.columns.rows import Array
from bitlayout.compiler.conversions import Boolean, Float, Integer, PowerOfTwo, Text


def python_ints(array: Array, has_limbs: bool, signed: bool = False) -> list[int]:
    """The elements of `array`, flattened, with any limbs joined."""
    if not has_limbs:
        return list(array.ravel().tolist())
    data, size = array.astype("<u8").tobytes(), 8 * array.shape[-1]
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    return [int.from_bytes(chunk, "little", signed=signed) for chunk in chunks]


def array_of(numbers: list[Any], dtype: np.dtype[Any], tail: tuple[int, ...]) -> Array:
    """The inverse of `python_ints`: integers are cut into the limbs or bytes of `tail`."""
    if not tail:
        return np.array(numbers, dtype)
    size = dtype.itemsize * tail[0]
    data = b"".join((number % 256**size).to_bytes(size, "little") for number in numbers)
    return np.frombuffer(data, dtype.newbyteorder("<")).astype(dtype).reshape(-1, *tail)


def values_of(column: Column, raw: Array) -> Array:
    conversion, shape = column.conversion, (len(raw), *column.shape)
    if isinstance(conversion, Float):
        stored = floats.decoded(conversion.format, raw)
        if not conversion.is_scaled:
            return stored
        with np.errstate(all="ignore"):
            scaled: Array = stored.astype(np.float64) * conversion.scale + conversion.offset
        return scaled
    if isinstance(conversion, Text):
        strings = raw.view(f"S{conversion.size}").reshape(shape)
        if raw.max(initial=0) > 127:
            strings = np.char.decode(strings, "utf-8", "surrogateescape")
        return strings.astype(column.dtype)
    if isinstance(conversion, Boolean):
        return np.asarray(raw.any(axis=-1) if column.raw_tail else raw != 0)
    if isinstance(conversion, PowerOfTwo) and not column.tail:
        powers: Array = column.dtype.type(1) << raw.astype(column.dtype)
        return powers
    if isinstance(conversion, Integer) and (conversion.scale, conversion.offset) == (1, 0):
        sign = np.uint64(conversion.type.signed << (column.width - 1) % 64)
        raw[..., -1] = (raw[..., -1] ^ sign) - sign
        return raw
    numbers = [conversion.decode(number) for number in python_ints(raw, bool(column.raw_tail))]
    return array_of(numbers, column.dtype, column.tail).reshape(shape)
