"""The `diff` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from bitlayout.cli import pasted, tables
from bitlayout.cli.options import RawOption, codec_of
from bitlayout.cli.sources import LayoutArgument, Options, find
from bitlayout.codec.codec import any_engine_of, engine_of
from bitlayout.compiler.undeclared import reset_image
from bitlayout.engines.python import PythonEngine

if TYPE_CHECKING:
    from bitlayout.sequences.engine import SequenceEngine


def diff(
    layout: LayoutArgument,
    a: Annotated[
        str, typer.Argument(help="A record's integer; or its hex bytes, if it is sequential.")
    ],
    b: Annotated[str | None, typer.Argument(help="Another; by default, the reset value.")] = None,
    raw: RawOption = False,
    options: Options = None,
) -> None:
    """Show the fields that differ between two values, or from reset."""
    codec = codec_of(find(layout, options), raw)
    if not isinstance(engine := any_engine_of(codec), PythonEngine):
        _of_sequences(engine, a, b)
        return
    plan = codec.plan
    records = (codec.from_int(pasted.number(text)) for text in (a, b) if text is not None)
    images = [engine_of(codec).image_of(record) for record in records]
    if b is None:
        images.insert(0, reset_image(plan, images[0]))
    changes = tables.differences(plan, *images)
    if changes:
        tables.difference_table(plan, changes, ("Reset", "A") if b is None else ("A", "B"))
    if not (tables.report_undeclared(plan, *images) or changes):
        print("no difference")


def _of_sequences(engine: "SequenceEngine", a: str, b: str | None) -> None:
    from bitlayout.cli import trees  # Slow to load.

    if b is None:
        raise typer.BadParameter(f"{engine.plan.name} is sequential and has no reset; give B too")
    first, second = (trees.one_record(engine, pasted.memory(text), "none") for text in (a, b))
    for side, trace in (("A", first), ("B", second)):
        if not trees.complain_of(trace, f"error in {side}"):
            raise typer.Exit(1)
    trees.show_differences(first, second)
