"""YAML, built from the parser's events so that no YAML 1.1 rule touches a scalar.

Every scalar but null stays text, and the schema reads it knowing what is expected. So `7:4` is a
range, `OFF` is a label, and `010` can be refused.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import yaml

from bitlayout.readers.source import Lines, Parsed, Unreadable, duplicate
from bitlayout.schema import limits
from bitlayout.schema.faults import Fault, KeyPath
from bitlayout.schema.literals import COMMA_IN_A_NUMBER
from bitlayout.schema.streams import MOST_PACKETS, TOO_MANY_PACKETS
from bitlayout.wording import shown

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# A key left blank is more likely unfinished than meant to be absent, so that is no null.
_NULLS = ("~", "null")
_VALUE_KEYS = ("const", "default", "min", "max")


def read(data: bytes) -> Parsed:
    builder = _Builder(data, None)
    return Parsed(builder.document(), lambda: key_lines(data), builder.faults)


def key_lines(data: bytes) -> Lines:
    """The line of every key and list item, as far as `data` is YAML."""
    lines: Lines = {}
    with suppress(Unreadable):
        _Builder(data, lines).document()
    return lines


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Builder:
    def __init__(self, data: bytes, lines: Lines | None) -> None:
        self.faults: list[Fault] = []
        self._events: Iterator[Any] = yaml.parse(data, _Parser)
        self._lines = lines
        self._anchors: dict[str, object] = {}
        self._merged = 0

    def document(self) -> object:
        documents = []
        try:
            for event in self._events:
                if isinstance(event, yaml.DocumentStartEvent):
                    if (root := self._node(next(self._events), ())) not in (None, ""):
                        documents.append(root)
                    if len(documents) > 1:
                        raise Unreadable("holds a second YAML document; keep one", _line(event))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            raise Unreadable(f"is not valid YAML: {_explained(error)}", line) from None
        except yaml.YAMLError as error:
            reason = str(error).splitlines()[0]
            raise Unreadable(f"is not valid YAML: {reason}; save it as UTF-8") from None
        return documents[0] if documents else None

    def _node(self, event: Any, path: KeyPath) -> object:
        kind = type(event)
        if kind is yaml.AliasEvent:
            if event.anchor not in self._anchors:
                message = f"the alias *{event.anchor} has no anchor before it, or makes a cycle"
                raise Unreadable(message, _line(event))
            return self._anchors[event.anchor]
        if event.tag not in (None, "!") and event.tag.rpartition(":")[2] not in (
            "str",
            "map",
            "seq",
        ):
            raise Unreadable(f"the tag {event.tag} has no meaning here; remove it", _line(event))
        if kind is yaml.ScalarEvent:
            node: object = None if event.value in _NULLS and event.implicit[0] else event.value
        elif len(path) > limits.TREE_DEPTH:
            raise Unreadable(limits.TOO_DEEP, _line(event))
        else:
            node = self._mapping(path) if kind is yaml.MappingStartEvent else self._list(path)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _list(self, path: KeyPath) -> list[object]:
        items: list[object] = []
        scalars: list[Any] = []
        while type(event := next(self._events)) is not yaml.SequenceEndEvent:
            if self._lines is not None:
                self._lines[*path, len(items)] = _line(event)
            items.append(self._node(event, (*path, len(items))))
            _check_count(len(items), path, _line(event))
            if type(event) is yaml.ScalarEvent and not event.style:
                scalars.append(event)
        if len(scalars) == len(items):
            _refuse_a_cut_number(scalars, path)
        return items

    def _mapping(self, path: KeyPath) -> dict[str, object]:
        mapping: dict[str, object] = {}
        own = set()
        before: Any = None
        while type(event := next(self._events)) is not yaml.MappingEndEvent:
            if type(event) is not yaml.ScalarEvent:
                raise Unreadable("a key must be plain text; put it in quotes", _line(event))
            key, line = event.value, _line(event)
            value = self._node(value_event := next(self._events), (*path, key))
            if value == "" and type(before) is yaml.ScalarEvent:
                _refuse_a_cut_value(before, event, value_event)
            before = value_event
            if key == "<<" and event.implicit[0]:
                self._merge(mapping, value, line)
            elif key in own:
                self.faults.append(duplicate((*path, key), line))
            else:
                own.add(key)
                mapping[key] = value
                if self._lines is not None:
                    self._lines[*path, key] = line
            _check_count(len(mapping), path, line)
        if _has_null_label(mapping.get("enum")):
            mapping |= {key: "null" for key in _VALUE_KEYS if mapping.get(key, "") is None}
        return mapping

    def _merge(self, mapping: dict[str, object], value: object, line: int) -> None:
        sources = value if isinstance(value, list) else [value]
        for source in sources:
            if not isinstance(source, dict):
                raise Unreadable("<< merges mappings, as in <<: *common", line)
            self._merged += len(source)
            if self._merged > limits.ALIASED_VALUES:
                raise Unreadable(limits.TOO_MANY_ALIASES, line)
            for key, item in source.items():
                mapping.setdefault(key, item)


def _refuse_a_cut_number(items: list[Any], path: KeyPath) -> None:
    """In `[0, 0,5]` a space follows one comma and not the other, so that one is within a number."""
    pairs = list(pairwise(items))
    tight = [(first, second) for first, second in pairs if _are_adjacent(first, second)]
    for first, second in tight if len(tight) < len(pairs) else ():
        whole = f"{first.value},{second.value}"
        # `0,5` in a list of whole numbers is only untidy, unless it looks like thousands.
        may_be_one = path[-1:] == ("polynomial",) or len(second.value) == len("000")
        if may_be_one and re.fullmatch(r"[+-]?\d+,\d+(?:e[+-]?\d+)?", whole):
            message = f"{shown(whole)} {COMMA_IN_A_NUMBER}, or a space between two numbers"
            raise Unreadable(message, _line(second))


def _are_adjacent(first: Any, second: Any) -> bool:
    """Whether only a comma lies between two scalars."""
    end, start = first.end_mark, second.start_mark
    return bool((start.line, start.column) == (end.line, end.column + 1))


def _refuse_a_cut_value(before: Any, key: Any, value: Any) -> None:
    """Inside { } a comma ends a value, so `{scale: 0,125}` has a key `125` with no colon."""
    is_adjacent = _are_adjacent(before, key)
    if is_adjacent and not value.style and before.value[-1:].isdigit() and key.value[:1].isdigit():
        whole = f"{before.value},{key.value}"
        is_number = re.fullmatch(r"[\d.,/e+-]+", whole)
        cause = COMMA_IN_A_NUMBER if is_number else "is cut at its comma; put it in quotes"
        raise Unreadable(f"{shown(whole)} {cause}", _line(key))


def _has_null_label(labels: object) -> bool:
    if isinstance(labels, list):
        return any(isinstance(item, dict) and item.get("name") == "null" for item in labels)
    return isinstance(labels, dict) and "null" in labels


def _check_count(count: int, path: KeyPath, line: int) -> None:
    if count > limits.FIELDS and path[-1:] == ("fields",):
        raise Unreadable(limits.TOO_MANY_FIELDS, line)
    if count > MOST_PACKETS and len(path) == 3 and (path[0], path[2]) == ("streams", "packets"):
        raise Unreadable(TOO_MANY_PACKETS, line)


def _explained(error: yaml.MarkedYAMLError) -> str:
    problem = error.problem or "unexpected text"
    if "cannot start any token" in problem or "tab character" in problem:
        return f"{problem}; indent with spaces, not tabs, and quote text that starts with @, ` or %"
    if "nesting depth" in problem:
        return limits.TOO_DEEP
    if "mapping values" in problem:
        return f"{problem}; check the indentation, and quote text that holds a colon and a space"
    began = f" on line {error.context_mark.line + 1}" if error.context_mark else ""
    message = f"{problem} {error.context or ''}{began}".strip()
    if "flow" in (error.context or ""):
        return f'{message}; close each bracket, and quote text that holds one, as in "DW3[15:10]"'
    return message
