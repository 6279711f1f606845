"""Sequential layouts and records as HTML, for Jupyter."""

from collections.abc import Sequence
from html import escape
from itertools import islice

from bitlayout.compiler.plan import Plan
from bitlayout.compiler.sequences.tree import SequencePlan
from bitlayout.diagrams import captions, sequence_rows
from bitlayout.diagrams.sequence_captions import sequence_text
from bitlayout.diagrams.sequence_rows import AnyPlan
from bitlayout.diagrams.svg import svg_diagram
from bitlayout.sequences.branches import root_branch
from bitlayout.sequences.trace import Trace
from bitlayout.sequences.tree_text import HEADINGS, Tree, TreeOptions
from bitlayout.sequences.views import View
from bitlayout.wording import printable

_MOST_LAYOUTS = 100
_CELL = 'style="text-align:left;white-space:pre-wrap;font-family:monospace"'


def record_html(view: View) -> str:
    """The tree that `decode` prints."""
    memory, root = view.memory, view.memory.root
    trace = Trace(memory.engine, root.source.data, root.start // 8, root.window[1] // 8, "declared")
    top = root_branch(trace)
    for step in view.path:
        if top.element and isinstance(step, int):
            top = top.element(step)
        else:
            top = next((one for one in top.children() if one.path[-1] == step), top)
    tree = Tree(trace, TreeOptions())
    rows = [[*cells, complaint] for cells, complaint in tree.lines(top)]
    return _table(tree.heading(top), [*HEADINGS, "Wrong"], rows)


def layout_html(plan: SequencePlan) -> str:
    """Its fields, and then those of the layouts inside it."""
    plans = {plan.name: plan, **sequence_rows.layouts_inside(plan, plan.name)}
    return "\n".join(_section(*item) for item in islice(plans.items(), _MOST_LAYOUTS))


def _section(title: str, plan: AnyPlan) -> str:
    if isinstance(plan, Plan):
        return f"<div>{svg_diagram(plan)}</div>"
    heading = printable(f"{title}: {sequence_text(plan.schema)}")
    rows = [list(map(printable, row)) for row in sequence_rows.table_of(plan)]
    rules = (f"requires {rule}" for rule in captions.requirement_texts(plan.schema))
    notes = (_text(printable(note)) for note in (plan.schema.description, *rules) if note)
    return _table(heading, sequence_rows.HEADINGS, rows) + "".join(f"<p>{n}</p>" for n in notes)


def _text(text: str) -> str:
    """A notebook would typeset what is between two dollar signs, unless they are apart."""
    return escape(text).replace("$", "<span>$</span>")


def _table(caption: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    used = [index for index in range(len(headings)) if any(row[index] for row in rows)]

    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag} {_CELL}>{_text(cells[i])}</{tag}>' for i in used)}</tr>"

    lines = [f"<caption {_CELL}>{_text(caption)}</caption>", line("th", headings)]
    return "\n".join(["<table>", *lines, *(line("td", row) for row in rows), "</table>"])
