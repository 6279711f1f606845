"""The stream: every way to turn a capture into frames, and values into a frame."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NoReturn, Self, final

from bitlayout.captures.tables import Errors, Tables, joined, skips
from bitlayout.codec.codec import Codec, EngineName, uses_native
from bitlayout.compiler.driver import Compiler
from bitlayout.compiler.rules import Check
from bitlayout.compiler.streams import compile_stream
from bitlayout.compiler.streams_plan import StreamPlan, still_named
from bitlayout.errors import UnknownLayoutError
from bitlayout.extras import require
from bitlayout.schema.faults import schema_error
from bitlayout.schema.layouts import LayoutSchema
from bitlayout.schema.streams import StreamSchema
from bitlayout.streams.decoder import Decoder, OnErrors, frames_in
from bitlayout.streams.fills import Values
from bitlayout.streams.frame import Frame
from bitlayout.streams.packing import Packer
from bitlayout.streams.reader import Reader
from bitlayout.streams.scanning import Batch, Scanner
from bitlayout.streams.solving import packer_for
from bitlayout.wording import counted, shown, suggestion

if TYPE_CHECKING:
    from bitlayout.streams.arrow import TableMaker

# Each packet's table costs time in each window, and the allocator keeps several windows' worth.
_WINDOW_BYTES = 8 << 20
_MOST_ROWS_AT_ONCE = 1 << 18


@final
class Stream:
    """Frames of varying size, as `Catalog.streams` gives them. Immutable and picklable."""

    _plan: StreamPlan
    _check: Check
    _engine: EngineName
    _packers: dict[str | None, Packer]

    def __init__(self, plan: StreamPlan, check: Check, engine: EngineName) -> None:
        uses_native(check, engine)
        vars(self).update(_plan=plan, _check=check, _engine=engine, _packers={})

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

    @property
    def preamble(self) -> Codec[Any] | None:
        """Reads and writes the record that opens each file, if the stream has one."""
        return self._reader.preamble

    def split(
        self,
        source: Any,
        *,
        errors: Errors = "raise",
        labels: bool = False,
        threads: int | None = None,
    ) -> Tables:
        """A `pyarrow.Table` for each packet in a buffer, a path, a binary file or some chunks."""
        maker = table_maker(self, labels, threads)
        with splitting(self, source, errors) as (scanner, batches):
            tables = joined(chain.from_iterable(map(maker.pieces, batches)), self.schema.packets)
        if scanner.doubt:
            warnings.warn(scanner.doubt, stacklevel=2)
        return tables

    def frames(self, source: Any, *, errors: OnErrors = "raise") -> Iterator[Frame]:
        """Each frame of a buffer, a path, a binary file or an iterable of chunks, as it comes.

        A function for `errors` gets each reject, once its end is known.
        """
        return frames_in(self._reader, source, errors)

    def decoder(self, *, errors: OnErrors = "raise") -> Decoder:
        """For input that is handed over as it arrives, from a socket or a serial port."""
        return Decoder(self._reader, errors)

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
        """One frame's bytes for the wire, with its selectors, count, length and checksum filled in.

        `values` are the body's. The packet None is a frame that matches no packet.
        """
        try:
            packer = self._packers[packet]
        except (KeyError, TypeError):
            packer = self._new_packer(packet)
        return packer.frame(values, header, items, rest, footer)

    def _new_packer(self, name: str | None) -> Packer:
        if not isinstance(name, str | None) or name not in self._reader.stream.by_name:
            hint = suggestion(name, self.schema.packets)
            raise UnknownLayoutError(f"no packet {shown(name)}; {hint}")
        packer = self._packers[name] = packer_for(*self._reader.where_it_matches(name), name)
        return packer

    @cached_property
    def _reader(self) -> Reader:
        if self.name == "pcap":
            from bitlayout.streams.pcap.reader import CaptureReader, is_built_in

            if is_built_in(self._plan):
                return CaptureReader(self._plan, self._check, self._engine)
        return Reader(self._plan, self._check, self._engine)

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
        named |= still_named(self._plan.layouts)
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
    plan = compile_stream(name, schema, compiler)
    if plan is None:
        raise schema_error(compiler.faults)
    return Stream(plan, check, engine)


# The rest is for bitlayout's own later stages, which take a capture a batch at a time.


def table_maker(stream: Stream, labels: bool = False, threads: int | None = None) -> "TableMaker":
    require("bitlayout.streams.arrow", "arrow", "splitting into tables")
    return stream._reader.table_maker(labels, threads)


@contextmanager
def splitting(
    stream: Stream, source: Any, errors: Errors, *, gathers: bool = True
) -> Iterator[tuple[Scanner, Iterator[Batch]]]:
    """Batches that are large enough to make good tables, and small enough to hold.

    Unless it `gathers`, each read is scanned before the next is waited for.
    """
    with stream._reader.scanning(source, skips(errors), _WINDOW_BYTES) as (scanner, read):
        yield scanner, scanner.read(read, _MOST_ROWS_AT_ONCE, _WINDOW_BYTES if gathers else 0)
