"""Which packets a frame may be of, by one header field. It spares trying hundreds in turn."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bitlayout.compiler.streams_plan import PacketSelector, PartField, StreamPlan


class Dispatch(NamedTuple):
    """While the field's raw bits are from `lows[i]` up to the next low, only `kinds[i]` can match.

    A packet's kind is its place in the stream. With no field, there is one list of them.
    """

    field: PartField | None
    lows: list[int]
    kinds: list[tuple[int, ...]]

    def candidates(self, header: bytes) -> tuple[int, ...]:
        raw = self.field.raw(header) if self.field else 0
        return self.kinds[bisect_right(self.lows, raw) - 1]


def dispatch_of(stream: StreamPlan, kinds: Sequence[int]) -> Dispatch:
    selectors = {kind: list(filter(_is_plain, stream.packets[kind].selectors)) for kind in kinds}
    distinct = dict.fromkeys(selector for own in selectors.values() for selector in own)
    if not distinct:
        return Dispatch(None, [0], [tuple(kinds)])
    field = Counter(selector.field for selector in distinct).most_common(1)[0][0]
    spans = [span for one in distinct if one.field == field for span in one.numbers.intervals]
    edges = {0, *(low for low, _ in spans), *(high + 1 for _, high in spans)}
    lows = sorted(edge for edge in edges if edge < 1 << field.plan.site.width)
    lists: list[list[int]] = [[] for _ in lows]
    for kind, own in selectors.items():
        admitted = (one.numbers.intervals for one in own if one.field == field)
        for low, high in next(admitted, ((0, lows[-1]),)):
            for candidates in lists[bisect_left(lows, low) : bisect_right(lows, high)]:
                candidates.append(kind)
    return Dispatch(field, lows, list(map(tuple, lists)))


def _is_plain(selector: PacketSelector) -> bool:
    """Whether it is on a header field whose stored number is its raw bits."""
    encoding = selector.field.plan.conversion.encoding
    return selector.field.part == "header" and encoding.code == "binary" and not encoding.signed
