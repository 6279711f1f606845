"""Packs one sequential record."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from bitlayout.compiler.rules import Check
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Computed,
    Node,
    Reference,
    Repeat,
    Seek,
    Span,
    Varint,
    Within,
)
from bitlayout.engines.checks import data_error
from bitlayout.engines.storage import storage
from bitlayout.errors import DecodeError, EncodeError, path_of
from bitlayout.numeric import round_up_div
from bitlayout.schema import limits
from bitlayout.schema.faults import KeyPath, dotted
from bitlayout.sequences import checksums, values
from bitlayout.sequences.holders import Holder
from bitlayout.sequences.packing.arrays import ArrayDraft
from bitlayout.sequences.packing.choices import ChoiceDraft, ComputedDraft
from bitlayout.sequences.packing.draft import Copied, Draft
from bitlayout.sequences.packing.layouts import LayoutDraft
from bitlayout.sequences.packing.numbers import BlockDraft, VarintDraft
from bitlayout.sequences.packing.output import Output
from bitlayout.sequences.packing.seeks import SeekDraft, Window
from bitlayout.sequences.packing.solver import Solver, Task
from bitlayout.sequences.packing.spans import SpanDraft
from bitlayout.sequences.packing.windows import WindowDraft
from bitlayout.sequences.parts import Part
from bitlayout.wording import counted

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine

_DRAFTS: Mapping[type, type[Draft]] = {
    Block: BlockDraft,
    Varint: VarintDraft,
    Span: SpanDraft,
    Reference: LayoutDraft,
    Within: WindowDraft,
    Repeat: ArrayDraft,
    Choice: ChoiceDraft,
    Computed: ComputedDraft,
    Seek: SeekDraft,
}


class Verbatim(bytes):
    """A nested layout's bytes, which can be read only once the record around them is there."""


class Packer:
    """In an assignment, `edits` has the new value of a part of the base, or `changed_bits` the
    bits of a block's image that were written in the base already."""

    def __init__(
        self,
        engine: "SequenceEngine",
        edits: Mapping[Part, Any] | None = None,
        changed_bits: Mapping[Part, int] | None = None,
    ) -> None:
        self.engine = engine
        self.check: Check = engine.check
        self.edits, self.changed_bits = edits or {}, changed_bits or {}
        self.is_editing = edits is not None or changed_bits is not None
        # A record that is forged may disagree with itself, but one that is edited never does.
        self.is_judging = self.is_editing or self.check != "none"
        changed = (*self.edits, *self.changed_bits)
        self.touched = {outer for part in changed for outer in part.outwards()}
        # The bytes to assume for varints that count themselves, and those that proved too few.
        self.varint_sizes: dict[KeyPath, int] = {}
        self.outgrown: dict[KeyPath, int] = {}

    def draft(
        self, node: Node, parent: Holder | None, index: int, value: Any, base: Part | None
    ) -> Draft:
        if base and base in self.edits:
            value = self.edits[base]
        if isinstance(node, Reference) and isinstance(value, storage.RecordBase):
            return self._given_record(node, parent, index, value)
        kind = _VerbatimDraft if isinstance(value, Verbatim) else _DRAFTS[type(node)]
        draft = kind(self, node, parent, index, base)
        draft.take(value)
        return draft

    def element(self, node: Node, array: Draft, index: int, value: Any, base: Part | None) -> Draft:
        """An element that stays as it is, and names nothing outside it, needs no drafts."""
        is_closed = isinstance(node, Reference) and not node.plan.looks_outward
        if base and is_closed and base not in self.touched:
            return Copied(self, node, array, index, base)
        return self.draft(node, array, index, value, base)

    def _given_record(
        self, node: Reference, parent: Holder | None, index: int, record: Any
    ) -> Draft:
        draft = LayoutDraft(self, node, parent, index, None)
        part = self.engine.part_of(record, node.plan, draft.path)
        if not (node.plan.looks_outward or part.source.engine.roles.has_seeks):
            return _Whole(self, node, parent, index, part)
        # Its bytes don't stand on their own, so its values are packed again.
        draft.take(values.as_dict(part))
        return draft

    def pack(self, value: Any, base: Part | None = None, slack: int = 0) -> bytes:
        """`slack` is how many bytes of its window follow the record."""
        top, data = self.bytes_of(self.engine.top, None, value, base)
        if self.is_judging:
            self._read_back(top, data, slack)
        return bytes(data)

    def bytes_of(
        self, node: Node, parent: Part | None, value: Any, base: Part | None
    ) -> tuple[Draft, bytearray]:
        """A part on its own. With a `parent`, all that is around it is known."""
        try:
            while True:
                try:
                    top, output = self._attempt(node, parent, value, base)
                    if not self.outgrown:
                        break
                except EncodeError:
                    if not self.outgrown:  # Otherwise the wrong guess may be the cause.
                        raise
                self.varint_sizes |= self.outgrown
                self.outgrown = {}
        except RecursionError:
            raise EncodeError(f"the record {limits.SEQUENCE_TOO_DEEP}") from None
        for of_one_layout in output.checksums:
            checksums.seal(output.data, of_one_layout)
        return top, output.data

    def _attempt(
        self, node: Node, parent: Part | None, value: Any, base: Part | None
    ) -> tuple[Draft, Output]:
        self.solver, self.window = Solver(), Window(self)
        self.judgements: list[Callable[[], None]] = []
        top = self.draft(node, parent, base.index if base else 0, value, base)
        sizes: list[int] = []
        self.solver.add(lambda task: sizes.append(self.window.extent(round_up_div(top.size(), 8))))
        self._solve(top)
        if sizes[-1] > limits.SEQUENCE_BYTES:
            raise top.error(f"would take {counted(sizes[-1], 'byte')}: {limits.SEQUENCE_TOO_LARGE}")
        output = Output(sizes[-1], may_overlap=self.engine.roles.has_seeks)
        top.write(output, 0)
        self.window.write(output, 0)
        return top, output

    def _solve(self, top: Draft) -> None:
        is_solved = self.solver.run()
        for judge in self.judgements if self.is_judging else ():
            self.solver.add(_as_task(judge))
        if not (is_solved and self.solver.run()):
            raise top.error("its sizes and offsets depend on each other; give one of them")

    def _read_back(self, top: Draft, data: bytearray, slack: int) -> None:
        check: Check = "none" if self.is_editing else self.check
        walker = self.engine.walker(bytes(data), 0, len(data) + slack, check)
        walker.flaws = []
        try:
            top.compare(self.engine.walked(walker))
        except DecodeError as error:
            path = path_of(error)
            cause = str(error).removeprefix(f"{dotted(path)}: ")
            raise data_error(EncodeError, path, f"{cause} (when it is read back)") from None
        for flaw in walker.flaws:
            raise data_error(EncodeError, flaw.path, flaw.message + flaw.advice)


class _Whole(Copied):
    """A record that is given. It gets the padding that it lacked at the end of its own window."""

    def measure(self) -> int:
        assert isinstance(self.node, Reference)
        unit = 8 * (self.node.plan.align or 1)
        return unit * round_up_div(super().measure(), unit)

    def write(self, output: Output, at: int) -> None:
        output.put_bytes(self, at, self.base.own_bytes())


class _VerbatimDraft(Draft):
    def take(self, value: Any) -> None:
        self._data = bytes(value)

    def child(self, index: int) -> Holder | None:
        raise self.error("is named by an expression, so give its fields and not its bytes")

    def measure(self) -> int:
        assert isinstance(self.node, Reference)
        unit = self.node.plan.align or 1
        return 8 * unit * round_up_div(len(self._data), unit)

    def write(self, output: Output, at: int) -> None:
        output.put_bytes(self, at, self._data)


def _as_task(judge: Callable[[], None]) -> Callable[[Task], None]:
    return lambda task: judge()
