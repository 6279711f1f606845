"""The words for what is wrong with a sequential record, whether it is read or packed."""

from bitlayout.compiler.expressions.terms import Expression, NoValue
from bitlayout.compiler.sequences.tree import Choice, Within
from bitlayout.wording import counted, listed, shown

CHANGE_BOTH = "to change both, use pack(record, ...)"


def too_few(needed_bits: int, left_bits: int) -> str:
    left_bits = max(left_bits, 0)
    unit, noun = (1, "bit") if (needed_bits | left_bits) % 8 else (8, "byte")
    left = left_bits // unit
    verb = "is" if left == 1 else "are"
    return f"needs {counted(needed_bits // unit, noun)}, but {left} {verb} left"


def too_many(count: int, element_bits: int, left_bits: int, is_exact: bool) -> str:
    needs = too_few(count * element_bits, left_bits)
    needs = needs if is_exact else needs.replace("needs", "needs at least")
    return f"with {counted(count, 'element')} it {needs}"


def unread(window: Within, size: int, left: int) -> str:
    if window.key == "fill":
        return f"whole elements don't fill its {counted(size, 'byte')}: {left} left over"
    return f"leaves {left} of its {counted(size, 'byte')} unread; if that is meant, add rest: true"


def off_a_byte(at: int) -> str:
    return f"must start on a byte, but starts at bit {at % 8} of one"


def no_value(key: str, expression: Expression, error: NoValue) -> str:
    return f"its {key}, {expression.text}, can't be worked out: {error}"


def negative(key: str, source: str, number: int) -> str:
    return f"its {key} is {shown(number)}, from {source}; it can't be negative"


def no_case(choice: Choice, key: str) -> str:
    names = listed(case.name for case in choice.cases)
    return f"has no case for {choice.key.text} {key}; it must be {names}"
