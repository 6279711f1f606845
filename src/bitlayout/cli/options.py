"""Options that the commands for records share."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from bitlayout.cli.sources import Found
from bitlayout.codec.codec import Codec
from bitlayout.rows.formats import BY_EXTENSION, Format


class Checks(StrEnum):
    DECLARED = "declared"
    STRICT = "strict"
    NONE = "none"


class Errors(StrEnum):
    RAISE = "raise"
    SKIP = "skip"


CheckOption = Annotated[Checks, typer.Option(help="What a record must satisfy.")]
RawOption = Annotated[
    bool, typer.Option("--raw", help="Stored numbers, with no scale, label or encoding.")
]


def format_of(path: Path) -> Format:
    format = BY_EXTENSION.get(path.suffix.lower())
    if format is None:
        raise typer.BadParameter(
            f"the name {path} shows no format; add --format jsonl, csv or parquet"
        )
    return format


def refuse_for_a_stream(flags: Mapping[str, object]) -> None:
    """`flags` says whether each was given."""
    for flag in filter(flags.get, flags):
        raise typer.BadParameter(f"{flag} is for a layout, and this is a stream")


def codec_of(found: Found, raw: bool, check: Checks = Checks.NONE) -> Codec[Any]:
    codec = found.codec(check.value)
    return codec.raw if raw else codec
