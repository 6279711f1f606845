"""A fixed layout's `requires` as the data that `runtime/expressions.js` works out."""

from typing import assert_never

from bitlayout.compiler.expressions import terms
from bitlayout.exporters.html.form_data import Data, integer_data, stated


def requirement_data(requirement: terms.Requirement) -> Data:
    expression = requirement.expression
    return {
        "text": expression.text,
        "term": _term_data(expression.term),
        **stated(message=requirement.message),
    }


def _term_data(term: terms.Term) -> Data:
    operands = [_term_data(operand) for operand in terms.operands(term)]
    return _own_data(term) | stated(operands=operands)


def _own_data(term: terms.Term) -> Data:
    match term:
        case terms.Constant():
            return _constant_data(term.value)
        case terms.Reading():
            return {
                "kind": "reading",
                # None stands for the next operand, which is an index.
                "path": [step if isinstance(step, str) else None for step in term.path],
                "measure": term.measure,
                "type": term.kind,
                "text": term.text,
            }
        case terms.Unary():
            return {"kind": "unary", "operator": term.operator}
        case terms.Binary():
            return {"kind": "binary", "operator": term.operator}
        case terms.Logical():
            return {"kind": term.operator}
        case terms.Conditional():
            return {"kind": "conditional"}
        case terms.Among():
            return {"kind": "among", "constants": list(map(_constant_data, term.constants))}
        case terms.Asked() | terms.Selected():
            raise AssertionError("only a sequential layout has these")
    assert_never(term)


def _constant_data(value: float | str | bytes) -> Data:
    if isinstance(value, int):
        return {"kind": "integer", "value": integer_data(value)}
    if isinstance(value, float):
        return {"kind": "float", "value": repr(value).replace("inf", "Infinity")}
    return {"kind": "string", "value": value if isinstance(value, str) else value.decode("latin-1")}
