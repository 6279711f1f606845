"""JSON."""

import json
from collections.abc import Iterator

from bitlayout.readers.source import Parsed, Unreadable, duplicate
from bitlayout.readers.yaml_reader import key_lines
from bitlayout.schema import limits
from bitlayout.schema.faults import Fault, KeyPath
from bitlayout.schema.literals import COMMA_IN_A_NUMBER

_Repeats = dict[int, tuple[dict[str, object], list[str]]]


def read(data: bytes) -> Parsed:
    repeats: _Repeats = {}

    def mapping(pairs: list[tuple[str, object]]) -> dict[str, object]:
        result: dict[str, object] = {}
        for key, value in pairs:
            if key in result:
                repeats.setdefault(id(result), (result, []))[1].append(key)
            result.setdefault(key, value)
        return result

    try:
        root = json.loads(data, object_pairs_hook=mapping) if data.strip() else None
        faults = list(_duplicates(root, (), repeats)) if repeats else []
    except json.JSONDecodeError as error:
        raise Unreadable(f"is not valid JSON: {_explained(error)}", error.lineno) from None
    except UnicodeDecodeError as error:
        raise Unreadable(f"is not valid JSON: {error}; save it as UTF-8") from None
    except ValueError:
        raise Unreadable("holds a number of too many digits; write it as hex text") from None
    except RecursionError:
        raise Unreadable(limits.TOO_DEEP) from None
    if isinstance(root, dict):
        root.pop("$schema", None)  # How a JSON file names its schema to an editor.
    # JSON is near enough YAML for that parser, which keeps positions, to find the lines.
    return Parsed(root, lambda: key_lines(data), faults)


def _duplicates(node: object, path: KeyPath, repeats: _Repeats) -> Iterator[Fault]:
    if id(node) in repeats:
        yield from (duplicate((*path, key)) for key in repeats[id(node)][1])
    if isinstance(node, (dict, list)):
        children = node.items() if isinstance(node, dict) else enumerate(node)
        for key, child in children:
            yield from _duplicates(child, (*path, key), repeats)


def _explained(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 2]
    if after in ("//", "/*"):
        return "JSON has no comments; remove it, or use YAML"
    if before.endswith(",") and after[:1] in ("}", "]"):
        return "a trailing comma; remove it"
    if before.endswith(",") and before[-2:-1].isdigit() and after[:1].isdigit():
        return f"a number {COMMA_IN_A_NUMBER}"
    if before.endswith("0") and (after[:1].isdigit() or after[:1] in ("x", "b")):
        return 'a number has a leading zero; write decimal without it, or hex as text: "0x1F"'
    return f"{error.msg} at column {error.colno}"
