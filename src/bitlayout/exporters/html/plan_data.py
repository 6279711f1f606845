"""Plans and their rules as the data that `runtime/record.js` and `runtime/rules.js` run."""

import json
from typing import assert_never

from bitlayout.checksums import Coverage
from bitlayout.compiler import rules
from bitlayout.compiler.patterns import Pattern
from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.diagrams import captions
from bitlayout.errors import LayoutError
from bitlayout.exporters.html.form_data import Data, form_data, integer_data, set_data, stated
from bitlayout.exporters.html.term_data import requirement_data
from bitlayout.exporters.html.write_data import write_data
from bitlayout.schema.layouts import FieldSchema


class Definitions:
    """Each layout and each type of field once. Data refers to them by their place in the list."""

    def __init__(self) -> None:
        self.layouts: list[Data] = []
        self.types: list[Data] = []
        self._layout_places: dict[Plan, int] = {}
        self._type_places: dict[str, int] = {}

    def layout(self, plan: Plan) -> int:
        if plan not in self._layout_places:
            data = self._layout_data(plan)
            self._layout_places[plan] = len(self.layouts)
            self.layouts.append(data)
        return self._layout_places[plan]

    def _layout_data(self, plan: Plan) -> Data:
        shape = plan.shape
        return {
            "name": plan.name,
            "caption": captions.order_text(plan),
            "width": shape.width,
            "order": shape.order,
            "fields": [self._field_data(field) for field in plan.fields.values()],
            **stated(
                description=plan.schema.description,
                msb0=shape.bit_order == "msb0",
                bigEndian=shape.byte_order == "big",
                pad=shape.pad,
                selectors=[self._field_data(field) for field in plan.selectors.values()],
                rules=_rules_data(plan),
                requires=captions.requirement_texts(plan.schema),
                behaviours=write_data(plan),
                hasChecksums=plan.has_checksums,
                statesReset=plan.schema.reset is not None,
                reset=_pattern_data(plan.reset),
                preset=_pattern_data(plan.preset) if plan.preset != plan.reset else None,
                varying=[field.name for field in plan.varying],
            ),
        }

    def _field_data(self, field: FieldPlan) -> Data:
        return {
            "name": field.name,
            "type": self._type(field),
            **stated(description=field.schema.description),
        }

    def _type(self, field: FieldPlan) -> int:
        """All of a field but its name and description. A chip's fields share a few hundred."""
        data = _site_data(field) | _words(field) | self._contents(field)
        key = json.dumps(data)
        if key not in self._type_places:
            self._type_places[key] = len(self.types)
            self.types.append(data)
        return self._type_places[key]

    def _contents(self, field: FieldPlan) -> Data:
        data = stated(
            when=[[name, set_data(numbers)] for name, numbers in field.when.items()],
            armPreset=_pattern_data(field.preset) if field.when else None,
        )
        if nested := field.nested:
            inner = {"inner": self.layout(nested.plan), "innerOrder": nested.order}
            return data | inner | stated(ownDefault=_pattern_data(field.default))
        labels = field.conversion.labels.items()
        return data | stated(
            form=form_data(field),
            labels=[[label, integer_data(number)] for label, number in labels],
            allowed=field.allowed,
            meanings=label_descriptions(field.schema),
            missing=set_data(field.missing) if field.missing else None,
            display=field.schema.display,
        )


def label_descriptions(field: FieldSchema) -> list[tuple[str, str]]:
    """Pairs, since a script's object would put the labels that look like numbers first."""
    return list((field.label_descriptions or {}).items())


def _site_data(field: FieldPlan) -> Data:
    site = field.site
    array = {"count": site.count, "step": site.step} if site.count else {}
    span = {"start": site.start, "end": site.end}
    return {"width": site.width, "pieces": site.pieces, "numbers": site.numbers, **span, **array}


def _words(field: FieldPlan) -> Data:
    arm = captions.arm_text(field)
    return stated(
        caption=captions.type_text(field),
        access=captions.access_text(field),
        unit=field.schema.unit,
        arm=f"when {arm}" if arm and not field.schema.view else arm,
        notes=captions.rule_texts(field),
    )


def _pattern_data(pattern: Pattern | None) -> list[int | str] | None:
    if pattern is None or not pattern.mask:
        return None
    return [pattern.start, hex(pattern.mask), hex(pattern.bits)]


def _rules_data(plan: Plan) -> list[Data]:
    """The declared rules. An inner rule runs the list that the nested layout has itself."""
    found = []
    for rule in rules.rules_of(plan, "declared"):
        if isinstance(rule, rules.RequiresRule):
            found.append({"kind": "requires", **requirement_data(rule.requirement)})
        elif isinstance(rule, rules.FieldRule):
            found.append({"field": rule.field.name, **_rule_data(rule)})
    return found


def _rule_data(rule: rules.FieldRule) -> Data:
    match rule:
        case rules.ConstRule():
            return {"kind": "const", "pattern": _pattern_data(rule.pattern)}
        case rules.ValidBitsRule():
            return {"kind": "validBits", "flaw": rule.field.conversion.encoding.flaw}
        case rules.AmongRule():
            return {"kind": "among", "allowed": set_data(rule.allowed), "wanted": rule.wanted}
        case rules.InnerRule():
            return {"kind": "inner"}
        case rules.ChecksumRule():
            return {"kind": "checksum", "coverage": _coverage_data(rule.coverage)}
    assert_never(rule)


def _coverage_data(coverage: Coverage) -> Data:
    algorithm = coverage.algorithm
    if algorithm.fast_kind is None:
        raise LayoutError(f"no page can compute the checksum {algorithm.name}")
    return {
        "algorithm": {
            "kind": algorithm.kind,
            "name": algorithm.name,
            "width": algorithm.width,
            "poly": integer_data(algorithm.poly),
            "init": integer_data(algorithm.init),
            "reflectIn": algorithm.reflect_in,
            "reflectOut": algorithm.reflect_out,
            "xorOut": integer_data(algorithm.xor_out),
        },
        "runs": coverage.runs,
        "prefix": list(coverage.prefix),
        "suffix": list(coverage.suffix),
    }
