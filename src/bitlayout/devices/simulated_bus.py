"""A bus with no board behind it, for testing drivers."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, SupportsIndex

from bitlayout.codec.catalog import Catalog
from bitlayout.codec.codec import engine_of
from bitlayout.codec.record import Record
from bitlayout.compiler.access import access_order, is_read_only, is_write_only
from bitlayout.compiler.conversions import as_integer
from bitlayout.compiler.patterns import Image
from bitlayout.compiler.plan import Plan
from bitlayout.devices.operations import NO_VALUE, ChipOperations
from bitlayout.devices.simulated_fields import Rule, applied, bits_of_fields, on_read, on_write
from bitlayout.engines.draft import Draft
from bitlayout.engines.given import from_mapping
from bitlayout.engines.sealing import seal
from bitlayout.errors import DecodeError, EncodeError, LayoutError, UnknownLayoutError
from bitlayout.numeric import round_up_div
from bitlayout.wording import counted, shown, suggestion


class BusAccess(NamedTuple):
    """One call of a `SimulatedBus`. `value` is what was read or written."""

    kind: Literal["read", "write"]
    address: int
    size: int
    value: int
    register: str

    def __repr__(self) -> str:
        return f"<{self.kind} {self.register} at {self.address:#x}: {self.value:#x}>"


# Bytes by their place. Registers that overlap share them.
_Memory = dict[int, int]


class _Register(NamedTuple):
    name: str
    plan: Plan
    places: range

    def load(self, memory: Mapping[int, int]) -> Image:
        return self.plan.shape.order.shuffle(bytes(memory[place] for place in self.places))

    def in_memory(self, bits: Image | int) -> _Memory:
        image = self.plan.image(bits) if isinstance(bits, int) else bits
        return dict(zip(self.places, self.plan.shape.order.shuffle(image), strict=True))


class SimulatedBus:
    """A catalog's registers, which start at reset and obey their fields' `access`.

    `accesses` lists each read and write. `base` is as for a `Device`.
    """

    def __init__(self, catalog: Catalog, base: int = 0) -> None:
        chip = self._chip = ChipOperations(catalog, base)
        self.accesses: list[BusAccess] = []
        self._unit = round_up_div(chip.compiled.schema.address_unit, 8)
        self._registers: dict[str, _Register] = {}
        self._covering: dict[int, list[_Register]] = defaultdict(list)
        for name, entry in chip.entries.items():
            plan, start = (
                chip.compiled.plans[entry.layout],
                (chip.base + entry.address) * self._unit,
            )
            register = _Register(name, plan, range(start, start + plan.shape.size))
            self._registers[name] = register
            for place in register.places:
                self._covering[place].append(register)
        # What reads give, and what write-only fields were last given.
        self._held: _Memory = {}
        self._written: _Memory = {}
        self._reset()

    def read(self, address: int, size: int) -> int:
        places, registers = self._reached(address, size, DecodeError)
        hidden = self._write_only_bits(registers)
        data = bytes(self._held[place] & ~hidden[place] for place in places)
        self._apply(on_read, registers, dict(zip(places, data, strict=True)), is_write=False)
        value = access_order(registers[0].plan, size).to_int(data)
        self._note("read", address, value, places, registers)
        return value

    def write(self, address: int, size: int, value: int) -> None:
        places, registers = self._reached(address, size, EncodeError)
        number = as_integer(value)
        if number is None or not 0 <= number < 1 << 8 * size:
            raise EncodeError(f"{shown(value)} is no unsigned integer of {counted(size, 'byte')}")
        order = access_order(registers[0].plan, size)
        data = dict(zip(places, order.to_bytes(number, size), strict=True))
        self._apply(on_write, registers, data, is_write=True)
        self._written |= data
        self._note("write", address, number, places, registers)

    def poke(self, name: str, value: Record | SupportsIndex = NO_VALUE, /, **fields: Any) -> None:
        """Change a register as its hardware would, whatever its access and constraints."""
        register, operations = self._named(name), self._chip.register(name)
        plan = register.plan
        image = (
            register.load(self._held) if value is NO_VALUE else plan.image(operations.bits(value))
        )
        draft = Draft(plan, image)
        draft.give(from_mapping(engine_of(operations.codec).binding, fields))
        draft.complete()
        taken = int.from_bytes(draft.taken, "little") if value is NO_VALUE else -1
        seal(plan, image, draft.taken, draft.taken.copy())
        self._held |= register.in_memory(image)
        write_only = bits_of_fields(plan, image, readable=False)
        write_only &= ~bits_of_fields(plan, image, readable=True)
        _copy_bits(self._held, self._written, register.in_memory(taken & write_only))

    def peek(self, name: str) -> Any:
        """A register's record, with no access. Write-only fields have what they were last given."""
        register = self._named(name)
        memory = {place: self._held[place] for place in register.places}
        write_only = bits_of_fields(register.plan, register.load(memory), readable=False)
        _copy_bits(self._written, memory, register.in_memory(write_only))
        return engine_of(self._chip.catalog[name]).record(bytes(memory.values()))

    def _named(self, name: str) -> _Register:
        if name not in self._registers:
            hint = suggestion(name, self._registers)
            raise UnknownLayoutError(f"the map has no register {shown(name)}; {hint}")
        return self._registers[name]

    def _reached(
        self, address: int, size: int, error: type[LayoutError]
    ) -> tuple[range, list[_Register]]:
        """The bytes of an access, and the registers that have any of them."""
        start, count = as_integer(address), as_integer(size)
        if start is None or count is None or count < 1:
            raise error(f"{shown(address)} and {shown(size)} are no address and size")
        places = range(start * self._unit, start * self._unit + count)
        registers: dict[str, _Register] = {}
        for place in places:
            if place not in self._covering:
                raise error(f"no register is at {place // self._unit:#x}")
            registers |= {register.name: register for register in self._covering[place]}
        return places, list(registers.values())

    def _reset(self) -> None:
        """Of registers that share a byte, the first that is readable says what it reads."""
        at_reset, is_hidden = cache(_at_reset), cache(is_write_only)
        for register in sorted(self._registers.values(), key=lambda one: is_hidden(one.plan)):
            for place, byte in register.in_memory(at_reset(register.plan)).items():
                self._held.setdefault(place, byte)
                self._written[place] = byte

    def _write_only_bits(self, registers: list[_Register]) -> _Memory:
        """Those that no field can read."""
        shown_bits: _Memory = defaultdict(int)
        hidden: _Memory = defaultdict(int)
        for register in registers:
            image = register.load(self._held)
            for masks, readable in ((shown_bits, True), (hidden, False)):
                bits = bits_of_fields(register.plan, image, readable=readable)
                for place, byte in register.in_memory(bits).items():
                    masks[place] |= byte
        return {place: byte & ~shown_bits[place] for place, byte in hidden.items()}

    def _apply(self, rule: Rule, registers: list[_Register], data: _Memory, is_write: bool) -> None:
        """Only the bytes in `data` change. Each register acts on what they held before."""
        before = {place: self._held[place] for one in registers for place in one.places}
        for register in registers:
            held = register.load(before)
            written = register.load(before | data) if is_write else held
            after = register.in_memory(applied(rule, register.plan, held, written))
            changed = {place: after[place] ^ before[place] for place in after.keys() & data}
            _copy_bits(after, self._held, changed)

    def _note(
        self,
        kind: Literal["read", "write"],
        address: int,
        value: int,
        places: range,
        registers: list[_Register],
    ) -> None:
        """Of several registers at an address, it names the one that best fits the access."""
        is_barred = is_write_only if kind == "read" else is_read_only
        best = min(registers, key=lambda one: (is_barred(one.plan), one.places != places))
        self.accesses.append(BusAccess(kind, address, len(places), value, best.name))

    def __repr__(self) -> str:
        return f"<SimulatedBus of {counted(len(self._registers), 'register')}>"


def _at_reset(plan: Plan) -> Image:
    """A stated reset, or else what a new record holds."""
    draft = Draft(plan)
    draft.complete()
    seal(plan, draft.image, plan.image(), Image(b"\xff" * plan.shape.size))
    plan.reset.write(draft.image)
    return draft.image


def _copy_bits(source: _Memory, target: _Memory, masks: _Memory) -> None:
    for place, mask in masks.items():
        target[place] = target[place] & ~mask | source[place] & mask
