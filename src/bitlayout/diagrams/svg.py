"""The diagram as SVG."""

import textwrap
from collections.abc import Iterable
from html import escape

from bitlayout.compiler.patterns import Image
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.diagrams import captions
from bitlayout.diagrams.grid import (
    GridCell,
    GridRow,
    Strip,
    numbered_columns,
    repeats_text,
    rows_of,
)
from bitlayout.diagrams.sequence_captions import sequence_text
from bitlayout.diagrams.sequence_rows import AnyPlan, field_rows, with_cases
from bitlayout.wording import printable

_ROW_BITS = 32
# In pixels.
_BIT, _MARGIN, _LINE, _ROOM_FOR_VALUES = 26, 16, 15, 10
# The advance of one character of a 12-pixel monospace font.
_CHARACTER = 7.3
_WIDTH = 2 * _MARGIN + _ROW_BITS * _BIT
_INK, _FAINT, _RESERVED = "#1f2933", "#616e7c", "#d3d8de"
_FILLS = ("#dcebfb", "#e1f3e0", "#fdf0d5", "#efe3f7", "#fbe1de", "#d9f2f2")


def svg_diagram(plan: AnyPlan, image: Image | None = None) -> str:
    return svg_page([(plan, image)])


def svg_page(records: Iterable[tuple[AnyPlan, Image | None]]) -> str:
    canvas = _Canvas()
    for plan, image in records:
        canvas.draw(plan, image)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{canvas.y}" '
        f'viewBox="0 0 {_WIDTH} {canvas.y}" '
        'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" '
        f'font-size="12" fill="{_INK}" text-anchor="middle">\n'
        f'<rect width="100%" height="100%" fill="#fff"/>\n{"".join(canvas.parts)}</svg>\n'
    )


def _fits(text: str, pixels: float) -> bool:
    return len(text) * _CHARACTER <= pixels - 3


class _Canvas:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.y = _MARGIN
        self._fills: dict[str, str] = {}

    def draw(self, plan: AnyPlan, image: Image | None) -> None:
        self._fills.clear()
        self._note(printable(plan.name), 'font-weight="bold"')
        if isinstance(plan, Plan):
            self._grid(plan, image)
        else:
            self._stack(plan)
        for rule in captions.requirement_texts(plan.schema):
            self._note(printable(f"requires {rule}"))
        self.y += _MARGIN

    def _stack(self, plan: SequencePlan) -> None:
        """A box for each field, under the one before it. One that may be absent is dashed."""
        self._note(sequence_text(plan.schema))
        self.y += _LINE // 2
        for index, (path, row) in enumerate(with_cases(field_rows(plan))):
            left = _MARGIN + (len(path) - 1) * _BIT
            width = max(_WIDTH - _MARGIN - left, _BIT)
            name, kind, size, place, condition, *_ = row.cells()
            words = [f"{name}: {kind}", size, place, condition and f"when {condition}"]
            text = printable("; ".join(filter(None, words)))
            lines = textwrap.wrap(text, int(width / _CHARACTER) - 2)
            dashes = ' stroke-dasharray="4 3"' if condition or row.is_case else ""
            paint = f'fill="{_FILLS[index % len(_FILLS)]}" stroke="{_INK}"{dashes}'
            self._rectangle(left, width, (len(lines) + 1) * _LINE, paint)
            for line in lines:
                self.y += _LINE
                self._text(left + _CHARACTER, self.y + 4, line, 'text-anchor="start"')
            self.y += _LINE

    def _grid(self, plan: Plan, image: Image | None) -> None:
        self._note(captions.order_text(plan))
        for row in rows_of(plan, _ROW_BITS, image):
            # Under lsb0 a short last row is the low end of its word, so it stands to the right.
            short = _ROW_BITS - len(row.numbers) if row.numbers.step < 0 and min(row.numbers) else 0
            self._row(row, _MARGIN + short * _BIT)

    def _text(self, x: float, y: float, text: str, attributes: str = "") -> None:
        self.parts.append(f'<text x="{x:g}" y="{y:g}" {attributes}>{escape(text)}</text>\n')

    def _note(self, text: str, attributes: str = f'fill="{_FAINT}"') -> None:
        for line in textwrap.wrap(text, int(_ROW_BITS * _BIT / _CHARACTER)):
            self.y += _LINE + 1
            self._text(_MARGIN, self.y - 4, line, f'text-anchor="start" {attributes}')

    def _row(self, row: GridRow, left: int) -> None:
        self.y += _LINE + 5
        size = min(10, 40 // len(str(max(row.numbers))))
        for column in numbered_columns(row):
            x, number = left + (column + 0.5) * _BIT, str(row.numbers[column])
            self._text(x, self.y - 4, number, f'font-size="{size}" fill="{_FAINT}"')
        for strip in row.strips:
            self._note(strip.title)
            self._strip(strip, left, len(row.numbers))
        if row.repeats:
            self._note(repeats_text(row))

    def _strip(self, strip: Strip, left: int, bits: int) -> None:
        upright = [self._upright(cell) for cell in strip.cells]
        least = 2 * _LINE
        if any(cell.value for cell in strip.cells):
            least += _ROOM_FOR_VALUES
        height = max(least, *(round(len(text) * _CHARACTER) + 12 for text in upright))
        outline = f'fill="none" stroke="{_RESERVED}" stroke-dasharray="3 3"'
        self._rectangle(left, bits * _BIT, height, outline)
        for cell, turned in zip(strip.cells, upright, strict=True):
            self._cell(cell, left + cell.column * _BIT, height, turned)
        self.y += height

    def _rectangle(self, x: int, width: int, height: int, attributes: str) -> None:
        size = f'width="{width}" height="{height}"'
        self.parts.append(f'<rect x="{x}" y="{self.y}" {size} {attributes}/>\n')

    @staticmethod
    def _upright(cell: GridCell) -> str:
        """The text to turn on its side, if the cell is too narrow for it."""
        if all(_fits(text, cell.width * _BIT) for text in (cell.name, cell.value)):
            return ""
        return f"{cell.name} = {cell.value}" if cell.value else cell.name

    def _cell(self, cell: GridCell, x: int, height: int, turned: str) -> None:
        fill = _RESERVED
        if cell.name:
            field = cell.name.partition("[")[0]
            fill = self._fills.setdefault(field, _FILLS[len(self._fills) % len(_FILLS)])
        self._rectangle(x, cell.width * _BIT, height, f'fill="{fill}" stroke="{_INK}"')
        middle, centre = x + cell.width * _BIT / 2, self.y + height / 2
        if turned:
            self._text(middle, centre + 4, turned, f'transform="rotate(-90 {middle:g} {centre:g})"')
        elif cell.value:
            self._text(middle, centre - 4, cell.name)
            self._text(middle, centre + 12, cell.value, 'font-weight="bold"')
        elif cell.name:
            self._text(middle, centre + 4, cell.name)
