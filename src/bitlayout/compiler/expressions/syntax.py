"""From an expression's text to Python's syntax tree, which is never run."""

import ast
import warnings
from functools import lru_cache

from bitlayout.schema import limits
from bitlayout.wording import shown

# What people bring from C and other languages.
_SLIPS = {
    "&&": "write 'and' for &&",
    "||": "write 'or' for ||",
    "?": "write 'a if c else b' for c ? a : b",
    "!": "write 'not' for !",
    "=": "write == to compare",
}


@lru_cache(maxsize=1024)
def parsed(text: str) -> ast.expr:
    """A ValueError says why `text` is no expression."""
    if len(text) > limits.EXPRESSION_LENGTH:
        raise ValueError(
            f"is longer than the limit of {limits.EXPRESSION_LENGTH:,} characters for an "
            "expression; give a part of it a field of its own, with 'value'"
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # Such as Python's on '\d' or `1if`.
            # It may run over several lines, as it does in a YAML block.
            tree = ast.parse(text.strip().replace("\r", " ").replace("\n", " "), mode="eval").body
    except (RecursionError, MemoryError):
        raise ValueError(limits.EXPRESSION_TOO_DEEP) from None
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"{shown(text)} is not an expression; {_hint(text, error)}") from None
    level: list[ast.expr] = [tree]
    for _ in range(limits.EXPRESSION_DEPTH):
        level = [
            child
            for node in level
            for child in ast.iter_child_nodes(node)
            if isinstance(child, ast.expr)
        ]
        if not level:
            return tree
    raise ValueError(limits.EXPRESSION_TOO_DEEP)


def _hint(text: str, error: Exception) -> str:
    if "leading zeros" in str(error):
        return "a leading zero is ambiguous, so drop it, or write 0x for hex or 0o for octal"
    if "nested" in str(error):
        return limits.EXPRESSION_TOO_DEEP
    for comparison in ("==", "!=", "<=", ">="):
        text = text.replace(comparison, "")
    return next(
        (hint for slip, hint in _SLIPS.items() if slip in text),
        "write it in Python's syntax, with field('class') for a name that Python can't spell",
    )
