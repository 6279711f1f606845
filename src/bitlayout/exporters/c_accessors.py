"""The getter and setter of one field, in C."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from bitlayout.compiler.bit_field import BitField
from bitlayout.compiler.conversions import Bytes, Integer, Scaled, Text
from bitlayout.compiler.leaves import LeafField
from bitlayout.compiler.patterns import ones
from bitlayout.numeric import round_up_div

_PERIODS = (1, 2, 4, 8, 16, 32, 64)


class _Access(NamedTuple):
    """`width` bits from bit `shift` of the word at `address` are the value's from bit `to`."""

    address: int
    bytes: int
    big: bool
    shift: int
    width: int
    to: int

    @property
    def word(self) -> str:
        return f"{8 * self.bytes}{'' if self.bytes == 1 else 'be' if self.big else 'le'}"


def _accesses(bits: list[int], first: int, end: int) -> Iterator[_Access]:
    """Few words, all within bytes `first` to `end`, that hold these memory bits in order."""
    done = 0
    while done < len(bits):
        rest = bits[done : done + 64 - done % 64]
        best = max(_candidates(rest, first, end, done), key=lambda access: access.width)
        yield best
        done += best.width


def _candidates(bits: list[int], first: int, end: int, to: int) -> Iterator[_Access]:
    """Aligned words come first, and smaller before larger, as in cute::bit_field."""
    byte, bit = divmod(bits[0], 8)
    lengths = [_run_length(bits, 1), _run_length(bits, -1)]
    for aligned, size, big in product((True, False), (1, 2, 4, 8), (False, True)):
        address = byte - byte % size if aligned else byte - (size - 1) * big
        address = address if aligned else max(first, min(address, end - size))
        if first <= address <= end - size and not (big and size == 1):
            shift = 8 * (address + size - 1 - byte if big else byte - address) + bit
            width = min(lengths[big], 8 * size - shift)
            yield _Access(address, size, big, shift, width, to)
            if width == max(lengths):
                return


def _run_length(bits: list[int], direction: int) -> int:
    """How far the bits go on in order, with each next byte `direction` away."""
    for length in range(1, len(bits)):
        before = bits[length - 1]
        if bits[length] != (before - 7 + 8 * direction if before % 8 == 7 else before + 1):
            return length
    return len(bits)


def _period(bits: Any, axis: int) -> tuple[int, int]:
    """After how many elements the bits repeat, and how many bytes further on."""
    along = np.moveaxis(bits, axis, 0)
    for period in (period for period in _PERIODS if period < len(along)):
        steps = along[period:] - along[:-period]
        if steps.flat[0] % 8 == 0 and (steps == steps.flat[0]).all():
            return period, int(steps.flat[0]) // 8
    return len(along), 0


class Accessors:
    def __init__(self, leaf: LeafField) -> None:
        conversion, self._width = leaf.field.conversion, leaf.field.site.width
        self._size, self._dims = leaf.plan.shape.size, leaf.dims
        self._indices = [
            f"i{axis}" if len(self._dims) > 1 else "i" for axis in range(len(self._dims))
        ]
        self._bits = leaf.memory_bits()
        self._blob = isinstance(conversion, (Bytes, Text))
        if self._blob:
            self._bits = self._bits.reshape(*self._dims, -1, 8)
        self._signed = isinstance(conversion, (Integer, Scaled)) and conversion.type.signed
        self._limbs = round_up_div(self._width, 64) if self._width > 64 and not self._blob else 0
        self._value_bits = 8 if self._blob else BitField(0, min(self._width, 64)).value_bits
        self._raw = f"uint{max(self._value_bits, 32)}_t"
        self._type = f"{'' if self._signed and not self._limbs else 'u'}int{self._value_bits}_t"
        self._length = self._width // 8 if self._blob else self._limbs

    def getter(self, name: str) -> str:
        if self._length:
            body = [f"for (size_t k = 0; k < {self._length}; k++) value[k] = 0;", *self._guard("")]
            body += self._body(False)
            if self._signed and self._width % 64:
                top, sign = f"value[{self._limbs - 1}]", f"UINT64_C({1 << self._width % 64 - 1:#x})"
                body.append(f"{top} = ({top} ^ {sign}) - {sign};")
            return self._function(
                f"void {name}", "const ", f"{self._type} value[{self._length}]", body
            )
        body = [*self._guard(" 0"), f"{self._raw} raw = 0;", *self._body(False)]
        if self._signed:
            sign = f"{1 << self._width - 1:#x}u"
            body.append(f"raw = (raw ^ {sign}) - {sign};")
        return self._function(
            f"{self._type} {name}", "const ", "", [*body, f"return ({self._type})raw;"]
        )

    def setter(self, name: str) -> str:
        value = (
            f"const {self._type} value[{self._length}]" if self._length else f"{self._type} value"
        )
        return self._function(f"void {name}", "", value, [*self._guard(""), *self._body(True)])

    def _function(self, head: str, const: str, value: str, body: list[str]) -> str:
        parameters = [
            f"{const}void *record",
            *(f"size_t {index}" for index in self._indices),
            value,
        ]
        lines = [f"{const}uint8_t *at = ({const}uint8_t *)record;", *body]
        head = f"BITLAYOUT_INLINE {head}({', '.join(filter(None, parameters))})"
        return "\n".join([head, "{", *_indented(lines), "}"])

    def _guard(self, result: str) -> list[str]:
        tests = [
            f"{index} >= {count}u" for index, count in zip(self._indices, self._dims, strict=True)
        ]
        return [f"if ({' || '.join(tests)}) return{result};"] * bool(tests)

    def _body(self, writing: bool) -> list[str]:
        """An index is split into whole periods, which move the address, and a case for the rest."""
        indices = self._indices + ["k"] * self._blob
        periods = [_period(self._bits, axis) for axis in range(len(indices))]
        moves = "".join(
            f" {'-' if step < 0 else '+'} {index}{f' / {period}' * (period > 1)} * {abs(step)}u"
            for index, (period, step) in zip(indices, periods, strict=True)
            if step
        )
        cases = list(product(*(range(period) for period, _ in periods)))
        lines = [] if len(cases) == 1 else [f"switch ({_case_number(indices, periods)}) {{"]
        for number, case in enumerate(cases):
            alike = self._bits[
                tuple(slice(i, None, p) for i, (p, _) in zip(case, periods, strict=True))
            ]
            starts = alike[..., 0] // 8 - self._bits[case][0] // 8
            first, end = -int(starts.min()), self._size - int(starts.max())
            accesses = _accesses(self._bits[case].tolist(), first, end)
            statements = [self._statement(access, moves, writing) for access in accesses]
            lines += (
                statements
                if len(cases) == 1
                else [f"case {number}:", *_indented([*statements, "break;"])]
            )
        lines += ["}"] * (len(cases) > 1)
        if self._blob:
            return [f"for (size_t k = 0; k < {self._length}; k++) {{", *_indented(lines), "}"]
        return lines

    def _statement(self, access: _Access, moves: str, writing: bool) -> str:
        place = f"at + ({access.address}u{moves})" if moves else f"at + {access.address}"
        target = "value[k]" if self._blob else f"value[{access.to // 64}]" if self._limbs else None
        to, mask = access.to % 64, ones(access.width)
        if writing:
            word = f"uint{8 * access.bytes}_t"
            bits = _shifted(
                _shifted(f"(uint64_t){target or 'value'}", ">>", to), "<<", access.shift
            )
            arguments = f"{place}, {mask << access.shift:#x}u, ({word})({bits})"
            return f"bitlayout_merge{access.word}({arguments});"
        loaded = _shifted(f"bitlayout_load{access.word}({place})", ">>", access.shift)
        bits = _shifted(f"({self._raw})({loaded} & {mask:#x}u)", "<<", to)
        return f"{target} |= ({self._type})({bits});" if target else f"raw |= {bits};"


def _case_number(indices: list[str], periods: list[tuple[int, int]]) -> str:
    number = ""
    for index, (period, _) in zip(indices, periods, strict=True):
        if period > 1:
            number = (
                f"({number}) * {period} + {index} % {period}" if number else f"{index} % {period}"
            )
    return number


def _shifted(expression: str, operator: str, count: int) -> str:
    return f"{expression} {operator} {count}" if count else expression


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
