"""The Python engine's short way with the commonest layouts, whose fields are independent.

Such a record is one small integer, and each field is a shift and a mask of it. No two given values
can disagree and there are no arms, so packing needs no `Draft`.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.fast_forms import Coding, IntegerForm
from bitlayout.compiler.patterns import Image, ones
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.engines.checks import data_error
from bitlayout.engines.given import unknown_name
from bitlayout.errors import EncodeError

# Each field's shift copies the whole integer, which is cheap only while that is small.
_MOST_BYTES = 256


class _Field(NamedTuple):
    start: int
    mask: int
    # None where the bits are the value as they stand.
    decode: Callable[[int], Any] | None
    encode: Callable[[Any], int]


def is_simple(plan: Plan) -> bool:
    if plan.shape.size > _MOST_BYTES or plan.shares_bits or plan.checksums:
        return False
    return not any(
        field.inner or field.missing or field.site.count or len(field.site.pieces) > 1
        for field in plan.fields.values()
    )


def _is_plain_unsigned(field: FieldPlan) -> bool:
    match field.conversion.fast:
        case IntegerForm(Coding(code="binary", signed=False), scale=1, offset=0):
            return not field.conversion.labels
    return False


class SimpleLayout:
    def __init__(self, plan: Plan, decoder: Callable[[FieldPlan], Callable[[int], Any]]) -> None:
        self._plan = plan
        self._to_int = plan.shape.order.to_int
        self._fields = {
            name: _Field(
                field.site.start,
                ones(field.site.width),
                None if _is_plain_unsigned(field) else decoder(field),
                field.encode,
            )
            for name, field in plan.fields.items()
        }

    def values(self, image: Image) -> list[Any]:
        number = int.from_bytes(image, "little")
        return [
            decode(number >> start & mask) if decode else number >> start & mask
            for start, mask, decode, _ in self._fields.values()
        ]

    def value(self, name: str, data: bytes) -> Any:
        """One field of a record, whose bytes are in memory order."""
        start, mask, decode, _ = self._fields[name]
        raw = self._to_int(data) >> start & mask
        return decode(raw) if decode else raw

    def new_image(self, given: Iterable[tuple[Any, Any]]) -> Image:
        """A new record with these names' values, not yet checked against the rules."""
        number = self._plan.preset.bits
        for name, value in given:
            if name not in self._fields:
                raise unknown_name(self._plan, name)
            if value is None:
                continue
            start, mask, decode, encode = self._fields[name]
            is_its_own_bits = decode is None and type(value) is int and 0 <= value <= mask
            try:
                raw = value if is_its_own_bits else encode(value)
            except Refusal as refusal:
                raise data_error(EncodeError, (name,), str(refusal)) from None
            number = number & ~(mask << start) | raw << start
        return self._plan.image(number)
