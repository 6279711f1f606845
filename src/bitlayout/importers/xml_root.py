"""The name of an XML file's root. It needs no extra, so that a missing one can be named."""

from pathlib import Path
from xml.parsers import expat

from bitlayout.readers.source import file_error, read_source

USES_ENTITIES = "uses XML entities, which are never expanded; write their text in place"


class _RootFound(Exception):
    pass


def parser_without_entities(path: Path, encoding: str | None = None) -> "expat.XMLParserType":
    def refuse(*declaration: object) -> None:
        raise file_error(path, USES_ENTITIES)

    parser = expat.ParserCreate(encoding)
    parser.EntityDeclHandler = refuse
    return parser


def root_of(path: Path) -> str:
    """Without its namespace's prefix."""

    def stop_at_root(name: str, attributes: object) -> None:
        raise _RootFound(name)

    # Expat knows no Shift_JIS or GBK. The roots that we look for are ASCII, so any one-byte
    # encoding finds them, and a byte-order mark still wins.
    parser = parser_without_entities(path, "iso-8859-1")
    parser.StartElementHandler = stop_at_root
    try:
        parser.Parse(read_source(path).lstrip(), True)
    except _RootFound as found:
        return str(found).rpartition(":")[2]
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        raise file_error(path, f"is not valid XML: {cause}", error.lineno) from None
    return ""
