"""What a table's columns mean where a heading has several meanings, as its cells show."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from bitlayout.errors import SchemaError
from bitlayout.importers.field_access import keys_of_cell
from bitlayout.importers.tables import cells
from bitlayout.importers.tables.cell_types import cell_type
from bitlayout.importers.tables.columns import TableColumns
from bitlayout.importers.tables.files import SheetRow, Table
from bitlayout.importers.tables.headings import BIT_COLUMNS, SIZE_COLUMNS

_WORD_BITS = {"8", "16", "32", "64"}
_NO_PLACE = re.compile(r"[-\u2212].+|\d*[.,]\d*[1-9]\d*")


class SettledColumns(TableColumns):
    """Here no column is `offset` or `size`, and `bits` holds positions."""

    def __init__(self, table: Table, titles: set[str]) -> None:
        """`titles` are the names that head the source's tables."""
        super().__init__(table)
        if table.headings.repeated:
            heading = table.headings.repeated[0]
            raise self.refusal(f"another column says the same as {heading!r}; remove one")
        self._settle_value_offset()
        self._settle_lsb()
        self._settle_summary(titles)
        self._settle_outline()
        if "field" not in self:  # Then it marks the bits that a register has, or can write.
            self.index.pop("mask", None)
        self._settle_type()
        self._settle_bits()
        self._settle_register_width()
        self._settle_size()
        self._settle_offset()
        self._refuse_words()
        self.settle_bases()

    def _rename(self, old: str, new: str) -> None:
        place = self.index.pop(old)
        self.index.setdefault(new, place)

    def _bits_or_bytes(self, column: str, *, if_bits: str, if_bytes: str) -> SchemaError:
        heading = self.heading(column)
        return self.refusal(
            f"the column {heading!r} may count bits or bytes; "
            f"add -O columns={if_bits}:{heading} or {if_bytes}:{heading}"
        )

    def _settle_value_offset(self) -> None:
        """In a table of measurements, an Offset may be added to each."""
        if self.heading("offset").lower() != "offset" or "offset" in self.table.headings.stated:
            return
        texts = set(self.texts("offset"))
        if self.has_any("scale", "unit", "min") and any(map(_NO_PLACE.fullmatch, texts)):
            self._rename("offset", "value_offset")
            return
        placing = [self.index[one] for one in (*BIT_COLUMNS, "byte", "address") if one in self]
        is_late = placing and self.index["offset"] > min(placing)
        if is_late and "scale" in self and "value_offset" not in self and "0x" not in str(texts):
            if self.index["offset"] < self.index["scale"] and texts - {"0"}:
                raise self.refusal(
                    "the column 'Offset' may say where a field is, or be added to its value; "
                    "add -O columns=offset:Offset or value_offset:Offset"
                )
            self._rename("offset", "value_offset")

    def _settle_lsb(self) -> None:
        """Beside Bits, an LSB such as 0.5 is what one count is worth."""
        is_weight = not all(text.isdecimal() for text in self.texts("lsb"))
        if is_weight and "bits" in self and not self.has_any("msb", "scale"):
            self._rename("lsb", "scale")

    def _settle_summary(self, titles: set[str]) -> None:
        """Names with addresses and no bits are those of registers, if they head other tables."""
        if self.has_any("register", *BIT_COLUMNS) or not self.has_any("address", "offset"):
            return
        names = [text.rpartition(".")[2] for text in self.texts("field")]
        if 2 * sum(name in titles for name in names) > len(names):
            self._rename("field", "register")

    def _settle_outline(self) -> None:
        """One column may name a register beside its address, and then its fields beside bits."""
        address = "address" if "address" in self else "offset"
        if "register" in self or "field" not in self or address not in self:
            return
        kinds = {
            (bool(self.text(row, address)), any(self.text(row, one) for one in BIT_COLUMNS))
            for row in self.table.rows
        }
        kinds.discard((False, False))
        if kinds == {(True, False), (False, True)} or (
            (False, True) in kinds and self._addressed_rows_span_the_rest(address)
        ):
            self._rename(address, "address")
            self.index["register"] = self.index["field"]
            if "bits" in self:
                self.index["register_bits"] = self.index["bits"]
            self.is_outline = True

    def _addressed_rows_span_the_rest(self, address: str) -> bool:
        """Whether each has the bits of a whole register, as `31:0`, with its fields below it."""
        high = None
        try:
            for row in self.table.rows:
                ranges = cells.bit_ranges(text) if (text := self.text(row, "bits")) else []
                if self.text(row, address) and ranges:
                    low, high = ranges[0]
                    if low or str(high + 1) not in _WORD_BITS:
                        return False
                elif ranges and (high is None or ranges[0][1] > high):
                    return False
        except ValueError:
            return False
        return high is not None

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
            self._rename("type", "access")
        if (
            "type" not in self
            and "format" in self
            and not self.has_any(*BIT_COLUMNS, *SIZE_COLUMNS)
        ):
            self._rename("format", "type")

    def _settle_register_width(self) -> None:
        """Beside ranges that say otherwise, a Width of 8, 16, 32 or 64 is the register's."""
        for column in ("width", "size"):
            texts = set(self.texts(column))
            if texts and texts <= _WORD_BITS and self._differs_from_ranges(column):
                self._rename(column, "register_width")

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
            self._rename("bits", "width")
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

    def _bits_may_be_widths(self) -> bool:
        """Positions would be in order. Widths are never 0, and add up to whole bytes."""
        if self.heading("bits").lower() != "bits" or "bits" in self.table.headings.stated:
            return False
        groups: dict[tuple[str, ...], list[int]] = {}
        for key, row in self._grouped_rows("register", "address", "offset", "byte", "dword"):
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
        if self._is_size_of_fields_at_bits():
            self._rename("size", "width")
            return
        if self._size_spaces_first_bits():
            self._rename("size", "width")
            return
        if self.has_any("bits", "msb", "width", "bytes"):
            del self.index["size"]
            return
        units = {1} if self.has_any("start", "lsb") else self._units_of_size()
        if len(units) != 1:
            raise self._bits_or_bytes("size", if_bits="width", if_bytes="bytes")
        self._rename("size", "width" if units == {1} else "bytes")

    def _is_size_of_fields_at_bits(self) -> bool:
        """Whether Bit has only first bits, and Size varies, as that of a register would not."""
        if "bits" not in self or self.has_any("msb", "width", "bytes"):
            return False
        are_first_bits = all(text.isdecimal() for text in self.texts("bits"))
        return are_first_bits and self._differs_within("size", "register", "address", "offset")

    def _size_spaces_first_bits(self) -> bool:
        """Whether Bit has only first bits, each at least one Size after the last."""
        if self.has_any("msb", "width", "bytes") or not all(map(str.isdecimal, self.texts("bits"))):
            return False
        pairs = list(self._neighbours("bits", "size"))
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
            for (first, size), (second, _) in self._neighbours("byte", "size"):
                units |= {unit for unit in (1, 8) if 8 * (second - first) == unit * size}
        return units

    def _settle_offset(self) -> None:
        """An Offset is a register's address, or else a field's byte or its first bit."""
        if "offset" not in self:
            return
        has_bits = self.has_any(*BIT_COLUMNS, "mask")
        if "address" in self and (has_bits or "field" not in self):
            self._settle_offset_beside_address()
        elif not has_bits and "field" in self and "width" in self and self._offsets_count_bits():
            self._rename("offset", "start")
        elif "register" in self and "address" not in self:
            self._rename("offset", "address")
        elif "byte" in self and set(self.texts("offset")) - {"0"}:
            raise self.refusal(
                f"the column {self.heading('offset')!r} may hold a bit's number or be added to the "
                "value; add -O columns=start:Offset or value_offset:Offset, or else offset:"
            )
        else:
            self._rename("offset", "byte")

    def _settle_offset_beside_address(self) -> None:
        if not self._differs_within("offset", "address") and self._addresses_include_offsets():
            del self.index["offset"]
        elif "register" in self and self._differs_within("offset", "address", "register"):
            self._rename("offset", "byte")
        else:
            self._rename("address", "base")
            self._rename("offset", "address")

    def _addresses_include_offsets(self) -> bool:
        """0x4004 beside the offset 4 does, and 0x4000 beside it is a base."""
        are_hex = {column: self.is_hex(column) for column in ("address", "offset")}
        for row in self.table.rows:
            with suppress(ValueError):
                address, offset = (
                    cells.number(self.text(row, column), is_hex=is_hex)
                    for column, is_hex in are_hex.items()
                )
                if address < offset or (offset and address % (1 << offset.bit_length()) == 0):
                    return False
        return True

    def _grouped_rows(self, *grouping: str) -> Iterator[tuple[tuple[str, ...], SheetRow]]:
        """Each row, after its cells in the columns `grouping`. A blank means the cell above."""
        above = dict.fromkeys(grouping, "")
        for row in self.table.rows:
            above = {one: self.text(row, one) or above[one] for one in grouping}
            yield tuple(above.values()), row

    def _differs_within(self, column: str, *grouping: str) -> bool:
        first_texts: dict[tuple[str, ...], str] = {}
        for key, row in self._grouped_rows(*grouping):
            text = self.text(row, column)
            if text and first_texts.setdefault(key, text) != text:
                return True
        return False

    def _offsets_count_bits(self) -> bool:
        if "address" in self:
            return True
        gaps = [
            second - first - width
            for (first, width), (second, _) in self._neighbours("offset", "width")
        ]
        if gaps and min(gaps) > 0:
            raise self._bits_or_bytes("offset", if_bits="start", if_bytes="byte")
        return bool(gaps) and min(gaps) == 0

    def _neighbours(self, offset: str, size: str) -> Iterator[tuple[tuple[int, int], ...]]:
        """The offset and size of each field, and of the next one in its register."""
        registers: dict[str, list[tuple[int, int]]] = {}
        register, is_hex = "", self.is_hex(offset)
        for row in self.table.rows:
            register = self.text(row, "register") or register
            with suppress(ValueError):
                place = cells.number(self.text(row, offset), is_hex=is_hex)
                registers.setdefault(register, []).append(
                    (place, cells.count(self.text(row, size)))
                )
        for fields in registers.values():
            yield from pairwise(sorted(fields))
