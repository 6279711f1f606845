"""The machine in NumPy, for the Python engine. `native/columns/` is its twin in C."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bitlayout.columns.machine import floats
from bitlayout.columns.machine.instructions import ONE_BIT, Instruction, Listing, rotated
from bitlayout.columns.record_buffer import Array, RecordBuffer

_TILE_WORDS = 1 << 21
_U32, _U64 = np.uint32, np.uint64
_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)

# How each operation sees its result and operands: as words, as pairs of them, or as reals.
_DTYPES = {"w": _U32, "p": _U64, "r": np.float64}


class _Step:
    """An instruction's constants, under the names that the formulas use."""

    def __init__(self, instruction: Instruction) -> None:
        self.operation, self.places, self.depth = instruction[:3]
        self.x, self.y, self.z = map(_U32, instruction.integers)
        self.p, self.q = instruction.reals
        self.table, self.detail = np.frombuffer(instruction.table, _U32), instruction.detail


_LANEWISE: dict[str, tuple[str, Callable[..., Any]]] = {
    "bits": ("ww", lambda s, a: rotated(a, int(s.x)) & s.y),
    "flip_add": ("ww", lambda s, a: (a ^ s.x) + s.y),
    "multiply": ("ww", lambda s, a: a * s.x),
    "add": ("www", lambda s, a, b: a + (b >> s.y & s.z)),
    "multiply_add": ("www", lambda s, a, b: a + (b >> s.y & s.z) * s.x),
    "multiply_high": ("ww", lambda s, a: a.astype(_U64) * _U64(s.x) >> _U64(32)),
    "both": ("www", lambda s, a, b: a & b),
    "either": ("www", lambda s, a, b: a | b),
    "differ": ("www", lambda s, a, b: a ^ b >> s.y & s.z),
    "without": ("www", lambda s, a, b: a & ~b),
    "below": ("www", lambda s, a, b: a < b),
    "outside": ("ww", lambda s, a: (a & s.z) - s.x > s.y),
    "choose": ("wwww", lambda s, a, b, c: np.where(c, a, b)),
    "power": ("ww", lambda s, a: (a < 32).astype(_U32) << a % 32),
    "reverse": ("ww", lambda s, a: _REVERSED_BYTES[a.byteswap().view(np.uint8)].view(_U32)),
    "look_up": ("ww", lambda s, a: s.table.take(np.minimum(a, len(s.table) - 1))),
    "search": ("ww", lambda s, a: np.searchsorted(s.table, a, "right")),
    "join": ("pww", lambda s, a, b: a.astype(_U64) | b.astype(_U64) << _U64(32)),
    "half": ("wp", lambda s, a: a >> _U64(s.x)),
    "integer_to_real": ("rw", lambda s, a: a.view(np.int32) * s.p + s.q),
    "float_to_real": ("rw", lambda s, a: a.view(np.float32)),
    "real_scale": ("rr", lambda s, a: a * s.p + s.q),
    "real_divide": ("rr", lambda s, a: (a - s.q) / s.p),
    "real_multiply": ("rrr", lambda s, a, b: a * b + s.q),
    "real_add": ("rrr", lambda s, a, b: a + b * s.p),
    "real_clamp": ("rr", lambda s, a: np.clip(a, s.p, s.q)),
    "real_outside": ("wr", lambda s, a: ~((a >= s.p) & (a <= s.q))),
    "widen_float": ("ww", lambda s, a: floats.float32_bits(s.detail.format).take(a, mode="clip")),
    "narrow_float": ("ww", lambda s, a: floats.narrowed(s.detail, floats.widened(a))),
    "narrow_real": ("wr", lambda s, a: floats.narrowed(s.detail, a)),
}


class NumPyProgram:
    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._steps = [_Step(instruction) for instruction in listing.instructions]

    def run(
        self,
        rows: RecordBuffer,
        arrays: Sequence[Any],
        suspects: Array | None,
        start: int,
        stop: int,
    ) -> bool:
        """Work through rows `start` (a multiple of 8) to `stop`. True if it reported any.

        `arrays` are the buffers after the records'. A reported row is marked in `suspects`.
        """
        buffers = [rows]
        for array, (size, _) in zip(arrays, self._listing.demands[1:], strict=True):
            data = np.frombuffer(array, np.uint8).data
            buffers.append(RecordBuffer(data, size, rows.length, size))
        pitch = max(8, _TILE_WORDS // max(self._listing.planes, 1) // 8 * 8)
        reported = False
        with np.errstate(all="ignore"):
            for first in range(start, stop, pitch):
                tile = _Tile(buffers, self._listing.planes, first, min(first + pitch, stop))
                for step in self._steps:
                    tile.do(step)
                reported |= bool(tile.reported.any())
                if suspects is not None:
                    suspects[first : first + len(tile.reported)] |= tile.reported
        return reported


class _Tile:
    def __init__(self, buffers: list[RecordBuffer], planes: int, start: int, stop: int) -> None:
        self.reported = np.zeros(stop - start, bool)
        self._buffers, self._start, self._stop = buffers, start, stop
        self._planes = np.zeros((planes, stop - start), _U32)

    def do(self, step: _Step) -> None:
        if step.operation not in _LANEWISE:
            result, a, b, _ = (self._planes[place:] for place in step.places)
            getattr(self, f"_{step.operation}")(step, result, a, b)
            return
        kinds, formula = _LANEWISE[step.operation]
        result, *operands = (
            self._lanes(place, step.depth, kind)
            for place, kind in zip(step.places, kinds, strict=False)
        )
        result[:] = formula(step, *operands)

    def _lanes(self, place: int, depth: int, kind: str) -> Array:
        planes = depth if kind == "w" else 2 * depth
        return self._planes[place : place + planes].reshape(-1).view(_DTYPES[kind])

    def _rows(self, step: _Step) -> Array:
        return self._buffers[step.x].matrix(self._start, self._stop)

    def _fill(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        result[: step.depth] = step.table[:, None]

    def _move(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        """Entries for one plane stand together, and none undoes another."""
        to, source, rotation, mask, keep = step.table.reshape(-1, 5).T
        bits, keeps = rotated(a[source], rotation[:, None]) & mask[:, None], keep[:, None]
        if step.operation.endswith("_where"):
            bits, keeps = np.where(b[source], bits, _U32(0)), np.where(b[source], keeps, ~_U32(0))
        targets, firsts = np.unique(to, return_index=True)
        if len(targets) < len(to):
            bits, keeps = (
                np.bitwise_or.reduceat(bits, firsts),
                np.bitwise_and.reduceat(keeps, firsts),
            )
        result[targets] = result[targets] & keeps | bits

    _move_where = _move

    def _load_rows(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        rows = self._rows(step)
        padded = np.zeros((len(rows), 4 * step.depth), np.uint8)
        padded[:, : rows.shape[1]] = rows
        result[: step.depth] = padded.view(">u4" if step.y else "<u4").T

    def _store_rows(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        rows, words = self._rows(step), a[: step.depth].T.astype(">u4" if step.y else "<u4", "C")
        rows[:] = words.view(np.uint8)[:, : rows.shape[1]]

    def _items(self, step: _Step) -> Array:
        rows = self._buffers[step.x]
        return np.frombuffer(rows.data, f"u{rows.size}")[self._start : self._stop]

    def _load_items(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        result[0] = self._items(step)

    def _load_zeros(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        result[0] = self._items(step) == 0

    def _insert_where(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        items = self._items(step).astype(_U32)
        self.reported |= (items > step.y) & (b[0] != 0)
        self._move(step, result, items[None], b)

    def _insert_items(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        items = self._items(step).astype(_U32)
        self.reported |= items > step.y
        self._move(step, result, items[None], b)

    def _store_items(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        both = a[0].astype(_U64) | b[0].astype(_U64) << _U64(32)
        self._items(step)[:] = both >> _U64(step.y) & _U64(step.z)

    def _load_reals(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        self._lanes(step.places[0], 1, "p")[:] = self._items(step)

    def _store_reals(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        self._items(step)[:] = self._lanes(step.places[1], 1, "p")

    def _flags(self, step: _Step) -> Array:
        rows = self._buffers[step.x]
        assert rows.size == ONE_BIT
        return np.frombuffer(rows.data, np.uint8)[self._start // 8 : (self._stop + 7) // 8]

    def _load_flags(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        result[0] = np.unpackbits(self._flags(step), count=len(result[0]), bitorder="little")

    def _store_flags(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        self._flags(step)[:] = np.packbits(a[0] >> step.y & 1 != 0, bitorder="little")

    def _checksum(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        """The table has the byte at which each element's record, of `y` bytes, starts."""
        rows = self._rows(step)
        records = (row[at : at + step.y].tobytes() for at in step.table.tolist() for row in rows)
        sums = self._lanes(step.places[0], step.depth, "p")
        sums[:] = np.fromiter(map(step.detail.compute, records), _U64, len(sums))

    def _report(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        self.reported |= ((a[: step.depth] & step.z) - step.x > step.y).any(axis=0)

    def _report_where(self, step: _Step, result: Array, a: Array, b: Array) -> None:
        is_outside = (a[: step.depth] & step.z) - step.x > step.y
        self.reported |= (is_outside & (b[: step.depth] != 0)).any(axis=0)
