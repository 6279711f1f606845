"""Finds where each part of a record lies. It states every rule, and words every error."""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NoReturn

from bitlayout.compiler.expressions.terms import Expression, NoValue
from bitlayout.compiler.rules import Check
from bitlayout.compiler.sequences.tree import (
    Block,
    Choice,
    Computed,
    Extent,
    Node,
    Reference,
    Repeat,
    Seek,
    Span,
    Varint,
    Within,
    least_bits,
)
from bitlayout.engines.checks import data_error
from bitlayout.errors import DecodeError
from bitlayout.numeric import round_up_to
from bitlayout.schema import limits
from bitlayout.schema.faults import KeyPath
from bitlayout.sequences import bits, checks, messages
from bitlayout.sequences.checks import Flaw
from bitlayout.sequences.holders import PREFIX, block_of
from bitlayout.sequences.parts import Part, PartScope
from bitlayout.sequences.seeking import Seeker
from bitlayout.wording import counted, shown

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine


def decode_error(flaw: Flaw) -> DecodeError:
    error = data_error(DecodeError, flaw.path, flaw.message)
    error.offset = flaw.at // 8
    return error


class Walker:
    """Walks one record, which starts at byte `start` of `data` in a window that ends at `stop`.

    After an error, `root` still holds all that was found.
    """

    def __init__(
        self, engine: "SequenceEngine", data: Any, start: int, stop: int, check: Check
    ) -> None:
        self.engine, self.data, self.check = engine, data, check
        self.window = 8 * start, 8 * stop
        self.root = Part(self, engine.top, None, 0, 8 * start)
        # With a list here, what breaks a declared constraint is noted and not raised.
        self.flaws: list[Flaw] | None = None
        # After an error for want of bytes at the end of the record's window: the byte to reach.
        self.wanted = 0
        self.follow = Seeker(self).follow
        self._empty_parts = 0
        self._depth = 0

    def walk(self) -> Part:
        self.enter(self.root, self.window[1])
        if self.root.end - self.root.start > 8 * limits.SEQUENCE_BYTES:
            self.fail(self.root, f"the record is too large: {limits.SEQUENCE_TOO_LARGE}")
        return self.root

    def enter(self, part: Part, limit: int) -> None:
        """Walk a part that no other is being walked around: the root, or what a seek leads to."""
        outer_depth = self._depth
        self._depth = len(part.parent.layouts()) if part.parent else 0
        try:
            _WALKS[type(part.node)](self, part, limit)
        except RecursionError:
            self.fail(part, limits.SEQUENCE_TOO_DEEP)
        finally:
            self._depth = outer_depth

    def fail(self, part: Part, message: str, name: KeyPath = ()) -> NoReturn:
        raise decode_error(Flaw((*part.path, *name), message, part.start)) from None

    def evaluate(
        self, expression: Expression, key: str, scope: PartScope, name: KeyPath = ()
    ) -> Any:
        try:
            return expression.term.evaluate(scope)
        except NoValue as error:
            path = (*scope.anchor.path, *name)
            message = messages.no_value(key, expression, error)
            raise decode_error(Flaw(path, message, scope.at)) from None

    def add(self, parent: Part, node: Node, start: int) -> Part:
        child = Part(self, node, parent, len(parent.children), start)
        parent.children.append(child)
        return child

    def _note(self, flaws: Iterable[Flaw]) -> None:
        for flaw in flaws:
            if self.flaws is None:
                raise decode_error(flaw)
            self.flaws.append(flaw)

    def _want(self, bit: int, limit: int) -> None:
        if limit == self.window[1]:
            self.wanted = round_up_to(bit, 8) // 8

    def _require_a_byte(self, part: Part, at: int) -> None:
        if at % 8:
            block = block_of(part.node)
            name = (block.field.name,) if block and block.is_run else ()
            self.fail(part, messages.off_a_byte(at), name)

    def _count_if_empty(self, part: Part) -> None:
        self._empty_parts += part.end == part.start
        if self._empty_parts > limits.EMPTY_PARTS:
            self.fail(part, limits.TOO_MANY_EMPTY_PARTS)

    def _extent(self, part: Part, extent: Extent, key: str, limit: int) -> tuple[int, int]:
        """A size or a count, and the bit at which what it measures starts."""
        if isinstance(extent, Expression):
            scope = PartScope(part, part.start)
            number, at = int(self.evaluate(extent, key, scope)), part.start
            if number < 0:
                self.fail(part, messages.negative(key, extent.quoted(scope), number))
            return number, at
        part.prefix = prefix = Part(self, extent, part, PREFIX, part.start)
        _WALKS[type(extent)](self, prefix, limit)
        field = (extent.block if isinstance(extent, Varint) else extent).field
        if (number := field.conversion.decode(field.read(prefix.image()))) < 0:
            self.fail(part, messages.negative(key, "its prefix", number))
        return number, prefix.end

    def _block(self, part: Part, limit: int) -> None:
        block = part.node
        assert isinstance(block, Block)
        if block.on_byte:
            self._require_a_byte(part, part.start)
        if part.start + block.width > limit:
            self._want(part.start + block.width, limit)
            for field in block.plan.fields.values():
                start = part.start + min(field.site.numbers).start
                width = field.site.width * field.site.elements
                if start + width > limit:
                    message = messages.too_few(width, limit - start)
                    raise decode_error(checks.flaw_in_block(part, (field.name,), message))
        part.end = part.start + block.width
        self._note(checks.of_block(part, self.engine, self.check))

    def _varint(self, part: Part, limit: int) -> None:
        varint = part.node
        assert isinstance(varint, Varint)
        self._require_a_byte(part, part.start)
        first, most = part.start // 8, bits.most_bytes(varint)
        data = bytes(self.data[first : min(first + most, limit // 8)])
        size = next((i + 1 for i, byte in enumerate(data) if byte < bits.MORE_FOLLOWS), None)
        if size is None and len(data) < most:
            self._want(limit + 8, limit)
            self.fail(part, messages.too_few(8 * len(data) + 8, 8 * len(data)))
        part.found = None if size is None else bits.varint_bits(varint, data[:size])
        if size is None or part.found is None:
            self.fail(part, f"this {varint.encoding} does not fit its {varint.block.width} bits")
        part.end = part.start + 8 * size
        self._note(checks.of_block(part, self.engine, self.check))

    def _span(self, part: Part, limit: int) -> None:
        span = part.node
        assert isinstance(span, Span)
        self._require_a_byte(part, part.start)
        part.end = self._after_terminator(part, span, limit) if span.terminator else limit
        self._note(checks.of_span(part, self.check))

    def _after_terminator(self, part: Part, span: Span, limit: int) -> int:
        # A memoryview has no `find`.
        search, first = re.compile(re.escape(span.terminator)).search, part.start // 8
        found = search(self.data, first, limit // 8)
        while found and span.charset and (found.start() - first) % span.charset.unit:
            found = search(self.data, found.start() + 1, limit // 8)
        if found is None:
            self._want(limit + 8, limit)
            left = counted(limit // 8 - first, "byte")
            self.fail(part, f"no terminator {span.terminator.hex(' ')} is in the {left} left")
        return 8 * found.end()

    def _layout(self, part: Part, limit: int) -> None:
        assert isinstance(part.node, Reference)
        plan, at = part.node.plan, part.start
        self._require_a_byte(part, at)
        self._depth += 1
        if self._depth > limits.SEQUENCE_DEPTH:
            raise decode_error(Flaw(part.path[:1], limits.SEQUENCE_TOO_DEEP, at))
        for step in plan.steps:
            # The `when` of a seek may name later fields, so it waits until that is followed.
            when = None if isinstance(step.node, Seek) else step.when
            if when and not self.evaluate(when, "when", PartScope(part, at), step.names[:1]):
                part.children.append(None)
                continue
            start = at + step.skip
            if step.align:
                start = part.start + round_up_to(start - part.start, 8 * step.align)
            if start > limit:
                self._want(start, limit)
                message = messages.too_few(start - at + least_bits(step.node), limit - at)
                raise decode_error(Flaw((*part.path, step.names[0]), message, at))
            child = self.add(part, step.node, start)
            _WALKS[type(step.node)](self, child, limit)
            at = child.end
        self._depth -= 1
        at = round_up_to(at, 8)
        part.end = min(limit, part.start + round_up_to(at - part.start, 8 * (plan.align or 1)))
        if part.parent and not isinstance(part.parent.node, Repeat):
            self._count_if_empty(part)
        self._note(checks.of_layout(part, at, self.check))

    def _window(self, part: Part, limit: int) -> None:
        window = part.node
        assert isinstance(window, Within)
        size, at = self._extent(part, window.size, window.key, limit)
        self._require_a_byte(part, at)
        if at + 8 * size > limit:
            self._want(at + 8 * size, limit)
            self.fail(part, messages.too_few(8 * size, limit - at))
        if size > limits.SEQUENCE_BYTES and not self.engine.roles.has_seeks:
            self.fail(part, f"is {counted(size, 'byte')}: {limits.SEQUENCE_TOO_LARGE}")
        part.found, part.end = at, at + 8 * size
        inner = self.add(part, window.inner, at)
        _WALKS[type(inner.node)](self, inner, part.end)
        unread = (part.end - inner.end) // 8
        if unread and not (window.rest or window in self.engine.roles.sought):
            self.fail(part, messages.unread(window, size, unread))

    def _array(self, part: Part, limit: int) -> None:
        array = part.node
        assert isinstance(array, Repeat)
        count, at, least = None, part.start, least_bits(array.element)
        if array.count is not None:
            count, at = self._extent(part, array.count, "count", limit)
            if count * least > limit - at:
                self._want(at + count * least, limit)
                self.fail(part, messages.too_many(count, least, limit - at, bool(array.packed)))
        if array.packed:
            self._packed(part, array.packed, at, (limit - at) // least if count is None else count)
            return
        part.found = 0
        while part.found != count and not (array.fills and limit - at < min(8, least or 1)):
            item = self.add(part, array.element, at)
            _WALKS[type(item.node)](self, item, limit)
            self._count_if_empty(item)
            part.found, at = part.found + 1, item.end
            if array.until and self.evaluate(array.until, "until", PartScope(part, at, item)):
                break
        part.end = at

    def _packed(self, part: Part, block: Block, at: int, count: int) -> None:
        if block.on_byte and count:
            self._require_a_byte(part, at)
        part.found, part.end = count, at + count * block.width
        for index in range(count if self.engine.rules(block, self.check) else 0):
            element = part.child(index)
            assert element
            self._note(checks.of_block(element, self.engine, self.check))

    def _choice(self, part: Part, limit: int) -> None:
        choice = part.node
        assert isinstance(choice, Choice)
        scope = PartScope(part, part.start)
        key = self.evaluate(choice.key, "switch", scope)
        part.found = choice.index_of.get(key, choice.otherwise)
        if part.found is None:
            self.fail(part, messages.no_case(choice, shown(key)))
        end = part.start
        if node := choice.cases[part.found].node:
            inner = self.add(part, node, part.start)
            _WALKS[type(node)](self, inner, limit)
            end = inner.end
        part.end = end

    def _nothing_yet(self, part: Part, limit: int) -> None:
        part.end = part.start


# Each sets the part's end, and reads nothing past bit `limit`.
_WALKS: dict[type, Callable[[Walker, Part, int], None]] = {
    Block: Walker._block,
    Varint: Walker._varint,
    Span: Walker._span,
    Reference: Walker._layout,
    Within: Walker._window,
    Repeat: Walker._array,
    Choice: Walker._choice,
    Computed: Walker._nothing_yet,
    Seek: Walker._nothing_yet,
}
