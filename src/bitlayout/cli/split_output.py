"""The folder of tables that `split -o` writes. Needs the `arrow` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from bitlayout.captures.tables import Extra, Piece
from bitlayout.errors import LayoutError
from bitlayout.outputs.files import naming
from bitlayout.outputs.folders import output_folder
from bitlayout.rows.explode import exploded, list_columns
from bitlayout.rows.formats import Format
from bitlayout.rows.table_files import TableFiles
from bitlayout.streams.regrouping import Regrouper
from bitlayout.streams.scanning import Batch
from bitlayout.streams.stream import Stream, table_maker
from bitlayout.wording import shown, suggestion


class Output:
    """`explode` names the column that gets a row for each element, in the tables that have it."""

    def __init__(self, path: Path, files: TableFiles, explode: str | None) -> None:
        self.path, self.files, self._explode = path, files, explode

    def write(self, piece: Piece) -> None:
        name, table = piece
        if isinstance(name, Extra):
            self.files.write(name.value, table, reserved=True)
            return
        for rows in [table] if self._explode is None else exploded(table, self._explode):
            self.files.write(name, rows)

    @contextmanager
    def of_batches(self, stream: Stream, labels: bool) -> Iterator["BatchWriter"]:
        # The system's temporary folder may be in memory.
        with TemporaryFile(dir=self.files.folder) as scratch:
            writer = BatchWriter(self, stream, labels, scratch)
            yield writer
            writer.finish()


class BatchWriter:
    def __init__(self, output: Output, stream: Stream, labels: bool, scratch: IO[bytes]) -> None:
        self._output, self._maker = output, table_maker(stream, labels)
        self._regrouper = Regrouper(len(stream.schema.packets) + 1, scratch)

    def write(self, batch: Batch) -> None:
        with naming(self._output.path):
            batch = self._regrouper.without_rare(batch)
        for piece in self._maker.pieces(batch):
            self._output.write(piece)

    def finish(self) -> None:
        """Each rare packet's file is ended as the next begins, so few are open at once."""
        latest = None
        for batch in self._regrouper.rare():
            for name, table in self._maker.pieces(batch):
                if isinstance(name, Extra):
                    continue
                if latest not in (None, name):
                    self._output.files.finish(latest)
                self._output.write((name, table))
                latest = name


@contextmanager
def writing(path: Path, format: Format, explode: str | None) -> Iterator[Output]:
    reserved = [extra.value for extra in Extra]
    with output_folder(path) as folder, TableFiles(folder, format, reserved) as files:
        yield Output(path, files, explode)


def list_column(stream: Stream, name: str) -> str:
    """The column that `--explode` means. One packet that has it is enough."""
    maker, lists = table_maker(stream), list[str]()
    for packet in stream.schema.packets:
        lists += list_columns(maker.empty(packet).schema)
        if name in lists:
            return name
    if f"frame.{name}" in lists:
        return f"frame.{name}"
    hint = suggestion(name, dict.fromkeys(lists)) if lists else "none has any"
    raise LayoutError(f"no packet of {stream.name} has a list {shown(name)}; {hint}")
