"""A MAVLink dialect: a layout for each message, and the streams `mavlink` and `tlog`."""

from pathlib import Path

from bitlayout.importers.imported import Imported, Keys, Origin, tidy
from bitlayout.importers.mavlink.dialect import Enum, attribute, child_text, enums_of, files_of
from bitlayout.importers.mavlink.frames import add_streams
from bitlayout.importers.mavlink.messages import VERSION_TYPE, Field, Message, message_of
from bitlayout.numeric import IntType, is_cast_valid

_FLOATS = {"float": "float32", "double": "float64"}
_USUAL_VERSION = "3"


def read(paths: list[Path]) -> Imported:
    imported, files = Imported(paths), files_of(paths)
    imported.files += [file.path for file in files if file.path not in paths]
    enums = enums_of(files, imported)
    by_id: dict[int, Message] = {}
    by_name: dict[str, Message] = {}
    bodies = {}
    for file in files:
        layouts = _Layouts(imported, enums, child_text(file.root, "version") or _USUAL_VERSION)
        for element, origin in file.elements("messages", "message"):
            with imported.leaving_out(origin):
                message = message_of(element, origin)
                if first := by_id.get(message.id) or by_name.get(message.name):
                    place = f"{first.name} at {first.origin.file}:{first.origin.line}"
                    raise ValueError(f"it has the id or the name of {place}")
                by_id[message.id] = by_name[message.name] = message
                if message.size:
                    bodies[message.name] = layouts.add(message)
    add_streams(imported, list(by_id.values()), bodies, Origin("", str(paths[0])))
    return imported


class _Layouts:
    """Makes those of one file's messages."""

    def __init__(self, imported: Imported, enums: dict[str, Enum], version: str) -> None:
        self._imported, self._enums, self._version = imported, enums, version

    def add(self, message: Message) -> str:
        fields: Keys = {}
        start = 0
        for field in (*message.base_fields, *message.extensions):
            origin = message.origin.of(field.name, field.element.sourceline)
            # Each states its place, so that none moves if the compiler refuses another.
            keys = {"at": 8 * start, **self._keys(field, message, origin)}
            self._imported.add_field(fields, field.name, keys, origin)
            start += field.size
        layout = {"description": tidy(message.description), "width": 8 * start, "fields": fields}
        return self._imported.add_layout(message.name, layout, message.origin)

    def _keys(self, field: Field, message: Message, origin: Origin) -> Keys:
        element = field.element
        keys: Keys = {"description": tidy(*element.itertext())}
        if field.type == "char":
            # The extended parameter protocol sends binary values as chars, zeros and all.
            is_binary = message.name.startswith("PARAM_EXT_") and field.name == "param_value"
            encoding = None if is_binary else "nul_terminated"
            return keys | {"type": "text", "width": 8 * field.size, "encoding": encoding}
        # Values stay as they were sent, so a multiplier is a part of the unit.
        unit = tidy(attribute(element, "multiplier"), attribute(element, "units"))
        keys |= {"count": field.length, "unit": unit}
        if field.type in _FLOATS:
            return keys | {"type": _FLOATS[field.type]}
        type = IntType(8 * field.element_size, field.type.startswith("int"))
        keys |= {"type": "int" if type.signed else "uint", "width": type.bits}
        if attribute(element, "type") == VERSION_TYPE:
            keys["default"] = self._version
        if name := attribute(element, "enum"):
            with self._imported.leaving_out(origin, "enum"):
                keys |= self._meanings(name, field, type, origin)
        return keys

    def _meanings(self, name: str, field: Field, type: IntType, origin: Origin) -> Keys:
        if name not in self._enums:
            raise ValueError(f"no file of the dialect declares {name}")
        enum = self._enums[name]
        # Fields of several widths share an enum, and each holds only the entries that fit it.
        labels = [label for label in enum.labels if is_cast_valid(label[1], type)]
        if enum.is_bitmask or attribute(field.element, "display") == "bitmask":
            flags = ", ".join(f"{value:#x} {label}" for label, value, _ in labels)
            description = tidy(*field.element.itertext(), flags and f"Flags: {flags}.")
            return {"display": "hex", "description": description}
        numbers, descriptions = self._imported.described_enum(labels, type, origin)
        return {"enum": numbers, "label_descriptions": descriptions}
