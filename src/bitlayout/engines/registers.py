"""Writing to a hardware register without side effects on the fields that were not named."""

from bitlayout.compiler.patterns import Image, ones
from bitlayout.compiler.plan import Nested, Plan
from bitlayout.engines.checks import data_error, reset_image
from bitlayout.engines.given import Given
from bitlayout.errors import EncodeError
from bitlayout.schema.faults import KeyPath


def refuse_read_only(given: Given, path: KeyPath = ()) -> None:
    for field, elements in given.items():
        if field.schema.access == "ro":
            raise data_error(
                EncodeError, (*path, field.name), "is read-only, so it can't be written"
            )
        for element in elements:
            if isinstance(element, dict):
                refuse_read_only(element, (*path, field.name))


def neutralise(plan: Plan, image: Image, taken: Image, reset: Image | None = None) -> None:
    """Outside `taken`, give each field the bits whose writing changes nothing."""
    reset = reset or reset_image(plan, image)
    for field in [field for field in plan.fields.values() if plan.present(field, image)]:
        access, site = field.schema.access, field.site
        if access == "wo":
            whole = site.everywhere()
            whole._replace(bits=whole.found_in(reset)).outside(taken).write(image)
        elif access.startswith(("w0", "w1")):
            site.everywhere(ones(site.width) * (access[1] == "0")).outside(taken).write(image)
        elif isinstance(nested := field.conversion, Nested):
            for i in range(site.elements):
                inner, *rest = (
                    nested.unwrap(field.read(part, i)) for part in (image, taken, reset)
                )
                neutralise(nested.plan, inner, *rest)
                field.write(image, nested.wrap(inner), i)
