"""The drafts of blocks and varints."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from bitlayout.compiler.expressions.terms import Reading
from bitlayout.compiler.patterns import Image, Pattern, repeat
from bitlayout.compiler.sequences.tree import Block, Varint
from bitlayout.engines import draft as fixed
from bitlayout.engines import given
from bitlayout.engines.operands import Hop, hops_to, operand
from bitlayout.errors import EncodeError, error_at, path_of
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.sequences import bits
from bitlayout.sequences.holders import PREFIX, block_of
from bitlayout.sequences.packing.draft import UNSET, Draft
from bitlayout.sequences.packing.field_unknown import FieldUnknown, pattern_of
from bitlayout.sequences.packing.output import Output
from bitlayout.sequences.packing.unknowns import Guessable, Linear, Waiting
from bitlayout.sequences.parts import Part


class BlockDraft(Draft):
    """It leaves its values to the fixed layout's own engine."""

    @cached_property
    def block(self) -> Block:
        block = block_of(self.node)
        assert block
        return block

    def take(self, value: Any) -> None:
        block, self._engine = self.block, self.packer.engine.block_engine(self.block)
        self.unknowns: dict[KeyPath, FieldUnknown] = {}
        self.record = fixed.Draft(self._engine.plan, self.base.image() if self.base else None)
        values = {} if value is UNSET else value if block.is_run else {block.field.name: value}
        with self._own_paths():
            self._given = given.from_mapping(self._engine.binding, values)
            self.record.give(self._given)
            self.record.complete()
        if self.base and (changed := self.packer.changed_bits.get(self.base)):
            Pattern(0, changed, changed).mark(self.record.taken)

    @contextmanager
    def _own_paths(self) -> Iterator[None]:
        """The engine's errors have paths from the block's start."""
        try:
            yield
        except EncodeError as error:
            path, outer, message = path_of(error), self.path, str(error)
            if self.block.is_run:
                message = f"{dotted(outer)}.{message}" if outer else message
            else:
                path, message = path[1:], dotted(outer) + message[len(self.block.field.name) :]
            raise error_at(EncodeError, (*outer, *path), message) from None

    def has_given(self, name: str) -> bool:
        field = self.block.plan.fields[name]
        return bool(field.site.everywhere().found_in(self.record.taken))

    def operand(self, reading: Reading, path: KeyPath) -> Any:
        hops = hops_to(self.block.plan, self.record.image, reading, path)
        unknown = self.unknowns.get(path) or self._new_unknown(hops, path)
        if unknown is None or unknown.is_settled:
            return operand(hops[-1], reading)
        if unknown.trial is not None:
            conversion = hops[-1].field.conversion
            is_stored = reading.measure == "stored"
            return (
                conversion.stored(conversion.encode(unknown.trial)) if is_stored else unknown.trial
            )
        if unknown.is_solved and reading.measure == "value":
            return Linear({unknown: 1})
        raise Waiting(unknown)

    def _new_unknown(self, hops: list[Hop], path: KeyPath) -> "FieldUnknown | None":
        field, roles = hops[-1].field, self.packer.engine.roles
        is_exact = field.conversion.value_type in (int, bool)
        is_solved = is_exact and (self.index == PREFIX or field in roles.solved)
        if not (is_solved or field in roles.selectors) or hops[-1].element is None:
            return None
        if any(hop.field.const for hop in hops) or field.schema.checksum:
            return None
        if pattern_of(hops, 0).found_in(self.record.taken):
            return None
        unknown = self.unknowns[path] = FieldUnknown(self, hops, path, is_solved)
        return unknown

    def finished(self) -> Image:
        """The block with its nested checksums. In an edit, only what is given is checked."""
        engine, record = self._engine, self.record
        with self._own_paths():
            if self.base and self.packer.is_editing:
                wrong_checksums = engine.reseal(record.image, record.taken)
                engine.refuse_edit(record.image, self._given, wrong_checksums)
                return record.image
            return engine.shuffle(engine.finish(record))

    def measure(self) -> int:
        return self.block.width

    def write(self, output: Output, at: int) -> None:
        number = self.block.plan.shape.number(self.finished())
        output.put(self, at, self.block.width, bits.is_msb_first(self.block), number)


class VarintDraft(BlockDraft):
    node: Varint

    def take(self, value: Any) -> None:
        super().take(value)
        self._guessed_size: int | None = None
        self._length = Guessable(self._guess_length)

    def _bytes(self, least_size: int) -> bytes:
        number = self.block.plan.shape.number(self.record.image)
        if self.base and number == self.base.found:
            least_size = max(least_size, (self.base.end - self.base.start) // 8)
        return bits.varint_bytes(self.node, number, least_size)

    def _guess_length(self) -> None:
        self._guessed_size = self.packer.varint_sizes.get((*self.path, self.index), 1)
        self._length.settled()
        self.unknowns[self.block.field.name,].waiters.append(self._note_if_outgrown)

    def _note_if_outgrown(self) -> None:
        if (needed := len(self._bytes(1))) > self.size() // 8:
            self.packer.outgrown[*self.path, self.index] = needed

    def measure(self) -> int:
        path = (self.block.field.name,)
        hops = [Hop(self.block.plan, self.block.field, self.record.image, 0)]
        unknown = self.unknowns.get(path) or self._new_unknown(hops, path)
        if unknown and not unknown.is_settled and self._guessed_size is None:
            raise Waiting(unknown, self._length)
        return 8 * (self._guessed_size or len(self._bytes(1)))

    def write(self, output: Output, at: int) -> None:
        self.finished()
        self._note_if_outgrown()
        if not self.packer.outgrown:
            output.put_bytes(self, at, self._bytes(self.size() // 8))


def prefix_value(prefix: BlockDraft) -> Any:
    name = prefix.block.field.name
    return prefix.operand(Reading(0, (name,), "value", "integer", name, frozenset()), (name,))


def run_values(block: Block, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: values[name] for name in block.plan.fields if name in values}


def default_bits(draft: Draft, block: Block) -> int:
    """The bits of an element that is not given."""
    element = BlockDraft(draft.packer, block, draft, 0, None)
    element.take(UNSET)
    return block.plan.shape.number(element.finished())


def repeated(draft: Draft, block: Block, count: int) -> Part:
    """An array of `count` such elements, as though it had been read."""
    width, number = count * block.width, default_bits(draft, block) if count else 0
    data = bytearray((width + 7) // 8)
    if number:
        bits.write_bits(
            data, 0, width, bits.is_msb_first(block), repeat(number, count, block.width)
        )
    array = Part(draft.packer.engine.walker(data, check="none"), draft.node, None, 0, 0)
    array.found, array.end = count, width
    return array
