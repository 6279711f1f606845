"""The stream: every way to turn a capture into frames, and values into a frame."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NoReturn, Self, final

from bitlayout.captures.sources import reading
from bitlayout.captures.tables import Errors, Reject, Tables, joined, skips
from bitlayout.codec.codec import EngineName, uses_native
from bitlayout.compiler.driver import Compiler
from bitlayout.compiler.rules import Check
from bitlayout.compiler.streams import compile_stream
from bitlayout.compiler.streams_plan import Part, StreamPlan
from bitlayout.extras import require
from bitlayout.schema.faults import schema_error
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.streams import StreamSchema
from bitlayout.streams.frame import Frame, FrameMaker
from bitlayout.streams.framer import FRAME_NUMBERS, Framer
from bitlayout.streams.framing import Framing
from bitlayout.streams.lowering import framer_for
from bitlayout.streams.packing import Values, packed_frame
from bitlayout.streams.scanning import Batch, Scanner
from bitlayout.wording import counted

if TYPE_CHECKING:
    from bitlayout.streams.arrow import TableMaker

# `frames` reads little at a time, so that the first frame comes soon.
_FRAMES_READ_BYTES = 1 << 16
_FRAMES_AT_ONCE = 1 << 12
# Each packet's table costs time in each window, and the allocator keeps several windows' worth.
_WINDOW_BYTES = 8 << 20
_MOST_ROWS_AT_ONCE = 1 << 18


@final
class Stream:
    """Frames of varying size, as `Catalog.streams` gives them. Immutable and picklable."""

    _plan: StreamPlan
    _check: Check
    _engine: EngineName

    def __init__(self, plan: StreamPlan, check: Check, engine: EngineName) -> None:
        uses_native(check, engine)
        vars(self).update(_plan=plan, _check=check, _engine=engine)

    @property
    def name(self) -> str:
        return self._plan.name

    @property
    def plan(self) -> StreamPlan:
        """The compiled stream, for bitlayout's own stages."""
        return self._plan

    @property
    def schema(self) -> StreamSchema:
        """The stream's keys, as they were declared."""
        return self._plan.schema

    def split(
        self,
        source: Any,
        *,
        errors: Errors = "raise",
        labels: bool = False,
        threads: int | None = None,
    ) -> Tables:
        """A `pyarrow.Table` for each packet in a buffer, a path or a binary file."""
        maker = table_maker(self, labels, threads)
        with splitting(self, source, errors) as (scanner, batches):
            tables = joined(chain.from_iterable(map(maker.pieces, batches)), self.schema.packets)
        if scanner.doubt:
            warnings.warn(scanner.doubt, stacklevel=2)
        return tables

    def frames(
        self, source: Any, *, errors: Errors | Callable[[Reject], object] = "raise"
    ) -> Iterator[Frame]:
        """Each frame, as soon as it is whole. `source` may also be an iterable of chunks.

        A function for `errors` gets each reject, once its end is known.
        """
        if callable(errors):
            return self._frames(source, may_skip=True, on_reject=errors)
        return self._frames(source, skips(errors, ", or a function"), on_reject=None)

    def pack(
        self,
        packet: str | None,
        values: Values = None,
        /,
        *,
        header: Values = None,
        items: Iterable[Any] = (),
        rest: Any = b"",
        footer: Values = None,
    ) -> bytes:
        """One frame's bytes, with its selectors, count, length and checksum filled in.

        `values` are the body's. The packet None is a frame that matches no packet.
        """
        given: dict[Part, Values] = {"header": header, "body": values, "footer": footer}
        return packed_frame(self._framing, packet, given, items, rest)

    def _frames(
        self, source: Any, may_skip: bool, on_reject: Callable[[Reject], object] | None
    ) -> Iterator[Frame]:
        frames_in = self._frame_maker.frames
        with reading(source, _FRAMES_READ_BYTES) as read:
            scanner = Scanner(self._framing, self._framer, read, may_skip)
            for data, offset, numbers, rejects in scanner.batches(_FRAMES_AT_ONCE):
                done = 0
                if on_reject:
                    for frames_before, reject in rejects:
                        start, done = done, frames_before * FRAME_NUMBERS
                        yield from frames_in(data, offset, numbers[start:done])
                        on_reject(reject)
                yield from frames_in(data, offset, numbers[done:])

    @cached_property
    def _framing(self) -> Framing:
        return Framing(self._plan, self._check, self._engine)

    @cached_property
    def _framer(self) -> Framer:
        return framer_for(self._framing)

    @cached_property
    def _frame_maker(self) -> FrameMaker:
        return FrameMaker(self._framing)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a stream is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a stream is immutable")

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        named = {plan.name: plan.schema for plan in self._plan.named_layouts}
        engine = "python" if self._engine == "python" else "auto"
        return _restored, (self.name, self.schema, named, self._check, engine)

    def __repr__(self) -> str:
        return f"<Stream {self.name}: {counted(len(self.schema.packets), 'packet')}>"


def _restored(
    name: str,
    schema: StreamSchema,
    layouts: Mapping[str, LayoutSchema],
    check: Check,
    engine: EngineName,
) -> Stream:
    compiler = Compiler(layouts)
    plan, faults = compile_stream(name, schema, compiler.resolve)
    if plan is None:
        raise schema_error(compiler.faults + faults)
    return Stream(plan, check, engine)


# The rest is for bitlayout's own later stages, which take a capture a batch at a time.


def table_maker(stream: Stream, labels: bool = False, threads: int | None = None) -> "TableMaker":
    arrow = require("bitlayout.streams.arrow", "arrow", "splitting into tables")
    maker: TableMaker = arrow.TableMaker(stream._framing, labels, threads)
    return maker


@contextmanager
def splitting(
    stream: Stream, source: Any, errors: Errors
) -> Iterator[tuple[Scanner, Iterator[Batch]]]:
    """Batches that are large enough to make good tables, and small enough to hold."""
    may_skip = skips(errors)
    with reading(source, _WINDOW_BYTES) as read:
        scanner = Scanner(stream._framing, stream._framer, read, may_skip)
        yield scanner, scanner.batches(_MOST_ROWS_AT_ONCE, _WINDOW_BYTES)
