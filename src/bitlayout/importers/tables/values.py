"""A cell under Values: labels, bounds, and the other clauses that our own Markdown has there."""

import re
from collections.abc import Container
from typing import Any

from bitlayout.importers.imported import Keys
from bitlayout.importers.tables import cells
from bitlayout.wording import shown

_NUMBER = r"(?:-?\d[\w']{0,80}|'[01]{1,64}'|(?-i:[A-F][\dA-F]{0,15}h))"
# `2-7` and `1x` head the text of several numbers, which is no label of one.
_NUMBERS = rf"{_NUMBER}(?:\s*(?:-|\u2013|\.\.|to)\s*{_NUMBER})?|others?|otherwise|else"
_NUMBER_FIRST = re.compile(
    rf"(?:^|[\s,;|/])({_NUMBERS})(?:\s*(?:=>?|:|->|\u2192)|\s+[-\u2013\u2014](?=\s+[^\d\s]))",
    re.IGNORECASE,
)
_DONT_CARE = re.compile(r"(?!0x[01]+$)(?:0b)?[01]*x[01x]*b?", re.IGNORECASE)
_LABEL_FIRST = re.compile(rf"([^\W\d][\w -]*?)\s*(?:[=:]\s*({_NUMBER})|\(({_NUMBER})\))")
_BOUND = r"[-+\u2212]?\d[\w.,]{0,80}?(?:e[+-]\d+)?"
_BOUNDS = re.compile(
    rf"\[?\s*({_BOUND})\s*(?:\.\.\.?|\u2026|to|[-\u2013~|])\s*({_BOUND})\s*\]?", re.IGNORECASE
)
_ONE_KEY = {
    "view ": "view",
    "always ": "const",
    "default ": "default",
    "at least ": "min",
    "at most ": "max",
    "checksum ": "checksum",
}
_SETS = {"missing if stored as ": "missing", "may be given ": "write_constraint"}
_WRITE_LABELS = "when written, "


def bounds(text: str) -> tuple[str, str] | None:
    """The two ends of `-40..85` or `0 to 100`."""
    match = _BOUNDS.fullmatch(text)
    return (match[1], match[2]) if match else None


def labels(text: str, width: int) -> list[tuple[str, int]]:
    """As in `0=IDLE, 1=RUN`, `00: Off 01: Slow` or `IDLE=0; RUN=1`. Raises `ValueError`."""
    before, *parts = (part.strip(" ,;|/") for part in _NUMBER_FIRST.split(text))
    if parts and not before:
        pairs = list(zip(parts[1::2], parts[::2], strict=True))
    else:
        items = [_LABEL_FIRST.fullmatch(item.strip()) for item in re.split("[,;|]", text) if item]
        pairs = [(item[1], item[2] or item[3]) for item in items if item]
        if len(pairs) < len(items):
            raise ValueError(f"{shown(text)} is not a list such as 0=IDLE, 1=RUN")
    numbers = [number.strip("'") for _, number in pairs]
    digits = [one for one in numbers if one.isdecimal()]
    # As decimal, `10` would not fit two bits, and nobody would write `01` beside no `02`.
    is_binary = not "".join(digits).strip("01") and any(
        len(one) > 1 and (one[0] == "0" or len(one) == width) for one in digits
    )
    is_hex = any(map(cells.is_bare_hex, numbers))
    found = []
    for (label, _), number in zip(pairs, numbers, strict=True):
        if is_binary and not is_hex and number in digits:
            number = f"0b{number}"
        is_one_number = re.fullmatch(_NUMBER, number) and not _DONT_CARE.fullmatch(number)
        if is_one_number and not cells.is_reserved(label):
            found.append((label, cells.number(number, is_hex=is_hex and number[:2] != "0b")))
    return found


def own_clauses(text: str, fields: Container[str]) -> tuple[Keys, str]:
    """The keys that a page of ours states, as in `kind = 1; 0 to 5; 0 = OFF`, and its labels."""
    keys: Keys = {}
    clauses = text.split("; ") if text else []
    while clauses and (found := _clause(clauses[0], fields)):
        keys |= found
        del clauses[0]
    return keys, "; ".join(clauses)


def _clause(clause: str, fields: Container[str]) -> Keys:
    for words, key in _SETS.items():
        if clause.startswith(words):
            return {key: _members(clause.removeprefix(words))}
    if clause.startswith(_WRITE_LABELS):
        pairs = re.findall(r", (-?\d+) = (.*?)(?=, -?\d+ = |$)", clause)
        return {"write_enum": {label: int(number) for number, label in pairs}}
    if ends := bounds(clause):
        return {"min": ends[0], "max": ends[1]}
    keys: Keys = {}
    for part in clause.split(", ") if clause.startswith("view ") or " = " in clause else [clause]:
        selector, equals, members = part.partition(" = ")
        start = next(filter(part.startswith, _ONE_KEY), None)
        if equals and selector.partition(".")[0] in fields:
            keys.setdefault("when", {})[selector] = _members(members)
        elif start:
            keys[_ONE_KEY[start]] = part.removeprefix(start)
        else:
            return {}
    return keys


def _members(text: str) -> Any:
    if text.startswith("not "):
        return {"not": _members(text.removeprefix("not ").strip("()"))}
    members: list[Any] = []
    for member in text.split(" | "):
        low, dots, high = member.partition("..")
        ends = {key: end for key, end in (("min", low), ("max", high)) if end}
        members.append(ends if dots else member)
    return members
