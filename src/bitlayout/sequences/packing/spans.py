"""The draft of bytes or text."""

from typing import Any

from bitlayout.compiler.charsets import find_aligned
from bitlayout.compiler.conversions import Refusal
from bitlayout.compiler.sequences.tree import Span
from bitlayout.sequences.checks import span_fault
from bitlayout.sequences.packing.draft import Draft, is_given
from bitlayout.sequences.packing.output import Output
from bitlayout.sequences.packing.unknowns import Unknown
from bitlayout.sequences.parts import Part
from bitlayout.wording import shown


class SpanDraft(Draft):
    node: Span

    def take(self, value: Any) -> None:
        span, self._selector = self.node, None
        # The value's bytes. Those of a base, and of the raw codec, come with their padding.
        self._data: bytes | None = span.default
        self.is_padded_already = bool(self.packer.engine.plan.interpreted and is_given(value))
        if is_given(value):
            self._set(value)
            return
        if self.base:
            self._data = self.base.own_bytes().removesuffix(span.terminator)
            self.is_padded_already = True
        if span in self.packer.engine.roles.selectors and span.const is None:
            self._selector = _Selector(self)

    def _set(self, value: Any) -> None:
        span = self.node
        try:
            self._data = data = self._encoded(value)
            unit = span.charset.unit if span.charset else 1
            whole = data + span.terminator
            if span.terminator and find_aligned(whole, span.terminator, unit, 0, len(whole)) < len(
                data
            ):
                raise Refusal(f"{shown(value)} holds its terminator, {span.terminator.hex(' ')}")
            if span.padding == "nul_terminated" and self.filler and "\0" in value.rstrip("\0"):
                raise Refusal(f"{shown(value)} holds a NUL, which would end the text there")
            if self.packer.check != "none" and (fault := span_fault(span, self.blob())):
                raise Refusal(fault)
        except Refusal as refusal:
            raise self.error(str(refusal)) from None

    def _encoded(self, value: Any) -> bytes:
        if self.node.charset and not self.is_padded_already:
            if not isinstance(value, str):
                raise Refusal(f"{shown(value)} is not text; give a string")
            return self.node.charset.encode(value)
        try:
            return memoryview(value).tobytes()
        except (TypeError, ValueError):
            raise Refusal(f"{shown(value)} is not bytes") from None

    def select(self, value: str | bytes) -> None:
        self._selector, self.is_padded_already = None, False
        self._set(value)

    def _settled_data(self) -> bytes | None:
        if self._selector:
            self._selector.wait()
        return self._data

    def blob(self) -> bytes:
        span, data = self.node, self._settled_data() or b""
        return span.charset.unpadded(data, span.padding) if span.charset and span.padding else data

    def is_blank(self) -> bool:
        return self._settled_data() is None and not self.node.terminator

    @property
    def filler(self) -> bytes | None:
        """What pads it to a size, if anything may."""
        span = self.node
        is_padded = span.charset and span.padding and not self.is_padded_already
        return (
            span.charset.filler(span.padding)
            if is_padded and span.charset and span.padding
            else None
        )

    def measure(self) -> int:
        return 8 * (len(self._settled_data() or b"") + len(self.node.terminator))

    def write(self, output: Output, at: int) -> None:
        output.put_bytes(self, at, (self._data or b"") + self.node.terminator)

    def compare(self, part: Part) -> None:
        if not (self.filler or self.is_blank()):
            super().compare(part)


class _Selector(Unknown):
    def __init__(self, draft: SpanDraft) -> None:
        super().__init__(is_solved=False, has_default=False)
        self._draft = draft

    def select(self, members: Any) -> None:
        if len(members) == 1:
            self._draft.select(members[0])
            self.settled()
