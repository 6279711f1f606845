"""Where records keep their bytes: in the C extension if it is built, else in Python."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

_NATIVE = "bitlayout._native"

native: Any = import_module(_NATIVE) if find_spec(_NATIVE) else None

if TYPE_CHECKING or native is None:
    from bitlayout.engines import python_storage as storage
else:
    storage = native

__all__ = ["native", "storage"]
