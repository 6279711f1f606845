"""What names mean in a frame, whose parts lie side by side but are each other's parents."""

from collections.abc import Mapping, Sequence

from bitlayout.compiler.expressions.names import Names
from bitlayout.compiler.expressions.types import Fields, Type
from bitlayout.schema.layouts import LayoutSchema

HEADER, BODY, ITEMS, REST, FOOTER = (
    f"frame.{part}" for part in ("header", "body", "items", "rest", "footer")
)
_PARENTS = {BODY: (HEADER,), FOOTER: (HEADER,), ITEMS: (BODY, HEADER)}


class FrameSchema(LayoutSchema):
    """A sequential layout that a stream makes of some of its parts, under the names above."""


def names_in_frame(frame: Fields, inner: Sequence[Fields], place: str, item: Type | None) -> Names:
    """For the innermost of `inner`, which lie in the part at `place`; or for the frame itself."""
    if not inner:
        return Names([_of_all_parts(frame)], item=item)
    present = [part for part in _PARENTS.get(place, ()) if part in frame.names]
    if place == ITEMS and present == [HEADER]:
        present.append(HEADER)  # With no body, either `parent` or `parent.parent` may be meant.
    parents = [_fields_of(frame, part, lift) for lift, part in enumerate(present)]
    root = _fields_of(frame, present[-1]) if present else inner[-1]._replace(via=lambda _: (place,))
    return Names([*inner, *parents], item=item, root=root)


def _fields_of(frame: Fields, part: str, lift: int = 0) -> Fields:
    (fields,) = frame.type_of(part)
    assert isinstance(fields, Fields)
    return fields._replace(via=lambda _: (part,), lift=lift)


def _of_all_parts(frame: Fields) -> Fields:
    """The header's fields, then the body's, and then the words `header` and `body`."""
    parts = {
        word: part for word, part in (("body", BODY), ("header", HEADER)) if part in frame.names
    }
    holders: Mapping[str, str] = {
        name: part for part in parts.values() for name in _fields_of(frame, part).names
    }

    def type_of(name: str) -> Type:
        if name in holders:
            return _fields_of(frame, holders[name]).type_of(name)
        return frame.type_of(parts.get(name, name))

    def via(name: str) -> tuple[str, ...]:
        return (holders[name],) if name in holders else ()

    aliases = {word: part for word, part in parts.items() if word not in holders}
    return Fields([*holders, *aliases, *frame.names], type_of, via, aliases=aliases)
