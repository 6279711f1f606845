"""A record being put together: given values first, then the defaults of the arms they choose."""

from collections.abc import Iterable
from functools import cached_property
from itertools import groupby

from bitlayout.compiler.arms import fill_arms
from bitlayout.compiler.patterns import Image, ones
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.engines.checks import data_error, element_path
from bitlayout.engines.given import Given
from bitlayout.engines.given_elements import GivenElement, elements_of
from bitlayout.errors import EncodeError
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.wording import listed


class Draft:
    """`image` is the record so far. Give it one or more layers of values, and then complete it."""

    def __init__(self, plan: Plan, image: Image | None = None) -> None:
        """With no `image` it is a new record, which takes defaults; an existing one takes none."""
        self.plan = plan
        self.is_new = image is None
        self.image = plan.image(plan.preset.bits) if image is None else image
        self._layers: list[Given] = []

    @cached_property
    def taken(self) -> Image:
        """The bits that were given. It is worked out on first use, after the last `give`."""
        return self._bits_of(self._layers)

    def give(self, given: Given) -> None:
        """Write values that must agree with each other, over whatever is there."""
        self._layers.append(given)
        _write(given, self.image)
        if self.plan.shares_bits and not _reads_back(given, self.image):
            self._reconcile(given)

    def complete(self) -> None:
        """Write each None and the arms' defaults, and refuse a field of an arm that is absent."""
        if any(map(_has_none, self._layers)):
            self._write_nones()
        if self.plan.varying:
            if self.is_new and self.plan.with_arm_defaults:
                fill_arms(self.plan, self.image, self.taken)
            self._confirm_arms()

    def _reconcile(self, given: Given) -> None:
        """Some values differ on a shared bit. One that other bits can stand for gives way."""
        elements = [one for one in elements_of(self.plan, given) if one.raw is not None]
        elements.sort(key=lambda one: one.field.site.width if one.has_synonym() else 0)
        written = self.plan.image()
        for index, element in enumerate(elements):
            pattern = element.pattern()
            pattern.outside(written).write(self.image)
            if not element.holds_in(self.image):
                raise self._disagreement(element, elements[:index])
            pattern.mark(written)

    def _write_nones(self) -> None:
        nones = [
            (element, layer)
            for layer, given in enumerate(self._layers)
            for element in elements_of(self.plan, given)
            if element.raw is None
        ]
        layer_bits = [self._bits_of([given]) for given in self._layers]
        # A None may be a selector's, so those with fewer conditions are written first.
        nones.sort(key=lambda none: none[0].condition_count)
        for _, group in groupby(nones, key=lambda none: none[0].condition_count):
            with_arms = self.image.copy()
            if self.is_new:
                fill_arms(self.plan, with_arms, self.taken)
            for element, layer in group:
                if element.is_present(with_arms):
                    self._write_none(element, layer, layer_bits)

    def _write_none(self, element: GivenElement, layer: int, layer_bits: list[Image]) -> None:
        """Write the least missing number, unless the record or another view supplies one."""
        least = element.pattern()
        if self.is_new:
            least.outside(self.taken).write(self.image)
        is_written_over = any(least.found_in(later) for later in layer_bits[layer + 1 :])
        if not (is_written_over or element.holds_in(self.image)):
            least.outside(layer_bits[layer]).write(self.image)
            if not element.holds_in(self.image):
                raise self._disagreement(element, elements_of(self.plan, self._layers[layer]))
        least.mark(self.taken)
        least.mark(layer_bits[layer])

    def _bits_of(self, layers: list[Given]) -> Image:
        bits = self.plan.image()
        for given in layers:
            _write(given, bits, marking=True)
        return bits

    def _confirm_arms(self) -> None:
        for given in self._layers:
            _confirm_arms(self.plan, self.image, given, ())

    def _disagreement(self, element: GivenElement, others: Iterable[GivenElement]) -> EncodeError:
        start, _, bits = pattern = element.pattern()
        disputed = pattern.found_in(self.image) ^ bits
        marks = self.plan.image(disputed << start)
        rivals = (
            dotted(other.path)
            for other in others
            if other != element and other.pattern().found_in(marks)
        )
        # Two arms' fields share bits too, and then the arm is what is wrong.
        self._confirm_arms()
        return data_error(
            EncodeError,
            element.path,
            f"disagrees with {listed(rivals, 'and')} on "
            f"{self.plan.shape.bits_text(disputed, start)}; give values that agree, or only one",
        )


def _write(given: Given, image: Image, marking: bool = False) -> None:
    """Write the values in their order; or, if `marking`, ones in their place."""
    for field, elements in given.items():
        for i, element in enumerate(elements):
            if isinstance(element, int):
                field.write(image, ones(field.site.width) if marking else element, i)
            elif element is not None and (nested := field.nested):
                inner = nested.unwrap(field.read(image, i))
                _write(element, inner, marking)
                field.write(image, nested.wrap(inner), i)


def _reads_back(given: Given, image: Image) -> bool:
    for field, elements in given.items():
        for i, element in enumerate(elements):
            if isinstance(element, int):
                if field.read(image, i) != element:
                    return False
            elif element is not None and (nested := field.nested):
                inner = nested.unwrap(field.read(image, i))
                if not _reads_back(element, inner):
                    return False
    return True


def _has_none(given: Given) -> bool:
    for field, elements in given.items():
        if field.missing is not None and None in elements:
            return True
        if field.inner and any(isinstance(one, dict) and _has_none(one) for one in elements):
            return True
    return False


def _confirm_arms(plan: Plan, image: Image, given: Given, path: KeyPath) -> None:
    for field, elements in given.items():
        if field.missing and all(element is None for element in elements):
            continue  # None is what an absent field reads as.
        require_present(plan, field, image, path)
        if nested := field.nested:
            for i, element in enumerate(elements):
                if isinstance(element, dict):
                    inner = nested.unwrap(field.read(image, i))
                    _confirm_arms(nested.plan, inner, element, element_path(path, field, i))


def require_present(plan: Plan, field: FieldPlan, image: Image, path: KeyPath = ()) -> None:
    if name := plan.unmet(field, image):
        selector = plan.selectors[name]
        wanted = selector.conversion.set_text(field.when[name])
        found = selector.conversion.text(selector.read(image))
        message = f"exists only when {name} is {wanted}, but {name} is {found}"
        raise data_error(EncodeError, (*path, field.name), message)
