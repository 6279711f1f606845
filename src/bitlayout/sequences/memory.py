"""The bytes of a sequential record, which its nested records share, and the changes to them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from bitlayout.compiler.leaves import all_fields
from bitlayout.compiler.patterns import Image, Pattern
from bitlayout.compiler.plan import FieldPlan
from bitlayout.compiler.sequences.tree import Block, Reference, Seek, Span, nodes_of
from bitlayout.engines.checks import data_error
from bitlayout.engines.storage import storage
from bitlayout.errors import DecodeError, EncodeError
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences import bits, checks, checksums
from bitlayout.sequences.packing.draft import UNSET
from bitlayout.sequences.packing.packer import Packer
from bitlayout.sequences.parts import Part
from bitlayout.sequences.seeking import follow_all

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine

_KEEP_SIZES = "a record with fields found by seek takes only edits that keep every size"


class Memory:
    """The record starts at byte `start` of `data`, which lacks `slack` bytes of its window."""

    __slots__ = ("_root", "arrays", "data", "engine", "slack", "start")

    def __init__(
        self, engine: "SequenceEngine", data: Any, start: int, slack: int, root: Part | None
    ) -> None:
        self.engine, self.data, self.start, self.slack = engine, data, start, slack
        self._root = root
        # Long arrays that have been read, by their paths.
        self.arrays: dict[KeyPath, tuple[Any, ...]] = {}

    @property
    def root(self) -> Part:
        """It is another object after an edit that may have moved something."""
        if self._root is None:
            self._root = self.engine.locate(self.data, self.start, len(self.data) + self.slack)
        return self._root

    def whole(self) -> bytes:
        return bytes(self.data[self.start :] if self.start else self.data)

    def copy(self) -> "Memory":
        return Memory(self.engine, self.whole(), 0, self.slack, None)

    def write_block(self, part: Part, image: Image, changed: int) -> None:
        """Give a block the bits of `image`, of which those in `changed` were assigned."""
        block = part.node
        assert isinstance(block, Block)
        touched = _fields_under(block, changed)
        is_steering = not self.engine.roles.steering.isdisjoint(touched)
        with self._undone_on_error(part, is_steering) as data:
            bits.write_block(data, part.start, block, image)
            if is_steering and not self.engine.roles.has_seeks:
                self._repack(Packer(self.engine, changed_bits={part: changed}))
            else:
                self._reseal(part, touched)
        if self.engine.roles.has_seeks:  # Other fields may lie in the same bytes. Records are live.
            kept = self.arrays.items() if not is_steering else ()
            self.arrays = {p: one for p, one in kept if isinstance(one[0], storage.RecordBase)}

    def assign(self, part: Part, value: Any) -> None:
        """Give a new value to anything but a run."""
        packer = Packer(self.engine, edits={part: value})
        if not self.engine.roles.has_seeks:
            self._repack(packer)
            return
        if isinstance(part.node, Seek):
            part = part.children[0] or part
            packer = Packer(self.engine, edits={part: value})
        draft, new = packer.bytes_of(part.node, part.parent, UNSET, part)
        width, layout = draft.size(), part.parent.layouts()[0].node if part.parent else None
        if width != part.end - part.start or not isinstance(layout, Reference):
            raise data_error(EncodeError, part.path, f"would change its size; {_KEEP_SIZES}")
        msb_first = layout.plan.is_msb_first
        with self._undone_on_error(part, self._steers(part)) as data:
            bits.write_bits(
                data, part.start, width, msb_first, bits.read_bits(new, 0, width, msb_first)
            )
            self._reseal(part, set())
        self._root, self.arrays = None, {}

    def _steers(self, part: Part) -> bool:
        leaves: set[object] = set()
        for node in nodes_of(part.node):
            if isinstance(node, Block):
                leaves.update(found.field for found in all_fields(node.plan))
            elif isinstance(node, Span):
                leaves.add(node)
        return not self.engine.roles.steering.isdisjoint(leaves)

    def _repack(self, packer: Packer) -> None:
        unread = bytes(self.data[self.root.end // 8 :])
        self.data = packer.pack(UNSET, self.root, self.slack + len(unread)) + unread
        self.start, self._root, self.arrays = 0, None, {}

    @contextmanager
    def _undone_on_error(self, part: Part, may_move: bool) -> Iterator[bytearray]:
        """The bytes, to be changed in place. If fields `may_move`, their sizes are held."""
        sizes = _sizes(self.root) if may_move and self.engine.roles.has_seeks else None
        if not isinstance(self.data, bytearray):
            self.data = part.source.data = bytearray(self.data)
        data, first = self.data, part.start // 8
        # Checksums anywhere may change too, and moved fields are found only after that.
        first, stop = (0, len(data)) if may_move else (first, (part.end + 7) // 8)
        before = data[first:stop]
        try:
            yield data
            if sizes is not None:
                self._require_sizes(part, sizes)
        except BaseException:
            data[first:stop] = before
            raise

    def _require_sizes(self, part: Part, sizes: list[tuple[object, int]]) -> None:
        try:
            root = self.engine.locate(self.data, self.start, len(self.data) + self.slack)
            is_alike, reason = _sizes(root) == sizes, "would change the size of a field"
        except DecodeError as error:
            is_alike, reason = False, f"would leave the record unreadable ({error})"
        if not is_alike:
            raise data_error(EncodeError, part.path, f"the edit {reason}; {_KEEP_SIZES}")
        self._root = root

    def _reseal(self, part: Part, touched: set[FieldPlan]) -> None:
        """Bring the checksums around a part up to date. An unchecked record's are left alone."""
        for layout in part.layouts() if self.engine.check != "none" else ():
            placed = checks.checksums_in(layout)
            for one in placed:
                if one.checksum.field in touched and one.stored(self.data) != one.computed(
                    self.data
                ):
                    path = (*layout.path, one.checksum.field.name)
                    raise data_error(
                        EncodeError, path, "is a checksum, which edits keep up to date"
                    )
            checksums.seal(self.data, placed)


def _fields_under(block: Block, changed: int) -> set[FieldPlan]:
    """The fields that hold any of those bits, with all that is inside them."""
    marks = block.plan.image()
    Pattern(0, changed, changed).mark(marks)
    found = (
        leaf for leaf in all_fields(block.plan) if leaf.chain[0].site.everywhere().found_in(marks)
    )
    return {leaf.field for leaf in found}


def _sizes(root: Part) -> list[tuple[object, int]]:
    follow_all(root)
    parts = [root]
    for part in parts:
        parts += filter(None, part.children)
    return [(part.node, part.end - part.start) for part in parts]


def changes_in_part(value: Any, part: Part) -> Mapping[Any, Any] | None:
    """A mapping for a layout with seeks is assigned field by field, so that they stay in place."""
    content = part.content()
    is_a_layout = content is not None and isinstance(content.node, Reference)
    has_seeks = part.source.engine.roles.has_seeks
    return value if has_seeks and is_a_layout and isinstance(value, Mapping) else None
