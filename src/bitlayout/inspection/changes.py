"""One difference between two sources, and the pairing of what both have."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Generic, Literal, NamedTuple, TypeVar

_T = TypeVar("_T")

Kind = Literal["added", "removed", "renamed", "moved", "changed"]


class Change(NamedTuple):
    """`item` is what changed, such as a placement, field or interrupt, and `name` is dotted.

    It `breaks` if what was written for the old source may be wrong under the new one.
    """

    kind: Kind
    item: str
    name: str
    breaks: bool
    aspect: str | None = None
    old: str | None = None
    new: str | None = None

    def within(self, holder: str, item: str | None = None) -> "Change":
        """A change to a layout as a whole has no name of its own, and becomes the holder's."""
        if self.name:
            return self._replace(name=f"{holder}.{self.name}")
        return self._replace(name=holder, item=item if item and self.item != "rule" else self.item)


class Fact(NamedTuple):
    """One aspect of an item: a `value` to compare, which is None if unstated, and its words."""

    value: object
    text: str | None
    breaks: bool = True


def changed_facts(
    item: str, name: str, old: Mapping[str, Fact], new: Mapping[str, Fact]
) -> Iterator[Change]:
    """Aspects that only one side has are not compared."""
    for aspect, before in old.items():
        after = new.get(aspect)
        if after is not None and before.value != after.value:
            yield Change("changed", item, name, before.breaks, aspect, before.text, after.text)


def renumbered(item: str, name: str, was: int, now: int) -> Iterator[Change]:
    if was != now:
        yield Change("changed", item, name, True, "value", str(was), str(now))


class Pairing(Generic[_T]):
    """Pairs items by name, and then those that are left by each of `likenesses` in turn.

    A likeness gives a key that a renamed item would keep, or None if it has nothing to go by.
    """

    def __init__(
        self,
        old: Mapping[str, _T],
        new: Mapping[str, _T],
        *likenesses: Callable[[_T], Hashable | None],
    ) -> None:
        self._old, self._new = old, new
        self.new_name = {name: name for name in old if name in new}
        self.removed = [name for name in old if name not in new]
        self.added = [name for name in new if name not in old]
        for likeness in likenesses:
            if self.removed and self.added:
                self._pair_by(likeness)

    def _pair_by(self, likeness: Callable[[_T], Hashable | None]) -> None:
        waiting: dict[Hashable, deque[str]] = defaultdict(deque)
        for name in self.added:
            waiting[likeness(self._new[name])].append(name)
        for name in self.removed:
            key = likeness(self._old[name])
            if key is not None and waiting[key]:
                self.new_name[name] = waiting[key].popleft()
        taken = set(self.new_name.values())
        self.removed = [name for name in self.removed if name not in self.new_name]
        self.added = [name for name in self.added if name not in taken]

    def changes(
        self,
        item: str,
        where: Callable[[_T], str | None],
        compare: Callable[[str, _T, _T], Iterable[Change]],
    ) -> Iterator[Change]:
        """`where` describes what was added or removed, and `compare` takes each pair."""
        for name, before in self._old.items():
            new_name = self.new_name.get(name)
            if new_name is None:
                yield Change("removed", item, name, True, old=where(before))
                continue
            if new_name != name:
                yield Change("renamed", item, name, True, "name", name, new_name)
            yield from compare(name, before, self._new[new_name])
        for name in self.added:
            yield Change("added", item, name, False, new=where(self._new[name]))
