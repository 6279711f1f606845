"""What writing does to each field, as the data that `runtime/writing.js` runs."""

from bitlayout.compiler.access import WriteBack, behaviour_of, relabelling, why_not_written_back
from bitlayout.compiler.leaves import LeafField, all_fields
from bitlayout.compiler.plan import Plan
from bitlayout.exporters.html.form_data import Data, integer_data, set_data, stated
from bitlayout.schema.sets import members_text


def write_data(plan: Plan) -> list[tuple[list[str], Data]]:
    """For each field that does more than store what is written: its path, and what it does."""
    return [
        ([field.name for field in found.chain], data)
        for found in all_fields(plan)
        if (data := _behaviour_data(found))
    ]


def _behaviour_data(found: LeafField) -> Data:
    field, behaviour = found.field, behaviour_of(*found.chain)
    rule, constraint = behaviour.write_back, field.schema.write_constraint
    return stated(
        writeBack=None if rule is WriteBack.AS_READ else rule.name.lower(),
        isReadOnly=not behaviour.is_writable,
        onWrite=behaviour.on_write,
        harm=rule is WriteBack.IMPOSSIBLE and why_not_written_back(behaviour),
        relabelling=[list(map(integer_data, pair)) for pair in relabelling(field).items()],
        writable=field.writable and set_data(field.writable),
        writableText=constraint and members_text(constraint),
    )
