"""The mapping type inside the frozen models."""

from typing import Any, NoReturn, TypeVar

_V = TypeVar("_V")


class FrozenDict(dict[str, _V]):
    """A dict that can't change. Order counts in equality, because order places fields."""

    __slots__ = ()

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("a schema is frozen; build a new one from model_dump()")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __eq__(self, other: object) -> bool:
        if isinstance(other, FrozenDict):
            return list(self.items()) == list(other.items())
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)
