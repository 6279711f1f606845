"""The keys of numbers, text and bytes, and what `valid` asks of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from bitlayout.importers.kaitai import sizes
from bitlayout.importers.kaitai.expressions import Context, comparable, element_value, joined
from bitlayout.importers.kaitai.specs import BITS, NUMBER, Keys, Type
from bitlayout.importers.kaitai.syntax import Unsupported
from bitlayout.numeric import IntType, is_cast_valid

if TYPE_CHECKING:
    from bitlayout.importers.kaitai.layouts import Copy, Translation

BYTE_ORDERS = {"le": "little", "be": "big"}
_SIGNS = {"eq": "==", "min": ">=", "max": "<="}
_SPACE = 0x20


def number(translation: "Translation", copy: "Copy", name: str, stated: str) -> Keys:
    kind, attribute = copy.kind, copy.kind.members[name]
    keys: Keys
    if bits := BITS.fullmatch(stated):
        width, order = int(bits[1]), bits[2] or kind.setting("bit-endian") or "be"
        keys = {"type": "bool"} if width == 1 and "enum" not in attribute else {"width": width}
        if order != copy.order and width % 8:
            raise Unsupported("its type has bit fields in both orders")
    else:
        found = NUMBER.fullmatch(stated)
        assert found
        width, order = 8 * int(found[2]), found[3] or copy.endian or kind.setting("endian")
        if order not in ("le", "be") and width > 8:
            raise Unsupported("its byte order is not stated")
        keys = {"type": f"float{width}"} if found[1] == "f" else {"width": width}
        keys |= {"type": "int"} if found[1] == "s" else {}
    if order != copy.order and (width > 8 or bits):
        keys["byte_order"] = BYTE_ORDERS[order]
    if "enum" in attribute:
        held = IntType(width, keys.get("type") == "int")
        labels = kind.enum_named(str(attribute["enum"]).split("::"))
        # One enum often serves fields of several widths.
        fitting = [(k["id"], n, k.get("doc")) for n, k in labels.items() if is_cast_valid(n, held)]
        enum, texts = translation.imported.described_enum(fitting, held, kind.origin(name))
        keys |= {"enum": enum, "label_descriptions": texts}
    return {key: value for key, value in keys.items() if value is not None}


def span(kind: Type, attribute: Keys, stated: str | None, size: Keys | None) -> Keys:
    """`size` is None where a switch around it has one."""
    keys: Keys = {"type": "text" if stated else "bytes", **(size or {})}
    unit = 1
    if stated:
        keys["charset"] = charset = _charset(attribute.get("encoding") or kind.setting("encoding"))
        unit = len("  ".encode(charset)) - len(" ".encode(charset))
    terminator = attribute.get("terminator", [0] * unit if stated == "strz" else None)
    end = None if terminator is None else sizes.contents_of(terminator)
    pad = attribute.get("pad-right")
    if end is not None and attribute.get("include"):
        raise Unsupported("its value includes its terminator")
    if size == {}:
        if end is None or not attribute.get("consume", True):
            raise Unsupported(
                "its terminator is left for the next field" if end else "it has no size"
            )
        return keys | {"terminator": end}
    if end is None and pad is None:
        return keys
    if stated and end == bytes(unit) and pad in (None, 0):
        return keys | {"encoding": "nul_terminated"}
    if stated and end is None and unit == 1 and pad == _SPACE:
        return keys | {"encoding": "space_padded"}
    if stated and end is None and unit == 1 and pad == 0 and str(keys.get("size")).isdigit():
        return {"type": "text", "charset": keys["charset"], "width": 8 * int(keys["size"])}
    raise Unsupported("its padding or its terminator would be in its value")


def _charset(stated: Any) -> str:
    name = {"SJIS": "shift_jis"}.get(str(stated).upper(), str(stated).lower())
    try:
        " ".encode(name)
    except (LookupError, UnicodeError):
        raise Unsupported(f"its encoding is {stated or 'not stated'}") from None
    return name


def validated(context: Context, name: str, keys: Keys) -> tuple[Keys, list[str]]:
    """More keys for the field, and rules for its layout."""
    kind, stated = context.kind, context.kind.members[name]["valid"]
    checks = dict(stated) if isinstance(stated, Mapping) else {"eq": stated}
    subject = element_value(kind, kind.members[name], joined("", name), context.this)
    context = replace(context, item=subject, position=None)
    own_keys: Keys = {}
    rules = []
    for key, wanted in checks.items():
        if key in _SIGNS:
            value = comparable(context.value(wanted), subject)
            is_plain = "switch" not in keys and keys.get("type") in (None, "int", "text", "bytes")
            is_stated = type(value.constant) in ((int, str, bytes) if key == "eq" else (int,))
            if is_plain and is_stated and "const" not in keys:
                own_keys["const" if key == "eq" else key] = value.constant
            else:
                rules.append(f"{subject.text} {_SIGNS[key]} {value.text}")
        elif key == "any-of" and isinstance(wanted, list):
            rules.append(" or ".join(f"{subject.text} == {context.value(v).text}" for v in wanted))
        elif key == "in-enum" and "enum" in keys:
            rules.append(f"{subject.text} in {tuple(keys['enum'].values())!r}")
        elif key == "expr":
            rules.append(context.text(wanted))
        else:
            raise Unsupported(f"{key} is not known there")
    if rules and "repeat" in kind.members[name]:
        raise Unsupported("it is for each element of an array")
    return own_keys, rules
