"""Any text as valid UTF-8, and back, for formats that take nothing else."""

import re

# A byte that is not UTF-8 is a lone surrogate. It is escaped, and so is a backslash that would
# pass for the start of such an escape.
_NOT_UTF8 = re.compile(r"[\udc80-\udcff]|\\(?=udc[89a-f][0-9a-f]|u005c)")
ESCAPE = re.compile(r"\\u(dc[89a-f][0-9a-f]|005c)")


def escaped(text: str) -> str:
    return _NOT_UTF8.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def unescaped(text: str) -> str:
    return ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "\\" in text else text
