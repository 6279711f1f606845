"""The `decode` command."""

import io
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from bitlayout.cli import decode_sequences, files, pasted, tables, terminal, trees
from bitlayout.cli.decode_frames import FramePrinter, frames_in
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
from bitlayout.outputs.files import STANDARD, output_file
from bitlayout.rows.blocks import Block
from bitlayout.rows.formats import Format, delimiter_of
from bitlayout.rows.json_lines import json_lines
from bitlayout.rows.losses import Losses
from bitlayout.rows.values import as_label, change_values
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.tree_text import TreeOptions
from bitlayout.wording import printable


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
    as_rows = (
        any(option is not None for option in (file, output, offset, stride, count))
        or bool(fields)
        or errors is Errors.SKIP
        or format in (Format.CSV, Format.PARQUET)
    )
    if format is Format.PARQUET and files.is_terminal(output):
        raise typer.BadParameter("Parquet is no text; name a file with -o")

    found = find(layout, options)
    found.warn_of_omissions()
    if (found.name or not values) and (frames_of := found.stream(check.value)):
        for_layouts = {"--words": words, "--fields": fields, "--raw": raw, "--diagram": diagram}
        for_layouts |= {"--describe": describe, "--hide-reset": hide_reset}
        for_layouts |= {"--offset": offset is not None, "--stride": stride is not None}
        refuse_for_a_stream(for_layouts)
        if format in (Format.CSV, Format.PARQUET):
            raise typer.BadParameter("frames are lines or JSON; `bitlayout split` makes tables")
        if count is not None and count < 0:
            raise typer.BadParameter("--count can't be negative")
        source = file or pasted.memory(memory or " ".join(values or ()))
        printer = FramePrinter(frames_of, format is not Format.TABLE, not no_labels)
        with closing(frames_in(frames_of, source, errors is Errors.SKIP)) as frames:
            printer.write(frames, count, output, [*found.files, file] if file else found.files)
        return
    loose = codec_of(found, raw)
    engine = any_engine_of(loose)
    if isinstance(engine, SequenceEngine):
        fixed_only = {"--words": words, "--diagram": diagram, "--hide-reset": hide_reset}
        for flag in (flag for flag, is_given in fixed_only.items() if is_given):
            found.fixed_codec(flag)
        if stride is not None:
            found.fixed_codec("--stride")
        records = [] if file else [pasted.memory(memory or " ".join(values or ()))]
    else:
        records = _pasted_records(loose, values or [], words, memory)

    if isinstance(engine, SequenceEngine) and format is Format.TABLE:
        names = decode_sequences.known_fields(engine, _field_names(loose, fields or []))
        tree = TreeOptions(not no_labels, describe, whole, names)
        with trees.contents_of(file) if file else nullcontext(records[0]) as data:
            if file or offset is not None or count is not None:
                traces = trees.records_in(engine, data, offset or 0, count, check.value)
            else:
                traces = iter([trees.one_record(engine, data, check.value)])
            inputs = [*found.files, file] if file else found.files
            is_sound = decode_sequences.write_trees(traces, tree, output, inputs)
        raise typer.Exit(0 if is_sound else 1)
    if as_rows or format is not Format.TABLE:
        _refuse_screen_flags(diagram, describe, hide_reset)
    if isinstance(engine, SequenceEngine) and not as_rows:
        trace = trees.one_record(engine, records[0], check.value)
        raise typer.Exit(0 if decode_sequences.print_json(engine, trace, not no_labels) else 1)
    if not as_rows:
        shown = tables.TableOptions(not no_labels, describe, hide_reset)
        passed = [_show(loose, data, check, format, shown, diagram) for data in records]
        if format is not Format.TABLE:
            _warn_of_losses(loose, records)
        raise typer.Exit(0 if all(passed) else 1)

    # These bring NumPy, which takes longer to load than one record takes to show.
    from bitlayout.cli.row_writers import write_rows
    from bitlayout.rows.cutting import Spacing
    from bitlayout.rows.decoding import Decoder

    with (
        files.opened(file) if file else io.BytesIO(b"".join(records)) as stream,
        terminal.with_progress(stream, bool(file) and not files.is_terminal(output)) as watched,
    ):
        codec = codec_of(found, raw, check)
        choices: dict[str, Any] = {
            "fields": _field_names(loose, fields) if fields else None,
            "labels": not no_labels,
            "skip": errors is Errors.SKIP,
        }
        decoder: Any
        if isinstance(checked := any_engine_of(codec), SequenceEngine):
            from bitlayout.rows.sequences.decoding import SequenceDecoder

            place = offset or 0, count
            decoder = SequenceDecoder(codec, checked, watched, place, terminal.warn, **choices)
        else:
            spacing = Spacing.checked(loose.plan, offset or 0, stride, count)
            decoder = Decoder(codec, watched, spacing, terminal.warn, **choices)
        with output_file(output, [*found.files, file] if file else found.files) as target:
            write_rows(decoder, target, format, delimiter_of(output))


def _refuse_screen_flags(diagram: bool, describe: bool, hide_reset: bool) -> None:
    flags = {
        "--diagram draws": diagram,
        "--describe shows": describe,
        "--hide-reset shows": hide_reset,
    }
    for words, is_given in flags.items():
        if is_given:
            raise typer.BadParameter(f"{words} a number or --bytes on the screen, and nothing else")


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


def _field_names(codec: Codec[Any], options: list[str]) -> list[str]:
    """A field's own name may hold a comma."""
    lists = ([option] if option in codec.schema.fields else option.split(",") for option in options)
    return [name.strip() for names in lists for name in names]


def _show(
    codec: Codec[Any],
    data: bytes,
    check: Checks,
    format: Format,
    options: tables.TableOptions,
    diagram: bool,
) -> bool:
    """False if the record breaks a constraint."""
    plan, image = codec.plan, engine_of(codec).image_of(codec.unpack(data))
    faults = list(violations(plan, image, check.value))
    if format is Format.TABLE:
        print(printable(plan.name), "=", captions.number_text(plan, plan.shape.number(image)))
        if diagram:
            print(*text_diagram(plan, terminal.width(), image, options.labels), sep="\n")
        tables.record_table(plan, image, faults, options)
    else:
        rows = [codec.unpack_dict(data)]
        if options.labels:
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
