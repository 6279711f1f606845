"""What `decode` does with a sequential layout, unless it writes rows."""

from collections.abc import Iterable
from pathlib import Path

from bitlayout.adapters.plain_data import to_plain
from bitlayout.cli import trees
from bitlayout.errors import LayoutError
from bitlayout.outputs.files import output_file
from bitlayout.rows.json_lines import json_lines
from bitlayout.rows.values import as_label, as_number, change_values
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.trace import Trace
from bitlayout.sequences.tree_text import TreeOptions
from bitlayout.wording import shown, suggestion


def write_trees(
    traces: Iterable[Trace], options: TreeOptions, output: Path | None, inputs: list[Path]
) -> bool:
    """False if a record is bad."""
    is_sound, in_colour = True, trees.wants_colour(output)
    with output_file(output, inputs) as target:
        for index, trace in enumerate(traces):
            text = trees.tree_text(trace, options, in_colour)
            target.write((f"\n{text}" if index else text).encode())
            target.flush()
            is_sound &= trees.complain_of(trace)
    return is_sound


def print_json(loose: SequenceEngine, trace: Trace, labels: bool) -> bool:
    """A record that only breaks a constraint is still printed."""
    is_whole = trace.end == len(trace.data) or loose.may_leave_bytes
    if is_whole and not (trace.stop or trace.dead_ends):
        rows = [loose.runner.unpack_dict(trace.data)]
        change_values(rows, set(rows[0]), as_label if labels else as_number)
        print(json_lines([to_plain(rows[0])]), end="")
    return trees.complain_of(trace)


def known_fields(engine: SequenceEngine, names: list[str]) -> list[str]:
    for name in names:
        if name not in engine.plan.step_of:
            hint = suggestion(name, engine.plan.step_of)
            raise LayoutError(f"{engine.plan.name} has no field {shown(name)}; {hint}")
    return names
