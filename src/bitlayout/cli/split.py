"""The command that takes a capture or a CAN log to a table for each packet: `split`."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bitlayout.captures.tables import Extra, Piece
from bitlayout.cli import files, terminal
from bitlayout.cli.options import CheckOption, Checks, Errors
from bitlayout.cli.sources import Found, Options, find
from bitlayout.codec.catalog import Catalog
from bitlayout.errors import DecodeError, LayoutError
from bitlayout.extras import require
from bitlayout.outputs.files import STANDARD
from bitlayout.outputs.folders import output_folder
from bitlayout.rows.formats import Format
from bitlayout.streams.stream import Stream, splitting, table_maker
from bitlayout.wording import counted, listed

if TYPE_CHECKING:
    from bitlayout.rows.table_files import TableFiles

_ADVICE = "; --errors skip goes on past what is bad"


class TableFormat(StrEnum):
    PARQUET = "parquet"
    CSV = "csv"
    JSONL = "jsonl"


def split(
    source: Annotated[
        str, typer.Argument(help="SOURCE:STREAM; or SOURCE, if it has one stream or a CAN map.")
    ],
    file: Annotated[Path, typer.Argument(help="The capture or the log; - for standard input.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A new or empty folder. Without it, only count."),
    ] = None,
    format: Annotated[TableFormat, typer.Option(help="Of the files.")] = TableFormat.PARQUET,
    errors: Annotated[Errors, typer.Option(help="Stop at bad bytes, or go on.")] = Errors.RAISE,
    labels: Annotated[bool, typer.Option("--labels", help="Write enums as labels.")] = False,
    channel: Annotated[str | None, typer.Option(help="Only this bus of a CAN log.")] = None,
    check: CheckOption = Checks.DECLARED,
    options: Options = None,
) -> None:
    """Split a capture or a CAN log into a table for each packet."""
    if output == STANDARD:
        raise typer.BadParameter("-o names a folder, since each packet gets a file")
    found = find(source, options, whole=True)
    catalog = found.catalog(check.value)
    stream = _stream_of(found, catalog)
    found.warn_of_omissions()
    if stream and channel is not None:
        raise typer.BadParameter("--channel is only for a CAN log")
    if stream is None and file == STANDARD:
        raise typer.BadParameter("a CAN log must be a file, whose name tells its format")
    names = stream.schema.packets if stream else [entry.name for entry in catalog.schema.map]
    counts = _Counts()
    with _writing(output, Format(format)) as folder:
        if stream:
            _split_capture(stream, file, errors, labels, counts, folder)
        else:
            _split_log(catalog, file, errors, labels, channel, counts, folder)
    counts.show(names, folder)


def _stream_of(found: Found, catalog: Catalog) -> Stream | None:
    """None stands for the map, which is for a CAN log."""
    streams = catalog.streams
    if found.name is not None:
        return streams[found.name]
    if len(streams) > 1:
        raise LayoutError(
            f"{found.source} has several streams; add :NAME, which is {listed(streams)}"
        )
    if not streams and not catalog.schema.map:
        raise LayoutError(
            f"{found.source} has no stream, and no map of CAN messages; for a file of one "
            "layout's records, use `bitlayout decode --file`"
        )
    return next(iter(streams.values()), None)


def _split_capture(
    stream: Stream,
    path: Path,
    errors: Errors,
    labels: bool,
    counts: "_Counts",
    folder: "TableFiles | None",
) -> None:
    """It counts from the framer's numbers, so only a `folder` needs tables, or pyarrow."""
    maker = table_maker(stream, labels) if folder else None
    names: list[str | Extra] = [*stream.schema.packets, Extra.OTHERS]
    scanner = None  # Until the preamble has passed.
    try:
        with (
            files.opened(path) as file,
            terminal.with_progress(file, True) as watched,
            splitting(stream, watched, errors.value) as (scanner, batches),
        ):
            for batch in batches:
                counts.rows.update({names[kind]: count for kind, count in batch.counts().items()})
                counts.rows[Extra.REJECTS] += len(batch.rejects)
                counts.rejected_bytes += sum(reject.size for _, reject in batch.rejects)
                if maker and folder:
                    for piece in maker.pieces(batch):
                        _write(piece, folder)
    except DecodeError as error:
        if error.offset is None:
            raise
        can_skip = errors is Errors.RAISE and scanner is not None
        raise DecodeError(f"{path}: {error}{_ADVICE if can_skip else ''}") from None
    if scanner.doubt:
        terminal.warn(scanner.doubt)


def _split_log(
    catalog: Catalog,
    path: Path,
    errors: Errors,
    labels: bool,
    channel: str | None,
    counts: "_Counts",
    folder: "TableFiles | None",
) -> None:
    logs = require("bitlayout.can.logs", "can", "reading a CAN log")
    with (
        terminal.progress_bar(path.stat().st_size) as progress,
        warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught,
    ):
        pieces = logs.pieces(
            path, catalog, errors=errors.value, labels=labels, channel=channel, progress=progress
        )
        try:
            for name, table in pieces:
                counts.rows[name] += len(table)
                if folder:
                    _write((name, table), folder)
        except DecodeError as error:
            if error.offset is None or errors is Errors.SKIP:
                raise
            raise DecodeError(f"{error}{_ADVICE}") from None
    for warning in caught or ():
        terminal.warn(str(warning.message))


@contextmanager
def _writing(path: Path | None, format: Format) -> Iterator["TableFiles | None"]:
    if path is None:
        yield None
        return
    module = require("bitlayout.rows.table_files", "arrow", "writing tables")
    reserved = [extra.value for extra in Extra]
    with output_folder(path) as folder, module.TableFiles(folder, format, reserved) as opened:
        yield opened


def _write(piece: Piece, folder: "TableFiles") -> None:
    name, table = piece
    if isinstance(name, Extra):
        folder.write(name.value, table, reserved=True)
    else:
        folder.write(name, table)


@dataclass
class _Counts:
    rows: Counter[str | Extra] = field(default_factory=Counter)
    rejected_bytes: int = 0

    def show(self, order: Iterable[str], folder: "TableFiles | None") -> None:
        lines = []
        for name in order:
            if name in self.rows:
                path = folder.paths[name] if folder else None
                note = f"in {path.name}" if path and path.stem != name else ""
                lines.append([name, str(self.rows[name]), note])
        size = counted(self.rejected_bytes, "byte") if self.rejected_bytes else ""
        lines.append(["others", str(self.rows[Extra.OTHERS]), ""])
        lines.append(["rejects", str(self.rows[Extra.REJECTS]), size])
        terminal.table(["packet", "count", "note"], lines)
