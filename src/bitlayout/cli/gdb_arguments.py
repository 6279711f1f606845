"""What is typed after `bl set`, with GDB's expressions worked out."""

import re
import shlex

from bitlayout.cli import pasted
from bitlayout.cli.gdb_target import Gdb, GdbError
from bitlayout.compiler.access import write_labels
from bitlayout.compiler.plan import Plan
from bitlayout.errors import EncodeError, LayoutError
from bitlayout.rows.cells import Cell, cell_named
from bitlayout.wording import shown, suggestion

# The start of `FIELD=VALUE`, and not of `a==b` or `a<=b`.
_ASSIGNMENT = re.compile(r"([^=!<>]+)=(?!=)")
# GDB would read 010 as octal and 1,000 as 0, so a number is never left to it.
_NUMERAL = re.compile(r"[+-]?\d[\w.,' ]*|")


def words_of(text: str) -> list[str]:
    """Only double quotes are special: a backslash is in Windows paths, and ' in 8'hA5."""
    words = shlex.shlex(text, posix=True)
    words.whitespace_split, words.commenters, words.escape, words.quotes = True, "", "", '"'
    try:
        return list(words)
    except ValueError:
        raise LayoutError(f"{shown(text)} has a quotation mark that is not closed") from None


def parts_of_set(words: list[str]) -> tuple[str, str | None, list[str]]:
    """The name, and then either one value for it or some assignments to its fields."""
    name, *rest = _joined(words) or [""]
    if words and not _ASSIGNMENT.match(name):
        name, rest = words[0], _joined(words[1:])
        if rest and all(map(_ASSIGNMENT.match, rest)):
            return name, None, rest
        if len(rest) == 1:
            return name, rest[0], []
    elif words and not rest:
        name, _, value = name.partition("=")
        return name, value, []
    raise LayoutError("write: bl set NAME FIELD=VALUE..., or bl set NAME VALUE")


def _joined(words: list[str]) -> list[str]:
    """Each `FIELD=VALUE` as one text, whatever spaces it has. The first may be a bare value."""
    tight: list[str] = []
    for word in words:
        if tight and word.startswith("=") and not word.startswith("=="):
            tight[-1] += word
        else:
            tight.append(word)
    joined: list[str] = []
    for word in tight:
        if not joined or _ASSIGNMENT.match(word):
            joined.append(word)
        else:
            joined[-1] += word if _ASSIGNMENT.fullmatch(joined[-1]) else f" {word}"
    return joined


def whole_value(gdb: Gdb, text: str) -> int:
    number: int = pasted.number(text) if _NUMERAL.fullmatch(text) else gdb("number", text)
    return number


def evaluated(gdb: Gdb, plan: Plan, assignment: str) -> str:
    """`assignment` with a number in place of an expression. A label wins over a symbol."""
    name, _, text = assignment.partition("=")
    cell = cell_named(plan, name)
    conversion = cell.field.conversion
    is_number = conversion.value_type in (int, bool, float) and not cell.is_whole_array
    if not is_number or _NUMERAL.fullmatch(text) or _is_spelt_out(cell, text):
        return assignment
    is_signed = conversion.value_type is float or conversion.range[0] < 0
    try:
        return f"{name}={gdb('value', text, is_signed)}"
    except GdbError as error:
        if labels := write_labels(cell.field):
            message = f"{name}: {shown(text)} is not a label; {suggestion(text, labels)}"
            raise EncodeError(f"{message} (and GDB says: {error})") from None
        raise GdbError(f"{name}: {error}") from None


def _is_spelt_out(cell: Cell, text: str) -> bool:
    """Whether it is a label, or a value such as `true` or `missing`."""
    try:
        value = cell.parsed(text)
    except EncodeError:
        return False
    labels = [*cell.field.conversion.labels, *write_labels(cell.field)]
    return not isinstance(value, str) or value in labels
