"""A single value of fixed size as a field, at its place in a layout."""

from collections.abc import Container

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.importers.imported import Imported, Keys, Origin, unused
from bitlayout.importers.xtce.types import FieldType
from bitlayout.numeric import IntType

_RAGGED_LITTLE_ENDIAN = (
    "is little-endian, but not whole aligned bytes; it is placed from the top of a byte, as XTCE "
    "has it, where Yamcs would place it from the bottom"
)


def field_of(
    imported: Imported,
    name: str,
    origin: Origin,
    type: FieldType,
    start: int | None,
    phase: int,
    taken: Container[str],
) -> tuple[str, Keys]:
    """Its name and keys. In a sequence it has no `start`. `phase` is its first bit in a byte."""
    for omission in type.omissions:
        imported.warn(origin, omission)
    if type.states_little_endian and (phase or type.width % 8) and not type.why_raw:
        imported.warn(origin, _RAGGED_LITTLE_ENDIAN)
    phase = phase or (start or 0) % 8
    keys, why_raw = _site(type, start, phase) | type.keys, type.why_raw
    if is_misaligned := keys.get("type") in ("bytes", "text") and phase != 0:
        if keys["type"] == "text":
            why_raw = why_raw or "its text starts within a byte"
        else:
            imported.note(origin, "starts within a byte, so it reads as a number")
        keys |= {"type": None, "encoding": None, "charset": None}
    if why_raw:
        name = unused(f"{name}_raw", taken)
        what = "stored value" if type.is_decoded and not is_misaligned else "bits"
        imported.warn(origin, f"{why_raw}; it is now {name!r}, which has its {what}")
    is_signed = keys.get("type") == "int" or keys.get("encoding") not in (None, "bcd")
    labels = [(label.name, label.first, label.description) for label in type.labels]
    keys["enum"], keys["label_descriptions"] = imported.described_enum(
        labels, IntType(type.width, is_signed), origin
    )
    return name, keys


def is_in_pieces(type: FieldType, phase: int) -> bool:
    ranks = type.significances
    return type.is_digit_per_byte or bool(ranks and (phase or ranks != sorted(ranks)))


def _site(type: FieldType, start: int | None, phase: int) -> Keys:
    width, ranks = type.width, type.significances
    if not is_in_pieces(type, phase):
        place = {"width": width} if start is None else {"at": f"{start}:{start + width - 1}"}
        return {**place, "byte_order": "little" if ranks else None}
    assert start is not None
    skipped = 4 if type.is_digit_per_byte else 0
    pieces = [f"{top + skipped}:{top + 7}" for top in range(start, start + width, 8)]
    by_rank = dict(zip(ranks or range(len(pieces))[::-1], pieces, strict=True))
    return {"at": [by_rank[rank] for rank in sorted(by_rank, reverse=True)]}


def truths_among(type: FieldType, numbers: NumberSet) -> list[bool] | None:
    """A boolean's values that stand for just these stored numbers; None if there are none such."""
    if type.keys.get("type") != "bool":
        return None
    meanings = {False: NumberSet.listing([0]), True: NumberSet.between(1, 2**type.width - 1)}
    truths = [truth for truth, stored in meanings.items() if stored & numbers]
    return None if any(meanings[truth] - numbers for truth in truths) else truths
