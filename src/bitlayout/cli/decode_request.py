"""The arguments of `decode`, and what follows from them for any kind of layout."""

from dataclasses import dataclass
from pathlib import Path

import typer

from bitlayout.cli import pasted
from bitlayout.cli.options import Checks
from bitlayout.cli.sources import Found
from bitlayout.rows.formats import Format
from bitlayout.schema.layouts import LayoutSchema


@dataclass(frozen=True, kw_only=True)
class DecodeRequest:
    found: Found
    values: list[str]
    words: bool
    memory: str | None
    file: Path | None
    offset: int | None
    stride: int | None
    count: int | None
    fields: list[str]
    format: Format
    output: Path | None
    skips: bool
    raw: bool
    labels: bool
    diagram: bool
    describe: bool
    hide_reset: bool
    whole: bool
    check: Checks

    @property
    def inputs(self) -> list[Path]:
        """Every file that is read, so that the output replaces none."""
        return [*self.found.files, self.file] if self.file else self.found.files

    @property
    def wants_rows(self) -> bool:
        """Whether records go out as rows, and are not shown one by one."""
        of_many = (self.file, self.output, self.offset, self.stride, self.count)
        return (
            any(option is not None for option in of_many)
            or bool(self.fields)
            or self.skips
            or self.format in (Format.CSV, Format.PARQUET)
        )

    def pasted_bytes(self) -> bytes:
        """For what has no integer, the values are hex bytes too."""
        return pasted.memory(self.memory or " ".join(self.values))

    def field_names(self, schema: LayoutSchema) -> list[str]:
        """A field's own name may hold a comma."""
        lists = ([text] if text in schema.fields else text.split(",") for text in self.fields)
        return [name.strip() for names in lists for name in names]

    def refuse_screen_flags(self) -> None:
        flags = {
            "--diagram draws": self.diagram,
            "--describe shows": self.describe,
            "--hide-reset shows": self.hide_reset,
        }
        for words, is_given in flags.items():
            if is_given:
                message = f"{words} a number or --bytes on the screen, and nothing else"
                raise typer.BadParameter(message)
