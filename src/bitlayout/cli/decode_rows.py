"""What `decode` does with many records: a row for each."""

import io
from typing import IO, TYPE_CHECKING

from bitlayout.cli import files, terminal
from bitlayout.cli.decode_request import DecodeRequest
from bitlayout.cli.options import codec_of
from bitlayout.cli.row_writers import write_rows
from bitlayout.codec.codec import any_engine_of
from bitlayout.engines.python import PythonEngine
from bitlayout.outputs.files import output_file
from bitlayout.rows.cutting import Spacing
from bitlayout.rows.decoding import Decoder
from bitlayout.rows.formats import delimiter_of

if TYPE_CHECKING:
    from bitlayout.rows.sequences.decoding import SequenceDecoder


def decode_rows(request: DecodeRequest, pasted: bytes) -> None:
    """From the request's file, or else from `pasted`."""
    file, output = request.file, request.output
    with (
        files.opened(file) if file else io.BytesIO(pasted) as stream,
        terminal.with_progress(stream, bool(file) and not files.is_terminal(output)) as watched,
    ):
        decoder = _decoder(request, watched)
        with output_file(output, request.inputs) as target:
            write_rows(decoder, target, request.format, delimiter_of(output))


def _decoder(request: DecodeRequest, stream: IO[bytes]) -> "Decoder | SequenceDecoder":
    codec = codec_of(request.found, request.raw, request.check)
    fields = request.field_names(codec.schema) or None
    offset, labels, skip = request.offset or 0, request.labels, request.skips
    if isinstance(engine := any_engine_of(codec), PythonEngine):
        spacing = Spacing.checked(codec.plan, offset, request.stride, request.count)
        return Decoder(
            codec, stream, spacing, terminal.warn, fields=fields, labels=labels, skip=skip
        )
    from bitlayout.rows.sequences.decoding import SequenceDecoder

    place = offset, request.count
    return SequenceDecoder(
        codec, engine, stream, place, terminal.warn, fields=fields, labels=labels, skip=skip
    )
