"""How two fields' labels differ, and two layouts' `requires`."""

from collections.abc import Iterator, Mapping
from functools import partial

from bitlayout.inspection.changes import Change, Pairing, renumbered
from bitlayout.inspection.field_facts import expression_fact
from bitlayout.schema.layouts import FieldSchema, LayoutSchema


def label_changes(old: FieldSchema, new: FieldSchema, described: bool = True) -> Iterator[Change]:
    """Unless `described`, what each label means is not compared."""
    pairing = Pairing(old.enum or {}, new.enum or {}, int)
    yield from pairing.changes("label", str, partial(renumbered, "label"))
    was, now = (schema.label_descriptions or {} for schema in (old, new))
    for label, new_label in pairing.new_name.items() if described else ():
        if (texts := (was.get(label), now.get(new_label)))[0] != texts[1]:
            yield Change("changed", "label", label, False, "description", *texts)


def requirement_changes(
    old: LayoutSchema, new: LayoutSchema, renamed: Mapping[str, str]
) -> Iterator[Change]:
    """A new rule breaks, since it may refuse records that were good."""
    before = {expression_fact(rule, renamed).value: rule for rule in old.requires}
    after = {expression_fact(rule, {}).value: rule for rule in new.requires}
    for meaning, rule in before.items():
        if meaning not in after:
            yield Change("removed", "rule", "", False, old=rule)
        elif (texts := (old.messages[rule], new.messages[after[meaning]]))[0] != texts[1]:
            yield Change("changed", "rule", "", False, f"message of {rule}", *texts)
    for meaning, rule in after.items():
        if meaning not in before:
            yield Change("added", "rule", "", True, new=rule)
