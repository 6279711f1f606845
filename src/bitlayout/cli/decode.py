"""The commands that read records: `decode` and `diff`."""

import io
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from bitlayout.cli import files, pasted, tables, terminal
from bitlayout.cli.row_writers import Format, format_of, json_line, write_rows
from bitlayout.cli.sources import LayoutArgument, Options, find
from bitlayout.codec.codec import Codec, engine_of
from bitlayout.compiler.patterns import Image
from bitlayout.diagrams import captions
from bitlayout.diagrams.text import text_diagram
from bitlayout.engines.checks import declared_and_reset, reset_image, stray_bits, violations
from bitlayout.wording import printable


class Checks(StrEnum):
    DECLARED = "declared"
    STRICT = "strict"
    NONE = "none"


CheckOption = Annotated[Checks, typer.Option(help="What a record must satisfy.")]


def record_of(codec: Codec[Any], text: str, other_choice: str = "") -> Any:
    return codec.from_int(pasted.number(text, other_choice))


def _size_option(help: str) -> Any:
    return typer.Option(metavar="N", parser=pasted.integer, help=help)


def decode(
    layout: LayoutArgument,
    values: Annotated[
        list[str] | None, typer.Argument(help="The record's integer, or several.")
    ] = None,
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
    diagram: Annotated[bool, typer.Option("--diagram", help="Draw the values in place.")] = False,
    check: CheckOption = Checks.DECLARED,
    options: Options = None,
) -> None:
    """Show the fields of a number, bytes, or each record in a file."""
    if [bool(values), memory is not None, file is not None].count(True) != 1:
        raise typer.BadParameter("give exactly one of a number, --bytes and --file")
    format = format or (format_of(output) if output and output != files.STANDARD else Format.TABLE)
    is_batch = file or output or fields or (offset, stride, count) != (None, None, None)
    is_batch = is_batch or format in (Format.CSV, Format.PARQUET)
    if diagram and (is_batch or format is not Format.TABLE):
        raise typer.BadParameter(
            "--diagram draws a number or --bytes on the screen, and nothing else"
        )
    if format is Format.PARQUET and files.is_terminal(output):
        raise typer.BadParameter("Parquet is no text; name a file with -o")
    found = find(layout, options)
    loose = found.codec()
    if memory is not None:
        records = [pasted.memory(memory)]
    else:
        as_bytes = ", or give it to --bytes for bytes in memory order"
        records = [bytes(record_of(loose, value, as_bytes)) for value in values or ()]
    if not is_batch:
        if not all([_show(loose, data, check, format, diagram) for data in records]):  # noqa: C419
            raise typer.Exit(1)
        return
    known = loose.plan.fields
    names = fields and [n.strip() for f in fields for n in ([f] if f in known else f.split(","))]
    if file:
        files.refuse_overwriting(file, output)
    with (
        files.opened(file) if file else io.BytesIO(b"".join(records)) as stream,
        terminal.with_progress(stream, bool(file) and not files.is_terminal(output)) as watched,
    ):
        spacing = offset or 0, stride, count
        write_rows(found.codec(check.value), watched, spacing, names, format, output)


def _show(codec: Codec[Any], data: bytes, check: Checks, format: Format, diagram: bool) -> bool:
    """False if the record breaks a constraint."""
    plan, image = codec.plan, engine_of(codec).image_of(codec.unpack(data))
    faults = list(violations(plan, image, check.value))
    if format is not Format.TABLE:
        print(json_line(codec.unpack_dict(data)))
    else:
        print(printable(plan.name), "=", captions.number_text(plan, plan.shape.number(image)))
        if diagram:
            print(*text_diagram(plan, terminal.width(), image), sep="\n")
        tables.record_table(plan, image, faults)
    stray = stray_bits(plan, image)
    tables.complain_of("warning", [stray] if stray and stray not in faults else [])
    tables.complain_of("error", faults)
    return not faults


def diff(
    layout: LayoutArgument,
    a: Annotated[str, typer.Argument(help="A record's integer.")],
    b: Annotated[str | None, typer.Argument(help="Another; by default, the reset value.")] = None,
    options: Options = None,
) -> None:
    """Show the fields that differ between two values, or from reset."""
    codec = find(layout, options).codec()
    plan = codec.plan
    images = [
        engine_of(codec).image_of(record_of(codec, text)) for text in (a, b) if text is not None
    ]
    if b is None:
        images.insert(0, reset_image(plan, images[0]))
    changes = tables.differences(plan, *images)
    if changes:
        tables.difference_table(plan, changes, ("Reset", "A") if b is None else ("A", "B"))
    if not (report_undeclared(codec, *images) or changes):
        print("no difference")


def report_undeclared(codec: Codec[Any], first: Image, second: Image) -> bool:
    if bits := undeclared_differences(codec, first, second):
        print(f"undeclared {codec.plan.shape.bits_text(bits)}: changed")
    return bool(bits)


def undeclared_differences(codec: Codec[Any], first: Image, second: Image) -> int:
    declared = declared_and_reset(codec.plan, first)[0] | declared_and_reset(codec.plan, second)[0]
    return (int.from_bytes(first, "little") ^ int.from_bytes(second, "little")) & ~declared
