"""One record as the lines of a tree, for a terminal or a notebook."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from bitlayout.diagrams import captions
from bitlayout.diagrams.value_text import record_text
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.sequences.branches import Branch, Value
from bitlayout.sequences.trace import Trace
from bitlayout.wording import counted, printable

HEADINGS = ("Field", "Offset", "Size", "Bytes", "Value")
# What is shown of something long.
_BYTES, _VALUE_BYTES, _CHARACTERS, _NUMBERS, _ELEMENTS = 8, 16, 60, 12, 48
_LONGEST_DECIMAL_INPUT = 256


class Line(NamedTuple):
    # Under `HEADINGS`. No character in them can act on a terminal.
    cells: list[str]
    # What is wrong there, or else nothing.
    complaint: str


class TreeOptions(NamedTuple):
    labels: bool = True
    describe: bool = False
    # Nothing is cut short.
    whole: bool = False
    # If there are any, only these of the record's own fields.
    fields: Collection[str] = ()


def value_text(value: Value, labels: bool = True, whole: bool = False) -> str:
    found, field, raw = value
    if field and raw is not None and field.is_missing(raw):
        return f"missing ({raw:#x})"
    if isinstance(found, str):
        is_cut = len(found) > _CHARACTERS and not whole
        return f"{found[:_CHARACTERS]!r}..." if is_cut else repr(found)
    if isinstance(found, bytes) and not (field and field.schema.display not in (None, "hex")):
        return _hex(found, len(found) if whole else _VALUE_BYTES)
    if field is None:
        return "none" if found is None else captions.brief(found)
    label = captions.label_for(field, found) if labels else None
    return printable(f"{label} ({found})") if label else record_text(field, found)


def _hex(data: bytes, most: int) -> str:
    return data[:most].hex(" ") + (" ..." if len(data) > most else "")


def size_text(width: int) -> str:
    return counted(width, "bit") if width % 8 else str(width // 8)


class Tree:
    def __init__(self, trace: Trace, options: TreeOptions) -> None:
        self._trace, self._options = trace, options
        self._complaints: dict[KeyPath, list[str]] = defaultdict(list)
        # For each field or element that has something wrong inside it, the steps towards that.
        self._towards: dict[KeyPath, dict[str | int, int]] = defaultdict(dict)
        for flaw in trace.problems:
            stops = "stopped here: " if flaw in (trace.stop, *trace.dead_ends) else ""
            self._complaints[flaw.path].append(printable(stops + flaw.message))
            for depth, step in enumerate(flaw.path):
                self._towards[flaw.path[:depth]][step] = flaw.at

    def offset_text(self, bit: int) -> str:
        """A byte of the input, and after a dot the bits of it that come before."""
        byte = hex(bit // 8) if len(self._trace.data) > _LONGEST_DECIMAL_INPUT else str(bit // 8)
        return f"{byte}.{bit % 8}" if bit % 8 else byte

    def heading(self, top: Branch) -> str:
        trace, start = self._trace, top.start or 0
        end = (top.end or start) // 8 if top.path else trace.end
        where = f" at {self.offset_text(start)}" if start else ""
        size = counted(end - start // 8, "byte")
        if trace.engine.may_leave_bytes and not top.path and end < len(trace.data):
            size += f", with {len(trace.data) - end} after it"
        if trace.stop:
            size = f"stopped at byte {self.offset_text(trace.stop.at)}"
        return printable(f"{dotted(top.path) or trace.engine.plan.name}{where}: {size}")

    def lines(self, top: Branch) -> list[Line]:
        lines = list(self._below(top, None))
        if complaint := "; ".join(self._complaints.get(top.path, ())):
            lines.append(Line([""] * len(HEADINGS), complaint))
        return lines

    def _below(self, outer: Branch, guides: str | None) -> Iterator[Line]:
        """`guides` go before the names of its children. The record's own fields have none."""
        children = self._shown_children(outer)
        if guides is None and self._options.fields:
            wanted = {*self._options.fields, *self._towards.get(outer.path, ())}
            children = [
                one for one in children if isinstance(one, Branch) and one.path[-1] in wanted
            ]
        for index, child in enumerate(children, 1):
            twig, trunk = ("└ ", "  ") if index == len(children) else ("├ ", "│ ")
            before, inside = ("", "") if guides is None else (guides + twig, guides + trunk)
            if isinstance(child, int):
                yield Line([f"{before}...", "", "", "", f"{child} more"], "")
            elif (numbers := self._numbers_text(child)) is not None:
                yield self._line(child, before, numbers)
            else:
                yield self._line(child, before, self._own_text(child))
                yield from self._below(child, inside)

    def _shown_children(self, outer: Branch) -> list[Branch | int]:
        """A number stands for that many elements that are left out. What is wrong never is."""
        wrong = self._towards.get(outer.path, {})
        shown: list[Branch | int] = []
        if outer.element and not self._options.whole:
            last = outer.elements - 1
            indices = {
                *range(min(last, _ELEMENTS)),
                last,
                *(i for i in wrong if isinstance(i, int)),
            }
            after = 0
            for index in sorted(index for index in indices if 0 <= index <= last):
                shown += [index - after] if index > after else []
                shown.append(outer.element(index))
                after = index + 1
        else:
            shown += outer.children()
        there = {one.path[-1] for one in shown if isinstance(one, Branch)}
        for step, at in wrong.items():
            if step not in there:
                path = (*outer.path, step)
                shown.append(Branch(path, None if path in self._trace.unplaced else at))
        return shown

    def _numbers_text(self, array: Branch) -> str | None:
        """A sound array of numbers fits on one line."""
        if not array.element or self._options.whole or array.path in self._towards:
            return None
        first = [array.element(index) for index in range(min(array.elements, _NUMBERS))]
        values = [one.value for one in first if one.value and one.value.field]
        if not first or len(values) < len(first) or isinstance(values[0].value, (str, bytes)):
            return None
        texts = [self._brief(value) for value in values]
        texts += [f"... {array.elements - len(first)} more"] if array.elements > len(first) else []
        return self._with_unit(f"[{', '.join(texts)}]", first[0])

    def _brief(self, value: Value) -> str:
        found, field, raw = value
        assert field and raw is not None
        is_plain = type(found) is int and not (field.schema.display or field.is_missing(raw))
        if not is_plain:
            return value_text(value, self._options.labels)
        return printable((self._options.labels and captions.label_for(field, found)) or str(found))

    def _own_text(self, branch: Branch) -> str:
        if branch.value:
            text = value_text(branch.value, self._options.labels, self._options.whole)
            return self._with_unit(text, branch)
        stops = filter(None, (self._trace.stop, *self._trace.dead_ends))
        is_cut_short = any(flaw.path[: len(branch.path)] == branch.path for flaw in stops)
        is_whole_array = branch.element and branch.end is not None and not is_cut_short
        return counted(branch.elements, "element") if is_whole_array else ""

    def _with_unit(self, text: str, branch: Branch) -> str:
        unit = branch.schema and branch.schema.unit
        return (
            f"{text} {printable(unit)}"
            if unit and not self._trace.engine.plan.interpreted
            else text
        )

    def _line(self, branch: Branch, guides: str, value: str) -> Line:
        step, start, end = branch.path[-1], branch.start, branch.end
        name = f"[{step}]" if isinstance(step, int) else printable(step)
        offset = "" if start is None else self.offset_text(start)
        size = "" if start is None or end is None else size_text(end - start)
        complaint = "; ".join(self._complaints.get(branch.path, ()))
        data = ""
        if start is not None and (value or complaint) and not (branch.element and "[" not in value):
            stop = self._trace.window[1] // 8 if end is None else (end + 7) // 8 * (end > start)
            data = _hex(self._trace.data[start // 8 : min(stop, start // 8 + _BYTES + 1)], _BYTES)
        if self._options.describe and branch.schema and branch.schema.description:
            value = f"{value}  # {printable(branch.schema.description)}".strip()
        return Line([guides + name, offset, size, data, value], complaint)
