"""What lets the pickles of earlier releases open.

A pickle names a class or a function by its module, and holds an object's attributes or arguments.
When one of those changes, the way from the old to the new goes here. `tests/compatibility/` holds
what each release wrote.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from pydantic import BaseModel

# Each name as a pickle has it, and where that is now.
_MOVED = {
    "schema.models.FieldSchema": "schema.layouts.FieldSchema",
    "schema.models.LayoutSchema": "schema.layouts.LayoutSchema",
    "streams.tables.Reject": "captures.tables.Reject",
    "streams.tables.Tables": "captures.tables.Tables",
}


def keep_moved_names() -> None:
    """Puts each moved name where pickles look for it, in a stand-in if the module is gone."""
    for old, new in _MOVED.items():
        old_module, _, old_name = f"bitlayout.{old}".rpartition(".")
        new_module, _, new_name = f"bitlayout.{new}".rpartition(".")
        if old_module not in sys.modules and find_spec(old_module) is None:
            sys.modules[old_module] = ModuleType(old_module)
        setattr(import_module(old_module), old_name, getattr(import_module(new_module), new_name))


def with_later_keys(model: type[BaseModel], stored: dict[str, Any]) -> dict[str, Any]:
    """A pickled schema model's keys, with the defaults of those that came since."""
    return {
        key: stored[key] if key in stored else field.get_default(call_default_factory=True)
        for key, field in model.model_fields.items()
    }
