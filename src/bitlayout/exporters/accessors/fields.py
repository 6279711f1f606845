"""One field's accessors. They carry its stored number, or its bytes."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import assert_never

from bitlayout.compiler import fast_forms as forms
from bitlayout.compiler.byte_order import LITTLE
from bitlayout.compiler.leaves import LeafField, leaves
from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.plan import Plan
from bitlayout.diagrams.captions import field_summary
from bitlayout.errors import Problem, SchemaError
from bitlayout.exporters.accessors import walks
from bitlayout.exporters.accessors.walks import BitRun, Move, Places, Walk

# The index of a byte within a field of bytes or text.
BYTE_INDEX = "k"


class Inexpressible(Exception):
    """A field that the target language can't have. The message follows "it"."""

    def __init__(self, leaf: LeafField, reason: str) -> None:
        super().__init__(reason)
        self.path = f"{leaf.plan.name}.{leaf.name}"


class Refusals:
    """Gathers each `Inexpressible` raised under `with`, so that one error names every field."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._problems: dict[Problem, None] = {}

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, Inexpressible):
            self.add(error.path, f"{self._language} can't express this field: it {error}")
        return isinstance(error, Inexpressible)

    def add(self, path: str, message: str) -> None:
        self._problems[Problem(path, message)] = None

    def raise_any(self) -> None:
        if self._problems:
            raise SchemaError(self._problems)


class Accessor:
    """All that a getter or a setter needs to know, taken from the field's fast form.

    A number has a `coding`. Bytes and text have none, but `length` bytes in an `order`. A nested
    field is reached from the outermost record, with an index for each array on the way.
    """

    def __init__(self, leaf: LeafField) -> None:
        self.leaf, self.field = leaf, leaf.field
        self.path = tuple(field.name for field in leaf.chain)
        self.width, self.dims = leaf.field.site.width, leaf.dims
        self.indices = _index_names(len(self.dims))
        self.counted_indices = list(zip(self.indices, self.dims, strict=True))
        self.coding: forms.Coding | None = None
        self.length = 0
        self.padding: forms.Padding | None = None
        self.order = LITTLE
        self.is_bool = False
        match form := leaf.field.conversion.fast:
            case forms.BoolForm():
                self.coding, self.is_bool = form.coding, True
            case (
                forms.IntegerForm()
                | forms.ScaledForm()
                | forms.PolynomialForm()
                | forms.PowerOfTwoForm()
                | forms.FloatForm()
            ):
                self.coding = form.coding
            case forms.BytesForm():
                self.length, self.order = form.size, form.order
            case forms.TextForm():
                self.length, self.order, self.padding = form.size, form.order, form.padding
            case None:
                raise Inexpressible(leaf, "has a conversion that only Python can run")
            case _:
                assert_never(form)

    @property
    def signed(self) -> bool:
        return self.coding is not None and self.coding.signed

    @property
    def code(self) -> forms.Code | None:
        """What turns the raw bits into plain binary of the same width, if anything must."""
        return self.coding.code if self.coding and self.coding.code != "binary" else None

    @property
    def filler(self) -> int | None:
        """The byte written after the end of text that has an `encoding`."""
        match self.padding:
            case None | "nul_padded":
                return None
            case "nul_terminated":
                return 0
            case "space_padded":
                return ord(" ")
            case _:
                assert_never(self.padding)

    @cached_property
    def in_memory(self) -> Walk[Move]:
        """For code that is given the record's bytes."""
        return walks.through_memory(self._places, self._axes, self.leaf.plan.shape.size)

    @cached_property
    def in_integer(self) -> Walk[BitRun]:
        """For code that is given the record's integer."""
        return walks.through_integer(integer_places(self.leaf.plan, self._places), self._axes)

    @cached_property
    def _places(self) -> Places:
        places = self.leaf.memory_bits()
        return places.reshape(*self.dims, self.length, 8) if self.length else places

    @property
    def _axes(self) -> list[str]:
        return [*self.indices, BYTE_INDEX] if self.length else self.indices

    def conditions(self) -> Iterator[tuple["Accessor", list[str], NumberSet]]:
        """Each selector, the indices that it takes, and the numbers that admit this field."""
        for leaf, numbers in self.leaf.conditions():
            yield Accessor(leaf), self.indices[: len(leaf.dims)], numbers

    def index_tests(self) -> list[str]:
        """Each is true of an index past the end."""
        return [f"{i} >= {count}" for i, count in self.counted_indices]

    def within_bounds(self) -> NumberSet:
        """The stored numbers that fit the bits, and that `min` and `max` pass."""
        field = self.field
        if field.bounds is None:
            return field.conversion.storable
        return (field.bounds | (field.missing or NumberSet())) & field.conversion.storable

    def const_raws(self) -> list[int]:
        """The raw bits of its `const`: none, one for all elements, or one for each."""
        field = self.field
        if field.const is None:
            return []
        image = self.leaf.owner.image()
        field.const.write(image)
        first = field.read(image)
        if field.site.everywhere(first).matches(image):
            return [first]
        return [field.read(image, element) for element in range(field.site.elements)]


def accessors(plan: Plan, refusals: Refusals) -> list[Accessor]:
    found = []
    for leaf in leaves(plan):
        with refusals:
            found.append(Accessor(leaf))
    return found


def register_field_summary(accessor: Accessor) -> str:
    """For a comment. Nearly every field of a chip is a plain `uint`, so that goes unsaid."""
    name = accessor.leaf.name
    return field_summary(name, accessor.field).replace(f"{name}: uint; ", f"{name}: ", 1)


def selectors_of(fields: Iterable[Accessor]) -> list[Accessor]:
    """Each selector of these fields, once."""
    found = {leaf.chain: leaf for field in fields for leaf, _ in field.leaf.conditions()}
    return [Accessor(leaf) for leaf in found.values()]


def _index_names(count: int) -> list[str]:
    return ["i"] if count == 1 else [f"i{axis}" for axis in range(count)]


def integer_places(plan: Plan, memory_places: Places) -> Places:
    """Bits of memory as bits of the record's integer, without its padding."""
    shape = plan.shape
    places: Places = shape.order.bit_address(memory_places, shape.size) - shape.pad
    return places
