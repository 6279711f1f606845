"""Sets of values, as `when` and `missing` take them.

A set is kept as a tuple of members. A member is one value, a mapping with `min` or `max` or both,
or a mapping whose one key `not` holds another set.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, WithJsonSchema

from bitlayout.schema import literals
from bitlayout.schema.frozen import FrozenDict
from bitlayout.schema.scalars import integer, plain_value
from bitlayout.wording import shown

Members = tuple[Any, ...]

_FORMS = "write a value, {min: a, max: b}, a list of those, or {not: ...}"
# A longer Python range is kept as its two ends.
_LONGEST_LISTED_RANGE = 256
_LONGEST_RUN_SHOWN = 3


def _members(value: Any) -> Members:
    if isinstance(value, range) and value.step == 1 and value[_LONGEST_LISTED_RANGE:]:
        value = {"min": value.start, "max": value.stop - 1}
    if isinstance(value, (set, frozenset)):
        value = sorted(value, key=repr)
    if not isinstance(value, (list, tuple, range)):
        return (_member(value),)
    if not value:
        raise ValueError("the list of values is empty; give at least one, or drop the key")
    return tuple(map(_member, value))


def _member(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return _one_value(value)
    if set(value) == {"not"}:
        return FrozenDict({"not": _members(value["not"])})
    if not value or not set(value) <= {"min", "max"}:
        found = ", ".join(map(shown, value)) or "no key"
        raise ValueError(f"a mapping with {found} is no set; {_FORMS}")
    return FrozenDict({end: _one_value(value[end]) for end in ("min", "max") if end in value})


class AsTyped(str):
    """Text or hex for a selector that is no number, which must not be read as one."""


def _one_value(value: Any) -> Any:
    if isinstance(value, AsTyped):
        return str(value)
    if isinstance(value, (bytes, bytearray)):
        return f"[{value.hex(' ')}]"  # In brackets, it is hex that can't pass for a number.
    if isinstance(value, (Mapping, list, tuple)):
        raise ValueError(f"{shown(value)} is not one value; {_FORMS}")
    value = plain_value(value)
    if isinstance(value, str) and literals.reads_as_number(value):
        return integer(value)
    return value == "true" if value in ("true", "false") else value


def with_verilog_read(part: Any, labels: Collection[str]) -> Any:
    """A set, or a part of one, with each `8'hFF` that is not a label made a number."""
    if isinstance(part, tuple):
        return tuple(with_verilog_read(member, labels) for member in part)
    if isinstance(part, Mapping):
        return FrozenDict({key: with_verilog_read(value, labels) for key, value in part.items()})
    is_number = isinstance(part, str) and part not in labels and literals.is_verilog(part)
    return integer(part) if is_number else part


def members_text(members: Members) -> str:
    """A set in few characters, for tables and diagrams: `1 | 4..7`, `not 0`."""
    return " | ".join(map(_member_text, _with_runs_joined(members)))


def _with_runs_joined(members: Members) -> Iterator[Any]:
    """A long run of numbers that follow each other becomes one range."""
    runs: list[list[Any]] = []
    for member in members:
        if runs and type(member) is type(runs[-1][-1]) is int and member == runs[-1][-1] + 1:
            runs[-1].append(member)
        else:
            runs.append([member])
    for run in runs:
        yield from run if len(run) <= _LONGEST_RUN_SHOWN else [{"min": run[0], "max": run[-1]}]


def _member_text(member: Any) -> str:
    if not isinstance(member, Mapping):
        return str(member)
    if "not" not in member:
        return f"{member.get('min', '')}..{member.get('max', '')}"
    inner = members_text(member["not"])
    return f"not ({inner})" if len(member["not"]) > 1 else f"not {inner}"


_ONE_JSON = {"type": ["integer", "string", "boolean"]}
_MEMBER_JSON = [
    _ONE_JSON,
    {
        "type": "object",
        "properties": {"min": _ONE_JSON, "max": _ONE_JSON, "not": {}},
        "additionalProperties": False,
        "minProperties": 1,
    },
]
_LIST_JSON = {"type": "array", "items": {"anyOf": _MEMBER_JSON}, "minItems": 1}

ValueSet = Annotated[
    Members, BeforeValidator(_members), WithJsonSchema({"anyOf": [*_MEMBER_JSON, _LIST_JSON]})
]
