"""Which packets a frame may be of, by one header field. It spares trying hundreds in turn."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bitlayout.compiler.streams_plan import FrameField, PacketSelector, PartField, StreamPlan

# C takes the numbers that a walk gives as 64-bit integers with a sign.
_WALKED_BITS = 63


class Dispatch(NamedTuple):
    """While the field's number is from `lows[i]` up to the next low, only `kinds[i]` can match.

    A packet's kind is its place in the stream. With no field, there is one list of them.
    """

    field: FrameField | None
    lows: list[int]
    kinds: list[tuple[int, ...]]

    def candidates(self, number: int) -> tuple[int, ...]:
        return self.kinds[bisect_right(self.lows, max(0, number)) - 1]

    def unsettled(self, selectors: Sequence[PacketSelector]) -> list[PacketSelector]:
        """Those of a packet's that a candidate may yet fail. A walk may give no number at all."""
        own = (one for one in selectors if one.field == self.field and _is_plain(one))
        settled = next(own, None) if isinstance(self.field, PartField) else None
        return [one for one in selectors if one is not settled]


def dispatch_of(stream: StreamPlan, kinds: Sequence[int]) -> Dispatch:
    selectors = {kind: list(filter(_is_plain, stream.packets[kind].selectors)) for kind in kinds}
    distinct = dict.fromkeys(selector for own in selectors.values() for selector in own)
    if not distinct:
        return Dispatch(None, [0], [tuple(kinds)])
    field = Counter(selector.field for selector in distinct).most_common(1)[0][0]
    spans = [span for one in distinct if one.field == field for span in one.numbers.intervals]
    edges = {0, *(low for low, _ in spans), *(high + 1 for _, high in spans)}
    bits = field.plan.site.width if isinstance(field, PartField) else _WALKED_BITS
    lows = sorted(edge for edge in edges if edge < 1 << bits)
    lists: list[list[int]] = [[] for _ in lows]
    for kind, own in selectors.items():
        admitted = (one.numbers.intervals for one in own if one.field == field)
        for low, high in next(admitted, ((0, lows[-1]),)):
            for candidates in lists[bisect_left(lows, low) : bisect_right(lows, high)]:
                candidates.append(kind)
    return Dispatch(field, lows, list(map(tuple, lists)))


def _is_plain(selector: PacketSelector) -> bool:
    """Whether it is on a header's number that is its field's raw bits, or is a walk's result."""
    field, numbers = selector
    if field.part != "header" or numbers.least < 0:
        return False
    if not isinstance(field, PartField):
        return numbers.intervals[-1][0] < 1 << _WALKED_BITS
    encoding = field.conversion.encoding
    return encoding.code == "binary" and not encoding.signed
