"""construct's `this` expressions as ours, with the meaning that they have there."""

import ast
import keyword
import math
import operator
from dataclasses import replace
from typing import Any, NamedTuple

from construct import expr

from bitlayout.importers.constructs.classes import NamesARefusedMember, Unsupported
from bitlayout.importers.constructs.scopes import NUMBER, Context, Place, Shape
from bitlayout.schema import limits

_ARITHMETIC = {
    operator.add: "+", operator.sub: "-", operator.mul: "*", operator.floordiv: "//",
    operator.mod: "%", operator.lshift: "<<", operator.rshift: ">>", operator.and_: "&",
    operator.or_: "|", operator.xor: "^",
}  # fmt: skip
_ORDERINGS = {operator.lt: "<", operator.le: "<=", operator.gt: ">", operator.ge: ">="}


class Term(NamedTuple):
    """`text` is safe to use as an operand."""

    text: str
    shape: Shape = NUMBER


def spelt(name: str) -> str:
    is_plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return name if is_plain else f"field({name!r})"


def number_of(key: object, enum: Shape) -> int | None:
    """The number for which an `Enum` equals `key`. One with a label equals only that label."""
    if isinstance(key, str):
        return next((number for number, label in enum.labels.items() if label == key), None)
    return int(key) if isinstance(key, int) and key not in enum.labels else None


def steps_of(path: Any) -> list[Any]:
    """`this.a.b` as `["a", "b"]`. Any attribute of a path is another path, hence `vars`."""
    steps = []
    while (parts := vars(path))["_Path__parent"] is not None:
        steps.append(parts["_Path__field"])
        path = parts["_Path__parent"]
    return steps[::-1]


class Translator:
    """`item` is the element in `RepeatUntil`, which is what both `obj_` and `this` mean there.

    Reading an absent field is an error in a size or a condition. In a `value` or a rule it is not,
    so those ask for `is_exact`, which refuses what could come out differently.
    """

    def __init__(self, place: Place, item: Shape | None = None, is_exact: bool = False) -> None:
        self._place, self._item, self._is_exact = place, item, is_exact
        self._visits = 0

    def term(self, given: Any) -> Term:
        self._visits += 1
        if self._visits > limits.EXPRESSION_LENGTH // 16:
            raise Unsupported(limits.EXPRESSION_TOO_DEEP)
        if isinstance(given, expr.Path):
            return self._path(given)
        if isinstance(given, expr.BinExpr):
            return self._binary(given)
        if isinstance(given, expr.UniExpr):
            if given.op is operator.not_:
                return Term(f"(not {self.truth(given.operand)})")
            return Term(f"({expr.opnames[given.op]}{self.number(given.operand)})")
        if isinstance(given, expr.FuncPath):
            return self._call(given)
        if isinstance(given, expr.Path2):
            raise Unsupported("list_ has no equivalent; use obj_")
        if callable(given):
            name = getattr(given, "__name__", type(given).__name__)
            what = "a lambda" if name == "<lambda>" else f"the function {name}"
            raise Unsupported(f"{what} can't be looked into; write it with `this`")
        return _constant(given)

    def number(self, given: Any) -> str:
        found = self.term(given)
        if found.shape.kind != "number":
            what = "an Enum, which construct reads as text" if found.shape.labels else "no integer"
            raise Unsupported(f"{found.text} is {what}, so it can't be calculated with")
        return found.text

    def truth(self, given: Any) -> str:
        text, shape = found = self.term(given)
        if shape.kind in ("text", "bytes", "array"):
            text = f"(len({text}) != 0)" if callable(given) else str(bool(given))
        elif shape.kind == "float":
            text = f"({text} != 0)"
        elif shape.kind == "enum" and 0 in shape.labels:
            text = "True" if shape.presence or not shape.may_be_none else f"({text} == {text})"
        elif shape.kind not in ("number", "enum"):
            raise Unsupported(f"{text} is no number, so it can't be a condition")
        return self._if_present(found, text)

    def _if_present(self, operand: Term, test: str) -> str:
        """A test that is false where construct's operand is None."""
        if operand.shape.presence:
            return f"({operand.shape.presence} and {test})"
        if operand.shape.may_be_none and self._is_exact:
            raise Unsupported(f"{operand.text} may be None here; test its condition first")
        return test

    def _binary(self, given: Any) -> Term:
        op, left, right = given.op, given.lhs, given.rhs
        if op in _ARITHMETIC:
            return Term(f"({self.number(left)} {_ARITHMETIC[op]} {self.number(right)})")
        if op is operator.pow and isinstance(left, int) and left == 2 and not self._is_exact:
            return Term(f"(1 << {self.number(right)})")
        if op in _ORDERINGS:
            first, second = self.term(left), self.term(right)
            if "enum" in (first.shape.kind, second.shape.kind):
                raise Unsupported("construct reads an Enum as text, so it has no order")
            return Term(f"({first.text} {_ORDERINGS[op]} {second.text})")
        if op is operator.eq:
            return Term(self._equality(left, right))
        if op is operator.ne:
            return Term(f"(not {self._equality(left, right)})")
        hint = "; use //" if op is operator.truediv else ""
        raise Unsupported(f"the operator {expr.opnames.get(op, op)} has no equivalent{hint}")

    def _equality(self, left: Any, right: Any) -> str:
        first = self.term(left)
        if right is None:
            if first.shape.may_be_none and not first.shape.presence:
                raise Unsupported(f"{first.text} is compared with None; test its condition")
            return f"(not {first.shape.presence or True})"
        second = self.term(right)
        if first.shape.kind == "enum" and not callable(right):
            number = number_of(right, first.shape)
            test = "False" if number is None else f"({first.text} == {number})"
            return self._if_present(first, test)
        if first.shape.labels != second.shape.labels or "mixed" in (
            first.shape.kind,
            second.shape.kind,
        ):
            raise Unsupported(f"{first.text} and {second.text} are not of one type")
        if first.shape.may_be_none and second.shape.may_be_none:
            raise Unsupported(f"{first.text} and {second.text} may both be None")
        return self._if_present(first, self._if_present(second, f"({first.text} == {second.text})"))

    def _call(self, given: Any) -> Term:
        function, operand = vars(given)["_FuncPath__func"], vars(given)["_FuncPath__operand"]
        if function is abs:
            return Term(f"abs({self.number(operand)})")
        if function is not len:
            raise Unsupported(f"{function.__name__}_ has no equivalent")
        text, shape = self.term(operand)
        if shape.kind not in ("array", "bytes") and not shape.is_ascii:
            what = "characters, and a layout bytes" if shape.kind == "text" else "no array or bytes"
            raise Unsupported(f"len_({text}) counts {what}")
        return Term(f"len({text})")

    def _path(self, path: Any) -> Term:
        steps = steps_of(path)
        if self._item:
            return _descend(Term("item", replace(self._item, presence=None)), steps)
        context, parents = self._place.context, ""
        while context and steps and isinstance(steps[0], str) and steps[0] in ("_", "_root"):
            if steps[0] == "_root" and context.outer is None:
                steps.pop(0)
                continue
            if steps[0] == "_":
                steps.pop(0)
            if context.is_layout and "parent" in context.names:
                raise Unsupported("a member called parent hides the struct around it; rename it")
            parents += "parent." * context.is_layout
            context = context.outer
        if context is None or not steps or not isinstance(steps[0], str):
            raise Unsupported(f"{path!r} is no field of the declaration")
        if steps[0] == "_index" and len(steps) == 1:
            return self.index(context)
        if steps[0] in context.refused:
            raise NamesARefusedMember
        if steps[0] not in context.earlier:
            raise Unsupported(f"{path!r} is no earlier field")
        shares_index = context.innermost_array is self._place.array
        shape = _seen_through(parents, context.earlier[steps[0]], shares_index)
        return _descend(Term(parents + spelt(steps[0]), shape), steps[1:])

    def index(self, context: Context | None) -> Term:
        if context is None or context.array is None or context.array is not self._place.array:
            raise Unsupported("_index is not that of the innermost array around it here")
        return Term("index()")


def _seen_through(prefix: str, shape: Shape, shares_index: bool = False) -> Shape:
    """`prefix` leads to the field's own layout, in which its `presence` is written."""
    if "index()" in (shape.presence or "") and not shares_index:
        return replace(shape, presence=None)
    if not (prefix and shape.presence):
        return shape
    tree = ast.parse(shape.presence)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    called = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    for name in names:
        if name.id == "parent" and prefix.replace("parent.", ""):  # There is no `a.parent`.
            return replace(shape, presence=None)
        if name.id == "field" or name not in called:
            name.id = prefix + name.id
    return replace(shape, presence=f"({ast.unparse(tree)})")


def _descend(found: Term, steps: list[Any]) -> Term:
    for step in steps:
        if isinstance(step, int) and found.shape.element:
            found = Term(f"{found.text}[{step}]", found.shape.element)
        elif isinstance(step, str) and step in found.shape.members:
            shape = _seen_through(f"{found.text}.", found.shape.members[step])
            found = Term(f"{found.text}.{spelt(step)}", shape)
        else:
            raise Unsupported(f"{found.text} has no {step!r}")
    return found


def _constant(value: object) -> Term:
    if isinstance(value, int):
        return Term(repr(value if isinstance(value, bool) else int(value)))
    if isinstance(value, float) and math.isfinite(value):
        return Term(repr(value), Shape("float"))
    if isinstance(value, str):
        return Term(str.__repr__(value), Shape("text"))
    if isinstance(value, bytes):
        return Term(repr(bytes(value)), Shape("bytes"))
    raise Unsupported(f"{value!r} is no number, text or bytes")


def bare(text: str) -> str:
    """A term's text with no brackets around the whole."""
    return text[1:-1] if text.startswith("(") else text
