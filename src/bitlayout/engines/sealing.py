"""Brings a record's checksums up to date. `native/records/seal.c` is its twin."""

from bitlayout.checksums import Coverage
from bitlayout.compiler.patterns import Image
from bitlayout.compiler.plan import Plan
from bitlayout.engines.checks import checksum_message, element_path
from bitlayout.schema.faults import Fault, KeyPath


def seal(plan: Plan, image: Image, taken: Image, changed: Image, path: KeyPath = ()) -> list[Fault]:
    """Compute each checksum over the `changed` bits, inner ones first.

    Bits in `taken` were given, and are kept: the result has a fault for each checksum that they
    make wrong. A computed checksum joins both masks, since another may cover it.
    """
    faults = []
    for field in plan.fields.values():
        nested = field.nested
        if not (nested and nested.plan.has_checksums and plan.present(field, image)):
            continue
        for element in range(field.site.elements):
            if field.read(changed, element):
                outer = image, taken, changed
                inner = [nested.unwrap(field.read(part, element)) for part in outer]
                here = element_path(path, field, element)
                faults += seal(nested.plan, inner[0], inner[1], inner[2], here)
                for outer_part, inner_part in zip(outer, inner, strict=True):
                    field.write(outer_part, nested.wrap(inner_part), element)
    for field, coverage in plan.checksums:
        if plan.present(field, image) and (field.read(changed) or _covers(plan, coverage, changed)):
            computed = coverage.compute(plan.shape.order.shuffle(image))
            pattern = field.site.pattern(computed)
            pattern.outside(taken).write(image)
            pattern.mark(taken)
            pattern.mark(changed)
            if (given := field.read(image)) != computed:
                message = checksum_message(coverage, given, computed)
                faults.append(Fault((*path, field.name), message))
    return faults


def _covers(plan: Plan, coverage: Coverage, changed: Image) -> bool:
    return bool(covered_bits(plan, coverage) & int.from_bytes(changed, "little"))


def covered_bits(plan: Plan, coverage: Coverage) -> int:
    """The bits of the record's integer that a checksum depends on."""
    return plan.shape.order.to_int(coverage.covered_bits(plan.shape.size))
