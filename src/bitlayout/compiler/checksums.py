"""Pass: find what each checksum covers, and the order in which to compute them."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from bitlayout import checksums
from bitlayout.compiler.clashes import exclusive
from bitlayout.compiler.plan import Checksum, FieldPlan, Shape
from bitlayout.compiler.report import BadKey, Report
from bitlayout.schema.checksums import ChecksumSchema, CrcSchema
from bitlayout.wording import counted, shown

# A checksum's value is computed, so nothing else may say what it is or means.
_EXCLUDED_KEYS = (
    "count", "enum", "encoding", "scale", "offset", "polynomial", "missing", "const", "default",
    "min", "max",
)  # fmt: skip


def algorithm_of(stated: str | CrcSchema, field_width: int) -> checksums.Algorithm:
    """A ValueError says why a field of that width can't hold it."""
    if isinstance(stated, str):
        return checksums.named(stated, field_width)
    return checksums.crc(field_width, **dict(stated))


def own_bits(field: FieldPlan, shape: Shape) -> dict[int, int]:
    """The field's bits in each byte that has any, by the byte's address."""
    masks: dict[int, int] = {}
    for bit in field.site.places():
        address = shape.order.address(bit // 8, shape.size)
        masks[address] = masks.get(address, 0) | 1 << bit % 8
    return masks


def compile_checksums(
    fields: Mapping[str, FieldPlan], shape: Shape, report: Report
) -> tuple[Checksum, ...]:
    """Each comes after those that it covers."""
    found: dict[str, Checksum] = {}
    for name, field in fields.items():
        stated = field.schema.checksum
        if stated and (checksum := report.attempt(name, _checksum, field, stated, shape)):
            found[name] = checksum
    if len(found) < 2:
        return tuple(found.values())
    places = {name: own_bits(checksum.field, shape) for name, checksum in found.items()}
    covered = {name: _covered(checksum, found, places, shape) for name, checksum in found.items()}
    try:
        return tuple(found[name] for name in TopologicalSorter(covered).static_order())
    except CycleError as error:
        cycle = error.args[1]
        report.field(
            cycle[0],
            "checksum",
            f"checksums cover each other ({' -> '.join(cycle)}); give one a start or a stop",
        )
        return ()


def _covered(
    checksum: Checksum,
    others: Mapping[str, Checksum],
    places: Mapping[str, Mapping[int, int]],
    shape: Shape,
) -> list[str]:
    bits = checksum.coverage.covered_bits(shape.size)
    return [
        name
        for name, other in others.items()
        if any(bits[address] & mask for address, mask in places[name].items())
        and not exclusive(checksum.field.when, other.field.when)
    ]


def field_algorithm(field: FieldPlan, stated: ChecksumSchema) -> checksums.Algorithm:
    if field.schema.type != "uint":
        raise BadKey("checksum", "is only for a uint field; drop its type")
    for key in _EXCLUDED_KEYS:
        if getattr(field.schema, key) is not None:
            raise BadKey(key, "can't go with a checksum, which is one computed number; drop it")
    try:
        return algorithm_of(stated.algorithm, field.site.width)
    except ValueError as error:
        raise BadKey("checksum", str(error)) from None


def _checksum(field: FieldPlan, stated: ChecksumSchema, shape: Shape) -> Checksum:
    algorithm = field_algorithm(field, stated)
    for key, place in (("start", stated.start), ("stop", stated.stop)):
        if place is not None and abs(place) > shape.size:
            record = counted(shape.size, "byte")
            raise BadKey("checksum", f"{key} {shown(place)} is outside the record of {record}")
    start, stop, _ = slice(stated.start, stated.stop).indices(shape.size)
    if start > stop:
        raise BadKey("checksum", f"starts at byte {start}, after its stop at byte {stop}")
    coverage = checksums.cover(
        algorithm,
        start,
        stop,
        own_bits=own_bits(field, shape),
        zeroed=stated.zeroed,
        prefix=bytes.fromhex(stated.prefix or ""),
        suffix=bytes.fromhex(stated.suffix or ""),
    )
    if not (coverage.runs or coverage.prefix or coverage.suffix):
        raise BadKey("checksum", "covers no byte but its own; mend its start or stop")
    return Checksum(field, coverage)
