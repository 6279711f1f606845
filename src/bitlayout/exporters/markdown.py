"""A reference page, with a table of fields for each layout."""

import re
from collections.abc import Iterable, Iterator

from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.diagrams import captions
from bitlayout.readers.documents import Compiled
from bitlayout.wording import printable

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# An underscore inside a word is plain text already.
_MARKUP = re.compile(
    r"[<>&\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= |$)|:(?=//)"
)


def _text(text: object) -> str:
    return _MARKUP.sub(lambda m: _ENTITIES.get(m[0], "\\" + m[0]), printable(str(text or "")))


def _table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def render(compiled: Compiled) -> str:
    sections = ["# Layouts"]
    if compiled.schema.map:
        rows = ([f"{e.address:#x}", _text(e.name), _text(e.layout)] for e in compiled.schema.map)
        sections.append(_table(["Address", "Name", "Layout"], rows))
    listed = set(compiled.plans.values())
    for name, plan in compiled.plans.items():
        sections += _sections(name, plan, listed)
    return "\n\n".join(sections) + "\n"


def _sections(name: str, plan: Plan, listed: set[Plan]) -> Iterator[str]:
    yield f"## {_text(name)}"
    if plan.schema.description:
        yield _text(plan.schema.description)
    reset = plan.schema.reset
    resets = "" if reset is None else f"; resets to {captions.number_text(plan, reset)}"
    yield f"{captions.order_text(plan)}{resets}."
    headings = ["Bits", "Field", "Type", "Access", "Unit", "Values", "Description"]
    yield _table(headings, (_row(plan, field) for field in plan.fields.values()))
    for field in plan.fields.values():
        if field.inner and field.inner not in listed:
            listed.add(field.inner)
            yield from _sections(f"{name}.{field.name}", field.inner, listed)


def _row(plan: Plan, field: FieldPlan) -> list[str]:
    schema = field.schema
    return [
        field.site.text(plan.shape.bit_order),
        _text(field.name),
        _text(captions.type_text(field)),
        schema.access,
        _text(schema.unit),
        _text(captions.values_text(field)),
        _text(schema.description),
    ]
