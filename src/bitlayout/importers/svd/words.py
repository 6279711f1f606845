"""CMSIS-SVD's words for what reads and writes do, and vendors' other spellings of them."""

import re
from collections.abc import Mapping

from bitlayout.importers.field_access import Effects
from bitlayout.importers.import_log import ImportLog, Origin
from bitlayout.wording import shown

_MEANINGS: dict[str, dict[str, str | None]] = {
    "access": {
        "read-write": "rw",
        "read-only": "ro",
        "write-only": "wo",
        "writeOnce": "wo1",
        "read-writeOnce": "rw1",
    },
    "modifiedWriteValues": {
        "oneToClear": "w1c",
        "oneToSet": "w1s",
        "oneToToggle": "w1t",
        "zeroToClear": "w0c",
        "zeroToSet": "w0s",
        "zeroToToggle": "w0t",
        "clear": "wc",
        "set": "ws",
        "modify": None,
    },
    "readAction": {"clear": "rc", "set": "rs", "modify": "change", "modifyExternal": "change"},
}

# Listed, and never matched by likeness: `write-read` looks most like `writeOnce`.
_ALIASES: dict[str, dict[str, tuple[str, ...]]] = {
    "access": {
        "read-write": ("rw", "write-read", "read-and-write", "read-wirte", "read-wrtie"),
        "read-only": ("r", "ro", "read", "read-onyl", "read-olny"),
        "write-only": ("w", "wo", "write", "write-onyl", "write-olny"),
    },
    "modifiedWriteValues": {
        "oneToClear": ("w1c", "1ToClear", "writeOneToClear"),
        "oneToSet": ("w1s", "1ToSet", "writeOneToSet"),
        "oneToToggle": ("w1t", "1ToToggle", "writeOneToToggle"),
        "zeroToClear": ("w0c", "0ToClear", "writeZeroToClear"),
        "zeroToSet": ("w0s", "0ToSet", "writeZeroToSet"),
        "zeroToToggle": ("w0t", "0ToToggle", "writeZeroToToggle"),
    },
    "readAction": {"clear": ("rc", "clearOnRead"), "set": ("rs", "setOnRead")},
}


def _letters(text: str) -> str:
    return re.sub(r"[\s_/-]", "", text).lower()


_SPELLINGS = {
    (key, _letters(spelling)): word
    for key, meanings in _MEANINGS.items()
    for word in meanings
    for spelling in (word, *_ALIASES[key].get(word, ()))
}


# What is not understood is taken at its most harmful.
_IF_UNKNOWN = {"access": "unknown", "modifiedWriteValues": "unknown", "readAction": "change"}


def effects_of(texts: Mapping[str, str | None], log: ImportLog, origin: Origin) -> Effects:
    """From the texts of an element's `access`, `modifiedWriteValues` and `readAction`."""
    direction, on_write, on_read = (_meaning(key, texts.get(key), log, origin) for key in _MEANINGS)
    return Effects(direction or "rw", on_write, on_read)


def _meaning(key: str, text: str | None, log: ImportLog, origin: Origin) -> str | None:
    if text is None:
        return None
    word = text if text in _MEANINGS[key] else _SPELLINGS.get((key, _letters(text)))
    if word is None:
        log.warn(origin, f"unknown {key} {shown(text)}; a modify that depends on it is refused")
        return _IF_UNKNOWN[key]
    if word != text:
        log.note(origin, f"unknown {key} {shown(text)}; read it as {word!r}")
    return _MEANINGS[key][word]
