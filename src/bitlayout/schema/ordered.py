"""Mappings whose order has a meaning: fields, labels and packets.

Each may also be a list of mappings with a `name`, which tools that sort keys leave alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from bitlayout.schema import scalars
from bitlayout.schema.faults import KeyPath
from bitlayout.wording import shown

_NAME_JSON = {"type": "string", "description": "Its name, where it is an item of a list."}

# For a model that may be an item of such a list.
LISTABLE = ConfigDict(json_schema_extra=lambda json: json["properties"].update(name=_NAME_JSON))


class BadItem(ValueError):
    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


@dataclass(frozen=True)
class MayBeListed:
    """Annotates a mapping. If its values are no mappings, an item holds one under `value_key`."""

    example: str
    value_key: str | None = None

    def as_mapping(self, items: Any) -> Any:
        if not isinstance(items, (list, tuple)):
            return items
        mapping = {}
        for index, item in enumerate(items):
            try:
                name, value = self._entry(item)
            except ValueError as error:
                raise BadItem(index, str(error)) from None
            if name in mapping:
                raise BadItem(index, f"duplicate name {name!r}; rename or remove one of the two")
            mapping[name] = value
        return mapping

    def _entry(self, item: Any) -> tuple[str, Any]:
        if not isinstance(item, Mapping) or "name" not in item:
            raise ValueError(f"{shown(item)} has no 'name'; write an item as in {self.example}")
        name = scalars.name(item["name"])
        keys = {key: value for key, value in item.items() if key != "name"}
        if self.value_key is None:
            return name, keys
        if list(keys) != [self.value_key]:
            raise ValueError(f"takes 'name' and {self.value_key!r} alone, as in {self.example}")
        return name, keys[self.value_key]

    def as_list(self, mapping: Mapping[str, Any]) -> list[dict[str, Any]]:
        return [
            {"name": name, **({self.value_key: value} if self.value_key else value)}
            for name, value in mapping.items()
        ]

    def __get_pydantic_core_schema__(self, kind: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self.as_mapping, handler(kind))

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        mapping = handler(schema)
        value = mapping["additionalProperties"]
        if self.value_key:
            properties = {"name": _NAME_JSON, self.value_key: value}
            item: dict[str, Any] = {
                "type": "object",
                "properties": properties,
                "required": list(properties),
            }
            item["additionalProperties"] = False
        else:
            item = {**value, "required": ["name"]}
            mapping["additionalProperties"] = {**value, "not": {"required": ["name"]}}
        return {"anyOf": [mapping, {"type": "array", "items": item}]}


FIELDS = MayBeListed("{name: a, width: 8}")
LABELS = MayBeListed("{name: OFF, value: 0}", value_key="value")
PACKETS = MayBeListed("{name: MY_PACKET, when: {id: 1}, body: my_body}")
BY_KEY = {"fields": FIELDS, "enum": LABELS, "packets": PACKETS}


def by_name(path: KeyPath, data: object) -> KeyPath:
    """A path into a source's `data` as the models know it: a listed item goes by its name."""
    steps: list[str | int] = []
    for step in path:
        if isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
            if steps and steps[-1] in BY_KEY and isinstance(data, Mapping):
                step = str(data.get("name", step))
        else:
            data = data.get(step) if isinstance(data, Mapping) else None
        steps.append(step)
    return tuple(steps)
