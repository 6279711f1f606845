"""Lets a record class pass for a dataclass, as type checkers already take it to be.

That is how FastAPI knows to read one from a request's body, and it makes `dataclasses.asdict` work.
"""

import copy
import dataclasses
from typing import Any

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
        fields = {}
        for name, field in cls.__binding__.plan.schema.fields.items():
            if is_attribute(name):
                fields[name] = copy.copy(model)
                fields[name].name = name
                # So that `dataclasses.replace` leaves a checksum out, to be computed again.
                fields[name].init = field.checksum is None
        return fields
