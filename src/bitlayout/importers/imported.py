"""A document under construction by an importer, and the repairs that all importers need.

A vendor's mistake costs only the item that it is in, and always leaves a warning.
"""

import re
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bitlayout.compiler.compiled import Compiled
from bitlayout.compiler.driver import compile_document
from bitlayout.compiler.groups import lowest_addresses
from bitlayout.compiler.plan import Plan
from bitlayout.errors import SchemaError
from bitlayout.importers.import_log import ImportLog, Origin
from bitlayout.numeric import IntType, is_cast_valid
from bitlayout.readers.source import file_error
from bitlayout.schema import limits, scalars
from bitlayout.schema.access import UNDECLARED_UNKNOWN_NOTE, without_note
from bitlayout.schema.faults import Fault, dotted
from bitlayout.schema.models import DEFAULT_ADDRESS_UNIT, DocumentSchema
from bitlayout.schema.validation import validate
from bitlayout.wording import shown

__all__ = ["LACKS_A_FIELD", "Imported", "Keys", "Label", "Origin", "tidy", "uncalibrated", "unused"]

Keys = dict[str, Any]
# A label, its number and its description.
Label = tuple[str, int, str | None]

# The keys of a register from which a field was left out, and which may have been a flag.
LACKS_A_FIELD: Keys = {"undeclared_access": "unknown"}

_WRITTEN_OUT_BREAK = re.compile(r"(?:\\r)?\\n")
_DISPENSABLE_KEYS = (
    "enum",
    "label_descriptions",
    "missing",
    "default",
    "min",
    "max",
    "unit",
    "description",
    "reset",
)
_CALIBRATION_KEYS = ("scale", "offset", "polynomial")
# These speak of the calibrated value, so they would be untrue of the stored number.
_KEYS_OF_THE_VALUE = ("unit", "min", "max", "default", "const", "overflow", "rounding")


class _Item(NamedTuple):
    """A layout or a field that the compiler refuses. `siblings` holds it under `name`."""

    name: str
    keys: Keys
    siblings: Keys
    origin: Origin
    faulty_key: str


def unused(name: str, taken: Container[Any]) -> str:
    """`name`, or else `name_2`, `name_3`...; the search doubles, as one name may repeat often."""
    if name not in taken:
        return name
    low, high = 1, 2
    while f"{name}_{high}" in taken:
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if f"{name}_{middle}" in taken else (low, middle)
    return f"{name}_{high}"


def tidy(*texts: str | None) -> str | None:
    """Descriptions, without their source's line breaks and indentation."""
    text = _WRITTEN_OUT_BREAK.sub(" ", " ".join(filter(None, texts)))
    return " ".join(text.split()) or None


def uncalibrated(name: str, keys: Keys) -> tuple[str, Keys]:
    """A field whose calibration can't be taken, named so that nobody takes counts for degrees."""
    dropped = (*_CALIBRATION_KEYS, *_KEYS_OF_THE_VALUE)
    return f"{name}_raw", {key: value for key, value in keys.items() if key not in dropped}


class Imported(ImportLog):
    """What an importer's `read` fills and returns. `keys` are always those of a layout file."""

    def __init__(self, paths: list[Path], *, states_access: bool = False) -> None:
        """With `states_access`, a field that is left out takes its access along."""
        super().__init__()
        self._states_access = states_access
        self.layouts: dict[str, Keys] = {}
        # Files that the source brought in, such as a header's includes.
        self.files: list[Path] = []
        # Layouts that only came along, such as a system header's.
        self.borrowed: set[str] = set()
        self.address_unit = DEFAULT_ADDRESS_UNIT
        self.title = ""
        self._groups: dict[str, Keys] = {}
        self._first = paths[0]
        self._map: dict[str, Keys] = {}
        self._streams: dict[str, Keys] = {}
        self._stream_origins: dict[str, Origin] = {}
        self._origins: dict[str, Origin] = {}
        # By a field's path and file.
        self._lines: dict[tuple[str, str], int | None] = {}
        # Some chips have thousands of these, so they share one note.
        self._prefixed_labels: dict[tuple[Origin, str], str] = {}

    def add_layout(self, name: str, keys: Keys, origin: Origin) -> str:
        """Returns the name that it got."""
        name = unused(name, _Either(self.layouts, self._map))
        self.set_layout(name, keys)
        self._origins[name] = origin
        return name

    def origin_of(self, layout: str) -> Origin:
        return self._origins[layout]

    def set_layout(self, name: str, keys: Keys) -> None:
        description, has_note = without_note(keys.get("description"), UNDECLARED_UNKNOWN_NOTE)
        if has_note:
            keys = keys | {"description": description, **LACKS_A_FIELD}
        self.layouts[name] = {key: value for key, value in keys.items() if value is not None}

    @property
    def entries(self) -> list[Keys]:
        """The map so far."""
        return list(self._map.values())

    def add_field(self, fields: Keys, name: str, keys: Keys, origin: Origin) -> str:
        """Returns the name that it got."""
        given = unused(name, fields)
        self.note_renamed(origin, name, given)
        self._lines.setdefault((origin.path, origin.file), origin.line)
        fields[given] = {key: value for key, value in keys.items() if value is not None}
        return given

    def require_room(self, entries: int, origin: Origin) -> None:
        if len(self._map) + entries > limits.IMPORTED_ENTRIES:
            limit = f"{limits.IMPORTED_ENTRIES:,} map entries, the limit for an imported source"
            raise SchemaError(
                [origin.problem(f"its array size (dim) would make more than {limit}")]
            )

    def place(
        self,
        name: str,
        address: int,
        layout: str,
        origin: Origin,
        *,
        extended: bool = False,
        mask: int | None = None,
    ) -> None:
        self.require_room(1, origin)
        given = name
        if name in self._map or name != layout:
            given = unused(name, _Either(self.layouts, self._map))
        self.note_renamed(origin, name, given)
        self._map[given] = {"name": given, "address": address, "layout": layout}
        if extended or mask is not None:
            self._map[given] |= {"extended": extended, "mask": mask}

    def add_group(
        self,
        name: str,
        address: int,
        description: str | None,
        interrupts: Mapping[str, int] | None = None,
    ) -> None:
        """It is kept if its name starts that of a map entry."""
        keys = {"description": description, "address": address, "interrupts": interrupts or None}
        self._groups.setdefault(name, keys)

    def add_stream(self, name: str, keys: Keys, origin: Origin) -> None:
        """`keys` are a stream's, as in a layout file. A fault in it is not repaired."""
        self._streams[name] = keys
        self._stream_origins[name] = origin

    def enum(self, pairs: Iterable[tuple[str, int]], type: IntType, origin: Origin) -> Keys | None:
        labels, _ = self.described_enum(((*pair, None) for pair in pairs), type, origin)
        return labels

    def described_enum(
        self, stated: Iterable[Label], type: IntType, origin: Origin
    ) -> tuple[Keys | None, Keys | None]:
        """A field's `enum` and `label_descriptions`."""
        labels: dict[str, int] = {}
        descriptions: dict[str, str] = {}
        for label, number, description in stated:
            if not is_cast_valid(number, type):
                self.warn(
                    origin, f"left out the label {label!r}: {shown(number)} does not fit {type}"
                )
                continue
            mended, why = _as_label(label, number)
            if labels.get(mended, number) != number:
                mended = unused(f"{mended.rstrip('_')}_{number}", labels)
                self.note(origin, f"the label {label!r} is used twice; {number} is now {mended!r}")
            elif why:
                message = f"the label {label!r} {why}; {number} is now {mended!r}"
                self._prefixed_labels[origin, label] = message
            labels[mended] = number
            if text := tidy(description):
                descriptions.setdefault(mended, text)
        return labels or None, descriptions or None

    def compiled(self) -> Compiled:
        """Whatever the compiler still refuses is mended or left out, until it refuses nothing."""
        self._note_prefixed_labels()
        # What passed in one round is not validated or compiled again in the next.
        validated: Keys = {}
        plans: dict[str, Plan] = {}
        while self.layouts:
            entries = [entry for entry in self._map.values() if entry["layout"] in self.layouts]
            layouts = {name: validated.get(name, keys) for name, keys in self.layouts.items()}
            data: Keys = {"layouts": layouts, "map": entries, "streams": self._streams}
            data["groups"] = self._groups_of(entries)
            if self.address_unit != DEFAULT_ADDRESS_UNIT:  # Else an including file may state it.
                data["address_unit"] = self.address_unit
            document, faults = validate(DocumentSchema, data)
            if document and not faults:
                validated = dict(document.layouts)
                compiled, faults = compile_document(document, plans)
                plans = compiled.plans
                if not faults:
                    return compiled._replace(
                        warnings=list(self._warnings),
                        omissions=self._omissions({name: self._origins[name] for name in plans}),
                        title=self.title,
                        files=tuple(self.files),
                        borrowed=frozenset(self.borrowed),
                    )
            # A stream's faults may only echo those of its layouts.
            outside_streams = [fault for fault in faults if fault.path[:1] != ("streams",)]
            for fault in outside_streams or faults:
                name = self._layout_at_fault(fault)
                validated.pop(name, None)
                with self.within(self._origins[name]):
                    self._repair(name, fault)
        raise SchemaError(
            [*file_error(self._first, "there is no layout in it").problems, *self._warnings]
        )

    def _groups_of(self, entries: list[Keys]) -> dict[str, Keys]:
        """Those that start an entry's name, and say more than the entries do."""
        pairs = ((entry["name"], entry["address"]) for entry in entries if self._groups)
        groups = {}
        for name, lowest in lowest_addresses(pairs).items():
            keys = self._groups.get(name, {})
            stated = {key: value for key, value in keys.items() if value is not None}
            if stated.get("address") == lowest:
                del stated["address"]
            groups[name] = stated
        return {name: keys for name, keys in groups.items() if keys}

    def _note_prefixed_labels(self) -> None:
        if self._prefixed_labels:
            (origin, _), message = next(iter(self._prefixed_labels.items()))
            if others := len(self._prefixed_labels) - 1:
                message += f", and {others:,} more got an underscore too"
            self.note(origin, message)

    def _layout_at_fault(self, fault: Fault) -> str:
        """A fault anywhere but in a layout is not repaired, and is raised."""
        message = f"{dotted(fault.path)}: {fault.message}".lstrip(": ")
        match fault.path:
            case ("layouts", name, *_):
                return str(name)
            case ("streams", name, *_):
                raise SchemaError([self._stream_origins[str(name)].problem(message)])
        raise file_error(self._first, message)

    def _repair(self, layout: str, fault: Fault) -> None:
        item = self._item_at(layout, list(fault.path[2:]))
        if item is None:
            return
        cause = fault.message.partition(";")[0]
        if fault.is_overlap:
            views = {field.get("view") for field in item.siblings.values()}
            item.keys["view"] = unused(item.name, views)
            self.note(item.origin, f"{cause}; it is now in a view of its own")
        elif item.faulty_key in _CALIBRATION_KEYS and item.faulty_key in item.keys:
            name, keys = uncalibrated(item.name, item.keys)
            name = unused(name, item.siblings)
            fields = [(name, keys) if n == item.name else (n, k) for n, k in item.siblings.items()]
            item.siblings.clear()
            item.siblings.update(fields)
            self.warn(item.origin, f"left out its {item.faulty_key}: {cause}; it is now {name!r}")
        elif item.faulty_key in _DISPENSABLE_KEYS and item.faulty_key in item.keys:
            del item.keys[item.faulty_key]
            self.warn(item.origin, f"left out its {item.faulty_key}: {cause}")
        else:
            del item.siblings[item.name]
            if self._states_access and layout in self.layouts:
                self.layouts[layout] |= LACKS_A_FIELD
            self.warn(item.origin, ": ".join(filter(None, ["left out", item.faulty_key, cause])))

    def _item_at(self, layout: str, path: list[Any]) -> _Item | None:
        """The layout, or its innermost field on `path`. None if it has been left out already."""
        if layout not in self.layouts:
            return None
        origin, siblings, name = self._origins[layout], self.layouts, layout
        keys = siblings[name]
        while len(path) >= 2 and path[0] == "fields":
            siblings, name, path = keys["fields"], str(path[1]), path[2:]
            if name not in siblings:
                return None
            keys, origin = siblings[name], origin.of(name)
            origin = origin._replace(line=self._lines.get((origin.path, origin.file), origin.line))
            if len(path) >= 3 and path[:2] == ["type", "fields"]:  # A layout written in place.
                keys, path = keys["type"], path[1:]
        return _Item(name, keys, siblings, origin, str(path[0]) if path else "")


class _Either:
    def __init__(self, *containers: Container[str]) -> None:
        self._containers = containers

    def __contains__(self, name: object) -> bool:
        return any(name in container for container in self._containers)


def _as_label(label: str, number: int) -> tuple[str, str]:
    """A label that the schema takes, and why it is not `label` itself."""
    try:
        return scalars.label(label), ""
    except ValueError:
        bare = label.strip().strip("_") or str(number)
        return f"_{bare}", "is empty, reads as a number or is reserved"
