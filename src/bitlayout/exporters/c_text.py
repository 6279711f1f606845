"""What the C and C++ exports share."""

import re

from bitlayout.compiler.plan import FieldPlan, Plan
from bitlayout.diagrams import captions
from bitlayout.wording import printable

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
    volatile wchar_t while xor xor_eq NULL EOF errno assert linux unix cute cutlass std size_t
"""
_RESERVED = re.compile(
    "|".join(_KEYWORDS.split())
    + r"|u?int\w*_t|(U?INT|SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC)"
    + r"(\d+|_LEAST\d+|_FAST\d+|PTR|MAX)?_(MIN|MAX|WIDTH|C)"
)
is_reserved = _RESERVED.fullmatch


def comment(*parts: str | None) -> str:
    """Nothing in the text can end the comment, open another or form a trigraph."""
    text = printable("; ".join(filter(None, parts)))
    return "/* " + re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", text) + " */"


def layout_comment(plan: Plan) -> str:
    return comment(f"{plan.name}: {captions.order_text(plan)}", plan.schema.description)


def field_comment(name: str, field: FieldPlan) -> str:
    schema = field.schema
    return comment(
        f"{name}: {captions.type_text(field)}",
        schema.unit,
        schema.access if schema.access != "rw" else None,
        captions.arm_text(field),
        *captions.rule_texts(field),
        schema.description,
    )


def literal(number: float) -> str | None:
    """None for an integer that no C type holds."""
    if isinstance(number, float):
        return f"({number!r})" if number < 0 else repr(number)
    if not -(2**63) <= number < 2**64:
        return None
    if number < 0:
        return f"({number})" if number > -(2**31) else f"(-INT64_C({~number}) - 1)"
    return str(number) if number < 2**15 else hexadecimal(number)


def hexadecimal(number: int) -> str:
    return f"UINT{32 if number < 2**32 else 64}_C({number:#x})"
