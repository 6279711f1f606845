"""The `decode` command."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bitlayout.cli import files, pasted, tables, terminal
from bitlayout.cli.decode_request import DecodeRequest
from bitlayout.cli.options import (
    CheckOption,
    Checks,
    Errors,
    RawOption,
    codec_of,
    format_of,
    refuse_for_a_stream,
)
from bitlayout.cli.sources import LayoutArgument, Options, find
from bitlayout.codec.codec import Codec, any_engine_of, engine_of
from bitlayout.compiler.leaves import leaves
from bitlayout.diagrams import captions
from bitlayout.diagrams.text import text_diagram
from bitlayout.engines.checks import stray_bits, violations
from bitlayout.engines.python import PythonEngine
from bitlayout.outputs.files import STANDARD
from bitlayout.rows.blocks import Block
from bitlayout.rows.formats import Format
from bitlayout.rows.json_lines import json_lines
from bitlayout.rows.losses import Losses
from bitlayout.rows.values import as_label, change_values
from bitlayout.wording import printable

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine
    from bitlayout.streams.stream import Stream


def _size_option(help: str) -> Any:
    return typer.Option(metavar="N", parser=pasted.integer, help=help)


def decode(
    layout: LayoutArgument,
    values: Annotated[
        list[str] | None, typer.Argument(help="The record's integer, or several.")
    ] = None,
    words: Annotated[
        bool,
        typer.Option("--words", help="The values are 32- or 64-bit hex words, in memory order."),
    ] = False,
    memory: Annotated[
        str | None, typer.Option("--bytes", help="Hex bytes, in memory order.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="A file of records; - for standard input.")
    ] = None,
    offset: Annotated[int | None, _size_option("Bytes before the first record.")] = None,
    stride: Annotated[int | None, _size_option("Bytes from one record to the next.")] = None,
    count: Annotated[int | None, _size_option("How many records to read.")] = None,
    fields: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Only these fields.")
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="By default, from the output's name.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write.")
    ] = None,
    errors: Annotated[
        Errors, typer.Option(help="Stop at a bad record, or leave it out and count it.")
    ] = Errors.RAISE,
    raw: RawOption = False,
    no_labels: Annotated[bool, typer.Option("--no-labels", help="Enums as numbers.")] = False,
    diagram: Annotated[bool, typer.Option("--diagram", help="Draw the values in place.")] = False,
    describe: Annotated[
        bool, typer.Option("--describe", help="Show each field's access and description.")
    ] = False,
    hide_reset: Annotated[
        bool, typer.Option("--hide-reset", help="Leave out the fields that are at reset.")
    ] = False,
    whole: Annotated[
        bool, typer.Option("--all", help="Cut nothing short in the tree of a sequential record.")
    ] = False,
    check: CheckOption = Checks.DECLARED,
    options: Options = None,
) -> None:
    """Show the fields of a number, bytes, or each record or frame in a file."""
    if [bool(values), memory is not None, file is not None].count(True) != 1:
        raise typer.BadParameter("give exactly one of a number, --words, --bytes and --file")
    if words and not values:
        raise typer.BadParameter("--words needs the words, and goes with no --bytes or --file")
    format = format or (format_of(output) if output and output != STANDARD else Format.TABLE)
    if format is Format.PARQUET and files.is_terminal(output):
        raise typer.BadParameter("Parquet is no text; name a file with -o")

    found = find(layout, options)
    found.warn_of_omissions()
    request = DecodeRequest(
        found=found,
        values=values or [],
        words=words,
        memory=memory,
        file=file,
        offset=offset,
        stride=stride,
        count=count,
        fields=fields or [],
        format=format,
        output=output,
        skips=errors is Errors.SKIP,
        raw=raw,
        labels=not no_labels,
        diagram=diagram,
        describe=describe,
        hide_reset=hide_reset,
        whole=whole,
        check=check,
    )
    # Each way imports what only it needs, which takes longer to load than a register to show.
    if (found.name or not values) and (stream := found.stream(check.value)):
        _decode_frames(request, stream)
        return
    loose = codec_of(found, raw)
    if isinstance(engine := any_engine_of(loose), PythonEngine):
        is_sound = _decode_fixed(request, loose)
    else:
        is_sound = _decode_sequential(request, engine)
    raise typer.Exit(0 if is_sound else 1)


def _decode_frames(request: DecodeRequest, stream: "Stream") -> None:
    from bitlayout.cli.decode_frames import FramePrinter, frames_in

    refuse_for_a_stream(
        {
            "--words": request.words,
            "--fields": request.fields,
            "--raw": request.raw,
            "--diagram": request.diagram,
            "--describe": request.describe,
            "--hide-reset": request.hide_reset,
            "--offset": request.offset is not None,
            "--stride": request.stride is not None,
        }
    )
    if request.format in (Format.CSV, Format.PARQUET):
        raise typer.BadParameter("frames are lines or JSON; `bitlayout split` makes tables")
    if request.count is not None and request.count < 0:
        raise typer.BadParameter("--count can't be negative")
    source = request.file or request.pasted_bytes()
    printer = FramePrinter(stream, request.format is not Format.TABLE, request.labels)
    with closing(frames_in(stream, source, request.skips)) as frames:
        printer.write(frames, request.count, request.output, request.inputs)


def _decode_sequential(request: DecodeRequest, loose: "SequenceEngine") -> bool:
    """False if a record is bad."""
    from bitlayout.cli import decode_sequences

    fixed_only = {
        "--words": request.words,
        "--diagram": request.diagram,
        "--hide-reset": request.hide_reset,
        "--stride": request.stride is not None,
    }
    for flag, is_given in fixed_only.items():
        if is_given:
            request.found.fixed_codec(flag)  # Raises, and names the flag.
    data = b"" if request.file else request.pasted_bytes()
    if request.format is Format.TABLE:
        return decode_sequences.write_trees(request, loose, data)
    request.refuse_screen_flags()
    if not request.wants_rows:
        return decode_sequences.print_json(request, loose, data)
    from bitlayout.cli.decode_rows import decode_rows

    decode_rows(request, data)
    return True


def _decode_fixed(request: DecodeRequest, loose: Codec[Any]) -> bool:
    """False if a record that is shown breaks a constraint."""
    records = _pasted_records(loose, request.values, request.words, request.memory)
    if request.wants_rows or request.format is not Format.TABLE:
        request.refuse_screen_flags()
    if request.wants_rows:
        from bitlayout.cli.decode_rows import decode_rows

        decode_rows(request, b"".join(records))
        return True
    passed = [_show(request, loose, data) for data in records]
    if request.format is not Format.TABLE:
        _warn_of_losses(loose, records)
    return all(passed)


def _pasted_records(
    codec: Codec[Any], values: list[str], words: bool, memory: str | None
) -> list[bytes]:
    if words:
        return pasted.records_in_words(codec.plan, values)
    if memory is None:
        other_choice = ", or give it to --bytes for bytes in memory order, or to --words"
        return [bytes(codec.from_int(pasted.number(value, other_choice))) for value in values]
    data = pasted.memory(memory)
    # In big-endian memory, words and bytes are printed alike.
    if pasted.looks_like_words(memory) and codec.plan.shape.byte_order == "little":
        terminal.warn(
            "these are read as bytes in memory order, but look like words; "
            "if a log printed them as words, use --words"
        )
    return [data]


def _show(request: DecodeRequest, codec: Codec[Any], data: bytes) -> bool:
    """False if the record breaks a constraint."""
    plan, image = codec.plan, engine_of(codec).image_of(codec.unpack(data))
    faults = list(violations(plan, image, request.check.value))
    if request.format is Format.TABLE:
        print(printable(plan.name), "=", captions.number_text(plan, plan.shape.number(image)))
        if request.diagram:
            print(*text_diagram(plan, terminal.width(), image, request.labels), sep="\n")
        options = tables.TableOptions(request.labels, request.describe, request.hide_reset)
        tables.record_table(plan, image, faults, options)
    else:
        rows = [codec.unpack_dict(data)]
        if request.labels:
            change_values(rows, set(plan.fields), as_label)
        print(json_lines(rows), end="")
    if (stray := stray_bits(plan, image)) and stray not in faults:
        tables.complain_of("warning", [stray])
    tables.complain_of("error", faults)
    return not faults


def _warn_of_losses(codec: Codec[Any], records: list[bytes]) -> None:
    losses = Losses(codec, list(leaves(codec.plan)), terminal.warn, watch_undeclared=False)
    block = Block(b"".join(records), codec.size, codec.size, range(len(records)))
    losses.in_text(block, list(map(codec.unpack_dict, records)))
