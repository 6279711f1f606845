"""The `encode` command."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bitlayout.cli import files, pasted, tables, terminal
from bitlayout.cli.options import (
    CheckOption,
    Checks,
    RawOption,
    codec_of,
    format_of,
    refuse_for_a_stream,
)
from bitlayout.cli.row_readers import records_in
from bitlayout.cli.sources import LayoutArgument, Options, find
from bitlayout.codec.codec import Codec, any_engine_of, engine_of
from bitlayout.compiler.access import WriteBack, behaviour_of
from bitlayout.engines.python import PythonEngine
from bitlayout.errors import EncodeError
from bitlayout.outputs.files import STANDARD, is_standard_output, output_file
from bitlayout.rows.assembly import assigned_values
from bitlayout.rows.formats import Format
from bitlayout.wording import listed

if TYPE_CHECKING:
    from bitlayout.streams.stream import Stream


def encode(
    layout: LayoutArgument,
    assignments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME=VALUE]...",
            help="As in mode=ON inner.x=0x1F samples=1,2,3. For a stream, after a packet's name.",
        ),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="VALUE", help="The integer, or the hex bytes of a sequential record, to edit."
        ),
    ] = None,
    write: Annotated[
        bool,
        typer.Option("--write", help="The value to write to a register that read --base."),
    ] = False,
    file: Annotated[Path | None, typer.Option(help="Rows to encode; - for standard input.")] = None,
    format: Annotated[
        Format | None, typer.Option(help="Of the rows; by default, from the name.")
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(help="Of the rows, if not UTF-8 or UTF-16 with a mark; as in cp1252."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the bytes here; - for standard output."),
    ] = None,
    raw: RawOption = False,
    check: CheckOption = Checks.DECLARED,
    options: Options = None,
) -> None:
    """Build a record or a frame from field values, or from each row of a file."""
    if (file and assignments) or ((format or encoding) and not file):
        raise typer.BadParameter("give either NAME=VALUE pairs, or --file and its --format")
    if write and (base is None or file):
        raise typer.BadParameter("--write needs --base, the value that was read, and no --file")
    found = find(layout, options)
    found.warn_of_omissions()
    assignments = list(assignments or ())
    if stream := found.stream(check.value):
        refuse_for_a_stream({"--base": base is not None, "--file": file, "--raw": raw})
        _encode_frame(stream, assignments, output, found.files)
        return
    _require_pairs(assignments)
    codec, loose = codec_of(found, raw, check), codec_of(found, raw)
    if write:
        found.fixed_codec("--write")  # Refuses a sequential layout.
    start = None if base is None else _base_record(loose, base)
    if file:
        chunks = _packed_rows(codec, start, file, format, encoding, output)
        _deliver(codec, chunks, output, [file, *found.files])
        return
    if isinstance(engine := any_engine_of(codec), PythonEngine):
        data = _packed_fixed(codec, loose, assignments, start, write)
    else:
        from bitlayout.cli.sequence_values import sequence_values  # Slow to load.

        data = codec.pack(start, **sequence_values(engine, assignments, base is not None))
    _deliver(codec, [data], output, found.files)
    if not is_standard_output(output):
        _print_records(codec, data)


def _base_record(loose: Codec[Any], text: str) -> Any:
    if loose.size is None:
        return loose.unpack(pasted.memory(text))
    return loose.from_int(pasted.number(text))


def _packed_rows(
    codec: Codec[Any],
    start: Any,
    file: Path,
    format: Format | None,
    encoding: str | None,
    output: Path | None,
) -> Iterable[bytes]:
    format = format or (Format.JSONL if file == STANDARD else format_of(file))
    if format is Format.TABLE:
        raise typer.BadParameter("rows are read from jsonl, csv or parquet; choose with --format")
    chunks = records_in(file, codec, format, start, encoding, not files.is_terminal(output))
    if isinstance(engine := any_engine_of(codec), PythonEngine) or not output:
        return chunks
    from bitlayout.rows.sequences.encoding import kept_apart  # Brings NumPy.

    return kept_apart(engine, chunks)


def _packed_fixed(
    codec: Codec[Any], loose: Codec[Any], assignments: list[str], start: Any, write: bool
) -> bytes:
    values = assigned_values(codec, assignments, start)
    if write:
        return bytes(loose.from_int(codec.write_value(start, **values)))
    data = codec.pack(start, **values)
    if start is not None:
        _warn_of_side_effects(loose, values, data)
    return data


def _require_pairs(assignments: list[str]) -> None:
    for assignment in assignments:
        if "=" not in assignment:
            raise typer.BadParameter(f"{assignment!r} is not NAME=VALUE")


def _encode_frame(
    stream: "Stream", arguments: list[str], output: Path | None, inputs: list[Path]
) -> None:
    from bitlayout.cli.encode_frames import packed_frame  # Slow to load.

    packets = stream.schema.packets
    if not arguments or ("=" in arguments[0] and arguments[0] not in packets):
        raise typer.BadParameter(
            f"{stream.name} is a stream, so name a packet first: {listed(packets)}"
        )
    _require_pairs(arguments[1:])
    data = packed_frame(stream, arguments[0], arguments[1:])
    if output:
        with output_file(output, inputs) as file:
            file.write(data)
    if not (output and is_standard_output(output)):
        print(f"bytes: {data.hex(' ')}")


def _warn_of_side_effects(loose: Codec[Any], values: dict[str, Any], data: bytes) -> None:
    """Where `data`, written to a register, would act on fields that `values` don't name."""
    plan, edited = loose.plan, loose.unpack(data)
    writable = {name: values[name] for name in values if plan.fields[name].schema.access != "ro"}
    try:
        harmless = loose.from_int(loose.write_value(edited, **writable))
    except EncodeError:  # Then --write has no better value to offer.
        return
    image_of = engine_of(loose).image_of
    names = []
    for difference in tables.differences(plan, image_of(edited), image_of(harmless)):
        behaviour = behaviour_of(*difference.cell.chain)
        # Any other differs only as a view, or a checksum, of these.
        if behaviour.write_back is not WriteBack.AS_READ:
            access = behaviour.on_write or tables.access_holder(difference.cell).schema.access
            names.append(f"{difference.cell.name} ({access})")
    if names:
        terminal.warn(
            f"writing this to the register would also act on {listed(names, 'and')}; "
            "--write gives the value that does only what was asked"
        )


def _deliver(
    codec: Codec[Any], chunks: Iterable[bytes], output: Path | None, inputs: list[Path]
) -> None:
    with output_file(output, inputs) as file:
        for chunk in chunks:
            if output:
                file.write(chunk)
            else:
                _print_records(codec, chunk)


def _print_records(codec: Codec[Any], data: bytes) -> None:
    if codec.size is None:
        print(f"bytes: {data.hex(' ')}")
        return
    for start in range(0, len(data), codec.size):
        print(tables.heading(codec, engine_of(codec).shuffle(data[start : start + codec.size])))
