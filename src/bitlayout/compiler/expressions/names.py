"""Finds the field that a name in an expression stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bitlayout.compiler.expressions.terms import Kind, Measure, Reading, Start, Term
from bitlayout.compiler.expressions.types import Array, Fields, Scalar, Type
from bitlayout.compiler.selectors import head_of
from bitlayout.wording import shown, suggestion

_PYTHON_SPELLS = {"true": "True", "false": "False"}


class NoParent(ValueError):
    """The name leads out of the outermost layout, so it has a meaning only once that is nested."""


class Named(NamedTuple):
    """A field, a layout or an array that a name has led to so far."""

    start: Start
    path: tuple[str | Term, ...]
    type: Type
    text: str

    @property
    def scalars(self) -> list[Scalar]:
        return [one for one in self.type if isinstance(one, Scalar)]

    @property
    def labels(self) -> Mapping[str, int]:
        """Those that every case of a `switch` agrees on."""
        first, *others = [one.conversion.labels if one.conversion else {} for one in self.scalars]
        return first if all(other == first for other in others) else {}

    def elements(self) -> Type:
        arrays = [one for one in self.type if isinstance(one, Array)]
        if not arrays:
            raise ValueError(f"{self.text} is not an array")
        return tuple(element for array in arrays for element in array.element)

    def reading(self, measure: Measure) -> Reading:
        leaves: frozenset[object] = frozenset()
        kind: Kind = "integer"
        if measure == "len":
            for one in self.type:
                is_string = isinstance(one, Scalar) and one.kind in ("text", "bytes")
                if not (is_string or isinstance(one, Array)):
                    raise ValueError(f"len() is for an array, bytes or text, not for {self.text}")
        elif measure == "popcount":
            if self._replace(type=self.elements())._kind() not in ("integer", "bool"):
                raise ValueError(f"popcount() is for integers, which {self.text} doesn't hold")
        else:
            kind = self._kind()
        leaves = leaves.union(*(one.leaves for one in self.scalars))
        text = f"{measure}({self.text})" if measure in ("len", "popcount") else self.text
        return Reading(self.start, self.path, measure, kind, text, leaves)

    def _kind(self) -> Kind:
        if any(isinstance(one, Array) for one in self.type):
            raise ValueError(f"{self.text} is an array; take an element, len() or popcount() of it")
        if any(isinstance(one, Fields) for one in self.type):
            raise ValueError(f"{self.text} is a layout; name one of its fields")
        kinds = {one.kind for one in self.scalars}
        if kinds == {"integer", "bool"}:
            return "integer"
        if len(kinds) != 1:
            raise ValueError(f"{self.text} is of another type in each of its cases")
        return kinds.pop()


def member_of(owner: Named, name: str) -> Named:
    layouts = [one for one in owner.type if isinstance(one, Fields)]
    if not layouts:
        is_array = any(isinstance(one, Array) for one in owner.type)
        hint = f"; take an element first, as in {owner.text}[0]" if is_array else ""
        raise ValueError(f"{owner.text} is not a layout, so it has no field {shown(name)}{hint}")
    text = f"{owner.text}.{name}" if owner.text else name
    holders = [layout for layout in layouts if name in layout.names]
    if not holders:
        known = [other for layout in layouts for other in layout.names]
        spelt = _PYTHON_SPELLS.get(text)
        hint = f"did you mean {spelt}?" if spelt else suggestion(name, known)
        raise ValueError(f"no field {shown(text)}; {hint}")
    found = tuple(one for layout in holders for one in layout.type_of(name))
    holder = holders[0]
    start = owner.start - holder.lift if isinstance(owner.start, int) else owner.start
    path = (*owner.path, *holder.via(name), holder.aliases.get(name, name))
    return Named(start, path, found, text)


@dataclass(frozen=True)
class Names:
    """What one expression can see."""

    # Its own layout, and then those around it.
    layouts: Sequence[Fields]
    is_sequential: bool = True
    # In `until`, the element.
    item: Type | None = None
    # If it is not the last of `layouts`.
    root: Fields | None = None

    def lookup(self, name: str) -> Named:
        """A name that starts a path. A field wins over `parent` and `root`."""
        if name == "item" and self.item is not None:
            return Named("item", (), self.item, name)
        if name == "root" and name not in self.layouts[0].names:
            self.require_sequential(name)
            return Named("root", (), (self.root or self.layouts[-1],), name)
        return self.step(self._own, name)

    def own_field(self, name: str) -> Named:
        return member_of(self._own, name)

    def step(self, owner: Named, name: str) -> Named:
        """`owner.name`."""
        level = owner.start
        leads_out = name == "parent" and isinstance(level, int) and not owner.path
        if not leads_out or name in self.layouts[int(level)].names:
            return member_of(owner, name)
        self.require_sequential(name)
        level, text = int(level) + 1, f"{owner.text}.parent".removeprefix(".")
        if level == len(self.layouts):
            raise NoParent(f"it names {text}, but no layout is around it")
        return Named(level, (), (self.layouts[level],), text)

    def dotted(self, name: str) -> Named:
        """A selector of a mapping `when`. A field's own name may hold dots."""
        named = self._own
        while name:
            known = {n: n for one in named.type if isinstance(one, Fields) for n in one.names}
            head = head_of(name, known) or name.partition(".")[0]
            named = self.step(named, head) if named.text else self.lookup(head)
            name = name[len(head) + 1 :]
        return named

    def require_sequential(self, what: str) -> None:
        if not self.is_sequential:
            raise ValueError(f"{what} needs a sequential layout; add sequential: true")

    @property
    def _own(self) -> Named:
        return Named(0, (), (self.layouts[0],), "")
