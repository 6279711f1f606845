"""What a table's columns mean where a heading has several meanings, as its cells show."""

import re
from contextlib import suppress
from itertools import pairwise

from bitlayout.importers.field_access import keys_of_cell
from bitlayout.importers.tables import cells, offsets
from bitlayout.importers.tables.cell_types import cell_type
from bitlayout.importers.tables.columns import TableColumns
from bitlayout.importers.tables.files import SheetRow, Table
from bitlayout.importers.tables.headings import BIT_COLUMNS, SIZE_COLUMNS
from bitlayout.importers.tables.outlines import settle_outline

_WORD_BITS = {"8", "16", "32", "64"}
_COUNTS_WORDS = re.compile(
    r"(?:addr|address|offset)\W*(?:in |\d+-bit )*(?:d?words?|dw)\b"
    r"|\b(?:d?word|dw)\W*(?:addr|offset)",
    re.IGNORECASE,
)


class SettledColumns(TableColumns):
    """Here no column is `offset` or `size`, and `bits` holds positions."""

    def __init__(self, table: Table, titles: set[str]) -> None:
        """`titles` are the names that head the source's tables."""
        super().__init__(table)
        if table.headings.repeated:
            heading = table.headings.repeated[0]
            raise self.refusal(f"another column says the same as {heading!r}; remove one")
        self._refuse_places_in_words()
        self.settle_unknown()
        offsets.settle_value_offset(self)
        self._settle_lsb()
        self._settle_summary(titles)
        settle_outline(self)
        if "field" not in self:  # Then it marks the bits that a register has, or can write.
            self.index.pop("mask", None)
        self._settle_type()
        self._settle_bits()
        self._settle_register_width()
        self._settle_size()
        offsets.settle_offset(self)
        self._refuse_words()
        self.settle_bases()

    def _refuse_places_in_words(self) -> None:
        headings = self.table.headings
        settled = {self.index.get(column) for column in (*headings.stated, "dword")}
        for place, heading in enumerate(headings.cells):
            is_spare = place not in self.index.values() and self.has_any(
                "address", "offset", "byte"
            )
            if _COUNTS_WORDS.search(heading) and place not in settled and not is_spare:
                raise self.refusal(
                    f"the column {heading!r} counts words; for a record's words of 32 bits, add "
                    f"-O 'columns=dword:{heading}'; for registers, 'columns=address:{heading}', "
                    "and state an address_unit"
                )

    def _settle_lsb(self) -> None:
        """Beside Bits, an LSB such as 0.5 is what one count is worth."""
        is_weight = not all(text.isdecimal() for text in self.texts("lsb"))
        if is_weight and "bits" in self and not self.has_any("msb", "scale"):
            self.rename("lsb", "scale")

    def _settle_summary(self, titles: set[str]) -> None:
        """Names with addresses and no bits are those of registers, if they head other tables."""
        if self.has_any("register", *BIT_COLUMNS) or not self.has_any("address", "offset"):
            return
        names = [text.rpartition(".")[2] for text in self.texts("field")]
        if 2 * sum(name in titles for name in names) > len(names):
            self.rename("field", "register")

    def _refuse_words(self) -> None:
        is_placed = self.has_any("register", "address", "byte", "dword")
        if not is_placed and self.has_any(*BIT_COLUMNS) and not self.table.headings.lack("Word"):
            raise self.refusal(
                "the column 'Word' does not say how wide a word is; if 32 bits, add "
                "-O columns=dword:Word, and otherwise write the bits as W1[7:4] and remove it"
            )

    def _settle_type(self) -> None:
        """Many datasheets head the access with Type."""
        texts = list(self.texts("type"))
        if 2 * sum(keys_of_cell(text) is not None for text in texts) > len(texts):
            self.rename("type", "access")
        if (
            "type" not in self
            and "format" in self
            and not self.has_any(*BIT_COLUMNS, *SIZE_COLUMNS)
        ):
            self.rename("format", "type")

    def _settle_register_width(self) -> None:
        """Beside ranges that say otherwise, a Width of 8, 16, 32 or 64 is the register's."""
        for column in ("width", "size"):
            texts = set(self.texts(column))
            if texts and texts <= _WORD_BITS and self._differs_from_ranges(column):
                self.rename(column, "register_width")

    def _differs_from_ranges(self, column: str) -> bool:
        for row in self.table.rows:
            ends = f"{self.text(row, 'msb')}:{self.text(row, 'lsb')}"
            with suppress(ValueError):
                low, high = cells.bit_ranges(self.text(row, "bits") or ends)[0]
                if low < high and self.text(row, column) != str(high - low + 1):
                    return True
        return False

    def _settle_bits(self) -> None:
        """Bits may also be a number of bits."""
        texts = list(self.texts("bits"))
        if not texts or "width" in self or not all(text.isdecimal() for text in texts):
            return
        if "start" in self or "lsb" in self or self._bits_match_types():
            self.rename("bits", "width")
        elif self._types_space_first_bits():
            self.rename("bits", "start")
        elif self._bits_may_be_widths():
            heading = self.heading("bits")
            raise self.refusal(
                f"the column {heading!r} may hold each field's bit or its width; "
                f"add -O columns=width:{heading} or bits:{heading}"
            )

    def _bits_match_types(self) -> bool:
        pairs = [(self._type_width(row), self.text(row, "bits")) for row in self.table.rows]
        sized = [(width, int(text[:9])) for width, text in pairs if width and width > 1 and text]
        return bool(sized) and all(width == bits for width, bits in sized)

    def _types_space_first_bits(self) -> bool:
        """Two fields of uint16, at bits 0 and 16, are no flags."""
        fields = [
            (key, int(text[:9]), self._type_width(row) or 0)
            for key, row in self.grouped_rows("register", "address", "offset", "byte", "dword")
            if (text := self.text(row, "bits"))
        ]
        pairs = [(one, other) for one, other in pairwise(sorted(fields)) if one[0] == other[0]]
        return (
            bool(pairs)
            and all(width > 1 for _, _, width in fields)
            and all(one[1] + one[2] == other[1] for one, other in pairs)
        )

    def _bits_may_be_widths(self) -> bool:
        """Positions would be in order. Widths are never 0, and add up to whole bytes."""
        if self.heading("bits").lower() != "bits" or "bits" in self.table.headings.stated:
            return False
        groups: dict[tuple[str, ...], list[int]] = {}
        for key, row in self.grouped_rows("register", "address", "offset", "byte", "dword"):
            if text := self.text(row, "bits"):
                groups.setdefault(key, []).append(int(text[:9]))
        if any(0 in bits for bits in groups.values()) or max(map(len, groups.values())) == 1:
            return False
        has_access = "access" in self  # A read and a write may then share a bit.
        return all(sum(bits) % 8 == 0 for bits in groups.values()) or not all(
            bits in (sorted(bits), sorted(bits, reverse=True))
            and (has_access or len(set(bits)) == len(bits))
            for bits in groups.values()
        )

    def _type_width(self, row: SheetRow) -> int | None:
        with suppress(ValueError):
            return cell_type(self.text(row, "type"), is_itos=False).width
        return None

    def _settle_size(self) -> None:
        """A Size counts bits beside a bit's number. Elsewhere the types or the offsets may show."""
        if "size" not in self:
            return
        if self._is_size_of_fields_at_bits() or self._size_spaces_first_bits():
            self.rename("size", "width")
            return
        if self.has_any("bits", "msb", "width", "bytes"):
            del self.index["size"]
            return
        units = {1} if self.has_any("start", "lsb") else self._units_of_size()
        if len(units) != 1:
            raise self.bits_or_bytes("size", if_bits="width", if_bytes="bytes")
        self.rename("size", "width" if units == {1} else "bytes")

    def _is_size_of_fields_at_bits(self) -> bool:
        """Whether Bit has only first bits, and Size varies, as that of a register would not."""
        if "bits" not in self or self.has_any("msb", "width", "bytes"):
            return False
        are_first_bits = all(text.isdecimal() for text in self.texts("bits"))
        return are_first_bits and self.differs_within("size", "register", "address", "offset")

    def _size_spaces_first_bits(self) -> bool:
        """Whether Bit has only first bits, each at least one Size after the last."""
        if self.has_any("msb", "width", "bytes") or not all(map(str.isdecimal, self.texts("bits"))):
            return False
        pairs = list(self.neighbours("bits", "size"))
        return bool(pairs) and all(second - first >= size for (first, size), (second, _) in pairs)

    def _units_of_size(self) -> set[int]:
        """Bits in one unit, as far as any row shows."""
        sizes = set(self.texts("size"))
        if "field" not in self and sizes <= _WORD_BITS:  # A list of registers.
            return {1}
        if "field" not in self and sizes <= {"1", "2", "4", "8"}:
            return {8}
        units = set()
        for row in self.table.rows:
            text = self.text(row, "size").lower()
            with suppress(ValueError):
                size, width = cells.count(text), self._type_width(row)
                if width == size or "bit" in text:
                    units.add(1)
                elif width == 8 * size or "byte" in text:
                    units.add(8)
        if not units and "byte" in self:
            for (first, size), (second, _) in self.neighbours("byte", "size"):
                units |= {unit for unit in (1, 8) if 8 * (second - first) == unit * size}
        return units
