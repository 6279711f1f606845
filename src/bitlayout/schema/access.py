"""A field's `access` and `side_effect`, and how datasheets spell them."""

from typing import Any, Literal, get_args

# Writing a 1, a 0 or anything clears, sets or toggles the field; or nobody knows what it does.
WriteEffect = Literal["w1c", "w1s", "w1t", "w0c", "w0s", "w0t", "wc", "ws", "unknown"]
# Reading clears or sets it.
ReadEffect = Literal["rc", "rs"]
SideEffect = Literal[WriteEffect, ReadEffect]
Access = Literal["rw", "ro", "wo", SideEffect]

WRITE_EFFECTS: tuple[str, ...] = get_args(WriteEffect)
READ_EFFECTS: tuple[str, ...] = get_args(ReadEffect)

_BITWISE = ("1C", "1S", "1T", "0C", "0S", "0T")
SPELLINGS: dict[str, str] = {
    **{access.upper(): access for access in get_args(Access)},
    "R/W": "rw",
    "R": "ro",
    "R/O": "ro",
    "W": "wo",
    "W/O": "wo",
    **{start + end: f"w{end.lower()}" for start in ("RW", "R/W") for end in _BITWISE},
}


def spelt_one_way(value: Any) -> Any:
    """Anything that is no known spelling is left for the model to refuse."""
    if not isinstance(value, str):
        return value
    # A lone small letter may be the start of several of ours, so it stays an error.
    return SPELLINGS.get(value.upper() if len(value) > 1 else value, value)


# SVD has no word for an unknown access, so an export ends a description with one of these.
FIELD_UNKNOWN_NOTE = "(Its access is unknown.)"
UNDECLARED_UNKNOWN_NOTE = "(The access of its other bits is unknown.)"


def with_note(description: str | None, note: str) -> str:
    return f"{description} {note}" if description else note


def without_note(description: str | None, note: str) -> tuple[str | None, bool]:
    """The rest of a description, and whether it had the note."""
    if not description or not description.endswith(note):
        return description, False
    return description.removesuffix(note).rstrip() or None, True
