"""Pieces of Python source that the classes of both kinds of layout share."""

import keyword
import re
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

from bitlayout.exporters.documents import stated_keys
from bitlayout.exporters.identifiers import identifiers

_NOT_MEMBERS = {*dir(int), "is_integer", "name", "value"}


class Source(str):
    """Text that is written as it is."""

    def __repr__(self) -> str:
        return str(self)


def members_of(labels: Iterable[str]) -> dict[str, str]:
    """Each label's name in its enum."""
    return identifiers(
        # Enum gives names that start with an underscore meanings of its own.
        {
            label: label if re.match("[A-Za-z]", label) else f"n_{label.lstrip('_')}"
            for label in labels
        },
        lambda name: keyword.iskeyword(name) or name in _NOT_MEMBERS,
    )


def as_mapping(model: BaseModel) -> dict[str, Any]:
    return {
        key: as_mapping(value) if isinstance(value, BaseModel) else value
        for key, value in stated_keys(model).items()
    }


def keywords(keys: dict[str, Any]) -> list[str]:
    return [f"{key}={value!r}" for key, value in keys.items()]
