"""Pass: give the layout its shape and each field its site."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from bitlayout.compiler.byte_order import ByteOrder
from bitlayout.compiler.plan import Plan, Shape
from bitlayout.compiler.report import BadKey, Report
from bitlayout.compiler.site import Piece, Site, joined
from bitlayout.numeric import round_up_to
from bitlayout.numeric.floats import FLOAT_FORMATS
from bitlayout.schema import limits
from bitlayout.schema.layouts import FieldSchema, LayoutSchema
from bitlayout.schema.literals import parse_bit_range


class Placed(NamedTuple):
    shape: Shape
    sites: dict[str, Site]
    # Fields that follow a faulty one, so that their place is a guess.
    guessed: set[str]


def place(
    layout: LayoutSchema, inners: Mapping[str, Plan | None], sound: set[str], report: Report
) -> Placed:
    """Sites for the fields in `sound`. `inners` has the plans of the nested ones."""
    needs_at = layout.byte_order == "big" and layout.bit_order == "lsb0" and not layout.word_width
    cursors: dict[str | None, int | None] = {}
    numbered: dict[str, Site] = {}
    guessed = set()
    for name, field in layout.fields.items():
        if name not in sound:
            # Its view may be what is wrong, so no view's next free bit is known any more.
            cursors = dict.fromkeys([*cursors, None, field.view])
            continue
        cursor = 0 if layout.union else cursors.get(field.view, 0)
        if field.at is None and needs_at:
            report.field(
                name,
                None,
                "has no 'at': with byte_order big and bit_order lsb0, bit numbers run against "
                "memory, so every field states its bits, as in at: 15:8",
            )
            cursor = None
        site = report.attempt(name, _numbered, field, inners.get(name), cursor or 0)
        if field.at is None and cursor is None:
            guessed.add(name)
        cursors[field.view] = site.end if site and name not in guessed else None
        if site:
            numbered[name] = site

    shape = _shape(layout, numbered, len(numbered) == len(layout.fields) and not guessed, report)
    sites = {}
    for name, site in numbered.items():
        field = layout.fields[name]
        if site := report.attempt(name, _in_the_integer, site, field, layout, shape):
            sites[name] = site
    return Placed(shape, sites, guessed)


def _numbered(field: FieldSchema, inner: Plan | None, cursor: int) -> Site:
    """The field's site in the layout's own bit numbers."""
    if field.at is not None and field.skip is not None:
        raise BadKey("skip", "can't go with 'at', which already says where the field is; drop one")
    if field.stride is not None and field.count is None:
        raise BadKey("stride", "is for arrays; add 'count'")
    natural = width_of_type(field, inner)
    if field.at is None or isinstance(field.at, int):
        start = cursor + (field.skip or 0) if field.at is None else field.at
        numbers: tuple[Piece, ...] = (Piece(start, field.width or natural or 1),)
    else:
        numbers = tuple(map(_piece, field.at if isinstance(field.at, tuple) else [field.at]))
    width = sum(piece.width for piece in numbers)
    if field.width not in (None, width):
        raise BadKey("width", f"is {field.width}, but 'at' covers {width} bits; drop or mend one")
    if natural not in (None, width):
        raise BadKey(None, f"is {width} bits wide, but its type takes {natural}; make them agree")
    for before, after in pairwise(sorted(numbers)):
        if after.start < before.end:
            raise BadKey("at", f"lists bit {after.start} twice; give each bit to one piece")
    assert isinstance(field.count, int | None)
    site = Site(numbers, width, field.count, field.stride or width, numbers)
    if site.end > limits.RECORD_BITS:
        raise BadKey(None, f"ends at bit {site.end:,}: {limits.RECORD_TOO_LARGE}")
    if site.elements > 1 and _overlaps_itself(site):
        raise BadKey("stride", f"is {site.stride}, so the elements overlap; make it larger")
    return site


def width_of_type(field: FieldSchema, inner: Plan | None) -> int | None:
    """None for a type that can have any width."""
    if inner:
        return inner.shape.width
    format = FLOAT_FORMATS.get(str(field.type))
    return format.bits if format else None


def _piece(at: int | str) -> Piece:
    low, high = (at, at) if isinstance(at, int) else parse_bit_range(at)
    return Piece(low, high - low + 1)


def _overlaps_itself(site: Site) -> bool:
    if len(site.pieces) == 1:
        return site.stride < site.width
    return site.everywhere().mask.bit_count() < site.elements * site.width


def _shape(layout: LayoutSchema, numbered: dict[str, Site], whole: bool, report: Report) -> Shape:
    byte_order, bit_order = layout.byte_order or "little", layout.bit_order or "lsb0"
    if byte_order == "big" and layout.bit_order is None:
        report.layout(
            "byte_order",
            "is big, so bit_order must be stated: add bit_order: msb0 if bit 0 is the most "
            "significant (as in RFCs), or bit_order: lsb0 if it is the least (as in datasheets)",
        )
    reach = max((site.end for site in numbered.values()), default=1)
    width = layout.width or reach
    for name, site in numbered.items():
        if site.end > width:
            report.field(
                name,
                None,
                f"reaches bit {site.end - 1}, past the layout's width of {width} bits; "
                "move the field or widen the layout",
            )
    if whole or layout.width:
        if layout.word_width and round_up_to(width, 8) % layout.word_width:
            report.layout(
                "word_width",
                f"{width} bits are not whole {layout.word_width}-bit words; "
                f"state width: {round_up_to(width, layout.word_width)}",
            )
        if layout.access_width and round_up_to(width, 8) % layout.access_width:
            report.layout(
                "access_width", f"{width} bits are not whole accesses of {layout.access_width} bits"
            )
        if (layout.reset or 0).bit_length() > width:
            report.layout("reset", f"does not fit the layout's {width} bits; mend it or the width")
    if report.faults or not whole:  # Keep later passes within bounds; nothing will run this plan.
        width = round_up_to(max(width, reach, (layout.reset or 0).bit_length()), 64)
    return Shape(
        width, byte_order, bit_order, ByteOrder.of(byte_order, bit_order, layout.word_width)
    )


def _in_the_integer(site: Site, field: FieldSchema, layout: LayoutSchema, shape: Shape) -> Site:
    """`site` moved from bit numbers to places in the record's integer."""
    pieces = [shape.renumbered(piece) for piece in reversed(site.numbers)]
    if field.byte_order is not None:
        if layout.word_width:
            raise BadKey("byte_order", "can't be set for one field in a layout with word_width")
        require_whole_bytes(site, "a field with its own byte_order")
        if field.byte_order != shape.byte_order and site.width <= limits.INTEGER_BITS:
            pieces = bytewise(pieces)[::-1]
    step = site.step if shape.bit_order == "lsb0" else -site.step
    return Site(joined(pieces), site.width, site.count, step, site.numbers)


def bytewise(pieces: list[Piece] | tuple[Piece, ...]) -> list[Piece]:
    return [Piece(start, 8) for piece in pieces for start in range(piece.start, piece.end, 8)]


def require_whole_bytes(site: Site, what: str) -> None:
    ragged = any(piece.start % 8 or piece.width % 8 for piece in site.numbers)
    if ragged or (site.elements > 1 and site.stride % 8):
        raise BadKey(
            None,
            f"{what} must cover whole aligned bytes, but this is {site.width} bits at bit "
            f"{min(site.numbers).start}; make its start, width and stride multiples of 8",
        )
