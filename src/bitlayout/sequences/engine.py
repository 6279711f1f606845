"""The Python engine of a sequential layout."""

import mmap
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from bitlayout.compiler.conversions import as_integer
from bitlayout.compiler.rules import Check, Rule, rules_of
from bitlayout.compiler.sequences.roles import roles_of
from bitlayout.compiler.sequences.tree import Block, Node, Reference, SequencePlan
from bitlayout.engines import buffers
from bitlayout.engines.checks import data_error
from bitlayout.engines.factory import engine_for
from bitlayout.engines.python import PythonEngine
from bitlayout.engines.storage import native, storage
from bitlayout.errors import DecodeError, EncodeError, Problem, SchemaError
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences import values
from bitlayout.sequences.binding import SequenceBinding, view_of
from bitlayout.sequences.checks import Flaw
from bitlayout.sequences.lowering import native_tree
from bitlayout.sequences.memory import Memory
from bitlayout.sequences.packing.draft import ForItsCase
from bitlayout.sequences.packing.packer import Packer
from bitlayout.sequences.parts import Part
from bitlayout.sequences.seeking import follow_all
from bitlayout.sequences.views import View
from bitlayout.sequences.walker import Walker, decode_error
from bitlayout.wording import counted, shown


def sequence_engine_for(
    binding: SequenceBinding, check: Check, use_native: bool
) -> "SequenceEngine":
    """Made on first use; its `runner` is the one to call."""
    plan, key = binding.plan, (check, use_native and native is not None)
    if plan.needs:
        message = f"can be used only inside another layout: {plan.needs}"
        raise SchemaError([Problem(plan.name, message)])
    engine: SequenceEngine | None = binding.engines.get(key)
    return engine or binding.engines.setdefault(key, SequenceEngine(binding, *key))


class SequenceEngine:
    """Runs one layout, with all that it holds. It has the calls of a fixed layout's engine."""

    size = None

    def __init__(self, binding: SequenceBinding, check: Check, is_native: bool) -> None:
        self.binding, self.check, self.is_native = binding, check, is_native
        self.plan = binding.plan
        self.top = Reference(self.plan.interpreted or self.plan)
        self.roles = roles_of(self.top.plan)

    @cached_property
    def tree(self) -> Any:
        """The layout in C, if this is the native engine and C can run it."""
        return native_tree(self) if self.is_native else None

    @cached_property
    def runner(self) -> Any:
        return _NativeRunner(self) if self.tree else self

    def block_engine(self, block: Block) -> PythonEngine:
        return engine_for(self.binding.inners.blocks[block], self.check, self.is_native)

    def rules(self, block: Block, check: Check) -> tuple[Rule, ...]:
        if (block, check) not in self._rules:
            self._rules[block, check] = rules_of(block.plan, check)
        return self._rules[block, check]

    @cached_property
    def _rules(self) -> dict[tuple[Block, Check], tuple[Rule, ...]]:
        return {}

    # Reading

    def walker(
        self, data: Any, start: int = 0, stop: int | None = None, check: Check | None = None
    ) -> Walker:
        return Walker(self, data, start, len(data) if stop is None else stop, check or self.check)

    def locate(self, data: Any, start: int = 0, stop: int | None = None) -> Part:
        """The parts of a record that has been checked already. `stop` ends its window."""
        walker = self.walker(data, start, stop, "none")
        root = self.walked(walker)
        walker.check = self.check  # For what is found by seek, later on.
        return root

    def walked(self, walker: Walker) -> Part:
        start, stop = (bit // 8 for bit in walker.window)
        root: Part | None = self.tree and self.tree.walk(
            walker.data, start, stop, walker.check != "none", Part, walker
        )
        if root is None:
            return walker.walk()
        walker.root = root
        return root

    def _end(self, data: Any, start: int) -> int | None:
        """Where C finds that a good record ends. Its parts can then wait until they are needed."""
        is_lazy = self.tree and not self.roles.has_seeks
        return self.tree.walk(data, start, len(data)) if is_lazy else None

    @property
    def may_leave_bytes(self) -> bool:
        """Whether `unpack` takes bytes after the last field, which the record then holds."""
        return self.roles.takes_window or self.plan.declared.rest

    def walk_whole(self, data: Any) -> Part:
        """The checked parts of a record that is all of `data`."""
        root = self.walked(self.walker(data))
        if (extra := len(data) - root.end // 8) and not self.may_leave_bytes:
            message = (
                f"{self.plan.name} takes {counted(root.end // 8, 'byte')} here, but found "
                f"{len(data)}: {extra} left over; unpack_from takes one record after another"
            )
            raise decode_error(Flaw((), message, root.end))
        return root

    def unpack(self, data: Any) -> Any:
        data = self.own_bytes(data)
        is_good = self._end(data, 0) == len(data)
        return self.record(data, root=None if is_good else self.walk_whole(data))

    def unpack_from(self, buffer: Any, offset: Any = 0) -> Any:
        if self.roles.takes_window:
            data = self.own_bytes(buffer)
            start = self._start(offset, len(data), DecodeError)
            return self.record(data, start, root=self.walked(self.walker(data, start)))
        with buffers.byte_view(buffer) as view:
            start = self._start(offset, len(view), DecodeError)
            end = self._end(view, start) or self.walked(self.walker(view, start)).end // 8
            return self.record(view[start:end].tobytes(), slack=len(view) - end)

    def iter_unpack(self, buffer: Any) -> Iterator[Any]:
        return self._records(buffers.byte_view(buffer))

    def _records(self, view: memoryview) -> Iterator[Any]:
        offset = row = 0
        with view:
            try:
                while offset < len(view):
                    record = self.runner.unpack_from(view, offset)
                    if not (size := len(bytes(record))):
                        message = f"a {self.plan.name} takes no bytes here, so there is no next one"
                        raise decode_error(Flaw((), message, 8 * offset))
                    yield record
                    offset, row = offset + size, row + 1
            except DecodeError as error:
                error.row = row
                raise

    def unpack_dict(self, data: Any) -> dict[str, Any]:
        found: dict[str, Any] = values.as_dict(self.walk_whole(self.own_bytes(data)))
        return found

    def unpack_tuple(self, data: Any) -> tuple[Any, ...]:
        found: tuple[Any, ...] = values.as_tuple(self.walk_whole(self.own_bytes(data)))
        return found

    def record(self, data: Any, start: int = 0, slack: int = 0, root: Part | None = None) -> Any:
        """A record of these bytes, unchecked. `slack` more were in its window when it was read."""
        return View(Memory(self, data, start, slack, root), (), self.binding).record()

    def own_bytes(self, data: Any) -> Any:
        """Bytes that can't change under a record. A mapped file is read only where it is sought."""
        if type(data) is bytes or (self.roles.takes_window and isinstance(data, mmap.mmap)):
            return data
        with buffers.byte_view(data) as view:
            return view.tobytes()

    def _start(self, offset: Any, length: int, error: type[DecodeError | EncodeError]) -> int:
        start = as_integer(offset)
        if start is None:
            raise error(f"the offset must be an integer, not {shown(offset)}")
        if not -length <= start <= length:
            raise error(f"offset {shown(start)} is outside the buffer of {counted(length, 'byte')}")
        return start + length if start < 0 else start

    def part_of(self, record: Any, plan: SequencePlan, path: KeyPath = ()) -> Part:
        """The parts of a record, which must be one of `plan`."""
        other = storage.runner_of(record).python.binding
        if not self.binding.inners.layouts[plan].same_layout(other):
            message = f"needs a {plan.name} record, not one of another layout, {other.plan.name}"
            raise data_error(EncodeError, path, message)
        view = view_of(record)
        assert view
        return view.part

    def whole_bytes(self, record: Any, node: Reference) -> bytes | None:
        """For C: those of a record that is given for a field, if they stand on their own."""
        view = view_of(record)
        if not view or node.plan.looks_outward or view.memory.engine.roles.has_seeks:
            return None
        is_alike = self.binding.inners.layouts[node.plan].same_layout(view.binding)
        return view.load() if is_alike else None

    def case_value(self, value: Any, case: Node) -> Any:
        """For C: a switch's value, once its case is known."""
        return value.read(case) if isinstance(value, ForItsCase) else value

    def flaws(self, record: Any) -> list[Flaw]:
        """All that `strict` refuses."""
        part = self.part_of(record, self.top.plan)
        walker = self.walker(part.source.data, part.start // 8, part.window[1] // 8, "strict")
        walker.flaws = []
        follow_all(walker.walk())
        return walker.flaws

    # Writing

    def pack(self, given: Any = None, /, **fields: Any) -> bytes:
        if isinstance(given, storage.RecordBase):
            return self._repack(given, fields)
        if not (given is None or isinstance(given, Mapping)):
            hint = "; for a sequence, use pack_tuple" if isinstance(given, (list, tuple)) else ""
            raise EncodeError(f"values must be a mapping or a record, not {shown(given)}{hint}")
        if given and fields:  # C takes one or the other.
            data: bytes = self.runner.pack(_overlaid(given, fields))
            return data
        return Packer(self).pack(_overlaid(given or {}, fields))

    def _repack(self, record: Any, fields: Mapping[str, Any]) -> bytes:
        base = self.part_of(record, self.top.plan)
        if not self.roles.has_seeks:
            unread = bytes(record)[(base.end - base.start) // 8 :]
            return Packer(self).pack(fields, base, 0 if base.parent else _slack(base)) + unread
        copy = self.record(bytes(record))
        for name, value in fields.items():
            copy[name] = value
        try:
            follow_all(self.walk_whole(bytes(copy)))
        except DecodeError as error:
            raise EncodeError(str(error), error.field) from None
        return bytes(copy)

    def pack_tuple(self, given: Any) -> bytes:
        if not isinstance(given, (tuple, list)):
            raise EncodeError(
                f"needs one value for each field of {self.plan.name}, not {shown(given)}"
            )
        return Packer(self).pack(given)

    def pack_into(self, buffer: Any, offset: Any, given: Any = None, /, **fields: Any) -> None:
        data = self.runner.pack(given, **fields)
        with buffers.record_at(buffer, offset, len(data), self.plan.name, writing=True) as view:
            view[:] = data


class _NativeRunner:
    """The calls that C has go straight to it, and the rest to the engine."""

    def __init__(self, engine: SequenceEngine) -> None:
        for name in ("unpack_dict", "unpack_tuple", "pack", "pack_tuple"):
            setattr(self, name, getattr(engine.tree, name))
        for name in ("unpack", "unpack_from", "iter_unpack", "pack_into"):
            setattr(self, name, getattr(engine, name))


def _slack(root: Part) -> int:
    return (root.window[1] - root.end) // 8


def _overlaid(given: Mapping[Any, Any], fields: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """`fields` written over `given`. A nested layout may be given in part."""
    merged = dict(given)
    for name, value in fields.items():
        if isinstance(value, Mapping) and isinstance(given.get(name), Mapping):
            merged[name] = _overlaid(given[name], value)
        elif value is not None or name not in given:
            merged[name] = value
    return merged
