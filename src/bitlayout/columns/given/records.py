"""One row of the given columns, as the nested values that the one-record engine packs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bitlayout.columns.column import Column
from bitlayout.columns.given.cells import cell
from bitlayout.compiler.patterns import Image
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.engines.draft import Draft
from bitlayout.engines.gaps import nulls_in
from bitlayout.engines.given import from_mapping
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import EncodeError
from bitlayout.schema.faults import KeyPath
from bitlayout.wording import counted, shown

Values = dict[str, Any]


def record_values(
    engine: PythonEngine, columns: Mapping[str, Column], row: Mapping[str, Any], base: bytes | None
) -> Values:
    """A name in `row` that is no column's is that of a nested layout, given whole."""
    values = {name: value for name, value in row.items() if name not in columns}
    whole = set(values)
    given = [columns[name] for name in row if name in columns]
    for column in given:
        name = column.name
        if (outer := column.leaf.chain[0].name) in whole:
            raise EncodeError(f"{name!r} is given twice, the other time within {outer!r}", name)
        _place(values, column.leaf.chain, cell(column, row[name]), name)
    if chains := [column.leaf.chain for column in given if column.leaf.field.missing]:
        needs_arms = any(field.when for chain in chains for field in chain[:-1])
        image = _chosen_arms(engine, values, base) if needs_arms else engine.plan.image()
        for chain in chains:
            _place_nulls(engine.plan, image, values, chain)
    return values


def gaps_in(plan: Plan, columns: Mapping[str, Column], row: Mapping[str, Any]) -> Iterator[KeyPath]:
    """Of a row that has been packed, so its lists have the right lengths."""
    for name, value in row.items():
        if column := columns.get(name):
            yield from _gaps(column.leaf.chain, cell(column, value), ())
        else:
            yield from nulls_in(plan, {name: value})


def _gaps(chain: Sequence[FieldPlan], value: Any, path: KeyPath) -> Iterator[KeyPath]:
    if value is None:
        yield (*path, *(field.name for field in chain))
    elif chain and chain[0].site.count:
        for index, item in enumerate(value):
            yield from _gaps(chain[1:], item, (*path, chain[0].name, index))
    elif chain:
        yield from _gaps(chain[1:], value, (*path, chain[0].name))


def _place(values: Values, chain: Sequence[FieldPlan], value: Any, name: str) -> None:
    """Put a column's value into nested mappings and lists."""
    if _is_empty(value):
        return
    field, *rest = chain
    if not rest:
        values[field.name] = value
    elif not field.site.count:
        _place(values.setdefault(field.name, {}), rest, value, name)
    elif not isinstance(value, list) or len(value) != field.site.count:
        wanted = f"{counted(field.site.count, 'value')}, one for each element of {field.name}"
        raise EncodeError(f"{name}: needs {wanted}, not {shown(value)}", name)
    else:
        elements = values.setdefault(field.name, [{} for _ in value])
        for element, item in zip(elements, value, strict=True):
            _place(element, rest, item, name)


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, list) and bool(value) and all(map(_is_empty, value)))


def _chosen_arms(engine: PythonEngine, values: Values, base: bytes | None) -> Image:
    draft = Draft(engine.plan, None if base is None else engine.shuffle(base))
    draft.give(from_mapping(engine.binding, values))
    draft.complete()
    return draft.image


def _place_nulls(plan: Plan, image: Image, values: Values, chain: Sequence[FieldPlan]) -> None:
    """Where a field has missing numbers a null is given, unless a layout around it is absent."""
    field, *rest = chain
    if field.nested is None:
        values.setdefault(field.name, None)
    elif plan.present(field, image):
        count = field.site.count
        inner = values.setdefault(field.name, [{} for _ in range(count)] if count else {})
        for index, element in enumerate(inner if count else [inner]):
            inner_image = field.nested.unwrap(field.read(image, index))
            _place_nulls(field.nested.plan, inner_image, element, rest)
