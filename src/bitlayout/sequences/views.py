"""What stands behind a sequential record: the way from its root to its own layout."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from bitlayout.compiler.expressions.terms import NoValue, Reading
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.sequences.roles import seeks_in_window
from bitlayout.compiler.sequences.tree import Block, Computed, Reference, Repeat, SequencePlan
from bitlayout.engines.checks import data_error
from bitlayout.engines.python import is_attribute
from bitlayout.engines.storage import native, storage
from bitlayout.errors import (
    DecodeError,
    EncodeError,
    LayoutError,
    UnknownAttributeError,
    UnknownKeyError,
)
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.sequences import holders, values
from bitlayout.sequences.binding import SequenceBinding
from bitlayout.sequences.holders import block_of
from bitlayout.sequences.memory import Memory, changes_in_part
from bitlayout.sequences.parts import Part
from bitlayout.wording import shown, suggestion

_TO_WRAP = (list, native.Reader) if native else ()

# A longer array is kept, or a loop over `record.items[i]` would take quadratic time.
_LONGEST_REMADE = 16


class _Place:
    """A part that is found again, by its path, after an edit has moved it."""

    __slots__ = ("_node", "_part", "memory", "path")

    def __init__(self, memory: Memory, path: KeyPath, part: Part | None = None) -> None:
        self.memory, self.path, self._part = memory, path, part
        self._node = part.node if part else None

    @property
    def part(self) -> Part:
        root, old = self.memory.root, self._part
        if old is None or old.source is not root.source:
            self._part = self._found_again(root)
        assert self._part
        return self._part

    def _found_again(self, root: Part) -> Part:
        reading = Reading(0, (), "value", "integer", dotted(self.path), frozenset())
        try:
            part = holders.descend(root, self.path, reading)[0].content()
        except NoValue:
            part = None
        if not isinstance(part, Part) or (self._node and part.node is not self._node):
            raise LayoutError(f"{dotted(self.path)} is no longer in its record")
        self._node = part.node
        return part


class View(_Place):
    """A record's storage takes this both as its engine and as the window on its bytes."""

    __slots__ = ("_reader", "binding")

    def __init__(
        self, memory: Memory, path: KeyPath, binding: SequenceBinding, part: Part | None = None
    ) -> None:
        super().__init__(memory, path, part)
        self.binding = binding
        # What C found of this layout, which holds until the record is edited.
        self._reader: Any = None

    def record(self) -> Any:
        return storage.new_window(self.binding.cls, self, self)

    def copy(self) -> Any:
        """The same record, in bytes of its own."""
        return View(self.memory.copy(), self.path, self.binding).record()

    @property
    def python(self) -> "View":
        return self

    @property
    def plan(self) -> SequencePlan:
        return self.binding.plan

    def load(self) -> bytes:
        memory = self.memory
        if not self.path:
            return memory.whole()
        part = self.part
        start, end = part.window
        if memory.engine.roles.has_seeks and start == part.start and seeks_in_window(part.node):
            return bytes(memory.data[start // 8 : end // 8])
        return part.own_bytes()

    def store(self, data: bytes, mask: bytes) -> None:
        raise AssertionError("a sequential record is changed through its fields")

    def shown_fields(self) -> Iterator[tuple[str, Any, FieldPlan | None]]:
        """Those that are present, each with the fixed field that says how it is displayed."""
        part = self.part
        assert isinstance(part.node, Reference)
        for index, step in enumerate(part.node.plan.steps):
            for name in step.names:
                try:
                    if child := part.child(index):
                        yield name, self.get_item(None, name), _displaying(child, name)
                except DecodeError as error:
                    yield name, error, None

    def _step_of(self, name: Any) -> int:
        if not isinstance(name, str) or name not in self.plan.step_of:
            raise UnknownKeyError(self._no_such_field(name), str(name))
        return self.plan.step_of[name]

    def _no_such_field(self, name: object) -> str:
        return f"{self.plan.name} has no field {shown(name)}; {suggestion(name, self.plan.step_of)}"

    def get_item(self, record: Any, name: Any) -> Any:
        arrays = self.memory.arrays
        if arrays and isinstance(name, str) and (kept := arrays.get((*self.path, name))):
            return kept
        value = self._read(name)
        if type(value) is tuple and len(value) > _LONGEST_REMADE:
            arrays[*self.path, name] = value
        return value

    def _read(self, name: Any) -> Any:
        memory, reader = self.memory, self._reader
        if not (self.path or memory.start or (reader and reader.data is memory.data)):
            tree = memory.engine.tree
            reader = self._reader = tree and tree.reader(memory.data, memory.slack)
        if reader and reader.data is memory.data:
            value = reader.field(name)
            if type(value) in _TO_WRAP:
                return self._wrapped(value, (*self.path, name))
            if value is not NotImplemented:
                return value
        child = self.part.child(self._step_of(name))
        if child and isinstance(child.node, Block) and child.node.is_run:
            return self._block_value(child, name)
        return values.value_of(child, self._live)

    def _wrapped(self, value: Any, path: KeyPath) -> Any:
        """What a reader gave, with a record for each layout in it."""
        if type(value) is list:
            return tuple([self._wrapped(item, (*path, i)) for i, item in enumerate(value)])
        if type(value) not in _TO_WRAP:
            return value
        view = View(self.memory, path, self.memory.engine.binding.inners.layouts[value.node.plan])
        view._reader, view._node = value, value.node
        return view.record()

    def _live(self, part: Part) -> Any:
        if isinstance(part.node, Reference):
            binding = self.memory.engine.binding.inners.layouts[part.node.plan]
            return View(self.memory, part.path, binding, part).record()
        block = block_of(part.node)
        assert block
        return self._block_value(part, block.field.name)

    def _block_value(self, part: Part, name: str) -> Any:
        block = block_of(part.node)
        assert block
        if block.plan.fields[name].inner:
            return self._block_record(part, name)[name]
        engine = self.memory.engine.block_engine(block)
        return engine.record(bytes(engine.shuffle(part.image())))[name]

    def _block_record(self, part: Part, name: str) -> Any:
        """The block as a fixed record, whose bytes live in this one."""
        assert isinstance(part.node, Block)
        engine = self.memory.engine.block_engine(part.node)
        path = (*part.path, name) if part.node.is_run else part.path
        return storage.new_window(
            engine.binding.cls, engine.runner, _BlockWindow(self.memory, path, part)
        )

    def set_item(self, record: Any, name: Any, value: Any) -> None:
        index, layout = self._step_of(name), self.part.node
        # A class's own plan lacks what it names of its parent, so this is that of its place.
        assert isinstance(layout, Reference)
        step, child = layout.plan.steps[index], self.part.child(index)
        refusal = partial(data_error, EncodeError, (*self.path, name))
        if isinstance(step.node, Computed):
            raise refusal(f"is worked out as {step.node.expression.text}, so it can't be assigned")
        if child is None:
            assert step.when
            raise refusal(f"exists only when {step.when.text}; to add it, use pack(record, ...)")
        content = child.content()
        if content and isinstance(content.node, Block):
            self._block_record(content, name)[name] = value
        elif value is None and not (
            content and (block := block_of(content.node)) and block.field.missing
        ):
            raise refusal("None can't be assigned; give a value")
        elif (changes := changes_in_part(value, child)) is not None:
            self._assign_each(name, changes)
        else:
            self.memory.assign(child, value)

    def _assign_each(self, name: str, changes: Any) -> None:
        """On a copy first, so that a refusal changes nothing."""
        for one in (self.memory.copy(), self.memory):
            inner = View(one, self.path, self.binding).get_item(None, name)
            for key, value in changes.items():
                inner[key] = value

    def get_attribute(self, record: Any, name: str) -> Any:
        if name in self.plan.step_of and is_attribute(name):
            return self.get_item(record, name)
        raise UnknownAttributeError(self._no_such_field(name), name)

    def set_attribute(self, record: Any, name: str, value: Any) -> bool:
        if name in self.plan.step_of and is_attribute(name):
            self.set_item(record, name, value)
            return True
        if hasattr(type(record), name):
            return False
        raise UnknownAttributeError(self._no_such_field(name), name)


class _BlockWindow(_Place):
    __slots__ = ()

    def load(self) -> bytes:
        part = self.part
        assert isinstance(part.node, Block)
        return bytes(part.node.plan.shape.order.shuffle(part.image()))

    def store(self, data: bytes, mask: bytes) -> None:
        part = self.part
        assert isinstance(part.node, Block)
        plan = part.node.plan
        old = int.from_bytes(part.image(), "little")
        new, changed = plan.shape.order.to_int(data), plan.shape.order.to_int(mask)
        self.memory.write_block(part, plan.image(old & ~changed | new & changed), changed)


def _displaying(part: Part, name: str) -> FieldPlan | None:
    content = part.content()
    if content is None:
        return None
    block = block_of(content.node.element if isinstance(content.node, Repeat) else content.node)
    return block.plan.fields[name] if block else None
