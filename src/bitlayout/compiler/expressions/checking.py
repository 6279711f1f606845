"""Checks an expression's names and types, and makes its terms."""

import ast
from collections.abc import Mapping
from functools import reduce
from itertools import islice, pairwise
from typing import Any, NamedTuple, get_args

from bitlayout.compiler.expressions.names import Named, Names, member_of
from bitlayout.compiler.expressions.syntax import parsed
from bitlayout.compiler.expressions.terms import (
    Among,
    Asked,
    Binary,
    Conditional,
    Constant,
    Expression,
    Kind,
    Logical,
    Query,
    Term,
    Unary,
    subterms,
)
from bitlayout.compiler.expressions.types import KINDS, Array
from bitlayout.schema import limits
from bitlayout.wording import shown, suggestion

_OPERATORS: Mapping[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%", ast.LShift: "<<",
    ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.Eq: "==",
    ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_INSTEAD: Mapping[type, str] = {
    ast.Div: "arithmetic is exact, so write // to divide",
    ast.Pow: "write 1 << n for a power of two",
    ast.Is: "write == to compare",
    ast.IsNot: "write != to compare",
}
_QUERIES = get_args(Query)
_FUNCTIONS = ("len", "min", "max", "abs", "popcount", "field", *_QUERIES)
_KIND_WORDS: Mapping[Kind, str] = {
    "integer": "a number", "bool": "a bool", "float": "a float", "text": "text", "bytes": "bytes",
}  # fmt: skip


class Typed(NamedTuple):
    term: Term
    kind: Kind
    labels: Mapping[str, int] = {}


def typed(stated: int | str, names: Names) -> Typed:
    """A ValueError says what is wrong with the expression."""
    if isinstance(stated, int):
        return Typed(Constant(stated), "integer")
    found = _Checker(names).value(parsed(stated))
    # `a[i][-1]` holds i twice, and that too could be nested.
    if any(islice(subterms(found.term), 2 * limits.EXPRESSION_LENGTH, None)):
        raise ValueError(limits.EXPRESSION_TOO_DEEP)
    return found


def checked(stated: int | str, names: Names, is_integer: bool = True) -> Expression:
    found = typed(stated, names)
    if is_integer:
        _integer(found, str(stated))
    return Expression(" ".join(str(stated).split()), found.term, found.kind)


def place_named(stated: str, names: Names) -> Named:
    """A field or a layout, and not its value."""
    if stated in names.layouts[0].names:
        return names.own_field(stated)
    return _Checker(names).named(parsed(stated))


def _integer(found: Typed, text: str) -> Term:
    if found.kind not in ("integer", "bool"):
        raise ValueError(f"{text} is {_KIND_WORDS[found.kind]}, which can only be compared")
    return found.term


def _shared_kind(first: Kind, second: Kind) -> Kind | None:
    if first == second:
        return first
    return "integer" if {first, second} == {"integer", "bool"} else None


def _not_allowed(node: ast.AST, hint: str = "") -> ValueError:
    return ValueError(
        f"{shown(ast.unparse(node))} can't be in an expression{'; ' if hint else ''}{hint}"
    )


class _Checker:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._visits = 0

    def value(self, node: ast.expr) -> Typed:
        # `a < b < c` holds b twice, so nesting that could double the work at each level.
        self._visits += 1
        if self._visits > 2 * limits.EXPRESSION_LENGTH:
            raise ValueError(limits.EXPRESSION_TOO_DEEP)
        match node:
            case ast.Constant(value=int() | float() | str() | bytes() as value):
                return Typed(Constant(value), KINDS[type(value)])
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return self._field(node)
            case ast.Call():
                return self._field(node) if _quoted_name(node) else self._call(node)
            case ast.UnaryOp():
                return self._unary(node)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                sides = self._integer(node.left), self._integer(node.right)
                return Typed(Binary(_OPERATORS[type(node.op)], *sides), "integer")
            case ast.BinOp():
                raise _not_allowed(node, _INSTEAD.get(type(node.op), ""))
            case ast.BoolOp():
                return self._logical(node)
            case ast.Compare():
                sides_and_tests = zip(
                    pairwise([node.left, *node.comparators]), node.ops, strict=True
                )
                tests = [self._comparison(node, *sides, test) for sides, test in sides_and_tests]
                return Typed(_joined("and", tests), "bool")
            case ast.IfExp():
                return self._conditional(node)
        raise _not_allowed(node)

    def _integer(self, node: ast.expr) -> Term:
        found = self.value(node)
        return found.term if found.kind == "integer" else _integer(found, ast.unparse(node))

    def named(self, node: ast.expr) -> Named:
        match node:
            case ast.Name(id=name):
                return self._names.lookup(name)
            case ast.Attribute(value=owner, attr=name):
                return self._names.step(self.named(owner), name)
            case ast.Call(func=function) if quoted := _quoted_name(node):
                if isinstance(function, ast.Attribute):
                    return member_of(self.named(function.value), quoted)
                return self._names.own_field(quoted)
            case ast.Subscript(value=owner, slice=index):
                array = self.named(owner)
                element, term = array.elements(), self._integer(index)
                # Only a written -1 counts from the end. One from the data is a fault in that.
                if isinstance(term, Constant) and int(term.value) < 0:
                    term = Binary("+", array.reading("len"), term)
                return Named(array.start, (*array.path, term), element, ast.unparse(node))
        raise _not_allowed(node, "it takes a field here")

    def _field(self, node: ast.expr) -> Typed:
        named = self.named(node)
        reading = named.reading("value")
        return Typed(reading, reading.kind, named.labels)

    def _call(self, node: ast.Call) -> Typed:
        if not isinstance(node.func, ast.Name) or node.keywords:
            raise _not_allowed(node)
        name, arguments = node.func.id, node.args
        if name not in _FUNCTIONS:
            raise ValueError(f"no function {shown(name)}; {suggestion(name, _FUNCTIONS)}")
        term: Term
        match name, arguments:
            case (("index" | "position" | "remaining") as query, []):
                self._names.require_sequential(f"{name}()")
                term = Asked(query)
            case ("min" | "max", [_, _, *_]):
                term = _joined(name, [self._integer(argument) for argument in arguments])
            case ("len", [argument]):
                term = self.named(argument).reading("len")
            case ("popcount", [argument]) if self._is_an_array(argument):
                term = self.named(argument).reading("popcount")
            case ("abs" | "popcount", [argument]):
                term = Unary(name, self._integer(argument))
            case _:
                wanted = {"min": "two or more numbers", "max": "two or more numbers"}
                wanted |= {"field": "a name in quotes", **dict.fromkeys(_QUERIES, "nothing")}
                raise ValueError(f"{name}() takes {wanted.get(name, 'one argument')}")
        return Typed(term, "integer")

    def _is_an_array(self, node: ast.expr) -> bool:
        is_a_field = isinstance(node, (ast.Name, ast.Attribute)) or _quoted_name(node)
        return bool(is_a_field) and any(isinstance(one, Array) for one in self.named(node).type)

    def _unary(self, node: ast.UnaryOp) -> Typed:
        match node:
            case ast.UnaryOp(ast.USub(), ast.Constant(value=int() | float() as number)):
                return Typed(Constant(-number), KINDS[type(-number)])
            case ast.UnaryOp(ast.UAdd()):
                return Typed(self._integer(node.operand), "integer")
            case ast.UnaryOp(ast.Not()):
                return Typed(Unary("not", self._integer(node.operand)), "bool")
        sign = "-" if isinstance(node.op, ast.USub) else "~"
        return Typed(Unary(sign, self._integer(node.operand)), "integer")

    def _logical(self, node: ast.BoolOp) -> Typed:
        parts = [self.value(part) for part in node.values]
        terms = [_integer(*pair) for pair in zip(parts, map(ast.unparse, node.values), strict=True)]
        kind: Kind = "bool" if all(part.kind == "bool" for part in parts) else "integer"
        return Typed(_joined("and" if isinstance(node.op, ast.And) else "or", terms), kind)

    def _conditional(self, node: ast.IfExp) -> Typed:
        test, then, otherwise = self._integer(node.test), *map(self.value, (node.body, node.orelse))
        kind = _shared_kind(then.kind, otherwise.kind)
        if kind is None:
            words = f"{_KIND_WORDS[then.kind]} or {_KIND_WORDS[otherwise.kind]}"
            raise ValueError(f"{shown(ast.unparse(node))} gives {words}; make them alike")
        return Typed(Conditional(test, then.term, otherwise.term), kind)

    def _comparison(
        self, whole: ast.Compare, left: ast.expr, right: ast.expr, test: ast.cmpop
    ) -> Term:
        first = self.value(left)
        if isinstance(test, (ast.In, ast.NotIn)):
            among = Among(first.term, self._constants(right, first, whole))
            return among if isinstance(test, ast.In) else Unary("not", among)
        if type(test) not in _OPERATORS:
            raise _not_allowed(whole, _INSTEAD[type(test)])
        second = self.value(right)
        first, second = _with_label_read(first, second), _with_label_read(second, first)
        _require_comparable(first, second, whole)
        return Binary(_OPERATORS[type(test)], first.term, second.term)

    def _constants(self, node: ast.expr, other: Typed, whole: ast.Compare) -> tuple[Any, ...]:
        hint = "'in' takes a tuple of constants, as in kind in (1, 2)"
        if not isinstance(node, (ast.Tuple, ast.List, ast.Set)):
            raise _not_allowed(whole, hint)
        constants = []
        for item in node.elts:
            found = _with_label_read(self.value(item), other)
            if not isinstance(found.term, Constant):
                raise _not_allowed(whole, hint)
            _require_comparable(other, found, whole)
            constants.append(found.term.value)
        return tuple(constants)


def _quoted_name(node: ast.expr) -> str | None:
    """The name in `field('name')` or `x.field('name')`."""
    match node:
        case ast.Call(ast.Name(id="field") | ast.Attribute(attr="field"), [ast.Constant(name)], []):
            return name if isinstance(name, str) else None
    return None


def _joined(operator: Any, terms: list[Term]) -> Term:
    """Halved at each level, so that a long run of `and` or `min` makes no deep tree."""
    join = Logical if operator in ("and", "or") else Binary
    if len(terms) > 2:
        half = len(terms) // 2
        terms = [_joined(operator, terms[:half]), _joined(operator, terms[half:])]
    return reduce(lambda left, right: join(operator, left, right), terms)


def _with_label_read(found: Typed, other: Typed) -> Typed:
    """`found` as a number, if it is text that is compared with an enum."""
    if not (other.labels and isinstance(found.term, Constant) and found.kind == "text"):
        return found
    label = found.term.value
    if label not in other.labels:
        raise ValueError(f"{shown(label)} is not a label; {suggestion(label, other.labels)}")
    return Typed(Constant(other.labels[str(label)]), "integer")


def _require_comparable(first: Typed, second: Typed, whole: ast.Compare) -> None:
    if first.kind != second.kind and {first.kind, second.kind} & {"text", "bytes"}:
        words = f"{_KIND_WORDS[first.kind]} with {_KIND_WORDS[second.kind]}"
        raise ValueError(f"{shown(ast.unparse(whole))} compares {words}")
