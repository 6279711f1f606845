"""Puts the data, the scripts and the style sheets into one file."""

import base64
import gzip
import hashlib
import html
import json
import re
from pathlib import Path
from string import Template

from bitlayout.compiler.compiled import Compiled
from bitlayout.exporters.html.catalog_data import catalog_data
from bitlayout.wording import printable

_FOLDER = Path(__file__).resolve().parent
_STYLE_SHEETS = ("base", "sidebar", "lists", "sheet", "diagram", "fields")
_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";\n', re.MULTILINE)
# Up to here the data stays plain JSON, which can be searched and compared as text.
_MOST_PLAIN_BYTES = 2_500_000


def render(compiled: Compiled) -> str:
    title = printable(compiled.name) or "Layouts"
    style = "\n".join(_read(_FOLDER / f"styles/{name}.css") for name in _STYLE_SHEETS)
    script = _joined_modules(_FOLDER / "main.js", set())
    data_type, data = _embedded(catalog_data(compiled))
    return Template(_read(_FOLDER / "page.html")).substitute(
        title=html.escape(title),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=data,
        data_type=data_type,
    )


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _joined_modules(path: Path, seen: set[Path]) -> str:
    """A module after those that it imports, all as one. So no two may define the same name."""
    if path in seen:
        return ""
    seen.add(path)
    text = _read(path)
    imported = ((path.parent / name).resolve() for name in _IMPORT.findall(text))
    return "".join(_joined_modules(one, seen) for one in imported) + _IMPORT.sub("", text) + "\n"


def _embedded(data: object) -> tuple[str, str]:
    """A media type, and text with no `<`, so that nothing in it can end its element."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    if len(text) <= _MOST_PLAIN_BYTES:
        return "application/json", text
    return "application/gzip", base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()


def _hash(text: str) -> str:
    """How the content security policy names the one script and the one style that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
