"""Follows the fields that are found by an offset, each when it is first asked for."""

import operator
from typing import TYPE_CHECKING

from bitlayout.compiler.expressions.terms import NoValue, Reading, Scope
from bitlayout.compiler.sequences.tree import Choice, Reference, Seek, Within
from bitlayout.schema import limits
from bitlayout.sequences import holders
from bitlayout.sequences.holders import Holder
from bitlayout.sequences.parts import Part, PartScope
from bitlayout.wording import counted, shown

if TYPE_CHECKING:
    from bitlayout.sequences.walker import Walker

_FOLLOWING = object()
# What a seek costs beside its bytes, so that many pointers to nothing are bounded too.
_LEAST_BYTES = 8


def origin_of(origin: Reading, anchor: Holder, scope: Scope) -> Holder:
    """A window; or else a layout, which stands for the window that it lies in."""
    path = [s if isinstance(s, str) else operator.index(s.evaluate(scope)) for s in origin.path]
    holder: Holder | None = holders.descend(holders.start_of(origin, anchor), tuple(path), origin)[
        0
    ]
    while holder and isinstance(holder.node, (Seek, Choice)):
        holder = holder.child(0)
    if holder is None or not isinstance(holder.node, (Within, Reference)):
        raise NoValue(f"{origin.text} has no size")
    return holder


class Seeker:
    def __init__(self, walker: "Walker") -> None:
        self._walker = walker
        size = (walker.window[1] - walker.window[0]) // 8
        self._bytes_left = limits.SEEK_FACTOR * size + limits.SEEK_ALLOWANCE

    def follow(self, part: Part) -> bool:
        """Walk what a seek leads to, once. False if the field is absent."""
        if part.found is _FOLLOWING:
            self._walker.fail(part, "is found by way of itself")
        if part.found is None:
            try:
                part.found = _FOLLOWING
                self._follow(part)
            except BaseException:
                part.found, part.children = None, []
                raise
        return part.found is not False

    def _follow(self, part: Part) -> None:
        walker, seek, layout = self._walker, part.node, part.parent
        assert isinstance(seek, Seek) and layout and isinstance(layout.node, Reference)
        when, scope = layout.node.plan.steps[part.index].when, PartScope(part, part.start)
        if when and not walker.evaluate(when, "when", scope):
            part.found = False
            return
        start, end = self._window(part, seek)
        offset = int(walker.evaluate(seek.offset, "seek", scope))
        if not 0 <= 8 * offset <= end - start:
            window = counted((end - start) // 8, "byte")
            walker.fail(part, f"its offset, {shown(offset)}, is outside the window of {window}")
        part.found = start, end
        inner = walker.add(part, seek.inner, start + 8 * offset)
        walker.enter(inner, end)
        self._bytes_left -= _LEAST_BYTES + (inner.end - inner.start) // 8
        if self._bytes_left < 0:
            walker.fail(
                part,
                f"the fields found by seek take more than {limits.SEEK_FACTOR} times the input, "
                "the limit for a record; its offsets may form a cycle",
            )

    def _window(self, part: Part, seek: Seek) -> tuple[int, int]:
        if seek.origin is None:
            return part.window
        try:
            origin = origin_of(seek.origin, part, PartScope(part, part.start))
        except NoValue as error:
            self._walker.fail(part, f"its origin is no window: {error}")
        assert isinstance(origin, Part)
        return (origin.found, origin.end) if isinstance(origin.node, Within) else origin.window


def follow_all(part: Part) -> None:
    waiting = [part]
    while waiting:
        outer = waiting.pop()
        waiting += filter(None, map(outer.child, reversed(range(len(outer.children)))))
