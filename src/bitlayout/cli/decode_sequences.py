"""What `decode` does with a sequential layout, unless it writes rows."""

from collections.abc import Iterable
from contextlib import nullcontext

from bitlayout.adapters.plain_data import to_plain
from bitlayout.cli import trees
from bitlayout.cli.decode_request import DecodeRequest
from bitlayout.compiler.rules import Check
from bitlayout.errors import LayoutError
from bitlayout.outputs.files import output_file
from bitlayout.rows.json_lines import json_lines
from bitlayout.rows.values import as_label, as_number, change_values
from bitlayout.sequences.engine import SequenceEngine
from bitlayout.sequences.trace import Trace
from bitlayout.sequences.tree_text import TreeOptions
from bitlayout.wording import shown, suggestion


def write_trees(request: DecodeRequest, loose: SequenceEngine, pasted: bytes) -> bool:
    """Of the request's file, or else of `pasted`. False if a record is bad."""
    names = _known_fields(loose, request.field_names(loose.plan.schema))
    options = TreeOptions(request.labels, request.describe, request.whole, names)
    is_sound, in_colour = True, trees.wants_colour(request.output)
    with trees.contents_of(request.file) if request.file else nullcontext(pasted) as data:
        traces = _traces(request, loose, data)
        with output_file(request.output, request.inputs) as target:
            for index, trace in enumerate(traces):
                text = trees.tree_text(trace, options, in_colour)
                target.write((f"\n{text}" if index else text).encode())
                target.flush()
                is_sound &= trees.complain_of(trace)
    return is_sound


def _traces(request: DecodeRequest, loose: SequenceEngine, data: bytes) -> Iterable[Trace]:
    check: Check = request.check.value
    if request.file or request.offset is not None or request.count is not None:
        return trees.records_in(loose, data, request.offset or 0, request.count, check)
    return [trees.one_record(loose, data, check)]


def print_json(request: DecodeRequest, loose: SequenceEngine, data: bytes) -> bool:
    """False if the record is bad. One that only breaks a constraint is still printed."""
    trace = trees.one_record(loose, data, request.check.value)
    is_whole = trace.end == len(trace.data) or loose.may_leave_bytes
    if is_whole and not (trace.stop or trace.dead_ends):
        rows = [loose.runner.unpack_dict(trace.data)]
        change_values(rows, set(rows[0]), as_label if request.labels else as_number)
        print(json_lines([to_plain(rows[0])]), end="")
    return trees.complain_of(trace)


def _known_fields(engine: SequenceEngine, names: list[str]) -> list[str]:
    for name in names:
        if name not in engine.plan.step_of:
            hint = suggestion(name, engine.plan.step_of)
            raise LayoutError(f"{engine.plan.name} has no field {shown(name)}; {hint}")
    return names
