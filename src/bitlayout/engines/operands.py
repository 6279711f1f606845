"""The fields of a fixed record, as an expression reads them."""

from typing import Any, NamedTuple

from bitlayout.compiler.charsets import Charset
from bitlayout.compiler.expressions.terms import Absent, NoValue, Query, Reading
from bitlayout.compiler.patterns import Image
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.schema.faults import KeyPath
from bitlayout.wording import counted, shown


class Hop(NamedTuple):
    """One field on the way to an operand, with the image of the record that holds it."""

    plan: Plan
    field: FieldPlan
    image: Image
    # None for an array as a whole.
    element: int | None


def absent(reading: Reading) -> Absent:
    return Absent(f"{reading.text} is absent")


def checked_index(index: int, count: int, reading: Reading) -> int:
    if not 0 <= index < count:
        elements = counted(count, "element")
        raise NoValue(
            f"the index in {reading.text} is {shown(index)}, but the array has {elements}"
        )
    return index


def hops_to(plan: Plan, image: Image, reading: Reading, path: KeyPath) -> list[Hop]:
    """Under a `switch`, `path` may be that of another case, which makes the operand absent."""
    name, *rest = path
    field = plan.fields.get(name) if isinstance(name, str) else None
    if field is None or not plan.present(field, image):
        raise absent(reading)
    element: int | None = 0
    if field.site.count is not None:
        index = rest.pop(0) if rest else None
        if isinstance(index, str):
            raise absent(reading)
        element = None if index is None else checked_index(index, field.site.count, reading)
    hop = Hop(plan, field, image, element)
    if not rest:
        return [hop]
    if field.nested is None or element is None:
        raise absent(reading)
    inner = field.nested.unwrap(field.read(image, element))
    return [hop, *hops_to(field.nested.plan, inner, reading, tuple(rest))]


def operand(hop: Hop, reading: Reading) -> Any:
    field, count = hop.field, hop.field.site.elements
    if hop.element is None:
        if reading.measure == "len":
            return count
        return popcount([_value(hop._replace(element=i), reading) for i in range(count)], reading)
    if reading.measure == "stored":
        return field.conversion.stored(field.read(hop.image, hop.element))
    value = _value(hop, reading)
    if reading.measure != "len":
        return value
    return len(Charset(field.schema.charset).encode(value) if isinstance(value, str) else value)


def popcount(numbers: list[int], reading: Reading) -> int:
    if any(number < 0 for number in numbers):
        raise NoValue(f"{reading.text} meets a negative number")
    return sum(number.bit_count() for number in numbers)


def _value(hop: Hop, reading: Reading) -> Any:
    raw = hop.field.read(hop.image, hop.element or 0)
    if hop.field.is_missing(raw):
        raise Absent(f"{reading.text} is missing")
    try:
        return hop.field.conversion.decode(raw)
    except ValueError as error:
        raise NoValue(f"{reading.text}: {error}") from None


class RecordScope(NamedTuple):
    """What the `requires` of a fixed layout see."""

    plan: Plan
    image: Image

    def read(self, reading: Reading, path: KeyPath) -> Any:
        return operand(hops_to(self.plan, self.image, reading, path)[-1], reading)

    def ask(self, query: Query) -> Any:
        raise AssertionError("only a sequential layout has these")
