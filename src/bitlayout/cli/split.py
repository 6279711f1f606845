"""The command that takes a capture or a CAN log to a table for each packet: `split`."""

import warnings
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated

import typer

from bitlayout.captures.tables import Extra, Reject, reject_table
from bitlayout.cli import terminal
from bitlayout.cli.capture_input import CaptureInput, capture_input
from bitlayout.cli.decode_frames import SKIP_ADVICE
from bitlayout.cli.options import CheckOption, Checks, Errors
from bitlayout.cli.sources import Found, Options, find
from bitlayout.codec.catalog import Catalog
from bitlayout.errors import DecodeError, LayoutError
from bitlayout.extras import require
from bitlayout.outputs.files import STANDARD
from bitlayout.rows.formats import Format
from bitlayout.streams.stream import Stream, splitting
from bitlayout.wording import counted, listed

if TYPE_CHECKING:
    from bitlayout.cli.split_output import BatchWriter, Output

# A live input is scanned this often, so that bad bytes are not first noticed hours later.
_LIVE_WINDOW_SECONDS = 1.0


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
    explode: Annotated[
        str | None,
        typer.Option(metavar="FIELD", help="Write a row for each element of this list."),
    ] = None,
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
    if explode is not None:
        if not (stream and output):
            raise typer.BadParameter("--explode is for the tables that -o makes of a capture")
        explode = _output_module().list_column(stream, explode)
    names = stream.schema.packets if stream else [entry.name for entry in catalog.schema.map]
    counts = _Counts()
    with ExitStack() as stack:
        # The input is closed last, so that another Ctrl-C can't spoil the files as they are ended.
        capture = stream and stack.enter_context(capture_input(file, _LIVE_WINDOW_SECONDS))
        folder: Output | None = None
        if output:
            folder = stack.enter_context(_output_module().writing(output, Format(format), explode))
        if stream and capture:
            writer = stack.enter_context(folder.of_batches(stream, labels)) if folder else None
            if (cut := _split_capture(stream, capture, file, errors, counts, writer)) and folder:
                folder.write((Extra.REJECTS, reject_table([cut])))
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


def _output_module() -> ModuleType:
    return require("bitlayout.cli.split_output", "arrow", "writing tables")


def _split_capture(
    stream: Stream,
    capture: CaptureInput,
    path: Path,
    errors: Errors,
    counts: "_Counts",
    writer: "BatchWriter | None",
) -> Reject | None:
    """Returns the frame that Ctrl-C cut, unless that is among the batches' rejects.

    It counts from the framer's numbers, so only a `writer` needs tables, or pyarrow.
    """
    names: list[str | Extra] = [*stream.schema.packets, Extra.OTHERS]
    scanner = cut = None  # There is no scanner until the preamble has passed.
    try:
        with (
            terminal.progress_bar(capture.size) as capture.on_progress,
            splitting(stream, capture, errors.value, gathers=False) as (scanner, batches),
        ):
            for batch in batches:
                counts.rows.update({names[kind]: count for kind, count in batch.counts().items()})
                counts.add_rejects([reject for _, reject in batch.rejects])
                if writer:
                    writer.write(batch)
    except DecodeError as error:
        if error.offset is None:
            raise
        if not (scanner and (cut := capture.cut_by_interrupt(error))):
            can_skip = errors is Errors.RAISE and scanner is not None
            raise DecodeError(f"{path}: {error}{SKIP_ADVICE if can_skip else ''}") from None
        counts.add_rejects([cut])
    if scanner.doubt:
        terminal.warn(scanner.doubt)
    return cut


def _split_log(
    catalog: Catalog,
    path: Path,
    errors: Errors,
    labels: bool,
    channel: str | None,
    counts: "_Counts",
    folder: "Output | None",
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
                    folder.write((name, table))
        except DecodeError as error:
            if error.offset is None or errors is Errors.SKIP:
                raise
            raise DecodeError(f"{error}{SKIP_ADVICE}") from None
    for warning in caught or ():
        terminal.warn(str(warning.message))


@dataclass
class _Counts:
    rows: Counter[str | Extra] = field(default_factory=Counter)
    rejected_bytes: int = 0

    def add_rejects(self, rejects: list[Reject]) -> None:
        self.rows[Extra.REJECTS] += len(rejects)
        self.rejected_bytes += sum(reject.size for reject in rejects)

    def show(self, order: Iterable[str], folder: "Output | None") -> None:
        lines = []
        for name in order:
            if name in self.rows:
                path = folder.files.paths[name] if folder else None
                note = f"in {path.name}" if path and path.stem != name else ""
                lines.append([name, str(self.rows[name]), note])
        size = counted(self.rejected_bytes, "byte") if self.rejected_bytes else ""
        lines.append(["others", str(self.rows[Extra.OTHERS]), ""])
        lines.append(["rejects", str(self.rows[Extra.REJECTS]), size])
        terminal.table(["packet", "count", "note"], lines)
