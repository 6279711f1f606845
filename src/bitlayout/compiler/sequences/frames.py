"""What names mean in a frame, whose parts lie side by side but are each other's parents."""

from collections.abc import Sequence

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
    # A layout that is its own root elsewhere means the same in a frame.
    own = inner[-1]._replace(via=lambda _: (place,))
    root = _joined([own, *(_fields_of(frame, part) for part in reversed(present))])
    return Names([*inner, *parents], item=item, root=root)


def _fields_of(frame: Fields, part: str, lift: int = 0) -> Fields:
    (fields,) = frame.type_of(part)
    assert isinstance(fields, Fields)
    return fields._replace(via=lambda _: (part,), lift=lift)


def _joined(layouts: Sequence[Fields]) -> Fields:
    """A name is that of the first which has it."""
    holders = {name: layout for layout in reversed(layouts) for name in layout.names}
    return Fields(
        holders, lambda name: holders[name].type_of(name), lambda name: holders[name].via(name)
    )


def _of_all_parts(frame: Fields) -> Fields:
    """The header's fields, then the body's, and then the words `header` and `body`."""
    words = {"header": HEADER, "body": BODY}
    words = {word: part for word, part in words.items() if part in frame.names}
    parts = [_fields_of(frame, part) for part in words.values()]
    aliases = {word: words[word] for word in words if not any(word in one.names for one in parts)}
    worded = Fields(aliases, lambda word: frame.type_of(aliases[word]))
    return _joined([*parts, worded, frame])._replace(aliases=aliases)
