"""The target as the `bl` commands see it: its memory, and the source that describes it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from bitlayout.cli.sources import Found
from bitlayout.compiler.access import access_order, access_size
from bitlayout.compiler.hazards import Hazards
from bitlayout.compiler.plan import Plan
from bitlayout.compiler.selection import address_in, select
from bitlayout.errors import LayoutError
from bitlayout.rows.cells import cells_of
from bitlayout.schema.models import PlacementSchema
from bitlayout.wording import listed, shown, suggestion

# Calls one of the script's services by name.
Gdb = Callable[..., Any]


class GdbError(LayoutError):
    """GDB could not evaluate an expression, or reach some memory."""


class TargetBus:
    """The target's memory, for the accesses of one layout."""

    def __init__(self, gdb: Gdb, plan: Plan) -> None:
        self._gdb, self._order = gdb, access_order(plan, access_size(plan))
        self.written = b""

    def read(self, address: int, size: int) -> int:
        return self._order.to_int(bytes.fromhex(self._gdb("read", address, size)))

    def write(self, address: int, size: int, value: int) -> None:
        data = self._order.to_bytes(value, size)
        self._gdb("write", address, data.hex())
        self.written += data


class Named(NamedTuple):
    """The registers that a name finds, and the field that it ends with, if it does."""

    entries: list[PlacementSchema]
    registers: str
    field: str | None = None

    @property
    def is_one_in_full(self) -> bool:
        """Rather than being all that a peripheral's name or a pattern happens to match."""
        [first, *others], name = self.entries, self.registers
        is_in_full = f".{first.name}".casefold().endswith(f".{name}".casefold())
        return not others and (is_in_full or address_in(name) is not None)

    def only(self) -> PlacementSchema:
        first, *others = self.entries
        if others:
            names, count = listed(entry.name for entry in self.entries), len(self.entries)
            raise LayoutError(f"{shown(self.registers)} is {count} registers; name one: {names}")
        return first


class Loaded:
    """A source, and where its map lies in the target."""

    def __init__(self, found: Found, base: int) -> None:
        self.found, self.base = found, base
        self.catalog, self.hazards = found.catalog(), Hazards(found.compiled)

    def named(self, name: str) -> Named:
        try:
            entries = self.found.part(name).entries()
        except LayoutError:
            if with_field := self._with_field(name):
                return with_field
            raise
        if not entries:
            raise LayoutError(f"{name} is not in the map; give its address: bl {name} ADDRESS")
        return Named(entries, name)

    def _with_field(self, name: str) -> Named | None:
        """As in `USART1.CR1.UE`. A nested field has dots of its own."""
        compiled = self.found.compiled
        for cut in reversed([i for i, letter in enumerate(name) if letter == "."]):
            registers, field = name[:cut], name[cut + 1 :]
            entries = select(compiled, registers)
            if having := [one for one in entries if cells_named(compiled.plans[one.layout], field)]:
                return Named(having, registers, field)
            if entries and Named(entries, registers).is_one_in_full:
                hint = suggestion(field, compiled.plans[entries[0].layout].fields)
                raise LayoutError(f"{entries[0].name} has no field {shown(field)}; {hint}")
        return None


def cells_named(plan: Plan, field: str) -> list[str]:
    """The names of a field's cells. Another letter case counts only if no name is exact."""
    names = [cell.name for cell in cells_of(plan)]
    for fold in (str, str.casefold):
        starts = fold(f"{field}."), fold(f"{field}[")
        if found := [name for name in names if fold(f"{name}.").startswith(starts)]:
            return found
    return []
