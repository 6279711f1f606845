"""Numbers and truths as XML Schema spells them."""

import math

from bitlayout.importers.xtce.tree import Untaken
from bitlayout.wording import shown

_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def number(text: str | None) -> int | float:
    """A whole number stays exact, and may be in hex, octal or binary."""
    digits = (text or "").strip()
    try:
        return int(digits, 0 if digits.lstrip("+-")[1:2].isalpha() else 10)
    except ValueError:
        pass
    try:
        if math.isfinite(real := float(digits)):
            return real
    except ValueError:
        pass
    raise Untaken(f"{shown(digits)} is no number")


def whole_number(text: str | None) -> int:
    found = number(text)
    if found != int(found):
        raise Untaken(f"{shown(text)} is not a whole number")
    return int(found)


def truth(text: str) -> bool:
    try:
        return _TRUTHS[text.strip().lower()]
    except KeyError:
        raise Untaken(f"{shown(text)} is neither true nor false") from None
