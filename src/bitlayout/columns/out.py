"""Unpacks into the caller's own arrays."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from bitlayout.columns.column import Column
from bitlayout.columns.record_buffer import Array, RecordBuffer
from bitlayout.columns.unpack import Unpacker, values_of
from bitlayout.engines.dlpack import host_array, is_tensor
from bitlayout.errors import DecodeError
from bitlayout.wording import shown, suggestion

# No column has this name.
_INPUT = ""


def checked_out(out: Mapping[str, Any], unpacker: Unpacker, rows: RecordBuffer) -> dict[str, Array]:
    """With each tensor as an array on its memory."""
    if not isinstance(out, Mapping):
        raise DecodeError(f"out must map column names to arrays, not be {shown(out)}")
    try:
        out = {name: host_array(one) if is_tensor(one) else one for name, one in out.items()}
    except BufferError as error:
        raise DecodeError(f"out: {error}") from None
    columns = {column.name: column for column in unpacker.columns}
    for name, array in out.items():
        if name not in columns:
            message = f"out has no use for {shown(name)}; {suggestion(name, columns)}"
            raise DecodeError(message, name)
        if found := _flaw(array, columns[name], rows.length):
            raise _unfit(columns[name], rows.length, found)
    if pair := _first_overlap([(_INPUT, np.frombuffer(rows.data, np.uint8)), *out.items()]):
        first, second = sorted(pair, key=[_INPUT, *out].index)
        if first == _INPUT:
            raise _unfit(columns[second], rows.length, "part of the input")
        raise DecodeError(f"out[{first!r}] and out[{second!r}] share memory", second)
    return out


def _flaw(array: object, column: Column, length: int) -> str | None:
    if not isinstance(array, np.ndarray):
        return f"a {type(array).__name__}"
    if (array.dtype, array.shape) != (column.dtype, (length, *column.shape)):
        return f"{array.dtype} of shape {array.shape}"
    if not array.flags.carray:
        return "not contiguous and aligned" if array.flags.writeable else "read-only"
    return "masked" if isinstance(array, np.ma.MaskedArray) and not column.is_nullable else None


def _unfit(column: Column, length: int, found: str) -> DecodeError:
    wanted = f"a writable array of {column.dtype} and shape {(length, *column.shape)}"
    return DecodeError(f"out[{column.name!r}] must be {wanted}, but is {found}", column.name)


def _first_overlap(arrays: list[tuple[str, Array]]) -> tuple[str, str] | None:
    """Of contiguous arrays. In order of address, if any two overlap then two neighbours do."""
    spans = sorted((array.ctypes.data, array.nbytes, name) for name, array in arrays if array.size)
    for (start, size, name), (next_start, _, next_name) in pairwise(spans):
        if start + size > next_start:
            return name, next_name
    return None


def unpack_into(
    out: Mapping[str, Array], unpacker: Unpacker, rows: RecordBuffer, threads: int | None
) -> dict[str, Array]:
    """For arrays and records that have passed their checks."""
    _give_own_masks(out)
    direct = {name: np.asarray(array) for name, array in out.items() if array.dtype.kind != "U"}
    parts = unpacker.parts(rows, threads, direct)
    arrays = {}
    for column in unpacker.columns:
        values = values_of(column, parts)
        array = out.get(column.name, values)
        if array is not values and direct.get(column.name) is not values:
            np.copyto(np.asarray(array), values)
        if isinstance(array, np.ma.MaskedArray):
            np.copyto(np.ma.getmaskarray(array.soften_mask()), parts[column.name, "mask"])
        elif column.is_nullable:
            array = np.ma.MaskedArray(array, parts[column.name, "mask"])
        arrays[column.name] = array
    return arrays


def _give_own_masks(out: Mapping[str, Array]) -> None:
    """A mask is filled in place, as for a slice of a longer array, unless another array has it."""
    masked = {name: array for name, array in out.items() if isinstance(array, np.ma.MaskedArray)}
    for array in masked.values():
        if np.ma.getmask(array) is np.ma.nomask:
            array.mask = False

    def first_unfit() -> str | None:
        masks = [(name, np.ma.getmaskarray(array)) for name, array in masked.items()]
        for name, mask in masks:
            if not mask.flags.carray:
                return name
        pair = _first_overlap([*masks, *out.items()])
        return pair[1] if pair else None

    if masked and first_unfit():
        for array in masked.values():
            array.unshare_mask()
        if name := first_unfit():
            raise DecodeError(f"out[{name!r}] needs a writable mask of its own", name)
