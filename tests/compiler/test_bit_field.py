import pytest
from support import csv_rows

import bitlayout as bl

COUNTS = ("value_bits", "storage_bits", "word_count", "index", "bit_lo", "bit_hi")


def test_every_constant_of_the_cpp_template(corpus):
    rows = csv_rows(corpus / "vectors/bit_field.csv")
    assert len(rows) == 129 * 64
    for row in rows:
        field, buffer = (
            bl.BitField(int(row["start"]), int(row["width"])),
            bytearray.fromhex(row["buffer"]),
        )
        for name in (*COUNTS, "mask", "mask_lo", "mask_hi"):
            assert getattr(field, name) == int(row[name], 0), (field, name)
        assert field.get(buffer) == int(row["read"], 16)
        field.set(buffer, int(row["write"], 16))
        assert buffer.hex() == row["buffer_after"]


def test_a_straddling_field_in_a_buffer_that_ends_with_it():
    field, buffer = bl.BitField(60, 8), bytearray(9)
    assert [getattr(field, name) for name in COUNTS] == [8, 64, 2, 0, 60, 4]
    assert (field.mask_lo, field.mask_hi) == (0xF << 60, 0xF)
    field.set(buffer, 0x1AB)
    assert (buffer.hex(), field.get(buffer)) == ("00000000000000b00a", 0xAB)
    with pytest.raises(ValueError, match="needs 9 bytes"):
        field.get(bytes(8))


@pytest.mark.parametrize("arguments", [(0, 0), (0, 65), (-1, 1), (0.5, 1)])
def test_bad_arguments(arguments):
    with pytest.raises(ValueError):
        bl.BitField(*arguments)


def test_a_plans_words_are_in_the_records_integer_least_significant_first():
    def words(field, **layout):
        found = bl.Codec({"fields": {"x": field}, **layout}).plan.fields["x"].words
        return [(word.start, word.width) for word in found]

    assert words({"at": 3, "width": 130}) == [(3, 64), (67, 64), (131, 2)]
    assert words({"at": [31, 7, "30:25", "11:8"]}) == [(8, 4), (25, 6), (7, 1), (31, 1)]
    assert words({"width": 4}, width=12, byte_order="big", bit_order="msb0") == [(12, 4)]
    assert words({"width": 16, "byte_order": "big"}) == [(8, 8), (0, 8)]


def test_the_repr_shows_words_and_masks():
    assert repr(bl.BitField(20, 3)) == "<BitField start=20, width=3: uint8 word 2 mask 0x70>"
    straddling = "uint64 word 0 mask 0xf000000000000000, word 1 mask 0x000000000000000f>"
    assert repr(bl.BitField(60, 8)).endswith(straddling)
