"""The charsets `utf-16-bom-be` and `utf-32-bom-be`, as Unicode and Java read UTF-16 and UTF-32.

Text follows its byte-order mark, and without one is big-endian. Python's own codecs would take the
order of the machine. The mark is always written.
"""

import codecs
from typing import Any

_MARK = "\ufeff"
_FAMILIES = {"utf_16_bom_be": "utf-16", "utf_32_bom_be": "utf-32"}


def marked_codec(name: str) -> codecs.CodecInfo | None:
    """A search function for `codecs.register`."""
    if (family := _FAMILIES.get(name)) is None:
        return None
    marks = tuple(_MARK.encode(f"{family}-{order}") for order in ("be", "le"))

    def encode(text: str, errors: str = "strict") -> tuple[bytes, int]:
        return (_MARK + text).encode(f"{family}-be", errors), len(text)

    def decode(buffer: Any, errors: str = "strict") -> tuple[str, int]:
        data = bytes(buffer)
        return data.decode(family if data.startswith(marks) else f"{family}-be", errors), len(data)

    return codecs.CodecInfo(encode, decode, name=name.replace("_", "-"))
