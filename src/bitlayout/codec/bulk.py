"""The calls of a codec that work on many records. NumPy is imported when one is first made."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Any

from bitlayout.compiler.conversions import as_integer
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import DecodeError, LayoutError
from bitlayout.wording import shown

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from bitlayout.columns.programs import Programs
    from bitlayout.engines.buffers import Buffer
    from bitlayout.engines.dlpack import Tensor
    from bitlayout.sequences.engine import SequenceEngine

    # For a sequential layout: a list or an Arrow column, with a record in each value.
    BinaryValues = Iterable[Any]


class BulkCalls:
    _python: "PythonEngine | SequenceEngine"

    def _fixed(self, call: str) -> PythonEngine:
        if not isinstance(self._python, PythonEngine):
            name = self._python.plan.name
            raise LayoutError(f"{call} needs a layout of fixed size, and {name} is sequential")
        return self._python

    @cached_property
    def _engine(self) -> PythonEngine:
        return self._fixed("this")

    @cached_property
    def _programs(self) -> "Programs":
        from bitlayout.columns.programs import Programs

        return Programs(self._engine)

    @cached_property
    def _tables(self) -> Any:
        """The programs of either kind of layout."""
        if not isinstance(self._python, PythonEngine):
            from bitlayout.sequences.tables.programs import SequencePrograms

            return SequencePrograms(self._python)
        return self._programs

    def unpack_columns(
        self,
        buffer: "Buffer",
        *,
        fields: Iterable[str] | None = None,
        offset: int = 0,
        stride: int | None = None,
        count: int | None = None,
        offsets: "Sequence[int] | NDArray[Any] | None" = None,
        out: "Mapping[str, NDArray[Any] | Tensor] | None" = None,
        threads: int | None = None,
    ) -> "dict[str, NDArray[Any]]":
        """Many records as one NumPy array for each field."""
        if not isinstance(self._python, PythonEngine):
            raise LayoutError(
                f"unpack_columns needs a layout of fixed size, and {self._python.plan.name} is "
                "sequential; unpack_arrow gives its arrays as lists"
            )
        programs, names, threads = self._programs, _field_names(fields), _thread_limit(threads)
        is_whole = type(offset) is int and offset == 0
        is_whole &= stride is None and count is None and offsets is None
        if is_whole and out is None and (columns := programs.unpacker(names).small_buffer(buffer)):
            return columns
        place = buffer, offset, stride, count, offsets
        with _LETTING_GO:
            return programs.unpack_columns(programs.locate(*place), names, out, threads)

    def pack_columns(
        self,
        columns: Any,
        *,
        base: "Buffer | None" = None,
        out: "Buffer | None" = None,
        threads: int | None = None,
    ) -> memoryview:
        """Many records' bytes, from a mapping of columns, an Arrow table or a data frame."""
        with _LETTING_GO:
            data: memoryview = self._tables.packer.pack(columns, base, out, _thread_limit(threads))
            return data

    def unpack_arrow(
        self,
        buffer: "Buffer | BinaryValues",
        *,
        fields: Iterable[str] | None = None,
        offset: int = 0,
        stride: int | None = None,
        count: int | None = None,
        offsets: "Sequence[int] | NDArray[Any] | None" = None,
        labels: bool = True,
        threads: int | None = None,
    ) -> Any:
        """Many records as a `pyarrow.Table`. Without `labels`, an enum is a column of numbers."""
        tabler = self._tables.tabler(_field_names(fields), bool(labels))
        place = buffer, offset, stride, count, offsets
        with _LETTING_GO:
            return tabler.table(self._tables.locate(*place), _thread_limit(threads))

    def valid_rows(
        self,
        buffer: "Buffer | BinaryValues",
        *,
        offset: int = 0,
        stride: int | None = None,
        count: int | None = None,
        offsets: "Sequence[int] | NDArray[Any] | None" = None,
        threads: int | None = None,
    ) -> "NDArray[Any]":
        """A bool for each record: whether it passes the codec's check."""
        programs, place = self._tables, (buffer, offset, stride, count, offsets)
        with _LETTING_GO:
            failing: NDArray[Any] = programs.checker.failing(
                programs.locate(*place), _thread_limit(threads)
            )
            return ~failing


class _LettingGo:
    """An error's traceback would keep our views of the caller's buffer alive. Closing an mmap on
    the way out would then fail, and hide the error behind a `BufferError`."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, frames: TracebackType | None) -> None:
        if isinstance(error, LayoutError):
            from traceback import clear_frames  # Slow to import, and seldom needed.

            clear_frames(frames)


_LETTING_GO = _LettingGo()


def _field_names(fields: Any) -> tuple[str, ...] | None:
    if fields is None:
        return None
    try:
        names = (fields,) if isinstance(fields, str) else tuple(fields)
    except (TypeError, NotImplementedError):  # The latter from a memoryview of several axes.
        names = (fields,)
    for name in names:
        if not isinstance(name, str):
            raise DecodeError(f"fields must be a name or a list of names; {shown(name)} is no name")
    return names


def _thread_limit(threads: object) -> int | None:
    if threads is None:
        return None
    limit = threads if type(threads) is int else as_integer(threads)
    if limit is None or limit < 1:
        raise LayoutError(f"threads must be 1 or more, or None, not {shown(threads)}")
    return limit
