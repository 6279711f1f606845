"""The command that takes a capture or a CAN log to a table for each packet: `split`."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bitlayout.captures.tables import Extra, Piece, reject_table
from bitlayout.cli import terminal
from bitlayout.cli.capture_input import CaptureInput, capture_input
from bitlayout.cli.decode_frames import SKIP_ADVICE
from bitlayout.cli.options import CheckOption, Checks, Errors
from bitlayout.cli.sources import Found, Options, find
from bitlayout.codec.catalog import Catalog
from bitlayout.errors import DecodeError, LayoutError
from bitlayout.extras import require
from bitlayout.outputs.files import STANDARD
from bitlayout.outputs.folders import output_folder
from bitlayout.rows.formats import Format
from bitlayout.streams.stream import Stream, splitting, table_maker
from bitlayout.wording import counted, listed, shown, suggestion

if TYPE_CHECKING:
    from bitlayout.rows.table_files import TableFiles

# A live input is scanned this often, so that bad bytes are not first noticed hours later.
_LIVE_WINDOW_SECONDS = 1.0

_Write = Callable[[Piece], None]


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
        explode = _list_column(stream, explode)
    names = stream.schema.packets if stream else [entry.name for entry in catalog.schema.map]
    counts = _Counts()
    with ExitStack() as stack:
        # The input is closed last, so that another Ctrl-C can't spoil the files as they are ended.
        capture = stream and stack.enter_context(capture_input(file, _LIVE_WINDOW_SECONDS))
        folder = stack.enter_context(_writing(output, Format(format)))
        write = partial(_write, folder, explode) if folder else None
        if stream and capture:
            _split_capture(stream, capture, file, errors, labels, counts, write)
        else:
            _split_log(catalog, file, errors, labels, channel, counts, write)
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


def _list_column(stream: Stream, name: str) -> str:
    """The column that `--explode` means. One packet that has it is enough."""
    list_columns = require("bitlayout.rows.explode", "arrow", "writing tables").list_columns
    maker, lists = table_maker(stream), list[str]()
    for packet in stream.schema.packets:
        lists += list_columns(maker.empty(packet).schema)
        if name in lists:
            return name
    if f"frame.{name}" in lists:
        return f"frame.{name}"
    hint = suggestion(name, dict.fromkeys(lists)) if lists else "none has any"
    raise LayoutError(f"no packet of {stream.name} has a list {shown(name)}; {hint}")


def _split_capture(
    stream: Stream,
    capture: CaptureInput,
    path: Path,
    errors: Errors,
    labels: bool,
    counts: "_Counts",
    write: _Write | None,
) -> None:
    """It counts from the framer's numbers, so only `write` needs tables, or pyarrow."""
    maker = table_maker(stream, labels) if write else None
    names: list[str | Extra] = [*stream.schema.packets, Extra.OTHERS]
    scanner = None  # Until the preamble has passed.
    try:
        with (
            terminal.progress_bar(capture.size) as capture.on_progress,
            splitting(stream, capture, errors.value, gathers=False) as (scanner, batches),
        ):
            for batch in batches:
                counts.rows.update({names[kind]: count for kind, count in batch.counts().items()})
                counts.rows[Extra.REJECTS] += len(batch.rejects)
                counts.rejected_bytes += sum(reject.size for _, reject in batch.rejects)
                if maker and write:
                    for piece in maker.pieces(batch):
                        write(piece)
    except DecodeError as error:
        if error.offset is None:
            raise
        if not (scanner and (reject := capture.cut_by_interrupt(error))):
            can_skip = errors is Errors.RAISE and scanner is not None
            raise DecodeError(f"{path}: {error}{SKIP_ADVICE if can_skip else ''}") from None
        counts.rows[Extra.REJECTS] += 1
        counts.rejected_bytes += reject.size
        if write:
            write((Extra.REJECTS, reject_table([reject])))
    if scanner.doubt:
        terminal.warn(scanner.doubt)


def _split_log(
    catalog: Catalog,
    path: Path,
    errors: Errors,
    labels: bool,
    channel: str | None,
    counts: "_Counts",
    write: _Write | None,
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
                if write:
                    write((name, table))
        except DecodeError as error:
            if error.offset is None or errors is Errors.SKIP:
                raise
            raise DecodeError(f"{error}{SKIP_ADVICE}") from None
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


def _write(folder: "TableFiles", explode: str | None, piece: Piece) -> None:
    name, table = piece
    if isinstance(name, Extra):
        folder.write(name.value, table, reserved=True)
    elif explode is None:
        folder.write(name, table)
    else:
        from bitlayout.rows.explode import exploded  # Brings pyarrow, which is optional.

        for rows in exploded(table, explode):
            folder.write(name, rows)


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
