"""The functions of one field, in C."""

from bitlayout.compiler.number_sets import NumberSet
from bitlayout.compiler.patterns import ones
from bitlayout.exporters.accessors.fields import BYTE_INDEX, Accessor, Inexpressible
from bitlayout.exporters.accessors.walks import LIMB_BITS, BitRun, Move, limbs_of
from bitlayout.exporters.c import text
from bitlayout.exporters.source_text import among, call, indented, shifted
from bitlayout.numeric import round_up_div


def loaded(move: Move, start: str) -> str:
    """The bits of a move, from the record `at`, not yet shifted to their place in the value."""
    word = call(f"bitlayout_load{_word_name(move)}", _pointer(start))
    return f"{shifted(word, '>>', move.shift)} & {ones(move.width):#x}u"


def _word_name(move: Move) -> str:
    if move.size == 1:
        return "8"
    return f"{8 * move.size}{'be' if move.big else 'le'}"


def _pointer(start: str) -> str:
    return f"at + {start}" if start.isdecimal() else f"at + ({start})"


class Functions:
    """Each public method gives the text of one function.

    A number of up to 64 bits has the C type `type`. Bytes, and the 64-bit limbs of a wider number,
    are passed as an array of that type.
    """

    def __init__(self, accessor: Accessor) -> None:
        self._accessor, self._width = accessor, accessor.width
        self._limbs = 0
        if accessor.width > LIMB_BITS and not accessor.length:
            self._limbs = round_up_div(accessor.width, LIMB_BITS)
        self._items = accessor.length or self._limbs
        item_bits = 8 if accessor.length else min(accessor.width, LIMB_BITS)
        self._raw = text.unsigned_type(max(item_bits, 32))
        self.type = text.unsigned_type(item_bits)
        if accessor.signed and not self._limbs:
            self.type = self.type.removeprefix("u")
        self.indices = [f"size_t {index}" for index in accessor.indices]

    def getter(self, name: str) -> str:
        def read(move: Move, start: str) -> str:
            return self._gathered(loaded(move, start), move.to)

        opening = ["const uint8_t *at = (const uint8_t *)record;"]
        reads = self._accessor.in_memory.lines(read, text.switch)
        return self._reader(name, "const void *record", opening, reads)

    def setter(self, name: str) -> str:
        def write(move: Move, start: str) -> str:
            bits = shifted(self._from_value(move.to), "<<", move.shift)
            mask = f"{ones(move.width) << move.shift:#x}u"
            word = f"({text.unsigned_type(8 * move.size)})({bits})"
            return f"bitlayout_merge{_word_name(move)}({_pointer(start)}, {mask}, {word});"

        writes = self._writes(self._accessor.in_memory.lines(write, text.switch))
        body = ["uint8_t *at = (uint8_t *)record;", *self._guard("return;"), *writes]
        return text.function(f"void {name}", ["void *record", *self._inputs()], body)

    def of_value(self, name: str) -> str:
        def read(run: BitRun, start: str) -> str:
            bits = f"{_shifted_by('record', '>>', start)} & {ones(run.width):#x}u"
            return self._gathered(bits, run.to)

        reads = self._accessor.in_integer.lines(read, text.switch)
        return self._reader(name, f"{self._record_type} record", [], reads)

    def with_value(self, name: str) -> str:
        record = self._record_type

        def write(run: BitRun, start: str) -> str:
            mask = f"UINT64_C({ones(run.width):#x})"
            kept = f"record & ~({_shifted_by(mask, '<<', start)})"
            bits = _shifted_by(f"({self._from_value(run.to)} & {mask})", "<<", start)
            return f"record = ({record})(({kept}) | {bits});"

        writes = self._writes(self._accessor.in_integer.lines(write, text.switch))
        body = [*self._guard("return record;"), *writes, "return record;"]
        parameters = [f"{record} record", *self._inputs()]
        return text.function(f"{record} {name}", parameters, body, constexpr=True)

    def is_missing(self, name: str, missing: NumberSet) -> str:
        if self._limbs:
            body = [line for ends in missing.intervals for line in self._true_between(*ends)]
            parameter = f"const uint64_t value[{self._limbs}]"
            return text.function(f"int {name}", [parameter], [*body, "return 0;"])
        body = ["(void)value;", f"return {self.among('value', missing)};"]
        return text.function(f"int {name}", [f"{self.type} value"], body, constexpr=True)

    def _true_between(self, low: int, high: int) -> list[str]:
        ends = [
            f"const uint64_t {name}[] = {self.limbs_initialiser(end)};"
            for name, end in (("low", low), ("high", high))
        ]
        tests = (
            call("bitlayout_at_most", *pair, self._limbs, int(self._accessor.signed))
            for pair in (("low", "value"), ("value", "high"))
        )
        return ["{", *indented([*ends, f"if ({' && '.join(tests)}) return 1;"]), "}"]

    def limbs_initialiser(self, number: int) -> str:
        return text.initialiser(map(text.hexadecimal, limbs_of(number, self._limbs)))

    def among(self, number: str, numbers: NumberSet) -> str:
        if self._limbs:
            reason = "has more than 64 bits, and selects a checksum; split it"
            raise Inexpressible(self._accessor.leaf, reason)
        extent = self._accessor.field.conversion.encoding.extent
        return among(number, numbers, extent, self._comparable)

    def _comparable(self, number: int) -> str:
        """An unsigned constant would make a negative value compare as a large one."""
        if self._accessor.signed and number >= 0:
            return str(number)
        return str(text.literal(number))

    @property
    def _record_type(self) -> str:
        return text.unsigned_type(self._accessor.leaf.plan.shape.width)

    def _inputs(self) -> list[str]:
        value = f"const {self.type} value[{self._items}]" if self._items else f"{self.type} value"
        return [*self.indices, value]

    def _guard(self, leave: str) -> list[str]:
        tests = self._accessor.index_tests()
        return [f"if ({' || '.join(tests)}) {leave}"] if tests else []

    def _reader(self, name: str, record: str, opening: list[str], reads: list[str]) -> str:
        by_value = not opening
        if self._items:
            output = f"{self.type} value[{self._items}]"
            body = [*opening, *self._into_array(reads)]
            return text.function(f"void {name}", [record, *self.indices, output], body, by_value)
        body = [*opening, *self._guard("return 0;"), f"{self._raw} raw = 0;", *reads]
        if code := self._accessor.code:
            body.append(f"raw = ({self._raw})bitlayout_from_{code}(raw, {self._width});")
        if self._accessor.signed:
            body.append(_sign_extended("raw", self._width))
        body.append(f"return ({self.type})raw;")
        return text.function(f"{self.type} {name}", [record, *self.indices], body, by_value)

    def _into_array(self, reads: list[str]) -> list[str]:
        accessor, zero = self._accessor, [f"value[{BYTE_INDEX}] = 0;"]
        body = [*text.loop(BYTE_INDEX, self._items, zero), *self._guard("return;")]
        body += text.loop(BYTE_INDEX, accessor.length, reads) if accessor.length else reads
        if accessor.filler is not None:
            body += text.loop(BYTE_INDEX, accessor.length, zero, start=self._text_length())
        if accessor.code:
            body.append(f"bitlayout_limbs_from_{accessor.code}(value, {self._width});")
        if accessor.signed and self._width % LIMB_BITS:
            body.append(_sign_extended(f"value[{self._limbs - 1}]", self._width % LIMB_BITS))
        return body

    def _gathered(self, bits: str, to: int) -> str:
        placed = shifted(f"({self._raw})({bits})", "<<", to % LIMB_BITS)
        if self._items:
            return f"{self._item(to)} |= ({self.type})({placed});"
        return f"raw |= {placed};"

    def _writes(self, writes: list[str]) -> list[str]:
        accessor = self._accessor
        if accessor.code and self._limbs:
            copy = text.initialiser(f"value[{limb}]" for limb in range(self._limbs))
            encode = f"bitlayout_limbs_to_{accessor.code}(raw, {self._width});"
            return [f"uint64_t raw[] = {copy};", encode, *writes]
        if accessor.code:
            encoded = f"bitlayout_to_{accessor.code}((uint64_t)value, {self._width})"
            return [f"uint64_t raw = {encoded};", *writes]
        if accessor.filler is not None:
            byte = f"{BYTE_INDEX} < length ? value[{BYTE_INDEX}] : {accessor.filler:#x}"
            each = text.loop(BYTE_INDEX, accessor.length, [f"uint64_t raw = {byte};", *writes])
            return [f"size_t length = {self._text_length()};", *each]
        return text.loop(BYTE_INDEX, accessor.length, writes) if accessor.length else writes

    def _from_value(self, to: int) -> str:
        """The value's raw bits from bit `to` up."""
        if self._accessor.code and self._limbs:
            return shifted(f"raw[{to // LIMB_BITS}]", ">>", to % LIMB_BITS)
        if self._accessor.code or self._accessor.filler is not None:
            return shifted("raw", ">>", to)
        source = self._item(to) if self._items else "value"
        return shifted(f"(uint64_t){source}", ">>", to % LIMB_BITS)

    def _item(self, bit: int) -> str:
        return f"value[{BYTE_INDEX if self._accessor.length else bit // LIMB_BITS}]"

    def _text_length(self) -> str:
        return call(f"bitlayout_{self._accessor.padding}_length", "value", self._accessor.length)


def _sign_extended(variable: str, width: int) -> str:
    sign = f"{1 << width - 1:#x}u"
    return f"{variable} = ({variable} ^ {sign}) - {sign};"


def _shifted_by(expression: str, operator: str, count: str) -> str:
    """`count` is an expression too, since it may depend on an index."""
    if count.isdecimal():
        return shifted(expression, operator, int(count))
    return f"{expression} {operator} ({count})"
