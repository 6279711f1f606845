"""Sequential records on the screen: each as a tree, or the differences between two."""

import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bitlayout.cli import files, terminal
from bitlayout.compiler.rules import Check
from bitlayout.errors import DecodeError, Problem
from bitlayout.outputs.files import STANDARD
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.sequences.branches import Branch, root_branch
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.trace import Trace
from bitlayout.sequences.tree_text import HEADINGS, Tree, TreeOptions, value_text
from bitlayout.wording import counted, printable

_RED, _PLAIN = "\x1b[1;31m", "\x1b[0m"


@contextmanager
def contents_of(path: Path) -> Iterator[Any]:
    """A file is mapped, so that a large one is read only where it is looked at."""
    with files.opened(path) as stream:
        if path == STANDARD or not path.is_file() or not path.stat().st_size:
            yield stream.read()
        else:
            with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
                yield data


def one_record(engine: SequenceEngine, data: bytes, check: Check) -> Trace:
    trace = Trace(engine, data, 0, len(data), check)
    if not (trace.stop or engine.may_leave_bytes) and trace.end < len(data):
        extra = data[trace.end :]
        found = extra[:8].hex(" ") + (" ..." if len(extra) > 8 else "")
        trace.note((), f"{counted(len(extra), 'byte')} left over: {found}", 8 * trace.end)
    return trace


def records_in(
    engine: SequenceEngine, data: Any, offset: int, count: int | None, check: Check
) -> Iterator[Trace]:
    """One after another, until one has no known end."""
    if not 0 <= offset <= len(data):
        raise DecodeError(f"--offset {offset} is outside the input of {counted(len(data), 'byte')}")
    if count is not None and count < 0:
        raise DecodeError(f"--count must be 0 or more, not {count}")
    found = 0
    # Even an empty input is tried once, so that it is not passed in silence.
    while (offset < len(data) or not found) and found != count:
        trace = Trace(engine, data, offset, len(data), check)
        if trace.end == offset < len(data) and not (trace.stop or engine.may_leave_bytes):
            trace.note((), "it takes no bytes here, so there is no next one", 8 * offset)
        yield trace
        # Such a layout describes the start of a file, unless more of its records fill that.
        may_be_alone = engine.may_leave_bytes and (found, count) == (0, None)
        if may_be_alone and not _is_whole_records(engine, data, trace.end, check):
            return
        if trace.stop or trace.end == offset:
            return
        offset, found = trace.end, found + 1
    if count is not None and found < count:
        raise DecodeError(f"--count is {count}, but the input has {counted(found, 'record')}")


def _is_whole_records(engine: SequenceEngine, data: Any, start: int, check: Check) -> bool:
    while start < len(data):
        trace = Trace(engine, data, start, len(data), check)
        if trace.problems or trace.end == start:
            return False
        start = trace.end
    return True


def tree_text(trace: Trace, options: TreeOptions, in_colour: bool) -> str:
    tree = Tree(trace, options)
    top = root_branch(trace)
    lines = tree.lines(top)
    widths = terminal.column_widths([HEADINGS, *(line.cells for line in lines)])
    texts = [tree.heading(top), terminal.aligned(HEADINGS, widths)]
    for cells, complaint in lines:
        text = terminal.aligned(cells, widths)
        if complaint:
            remark = f"{cells[-1]}  <- {complaint}".lstrip()
            text = terminal.aligned([*cells[:-1], remark], widths) if text else remark
        texts.append(f"{_RED}{text}{_PLAIN}" if complaint and in_colour else text)
    return "\n".join(texts) + "\n"


def wants_colour(output: Path | None) -> bool:
    return files.is_terminal(output) and not os.environ.get("NO_COLOR")


def complain_of(trace: Trace, kind: str = "error") -> bool:
    """True if the record is sound."""
    sys.stdout.flush()
    for flaw in trace.problems:
        terminal.complain(kind, Problem(dotted(flaw.path), flaw.message))
    return not trace.problems


def _leaves(branch: Branch) -> Iterator[Branch]:
    if branch.value:
        yield branch
    for child in branch.children():
        yield from _leaves(child)


def _stored(branch: Branch | None) -> object:
    value = branch and branch.value
    return value and (value.field, value.value if value.raw is None else value.raw)


def _side(branch: Branch | None, whole: bool) -> str:
    return value_text(branch.value, whole=whole) if branch and branch.value else "absent"


def show_differences(first: Trace, second: Trace) -> None:
    before, after = ({one.path: one for one in _leaves(root_branch(t))} for t in (first, second))
    rows = [["Field", "A", "B", "Unit"]]
    for path in _merged(list(before), list(after)):
        sides = before.get(path), after.get(path)
        if _stored(sides[0]) != _stored(sides[1]):
            texts = [_side(side, whole=False) for side in sides]
            if texts[0] == texts[1]:
                texts = [_side(side, whole=True) for side in sides]
            units = (one.schema.unit for one in sides if one and one.schema and one.schema.unit)
            rows.append([printable(dotted(path)), *texts, printable(next(units, ""))])
    if len(rows) == 1:
        is_same = first.data == second.data
        print(
            "no difference" if is_same else "the values are equal; padding or unread bytes differ"
        )
        return
    rows = rows if any(row[-1] for row in rows[1:]) else [row[:-1] for row in rows]
    widths = terminal.column_widths(rows)
    print(*(terminal.aligned(row, widths) for row in rows), sep="\n")


def _merged(first: list[KeyPath], second: list[KeyPath]) -> list[KeyPath]:
    """What only `second` has goes after the last that both have."""
    place = {path: (index, 0) for index, path in enumerate(first)}
    anchor = -1
    for index, path in enumerate(second, 1):
        anchor = place.setdefault(path, (anchor, index))[0]
    return sorted(place, key=place.__getitem__)
