"""A record as flat cells, named as in `inner.x` and `samples[2]`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from bitlayout.compiler.display import parse_displayed
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.engines.checks import data_error
from bitlayout.engines.given import no_such_field
from bitlayout.errors import EncodeError
from bitlayout.rows.integers import typed_integer
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.schema.literals import reads_as_number

# After a field's name: an optional index, and then a dot or the end.
_STEP = re.compile(r"(?:\[(\d{1,9})\])?(?:\.(?=.)|$)")
_NO_VALUE = ("", "missing", "null", "none")


class Cell(NamedTuple):
    """One value. `chain` is its field, after the nested fields that lead to it."""

    path: KeyPath
    chain: tuple[FieldPlan, ...]

    @property
    def name(self) -> str:
        return dotted(self.path)

    @property
    def field(self) -> FieldPlan:
        return self.chain[-1]

    @property
    def is_text(self) -> bool:
        return self.field.conversion.value_type is str

    @property
    def is_whole_array(self) -> bool:
        return bool(self.field.site.count) and not isinstance(self.path[-1], int)

    @property
    def is_one_number(self) -> bool:
        return self.field.conversion.value_type in (int, float) and not self.is_whole_array

    @property
    def is_conditional(self) -> bool:
        return any(field.when for field in self.chain)

    @property
    def empty_is_a_value(self) -> bool:
        return self.is_text or self.field.missing is not None

    @property
    def may_be_empty(self) -> bool:
        return self.empty_is_a_value or self.is_conditional

    def steps(self) -> Iterator[tuple[FieldPlan, int]]:
        """Each field of the chain, and which of its elements; 0 if it is no array."""
        indices = (step for step in self.path if isinstance(step, int))
        return ((field, next(indices) if field.site.count else 0) for field in self.chain)

    def value_in(self, values: Any) -> Any:
        """From what `unpack_dict` gives; None if it is absent or missing."""
        for step in self.path:
            if (values := values[step] if isinstance(step, int) else values.get(step)) is None:
                break
        return values

    def parsed(self, text: str) -> Any:
        """The value typed for this cell; a whole array is its elements set apart by commas."""
        if self.is_whole_array:
            items = enumerate(text.strip().removeprefix("[").removesuffix("]").split(","))
            return [Cell((*self.path, i), self.chain).parsed(item) for i, item in items]
        try:
            if self.field.nested:
                raise ValueError(
                    f"is a nested layout; name one of its fields, as in {self.name}.NAME"
                )
            return _parsed(self.field, text)
        except ValueError as error:
            raise data_error(EncodeError, self.path, str(error)) from None


def _parsed(field: FieldPlan, text: str) -> Any:
    conversion, labels = field.conversion, field.conversion.labels
    if field.schema.display and (address := parse_displayed(field, text)) is not None:
        return address
    if conversion.value_type in (str, bytes) or text in labels:
        return conversion.parse(text)
    text = text.strip()
    if field.missing is not None and text not in labels and text.lower() in _NO_VALUE:
        return None
    if labels and (text in labels or not (reads_as_number(text) or "'" in text)):
        # A spreadsheet turns the labels True and false into TRUE and FALSE.
        alike = [label for label in labels if label.upper() == text and text in ("TRUE", "FALSE")]
        return alike[0] if len(alike) == 1 else text
    if conversion.value_type is int:
        if re.fullmatch(r"[+-]?\d(\.\d+)?e\+\d+", text, re.IGNORECASE):
            raise ValueError(f"{text} is not an integer; a spreadsheet may have rounded a long one")
        return typed_integer(text)
    if conversion.value_type is float and text == "-0":
        return -0.0
    return conversion.parse(text)


def cells_of(plan: Plan, path: KeyPath = (), chain: tuple[FieldPlan, ...] = ()) -> Iterator[Cell]:
    for field in plan.fields.values():
        for index in range(field.site.elements):
            here = (*path, field.name, index) if field.site.count else (*path, field.name)
            if field.inner:
                yield from cells_of(field.inner, here, (*chain, field))
            else:
                yield Cell(here, (*chain, field))


_WHOLE_RECORD = Cell((), ())


def cell_named(plan: Plan, name: str, outer: Cell = _WHOLE_RECORD) -> Cell:
    """A field's own name may hold dots and brackets, so the longest that fits wins."""
    cuts = [match.start() for match in re.finditer(r"[.\[]", name)]
    for cut in [len(name), *reversed(cuts)]:
        field, step = plan.fields.get(name[:cut]), _STEP.match(name, cut)
        if not field or not step:
            continue
        rest, index, count = name[step.end() :], step[1], field.site.count
        path: KeyPath = (*outer.path, field.name)
        if index and not count:
            raise data_error(EncodeError, path, "is not an array")
        if count and (index or rest):
            if not index or int(index) >= count:
                raise data_error(EncodeError, path, f"needs an index from 0 to {count - 1}")
            path = (*path, int(index))
        cell = Cell(path, (*outer.chain, field))
        if not rest:
            return cell
        if field.inner:
            return cell_named(field.inner, rest, cell)
    raise data_error(EncodeError, outer.path, no_such_field(plan, name))


def repeated(cells: Iterable[Any]) -> Any:
    """A cell that comes twice, or as an element of an array that also comes whole."""
    listed = list(cells)
    whole_arrays = {cell.path for cell in listed if cell.is_whole_array}
    seen = set()
    for cell in listed:
        if cell.path in seen or cell.path[:-1] in whole_arrays:
            return cell
        seen.add(cell.path)
    return None
