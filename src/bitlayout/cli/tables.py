"""One record as a table of its fields."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from bitlayout.cli import terminal
from bitlayout.codec.codec import Codec, engine_of
from bitlayout.compiler.patterns import Image
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.compiler.site import Piece
from bitlayout.compiler.undeclared import declared_and_reset, reset_image
from bitlayout.diagrams import captions
from bitlayout.diagrams.value_text import record_text
from bitlayout.errors import Problem
from bitlayout.rows.cells import Cell, cells_of
from bitlayout.schema.faults import Fault, dotted
from bitlayout.wording import counted


class CellValue(NamedTuple):
    """One cell of one record. `raw` tells apart what prints alike, such as two NaNs."""

    cell: Cell
    raw: int
    value: Any

    def text(self) -> str:
        if self.cell.field.is_missing(self.raw):
            return f"missing ({self.raw:#x})"
        return record_text(self.cell.field, self.value)

    def label(self) -> str:
        return self.cell.field.conversion.label_of.get(self.value, "")

    def meaning(self) -> str:
        """What its label stands for."""
        return (self.cell.field.schema.label_descriptions or {}).get(self.label(), "")

    def labelled(self) -> str:
        return f"{self.label()} {self.text()}".strip()


class Difference(NamedTuple):
    """A cell in two records. A side is None where that record has another arm."""

    cell: Cell
    before: CellValue | None
    after: CellValue | None

    def texts(self) -> list[str]:
        sides = (self.before, self.after)
        texts = [side.labelled() if side else "absent" for side in sides]
        if texts[0] != texts[1]:
            return texts
        return [f"{side.labelled()} (bits {side.raw:#x})" for side in sides if side]


def cell_values(plan: Plan, image: Image) -> dict[str, CellValue]:
    """The cells that this record has, by name."""
    found = (_read(plan, image, cell) for cell in cells_of(plan))
    return {one.cell.name: one for one in found if one}


def _read(plan: Plan, image: Image, cell: Cell) -> CellValue | None:
    for field, element in cell.steps():
        if not plan.present(field, image):
            return None
        raw = field.read(image, element)
        if field.nested:
            plan, image = field.nested.plan, field.nested.unwrap(raw)
    return CellValue(cell, raw, cell.field.conversion.decode(raw))


def bits_of(plan: Plan, cell: Cell) -> str:
    """A nested field's bits are its own layout's, after those of the field that holds it."""
    parts = []
    for field, element in cell.steps():
        site = field.site
        shift = element * site.stride if site.count else 0
        numbers = tuple(Piece(start + shift, width) for start, width in site.numbers)
        parts.append(replace(site, numbers=numbers, count=None).text(plan.shape.bit_order))
        plan = field.inner or plan
    return " > ".join(parts)


def heading(codec: Codec[Any], image: Image) -> str:
    plan = codec.plan
    data = engine_of(codec).shuffle(image).hex(" ")
    return f"number: {captions.number_text(plan, plan.shape.number(image))}\nbytes:  {data}"


class TableOptions(NamedTuple):
    """What a record's table shows."""

    labels: bool = True
    describe: bool = False
    hide_reset: bool = False
    # What each label stands for, which `describe` shows too.
    meanings: bool = False


_USUAL_OPTIONS = TableOptions()
_HEADINGS = ["Field", "Bits", "Value", "Label", "Meaning", "Unit", "Access", "Description", "Wrong"]


def record_table(
    plan: Plan, image: Image, faults: list[Fault], options: TableOptions = _USUAL_OPTIONS
) -> None:
    complaints = defaultdict(list)
    for fault in faults:
        complaints[dotted(fault.path)].append(f"<- {fault.message}")
    values = cell_values(plan, image)
    at_reset = cell_values(plan, reset_image(plan, image)) if options.hide_reset else {}
    rows: list[list[str]] = []
    marked = set()
    for name, value in values.items():
        if name in complaints:
            marked.add(len(rows))
        elif name in at_reset and at_reset[name].raw == value.raw:
            continue
        rows.append([*_row(plan, value, options), "; ".join(complaints.get(name, ()))])
    if rows:
        terminal.table(_HEADINGS, rows, marked)
    if hidden := len(values) - len(rows):
        print(f"{counted(hidden, 'field')} at reset not shown")


def _row(plan: Plan, value: CellValue, options: TableOptions) -> list[str]:
    cell = value.cell
    label = value.label() if options.labels else ""
    access = description = ""
    if options.describe:
        access = captions.access_text(access_holder(cell))
        description = cell.field.schema.description or ""
    unit = cell.field.schema.unit or ""
    meaning = value.meaning() if options.describe or options.meanings else ""
    bits = bits_of(plan, cell)
    return [cell.name, bits, value.text(), label, meaning, unit, access, description]


def access_holder(cell: Cell) -> FieldPlan:
    """A nested field has the access of what holds it, unless that is plain `rw`."""
    return next((field for field in cell.chain if field.schema.access != "rw"), cell.field)


def differences(plan: Plan, first: Image, second: Image) -> list[Difference]:
    found = []
    for cell in cells_of(plan):
        before, after = _read(plan, first, cell), _read(plan, second, cell)
        if (before and before.raw) != (after and after.raw):
            found.append(Difference(cell, before, after))
    return found


def difference_table(plan: Plan, found: list[Difference], headings: tuple[str, str]) -> None:
    rows = [
        [one.cell.name, bits_of(plan, one.cell), *one.texts(), one.cell.field.schema.unit or ""]
        for one in found
    ]
    terminal.table(["Field", "Bits", *headings, "Unit"], rows)


def report_undeclared(plan: Plan, first: Image, second: Image) -> bool:
    if bits := undeclared_differences(plan, first, second):
        print(f"undeclared {plan.shape.bits_text(bits)}: changed")
    return bool(bits)


def undeclared_differences(plan: Plan, first: Image, second: Image) -> int:
    declared = declared_and_reset(plan, first)[0] | declared_and_reset(plan, second)[0]
    return (int.from_bytes(first, "little") ^ int.from_bytes(second, "little")) & ~declared


def complain_of(kind: str, faults: list[Fault]) -> None:
    for fault in faults:
        terminal.complain(kind, Problem(dotted(fault.path), fault.message))
