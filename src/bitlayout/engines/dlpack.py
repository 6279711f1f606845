"""Tensors of PyTorch and the like, which share their memory through DLPack."""

from types import SimpleNamespace
from typing import Any, Protocol

# DLPack's device types: the CPU's memory, and that which CUDA or ROCm has pinned.
_IN_HOST_MEMORY = (1, 3, 11)


class Tensor(Protocol):
    def __dlpack_device__(self) -> Any: ...


def is_tensor(value: object) -> bool:
    """An Arrow array may speak DLPack too, but only Arrow's own protocol keeps its nulls."""
    return hasattr(type(value), "__dlpack__") and not hasattr(value, "__arrow_c_array__")


def host_array(tensor: Any) -> Any:
    """A NumPy array on the same memory. Raises `BufferError`."""
    import numpy as np

    if isinstance(tensor, np.ndarray):
        return tensor
    if (
        hasattr(tensor, "__dlpack_device__")
        and tensor.__dlpack_device__()[0] not in _IN_HOST_MEMORY
    ):
        raise BufferError("the tensor is not in host memory; copy it there, as with .cpu()")
    try:
        array = np.from_dlpack(tensor)
    except (BufferError, RuntimeError, TypeError, ValueError) as cause:
        hint = "; for its values convert it, as with .float(), and for its bytes view it as uint8"
        message = f"the tensor can't be shared ({cause}){hint if 'dtype' in str(cause) else ''}"
        raise BufferError(message) from None
    if array.flags.writeable or _states_its_access(tensor):
        return array
    # Before version 1, only writable memory could be shared, but NumPy marks it read-only.
    interface = array.__array_interface__ | {"data": (array.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))


def _states_its_access(tensor: Any) -> bool:
    try:
        return "dltensor_versioned" in repr(tensor.__dlpack__(max_version=(1, 0)))
    except TypeError:
        return False
