"""An expression, with fields and labels spelt as exported Python classes spell them."""

import ast
import copy
from collections.abc import Mapping

from bitlayout.compiler.expressions.syntax import parsed


class _Respeller(ast.NodeTransformer):
    def __init__(self, fields: Mapping[str, str], labels: Mapping[tuple[str, str], str]) -> None:
        self._fields, self._labels = fields, labels

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(self._fields.get(node.id, node.id))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return ast.Attribute(self.visit(node.value), self._fields.get(node.attr, node.attr))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if (name := _last_name(node)) is not None:
            node.args = [ast.Constant(self._fields.get(name, name))]
        else:
            node.args = [self.visit(argument) for argument in node.args]
        if isinstance(node.func, ast.Attribute):
            node.func.value = self.visit(node.func.value)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        sides = [node.left, *node.comparators]
        names = [name for side in sides if (name := _last_name(side))]
        for side in sides:
            for item in side.elts if isinstance(side, ast.Tuple) else [side]:
                if isinstance(item, ast.Constant) and isinstance(text := item.value, str):
                    spellings = (self._labels.get((name, text)) for name in names)
                    item.value = next(filter(None, spellings), text)
        return self.generic_visit(node)


def _last_name(node: ast.AST) -> str | None:
    """The field that `a`, `b.a`, `a[0]` or `field('a')` reads."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
        case ast.Subscript(array):
            return _last_name(array)
        case ast.Call(ast.Name("field") | ast.Attribute(_, "field"), [ast.Constant(str(name))]):
            return name
    return None


def _tree(text: str) -> ast.expr:
    return copy.deepcopy(parsed(text))  # The parser keeps its trees, and this one may be changed.


def canonical(text: str) -> str:
    return ast.unparse(_tree(text))


def last_name(text: str) -> str | None:
    return _last_name(_tree(text))


def respelt(text: str, fields: Mapping[str, str], labels: Mapping[tuple[str, str], str]) -> str:
    """`labels` goes by a field's name and its label. Text that needs no change is kept as typed."""
    tree = _tree(text)
    before = ast.unparse(tree)
    after = ast.unparse(_Respeller(fields, labels).visit(tree))
    return text if after == before else after
