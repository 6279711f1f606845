"""Declare a binary layout once, as a datasheet prints it, and read and write it exactly."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from bitlayout import can as can  # Not in __all__, where it would hide python-can.
from bitlayout import numeric
from bitlayout.captures.tables import Reject, Tables
from bitlayout.codec.bits import RESET, Bits
from bitlayout.codec.catalog import Catalog, Placement, load
from bitlayout.codec.codec import Codec
from bitlayout.codec.record import Record
from bitlayout.compiler.bit_field import BitField
from bitlayout.devices.device import AsyncDevice, Device
from bitlayout.devices.memory_bus import MemoryBus
from bitlayout.errors import DecodeError, EncodeError, LayoutError, Problem, SchemaError
from bitlayout.migrations import keep_moved_names as _keep_moved_names
from bitlayout.schema.layouts import FieldSchema, LayoutSchema
from bitlayout.schema.models import DocumentSchema

# These load on first use, so that a program without them starts sooner.
if TYPE_CHECKING:
    from bitlayout.devices.simulated_bus import SimulatedBus
    from bitlayout.streams.frame import Frame
    from bitlayout.streams.stream import Stream
else:
    _LAZY = {
        "Frame": "bitlayout.streams.frame",
        "SimulatedBus": "bitlayout.devices.simulated_bus",
        "Stream": "bitlayout.streams.stream",
    }

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(_import_module(_LAZY[name]), name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


__version__ = "0.2.0"

_keep_moved_names()

__all__ = [
    "RESET",
    "AsyncDevice",
    "BitField",
    "Bits",
    "Catalog",
    "Codec",
    "DecodeError",
    "Device",
    "DocumentSchema",
    "EncodeError",
    "FieldSchema",
    "Frame",
    "LayoutError",
    "LayoutSchema",
    "MemoryBus",
    "Placement",
    "Problem",
    "Record",
    "Reject",
    "SchemaError",
    "SimulatedBus",
    "Stream",
    "Tables",
    "from_construct",
    "load",
    "numeric",
]


def from_construct(declaration: object) -> LayoutSchema:
    """The layout of a construct `Struct` or `BitStruct`; sequential, if that varies in size."""
    from bitlayout.importers.constructs import layout_of

    return layout_of(declaration)
