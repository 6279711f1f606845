"""Users' buffers as plain bytes, and the errors about their size and kind."""

import re
from typing import TYPE_CHECKING, Any, TypeAlias

from bitlayout.compiler.conversions import as_integer
from bitlayout.engines.dlpack import Tensor, host_array, is_tensor
from bitlayout.errors import DecodeError, EncodeError, UnreadableBufferError, UnwritableBufferError
from bitlayout.wording import counted, shown

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer as _Buffer

    # NumPy's stubs make an array a Buffer only from Python 3.12 on.
    Buffer: TypeAlias = _Buffer | NDArray[Any] | Tensor


def byte_view(buffer: Any, writing: bool = False) -> memoryview:
    error = UnwritableBufferError if writing else UnreadableBufferError
    try:
        view = _view_of(buffer)
    except TypeError:
        hint = "; for an integer, use from_int" if isinstance(buffer, int) and not writing else ""
        raise error(f"needs bytes or another buffer, not {type(buffer).__name__}{hint}") from None
    except (ValueError, BufferError) as cause:
        raise error(f"the buffer can't be used: {cause}") from None
    with view:
        if not view.c_contiguous:
            raise error("the buffer is not contiguous in C order; make a contiguous copy")
        if "O" in view.format and "O" in re.sub(":[^:]*:", "", view.format):
            raise error("the buffer holds Python objects, not bytes")
        if writing and view.readonly:
            raise error("the buffer is read-only; use a bytearray or a writable mapping")
        return view.cast("B") if view.nbytes else memoryview(bytearray())


def _view_of(buffer: Any) -> memoryview:
    try:
        return memoryview(buffer)
    except TypeError:
        if not is_tensor(buffer):
            raise
    return memoryview(host_array(buffer))


def exactly(data: Any, size: int, name: str) -> bytes:
    if type(data) is bytes and len(data) == size:
        return data
    with byte_view(data) as view:
        if len(view) != size:
            raise DecodeError(f"{name} takes {counted(size, 'byte')}, but found {len(view)}")
        return view.tobytes()


def record_at(buffer: Any, offset: Any, size: int, name: str, writing: bool = False) -> memoryview:
    """The record's own bytes. As in `struct`, a negative offset counts from the end."""
    error = EncodeError if writing else DecodeError
    start = as_integer(offset)
    if start is None:
        raise error(f"the offset must be an integer, not {shown(offset)}")
    with byte_view(buffer, writing) as view:
        if not -len(view) <= start <= len(view):
            raise error(
                f"offset {shown(start)} is outside the buffer of {counted(len(view), 'byte')}; "
                f"{name} takes {size}"
            )
        with view[start:] as rest:
            if len(rest) < size:
                raise error(
                    f"{name} takes {counted(size, 'byte')}, but found {len(rest)} "
                    f"at offset {start} of a buffer of {len(view)}"
                )
            return rest[:size]


def ragged_end(length: int, stride: int, name: str) -> DecodeError:
    return DecodeError(
        f"{counted(length, 'byte')} is not a whole number of {name} records of "
        f"{counted(stride, 'byte')}: {counted(length % stride, 'byte')} left over"
    )
