"""What a type's declaration alone says of its size, and of where in a byte it ends."""

from typing import Any

from bitlayout.importers.kaitai import syntax
from bitlayout.importers.kaitai.specs import BITS, NUMBER, Keys, Type, is_sized, stated_types
from bitlayout.importers.kaitai.syntax import Unsupported


def contents_of(stated: Any) -> bytes:
    items = stated if isinstance(stated, list) else [stated]
    try:
        return b"".join(
            bytes([one]) if isinstance(one, int) else str(one).encode() for one in items
        )
    except ValueError:
        raise Unsupported("its contents hold a number that is no byte") from None


def bits_of_type(owner: Type, stated: Any) -> int:
    if number := NUMBER.fullmatch(str(stated)):
        return 8 * int(number[2])
    if bits := BITS.fullmatch(str(stated)):
        return int(bits[1])
    kind, total = owner.type_named(syntax.type_use(stated)[0]), 0
    for attribute in kind.seq.values():
        total += 0 if is_of_bits(attribute) else -total % 8
        total += bits_of(kind, attribute)
    return total


def bits_of(owner: Type, attribute: Keys) -> int:
    count = attribute.get("repeat-expr", 1 if "repeat" not in attribute else None)
    size, choices = attribute.get("size"), stated_types(attribute)
    if "if" in attribute or type(count) is not int or attribute.get("size-eos"):
        raise Unsupported("it takes the size of something that varies")
    if "contents" in attribute:
        return count * 8 * len(contents_of(attribute["contents"]))
    if type(size) is int:
        return count * 8 * size
    sizes = {bits_of_type(owner, one) for one in choices if size is None}
    if len(sizes) != 1:
        raise Unsupported("it takes the size of something that varies")
    return count * sizes.pop()


def is_of_bits(attribute: Keys) -> bool:
    return any(BITS.fullmatch(str(stated)) for stated in stated_types(attribute))


def has_bits(kind: Type) -> bool:
    return any(map(is_of_bits, kind.seq.values()))


def is_only_bits(kind: Type) -> bool:
    """Such a type can be a fixed layout, which need not end on a byte."""
    plain = {"id", "type", "enum", "doc", "doc-ref"}
    return not (kind.instances or kind.params) and all(
        BITS.fullmatch(str(keys.get("type"))) and all(k in plain or k[:1] == "-" for k in keys)
        for keys in kind.seq.values()
    )


def unsized_types(owner: Type, attribute: Keys) -> list[Type]:
    """Those that go on reading their owner's own stream."""
    return [] if is_sized(attribute) or "terminator" in attribute else owner.types_of(attribute)


def starts_with_bits(owner: Type, attribute: Keys, seen: tuple[Type, ...] = ()) -> bool:
    for kind in unsized_types(owner, attribute):
        for first in kind.seq.values() if kind not in seen else ():
            if starts_with_bits(kind, first, (*seen, kind)):
                return True
            if "if" not in first:
                break
    return is_of_bits(attribute)


def phase_after(
    owner: Type, attribute: Keys, phase: int | None, seen: tuple[Type, ...] = ()
) -> int | None:
    """How many bits of a byte are used after an attribute; None if the data decides."""
    ends: set[int | None] = {phase} if "if" in attribute else set()
    count = attribute.get("repeat-expr", 1 if "repeat" not in attribute else None)
    for stated in stated_types(attribute) if not is_sized(attribute) else ():
        if bits := BITS.fullmatch(str(stated)):
            width = int(bits[1]) % 8
            times = count if type(count) is int else None if width else 0
            ends.add(None if phase is None or times is None else (phase + width * times) % 8)
        elif NUMBER.fullmatch(str(stated)):
            ends.add(0)
    for kind in unsized_types(owner, attribute):
        end = end_phase(kind, seen, phase if is_only_bits(kind) else 0)
        ends.add(end if count == 1 or end == (phase if is_only_bits(kind) else 0) else None)
    if not (is_of_bits(attribute) or unsized_types(owner, attribute)):
        ends.add(0)
    return ends.pop() if len(ends) == 1 else None


def end_phase(kind: Type, seen: tuple[Type, ...] = (), phase: int | None = 0) -> int | None:
    if kind in seen or not any(map(has_bits, kind.inside)):
        return 0
    for attribute in kind.seq.values():
        phase = phase_after(kind, attribute, phase, (*seen, kind))
    return phase
