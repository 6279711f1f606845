"""The values of a header's macros, as the compiler works them out."""

import re
from typing import NamedTuple

from bitlayout.importers.c import stand_ins
from bitlayout.importers.c.compiler import CCompiler, Definition
from bitlayout.importers.c.elf_files import ByteOrder, stored_bytes
from bitlayout.readers.source import file_error

_MARK = "bitlayout_macro"
_EXPANSION = re.compile(rf"{_MARK} (\d+) (.*?){_MARK}_end", re.DOTALL)
_NO_EXPRESSION = re.compile(r'[{};"#@`]|/\*|//|_Pragma')
_DECIMAL = re.compile(r"[( ]*(?:0|[1-9]\d*)[uUlL]*[) ]*")
_DEREFERENCE = re.compile(r"[( ]*\*[( ]*\([\w ]+\*\s*(?:const\s*)?\)")
_POINTER_CAST = re.compile(
    r"\(\s*(?:(?:const|volatile|struct|union)\s+)*(\w+)\s*(?:(?:const|volatile)\s*)*\*\s*\)"
)


class Macro(NamedTuple):
    """A macro whose value is an integer, or an address that is cast to a pointer."""

    name: str
    value: int
    body: str
    expansion: str
    points_to: str | None
    # The bits at its address, for a register such as `(*(volatile unsigned *)0x40023800)`.
    register_width: int | None = None
    is_constant: bool = False

    @property
    def is_hex(self) -> bool:
        return "0x" in self.expansion.lower()

    @property
    def is_decimal(self) -> bool:
        return bool(_DECIMAL.fullmatch(self.expansion))


def evaluate(compiler: CCompiler, definitions: list[Definition]) -> tuple[list[Macro], ByteOrder]:
    """Those of the macros that are constants, and the target's byte order."""
    plain = [one for one in definitions if not one.takes_arguments and _may_be_a_value(one.body)]
    expansions = _expansions(compiler, plain)
    pointees, expressions, registers = {}, {}, {}
    for index, text in expansions.items():
        cast = _POINTER_CAST.search(text)
        if plain[index].is_constant:
            text = plain[index].name
        elif access := _DEREFERENCE.match(text):
            registers[index] = f"({text})"
            text = "(" * (access[0].count("(") - 1) + text[access.end() :]
        elif cast and not text[: cast.start()].strip("( "):
            # Without its cast, an address is a constant in C++ too, and is not sign-extended.
            pointees[index] = cast[1]
            text = text[: cast.start()] + text[cast.end() :]
        expressions[index] = f"({text})"
    sized = {index: registers.get(index, text) for index, text in expressions.items()}
    _drop_refused(compiler, expressions, registers)

    items = "".join(f"0ULL + {text}, sizeof{sized[at]},\n" for at, text in expressions.items())
    data, order = stored_bytes(compiler, f"unsigned long long bitlayout_values[] = {{{items} 0}}")
    numbers = [int.from_bytes(data[at : at + 8], order) for at in range(0, len(data), 8)]
    macros = []
    for index, value, size in zip(expressions, numbers[0::2], numbers[1::2], strict=False):
        name, body, text = plain[index].name, plain[index].body, expansions[index]
        if body == name:  # An enum's constant with no initializer.
            body = text = str(value)
        if index in registers and size <= 8:
            macros.append(Macro(name, value, body, text, None, 8 * size))
        elif size <= 8:
            value &= (1 << 8 * size) - 1  # The bits of an `int` such as 1 << 31, and not its sign.
            macro = Macro(name, value, body, text, pointees.get(index))
            macros.append(macro._replace(is_constant=plain[index].is_constant))
    return macros, order


def _may_be_a_value(text: str) -> bool:
    """Whether it is safe to put in brackets. The compiler is the judge of the rest."""
    depth = 0
    for bracket in re.findall(r"[][()]", text):
        depth += 1 if bracket in "([" else -1
        if depth < 0:
            return False
    is_closed = depth == 0 and text.count("'") % 2 == 0
    return bool(text) and is_closed and not _NO_EXPRESSION.search(text)


def _expansions(compiler: CCompiler, definitions: list[Definition]) -> dict[int, str]:
    lines = {
        index: f"{_MARK} {index} {one.body if one.is_constant else one.name} {_MARK}_end"
        for index, one in enumerate(definitions)
    }
    source = _without_refused(compiler, lines, "-E", preamble=stand_ins.DEFINITIONS)
    found = _EXPANSION.findall(compiler.output(source, "-E", "-P", "-w"))
    texts = {int(index): " ".join(text.split()) for index, text in found}
    return {index: text for index, text in texts.items() if _may_be_a_value(text)}


def _drop_refused(
    compiler: CCompiler, expressions: dict[int, str], registers: dict[int, str]
) -> None:
    # An enumerator must be a constant integer, and the remainder makes it fit an `int`.
    # Each has a function to itself, since a compiler reports an undeclared name only once in each.
    lines = {
        index: f"void {_MARK}_{index}(void) {{ enum {{ {_MARK} = ({text} | 0) % 251 }}; }}"
        for index, text in expressions.items()
    }
    for index, text in registers.items():
        lines[index] += f" void {_MARK}_size_{index}(void) {{ (void)sizeof({text} | 0); }}"
    _without_refused(compiler, lines, "-fsyntax-only")
    for index in expressions.keys() - lines.keys():
        del expressions[index]


def _without_refused(
    compiler: CCompiler, lines: dict[int, str], stage: str, preamble: str = ""
) -> str:
    """Removes each of `lines` that the compiler finds fault with, and returns the source left."""
    while True:
        source = f'{preamble}#line 1 "{_MARK}"\n' + "\n".join(lines.values()) + "\n"
        if not (errors := compiler.errors(source, stage)):
            return source
        indices = list(lines)
        blamed = {int(number) for number in re.findall(rf"{_MARK}:(\d+):", errors)}
        refused = [indices[number - 1] for number in blamed if number <= len(indices)]
        if not refused:
            message = f"its macros can't be evaluated: {errors.strip()[:1000]}"
            raise file_error(compiler.headers[-1], message)
        for index in refused:
            del lines[index]
