"""The importers, and the choice of one for a file."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from bitlayout.compiler.compiled import Compiled
from bitlayout.extras import require
from bitlayout.importers.xml_root import root_of
from bitlayout.readers.documents import READERS
from bitlayout.readers.source import file_error
from bitlayout.wording import shown


class Importer(NamedTuple):
    """`module.read(paths, **options)` gives an `Imported`.

    `module` is imported on first use; if it can't be, the error names `extra` and `purpose`.
    """

    module: str
    extra: str | None
    purpose: str
    extensions: tuple[str, ...]
    options: tuple[str, ...] = ()
    # Reading runs a compiler or the file's own code, so no layout file may include it.
    runs: bool = False
    # `read` also takes `only`, a selection, and may then leave out what that doesn't select.
    selects: bool = False

    def compiled(
        self, paths: list[Path], options: Mapping[str, Any], only: str | None = None
    ) -> Compiled:
        path = f"{__package__}.{self.module}"
        module = require(path, self.extra, self.purpose) if self.extra else import_module(path)
        own = {name: options[name] for name in self.options if name in options}
        if self.selects and only:
            own["only"] = only
        compiled: Compiled = module.read(paths, **own).compiled()
        return compiled


_C_EXTENSIONS = (".h", ".hh", ".hpp", ".hxx", ".elf", ".o", ".so", ".axf", ".out")
_TABLE_EXTENSIONS = (".csv", ".tsv", ".xlsx", ".md")
_TABLE_OPTIONS = ("columns", "byte_order", "bit_order", "encoding")

_C = Importer(
    "c.importer", "c", "reading C", _C_EXTENSIONS, ("macros", "chars"), runs=True, selects=True
)
_IPXACT = Importer("ipxact.importer", "ipxact", "reading IP-XACT", ())
_MAVLINK = Importer("mavlink.importer", "mavlink", "reading a MAVLink dialect", ())
_SVD = Importer("svd.importer", "svd", "reading SVD", (".svd",), selects=True)
_XTCE = Importer("xtce.importer", "xtce", "reading XTCE", (".xtce",))
_IMPORTERS = (
    _SVD,
    Importer("dbc.importer", None, "reading DBC", (".dbc",), ("encoding", "missing", "j1939")),
    Importer("rdl", "rdl", "reading SystemRDL", (".rdl",), ("top",), runs=True),
    _C,
    Importer("tables.importer", None, "reading a table", _TABLE_EXTENSIONS, _TABLE_OPTIONS),
    _XTCE,
    Importer("kaitai.importer", "kaitai", "reading a Kaitai format", (".ksy",), ("import_path",)),
)
_BY_EXTENSION = {suffix: importer for importer in _IMPORTERS for suffix in importer.extensions}
_BY_XML_ROOT = {"component": _IPXACT, "SpaceSystem": _XTCE, "device": _SVD, "mavlink": _MAVLINK}

EXTENSIONS = (*READERS, *_BY_EXTENSION, ".xml")
# `regs.csv` may also be the module `csv` of a Python package `regs`.
MODULE_LIKE_EXTENSIONS = (*_TABLE_EXTENSIONS, ".xml", ".xtce")


def importer_of(path: Path) -> Importer | None:
    """None for a layout file."""
    suffix = path.suffix.lower()
    if suffix == ".xml":
        return _importer_of_xml(path)
    if suffix in EXTENSIONS:
        return _BY_EXTENSION.get(suffix)
    try:
        with path.open("rb") as file:
            if file.read(4) == b"\x7fELF":  # Programs have any extension, or none.
                return _C
    except OSError as error:
        raise file_error(path, f"can't be read: {error.strerror}") from None
    known = ", ".join(EXTENSIONS)
    raise file_error(path, f"no reader for the extension {suffix!r}; use one of {known}")


def _importer_of_xml(path: Path) -> Importer:
    root = root_of(path)
    if root not in _BY_XML_ROOT:
        known = "'component' (IP-XACT), 'SpaceSystem' (XTCE), 'device' (CMSIS-SVD) or 'mavlink'"
        raise file_error(path, f"its root element is {shown(root)}, and not {known}")
    return _BY_XML_ROOT[root]
