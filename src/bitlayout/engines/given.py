"""The values that a caller gives, checked one by one and turned into raw integers."""

from collections.abc import Collection, Iterator, Mapping, Set
from typing import Any, TypeAlias

from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.engines.binding import Binding
from bitlayout.engines.checks import data_error, element_path
from bitlayout.engines.storage import storage
from bitlayout.errors import EncodeError, error_at
from bitlayout.numeric.nulls import is_null
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.wording import counted, shown, suggestion

# For each field, its elements: a raw integer, some fields of a nested layout, or None. That means
# "not given", unless the field has `missing` numbers.
Given: TypeAlias = dict[FieldPlan, list["int | Given | None"]]


def no_such_field(plan: Plan, name: object, known: Collection[str] = ()) -> str:
    return f"{plan.name} has no field {shown(name)}; {suggestion(name, known or plan.fields)}"


def is_none(field: FieldPlan, value: Any) -> bool:
    """A field with missing numbers takes a null or a masked value as it takes None."""
    return value is None or (field.missing is not None and is_null(value))


def may_mean_a_label(text: str, labels: Mapping[str, int]) -> bool:
    """Importers write a vendor's label `16` as `_16`, whose number need not be 16."""
    digits = text.strip()
    return f"_{digits}" in labels and digits != str(labels[f"_{digits}"])


def raw_of(field: FieldPlan, value: Any) -> int:
    """One element's bits. Raises `Refusal`."""
    raw = field.encode(value)
    if field.is_missing(raw):
        raise Refusal(
            f"{shown(value)} would be stored as {raw:#x}, which means missing; "
            "give None for no value, or write that number with the raw codec"
        )
    return raw


def from_mapping(binding: Binding, values: Mapping[Any, Any], path: KeyPath = ()) -> Given:
    given: Given = {}
    fields = binding.plan.fields
    for name, value in list(values.items()):
        field = fields.get(name)
        if field is None:
            raise unknown_name(binding.plan, name, path)
        if is_none(field, value):
            if field.missing:
                given[field] = [None] * field.site.elements
        elif field.site.count is None:
            given[field] = [_element(binding, field, value, path)]
        else:
            given[field] = _elements(binding, field, value, path)
    return given


def unknown_name(plan: Plan, name: object, path: KeyPath = ()) -> EncodeError:
    """The message is about the record at `path`, but the error's field is the name."""
    message = no_such_field(plan, name)
    if path:
        message = f"{dotted(path)}: {message}"
    return error_at(EncodeError, (*path, str(name)), message)


def with_names(plan: Plan, values: Any, path: KeyPath = ()) -> Iterator[tuple[str, Any]]:
    """A sequence of one value for each field, as pairs."""
    items = _items(values, len(plan.fields), f"one for each field of {plan.name}", path)
    return zip(plan.fields, items, strict=True)


def from_sequence(binding: Binding, values: Any, path: KeyPath = ()) -> Given:
    return from_mapping(binding, dict(with_names(binding.plan, values, path)), path)


def record_bytes(binding: Binding, record: Any, path: KeyPath = ()) -> bytes:
    other = storage.runner_of(record).python.binding
    if not binding.same_layout(other):
        message = (
            f"needs a {binding.plan.name} record, not one of another layout, {other.plan.name}"
        )
        raise data_error(EncodeError, path, message)
    return storage.load(record)


def _items(values: Any, count: int, what: str, path: KeyPath) -> tuple[Any, ...]:
    if type(values) in (tuple, list) and len(values) == count:
        return tuple(values)
    if isinstance(values, memoryview):
        values = _view_items(values, path)
    ordered = not isinstance(values, (str, Mapping, Set, storage.RecordBase))
    if not (ordered and hasattr(values, "__len__") and getattr(values, "ndim", None) != 0):
        found = shown(values)
    elif len(values) == count and len(items := tuple(values)) == count:
        return items
    else:
        found = str(len(values))
    raise data_error(EncodeError, path, f"needs {counted(count, 'value')}, {what}, not {found}")


def _view_items(view: memoryview, path: KeyPath) -> Any:
    """A memoryview can't be iterated in more than one dimension, but it can be listed."""
    try:
        return view.tolist()
    except (NotImplementedError, ValueError) as error:
        message = f"the memoryview's items can't be read ({error}); give a list or a NumPy array"
        raise data_error(EncodeError, path, message) from None


def _elements(
    binding: Binding, field: FieldPlan, value: Any, path: KeyPath
) -> list["int | Given | None"]:
    items = _items(value, field.site.elements, "one for each element", (*path, field.name))
    return [
        None if is_none(field, item) else _element(binding, field, item, path, i)
        for i, item in enumerate(items)
    ]


def _element(
    binding: Binding, field: FieldPlan, value: Any, path: KeyPath, element: int = 0
) -> "int | Given":
    if field.name in binding.inners:
        return _nested(binding, field, value, element_path(path, field, element))
    try:
        return raw_of(field, value)
    except Refusal as refusal:
        raise data_error(EncodeError, element_path(path, field, element), str(refusal)) from None


def _nested(binding: Binding, field: FieldPlan, value: Any, path: KeyPath) -> "int | Given":
    assert field.nested
    inner = binding.inners[field.name]
    if isinstance(value, storage.RecordBase):
        return field.nested.wrap(inner.plan.shape.order.shuffle(record_bytes(inner, value, path)))
    if isinstance(value, Mapping):
        return from_mapping(inner, value, path)
    if isinstance(value, (tuple, list)):
        return from_sequence(inner, value, path)
    message = f"{shown(value)} is not a {inner.plan.name}; give a record, a mapping or a tuple"
    raise data_error(EncodeError, path, message)
