"""A record being put together: given values first, then the defaults of the arms they choose."""

from collections.abc import Iterator
from typing import NamedTuple

from bitlayout.compiler.conversions import Float
from bitlayout.compiler.patterns import Image, Pattern
from bitlayout.compiler.plan import FieldPlan, Nested, Plan
from bitlayout.engines.checks import data_error, element_path, value_text
from bitlayout.engines.given import Given
from bitlayout.errors import EncodeError
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.wording import listed


class _Write(NamedTuple):
    path: KeyPath
    pattern: Pattern
    # A NaN agrees with any NaN: with all of the first bits set, and any of the second.
    nan: tuple[Pattern, ...] = ()


class Draft:
    """`image` is the record so far; `taken` marks the bits that given values have set."""

    def __init__(self, plan: Plan, image: Image) -> None:
        self.plan = plan
        self.image = image
        self.taken = plan.image()
        self._layers: list[Given] = []

    def give(self, given: Given) -> None:
        """Write values that must agree with each other, over whatever is there."""
        self._layers.append(given)
        writes = sorted(_writes(given, ()), key=lambda write: bool(write.nan))
        layer = self.plan.image()
        for index, write in enumerate(writes):
            write.pattern.outside(layer).write(self.image)
            if not self._holds(write):
                raise self._disagreement(write, writes[:index])
            write.pattern.mark(layer)
            write.pattern.mark(self.taken)

    def fill_arms(self) -> None:
        fill_arms(self.plan, self.image, self.taken)

    def confirm_arms(self) -> None:
        """Refuse a given field that the finished record does not have."""
        for given in self._layers if self.plan.varying else ():
            _confirm_arms(self.plan, self.image, given, ())

    def _holds(self, write: _Write) -> bool:
        if not write.nan:
            return write.pattern.matches(self.image)
        all_of, any_of = write.nan
        return all_of.matches(self.image) and bool(any_of.found_in(self.image))

    def _disagreement(self, write: _Write, earlier: list[_Write]) -> EncodeError:
        start, _, bits = write.pattern
        disputed = write.pattern.found_in(self.image) ^ bits
        marks = self.plan.image(disputed << start)
        rivals = (dotted(other.path) for other in earlier if other.pattern.found_in(marks))
        # Two arms' fields share bits too, and then the arm is what is wrong.
        self.confirm_arms()
        return data_error(
            EncodeError,
            write.path,
            f"disagrees with {listed(rivals, 'and')} on "
            f"{self.plan.shape.bits_text(disputed, start)}; give values that agree, or only one",
        )


def _writes(given: Given, path: KeyPath) -> Iterator[_Write]:
    for field, elements in given.items():
        conversion = field.conversion
        for i, element in enumerate(elements):
            here = element_path(path, field, i)
            if isinstance(element, int):
                nan = tuple(
                    field.site.pattern(mask, mask, i) for mask in _nan_masks(field, element)
                )
                yield _Write(here, field.site.pattern(element, element=i), nan)
            elif element is not None and isinstance(conversion, Nested):
                for inner in _writes(element, here):
                    wrapped = map(conversion.wrapped, (inner.pattern, *inner.nan))
                    pattern, *rest = (
                        field.site.pattern(bits, mask, i) for _, mask, bits in wrapped
                    )
                    yield _Write(inner.path, pattern, tuple(rest))


def _nan_masks(field: FieldPlan, raw: int) -> tuple[int, ...]:
    if not isinstance(field.conversion, Float):
        return ()
    format = field.conversion.format
    if not format.nan or raw & ~format.sign_mask <= (format.infinity or format.max_finite):
        return ()
    return (format.infinity, format.fraction_mask) if format.infinity else (format.nan, format.nan)


def fill_arms(plan: Plan, image: Image, taken: Image) -> None:
    """Outside `taken`, write the defaults of the arms that the selectors choose."""
    for field in plan.armed:
        if not plan.present(field, image):
            continue
        if field.when and field.preset:
            field.preset.outside(taken).write(image)
        if isinstance(nested := field.conversion, Nested) and nested.plan.armed:
            kept = taken.copy()
            if field.default:
                field.default.mark(kept)
            for i in range(field.site.elements):
                inner = nested.unwrap(field.read(image, i))
                fill_arms(nested.plan, inner, nested.unwrap(field.read(kept, i)))
                field.write(image, nested.wrap(inner), i)


def _confirm_arms(plan: Plan, image: Image, given: Given, path: KeyPath) -> None:
    for field, elements in given.items():
        require_present(plan, field, image, path)
        if isinstance(nested := field.conversion, Nested):
            for i, element in enumerate(elements):
                if isinstance(element, dict):
                    inner = nested.unwrap(field.read(image, i))
                    _confirm_arms(nested.plan, inner, element, element_path(path, field, i))


def require_present(plan: Plan, field: FieldPlan, image: Image, path: KeyPath = ()) -> None:
    if name := plan.unmet(field, image):
        selector = plan.fields[name]
        wanted = listed(
            dict.fromkeys(value_text(selector, raw) for raw in sorted(field.when[name]))
        )
        found = value_text(selector, selector.read(image))
        message = f"exists only when {name} is {wanted}, but {name} is {found}"
        raise data_error(EncodeError, (*path, field.name), message)
