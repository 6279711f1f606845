"""Fields that a header declares with several macros, such as `DIV_MASK` beside `DIV_LSB`."""

import re
from collections import Counter
from typing import NamedTuple

from bitlayout.compiler.patterns import ones
from bitlayout.importers.c.macros.groups import REGISTER_WORD
from bitlayout.importers.c.macros.masks import (
    BIT_CALL,
    MASK_SUFFIX,
    Mask,
    Omissions,
    is_one_run,
    lowest_bit,
    mask_of,
    prefixes,
)
from bitlayout.importers.c.macros.values import Macro

# The last words of a field's macros, the most telling first.
_SURE_SHIFTS = ["SHIFT", "SHFT", "SFT", "POS", "POSITION", "POSN", "BITPOS", "BP", "GP"]
# These may also be labels of the field, or the address of a register.
_OFFSETS = ["OFFSET", "OFS", "OFST", "OFFS", "OFF"]
_SHIFTS = [*_SURE_SHIFTS, "LSB", "S", "SH", "START", "STARTBIT", "LO", "BITNUM", "BIT", *_OFFSETS]
_MASKS = ["V", "MSK", "MASK", "BITMASK", "BMSK", "BM", "GM", "M"]
_WIDTHS = ["WIDTH", "NBITS", "NUMBITS", "BITWIDTH", "BITS"]
# These may also count bytes.
_SIZES = ["LEN", "LENGTH", "SIZE", "W"]
_SUFFIXED = re.compile(r"(.*?[^_])((?:_+BIT)?)_+([A-Za-z]+)")
_OTHER_MASK = re.compile(r"(.+)_(?:[A-Z]{1,2}|HI_|HIGH_|UPPER_|EXT_|MSB_)MA?SK", re.IGNORECASE)
_LONGEST = 64


class _Family(NamedTuple):
    """The macros that are one word longer than `stem`, by that word in capitals."""

    stem: str
    words: dict[str, Macro]
    bare: Macro | None

    def first(self, words: list[str]) -> tuple[str, Macro] | None:
        return next(((word, self.words[word]) for word in words if word in self.words), None)

    def shift(self) -> tuple[str, Macro] | None:
        """`EDGE_POS` is no position if it is written as a bit."""
        numbers = [
            word for word in _SHIFTS if word in self.words and not _is_bits(self.words[word])
        ]
        return self.first(numbers)

    def mask(self) -> Macro | None:
        # pico-sdk calls the mask BITS. Elsewhere that is a width.
        is_mask = "BITS" in self.words and ("MSB" in self.words or self.words["BITS"].is_hex)
        found = self.first([*_MASKS, "BITS"] if is_mask else _MASKS)
        return found[1] if found else None

    def width(self, shift: int) -> tuple[str, int] | None:
        if "MSB" in self.words and not self.words["MSB"].is_hex and "LSB" in self.words:
            return "MSB", self.words["MSB"].value - shift + 1
        found = self.first([*_WIDTHS, *_SIZES])
        return (found[0], found[1].value) if found and found[1] is not self.mask() else None


def _is_bits(macro: Macro) -> bool:
    return bool(BIT_CALL.match(macro.body)) or "<<" in macro.expansion


def _families(macros: dict[str, Macro]) -> list[_Family]:
    words: dict[str, dict[str, Macro]] = {}
    for name, macro in macros.items():
        if match := _SUFFIXED.fullmatch(name):
            # BIT is the field's own in STOP_BIT_SHIFT, and not in DIV_BIT_OFFSET.
            is_own = not any(
                f"{match[1]}{match[2]}_{word}" in macros for word in ("OFFSET", "WIDTH")
            )
            is_own &= f"{match[1]}_MASK" not in macros
            stem = match[1] + match[2] if is_own else match[1]
            words.setdefault(stem, {}).setdefault(match[3].upper(), macro)
    families = [_Family(stem, own, macros.get(stem)) for stem, own in words.items()]
    # With IRQ_MASK_SHIFT, IRQ_MASK is a field of its own, and no mask of IRQ.
    fields = {
        one.stem
        for one in families
        if (shift := one.shift()) and shift[0] in (*_SURE_SHIFTS, "S", "LSB")
    }
    return [
        one._replace(words={word: m for word, m in one.words.items() if m.name not in fields})
        for one in families
    ]


class ShiftedFields:
    """`masks` has each field that has a shift, by its stem."""

    def __init__(self, macros: dict[str, Macro], omissions: Omissions) -> None:
        self.masks: dict[str, Mask] = {}
        # The shift of each stem that has nothing to say how wide they are.
        self.widthless: dict[str, int] = {}
        self._macros, self._omissions = macros, omissions
        every_family = _families(macros)
        families = [(one, *found) for one in every_family if (found := one.shift())]
        self._under = Counter(prefix for name in macros for prefix in prefixes(name))
        fields = (one for one in every_family if one.mask() or one.first(["LSB", *_SURE_SHIFTS]))
        self._registers = {prefix for one in fields for prefix in prefixes(one.stem)}
        shifted = {one.stem for one, _, _ in families}
        # By the stem that each is one word under: `X_UMASK` and `X_HI_MASK` are under `X`.
        self._shiftless_masks: dict[str, list[Macro]] = {}
        for name, macro in macros.items():
            match = _OTHER_MASK.fullmatch(name)
            if match and shifted.isdisjoint([name, MASK_SUFFIX.sub("", name)]):
                self._shiftless_masks.setdefault(match[1], []).append(macro)
        # One clear case shows what a word means throughout a header.
        self._proven = {word for one, word, shift in families if _proves(one, word, shift)}
        self._sized = Counter(
            width[0]
            for one, word, shift in families
            if word not in _OFFSETS
            and (width := one.width(shift.value))
            and _fits(shift.value, width[1])
        )
        for family, word, shift in families:
            if word in _SURE_SHIFTS or self._is_a_shift(family, word, shift):
                self._add(family, word, shift)

    def _is_a_shift(self, family: _Family, word: str, shift: Macro) -> bool:
        """A mask that such a word may or may not move is left out."""
        mask = family.mask()
        if word in _OFFSETS and family.stem in self._registers:
            return False
        if mask is None:
            is_bit = (
                family.bare
                and (_is_bits(family.bare) or family.bare.is_hex)
                and word in ("S", "LSB")
                and not shift.is_hex
            )
            return bool(is_bit or family.width(shift.value)) and word not in ("BIT", "LO", "OFF")
        if not mask.value & 1:
            return (word in ("S", "LSB") and word in self._proven) or lowest_bit(
                mask.value
            ) == shift.value
        if shift.value + mask.value.bit_length() > (32 if shift.is_hex else _LONGEST):
            return word in ("S", "LSB")
        own = sum(one in (*_SHIFTS, *_MASKS, *_WIDTHS, "MSB", "RESET") for one in family.words)
        has_labels = (
            self._under[family.stem] > own
            or word in ("OFF", "LO", "START")
            or (
                "MSB" in family.words
                and family.width(shift.value) != ("MSB", mask.value.bit_length())
            )
        )
        may_be_a_label = has_labels and shift.value <= mask.value
        is_in_a_register = any(map(REGISTER_WORD.fullmatch, prefixes(family.stem)))
        may_be_an_address = word in _OFFSETS and shift.is_hex and not is_in_a_register
        if word in self._proven or not (may_be_a_label or may_be_an_address):
            return True
        if shift.value and word not in ("OFF", "LO"):
            other = "a register's address" if may_be_an_address else "one of its values"
            reason = f"{shift.name} may be a shift for the mask, or {other}"
            self._omissions.doubt([mask.name, shift.name], reason)
        return False

    def _add(self, family: _Family, word: str, shift: Macro) -> None:
        macro, width = family.mask(), family.width(shift.value)
        if (
            macro is None
            and family.bare
            and (word in (*_SURE_SHIFTS, "S", "LSB") or _is_bits(family.bare))
        ):
            # Beside a width, the bare name may be a value, or the mask once more.
            macro = None if width and self._counts_bits(word, shift, *width) else family.bare
        if macro:
            mask = mask_of(macro, family.stem, is_certain=True)
            if (
                mask.shift == 0
                and is_one_run(mask.bits)  # Or it is the complement of one that is in place.
                and (
                    macro is not family.bare
                    or MASK_SUFFIX.search(macro.name)
                    or (word == "S" and not _is_bits(macro))
                )
                and _fits(shift.value, mask.bits.bit_length())
            ):
                if shift.value and (rival := self._rival(family, mask.bits, shift.value)):
                    reason = f"{shift.name} may be the shift of {rival.name} instead"
                    self._omissions.doubt([macro.name, shift.name], reason)
                    return
                mask.bits <<= shift.value  # It is for the value after that is shifted down.
        elif width and self._counts_bits(word, shift, *width):
            mask = Mask(family.stem, ones(width[1]) << shift.value, [family.words[width[0]].name])
        else:
            if word in _SURE_SHIFTS:
                self.widthless[family.stem] = shift.value
                self._omissions.doubt([shift.name], "a shift with no mask has no width")
            return
        mask.macros.append(shift.name)
        mask.has_shift = True
        mask.takes_unshifted = (
            macro is None or macro.value != mask.bits or macro is family.words.get("BITS")
        )
        if not mask.bits:
            self._omissions.doubt(mask.macros, "its mask has no bits")
        elif mask.shift != shift.value:
            reason = f"the mask {mask.bits:#x} does not start at the shift {shift.value}"
            self._omissions.doubt(mask.macros, reason)
        elif (
            width
            and width[0] in ("WIDTH", "MSB")
            and word in self._proven | {*_SURE_SHIFTS}
            and width[1] != mask.width
            and is_one_run(mask.bits)
        ):
            reason = f"the mask {mask.bits:#x} is not {width[1]} bits wide, as its {width[0]} says"
            self._omissions.doubt(mask.macros, reason)
        else:
            self._add_restatements(mask, family, word)
            self.masks[family.stem] = mask

    def _rival(self, family: _Family, bits: int, shift: int) -> Macro | None:
        """Another mask under the stem that lies clear of `bits`, as a field's upper piece does."""
        others = self._shiftless_masks.get(family.stem, ())
        clear = (one for one in others if one.value and not one.value & bits)
        return next((one for one in clear if one.value != bits << shift), None)

    def _counts_bits(self, word: str, shift: Macro, width_word: str, width: int) -> bool:
        """`BUF_OFFSET` and `BUF_SIZE` count bytes, and `WORD_SHIFT` is the log of `WORD_BITS`."""
        if not _fits(shift.value, width) or (
            shift.is_hex and word not in self._proven | {*_SURE_SHIFTS}
        ):
            return False
        if width_word in ("WIDTH", "MSB"):
            return True
        is_common = self._sized[width_word] > 1
        if width_word in _SIZES:
            return word not in _OFFSETS and (
                width != 1 << shift.value or self._sized[width_word] > 3
            )
        return is_common or width != 1 << shift.value

    def _add_restatements(self, mask: Mask, family: _Family, shift_word: str) -> None:
        forms = (mask.bits, mask.bits >> mask.shift)
        is_pico = "BITS" in family.words and shift_word == "LSB"
        for word, macro in family.words.items():
            restates = (
                (word in (*_MASKS, "BITS") and macro.value in forms)
                or (word in (*_WIDTHS, *_SIZES) and macro.value == mask.width)
                or (word == "MSB" and macro.value == mask.bits.bit_length() - 1)
                or (is_pico and word in ("RESET", "OFFSET"))
            )
            if restates and macro.name not in mask.macros:
                mask.macros.append(macro.name)
        bare = family.bare
        if bare is None or bare.name in mask.macros:
            return
        if bare.value == mask.bits or (shift_word == "S" and bare.value in forms):
            mask.macros.append(bare.name)
        elif _is_bits(bare) and is_one_run(bare.value) and not mask.holds(bare.value):
            # Code uses the bare name, so those are the bits that it reads and writes.
            mask.conflict = (
                f"{bare.name} is {bare.value:#x}, and not {mask.bits:#x} as {mask.macros[0]} is"
            )
            mask.bits = bare.value
            mask.macros.append(bare.name)


def _fits(shift: int, width: int) -> bool:
    return width > 0 and shift + width <= _LONGEST


def _proves(family: _Family, word: str, shift: Macro) -> bool:
    """Whether the number can only be the mask's shift."""
    mask, width = family.mask(), family.width(shift.value)
    if mask is None or not mask.value or not shift.value:
        return False
    if not mask.value & 1:
        return lowest_bit(mask.value) == shift.value
    if not _fits(shift.value, mask.value.bit_length()):
        return False
    if word in _OFFSETS and shift.is_hex:
        return width is not None and width[1] == mask.value.bit_count() < 8
    return shift.value > mask.value
