"""What the C and C++ exports share."""

import re
from collections.abc import Iterable

from bitlayout.exporters.source_text import braced, call, indented
from bitlayout.numeric import round_up_pow2

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
    volatile wchar_t while xor xor_eq NULL EOF errno assert linux unix size_t
    bitlayout cute cutlass std
"""
_RESERVED = re.compile(
    "|".join(_KEYWORDS.split())
    + r"|u?int\w*_t|(U?INT|SIZE|PTRDIFF|WCHAR|WINT|SIG_ATOMIC)"
    + r"(\d+|_LEAST\d+|_FAST\d+|PTR|MAX)?_(MIN|MAX|WIDTH|C)"
)
is_reserved = _RESERVED.fullmatch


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


def initialiser(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"


def type_bits(width: int) -> int:
    """Of the smallest type that holds `width` bits, up to 64."""
    return max(8, round_up_pow2(width))


def unsigned_type(width: int) -> str:
    return f"uint{type_bits(width)}_t"


def function(head: str, parameters: list[str], body: list[str], constexpr: bool = False) -> str:
    kind = "BITLAYOUT_CONSTEXPR" if constexpr else "BITLAYOUT_INLINE"
    return "\n".join([f"{kind} {call(head, *parameters)}", "{", *indented(body), "}"])


def switch(number: str, cases: list[list[str]]) -> list[str]:
    lines = [f"switch ({number}) {{"]
    for label, statements in enumerate(cases):
        lines += [f"case {label}:", *indented([*statements, "break;"])]
    return [*lines, "}"]


def loop(index: str, end: object, body: list[str], start: object = 0) -> list[str]:
    return braced(f"for (size_t {index} = {start}; {index} < {end}; {index}++)", body)
