"""Lets a record class pass for a dataclass, as type checkers already take it to be.

That is how FastAPI knows to read one from a request's body, and it makes `dataclasses.asdict` work.
"""

import copy
import dataclasses
from collections.abc import Iterator
from typing import Any

from bitlayout.compiler.expressions.terms import Binary, Constant, Expression, Reading, subterms
from bitlayout.compiler.sequences.tree import Repeat, SequencePlan, Within
from bitlayout.engines.python import is_attribute


@dataclasses.dataclass(kw_only=True, repr=False)
class _Model:
    field: Any = None


class DataclassAttribute:
    """`__dataclass_fields__` or `__dataclass_params__`, made when it is asked for."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, record: object, cls: Any) -> Any:
        if cls.__binding__ is None:
            raise AttributeError(self._name)
        if self._name != "__dataclass_fields__":
            return getattr(_Model, self._name)
        (model,) = dataclasses.fields(_Model)
        fields, plan = {}, cls.__binding__.plan
        lengths = set(_lengths(plan)) if isinstance(plan, SequencePlan) else set()
        for name, field in plan.schema.fields.items():
            if is_attribute(name):
                fields[name] = copy.copy(model)
                fields[name].name = name
                # So that `dataclasses.replace` leaves these out, to be worked out again.
                is_computed = field.checksum or field.value is not None or name in lengths
                fields[name].init = not is_computed
        return fields


def _lengths(plan: SequencePlan) -> Iterator[object]:
    """The fields that follow from the size or the count of another, and from nothing else."""
    for step in plan.steps:
        match step.node:
            case Repeat(count=Expression() as extent) if not step.when:
                yield from _sole_unknown(extent)
            case Within(size=Expression() as extent, rest=False) if not step.when:
                if not plan.schema.fields[step.names[0]].encoding:
                    yield from _sole_unknown(extent)


def _sole_unknown(extent: Expression) -> Iterator[object]:
    terms = [term for term in subterms(extent.term) if not isinstance(term, Constant)]
    others = [t for t in terms if not (isinstance(t, Binary) and t.operator in ("+", "-", "*"))]
    match others:
        case [Reading(start=0, path=(name,), measure="value")]:
            yield name
