"""A refusal offers only the values that the field accepts."""

import pytest

import bitlayout as bl
from bitlayout.schema.sets import members_text


@pytest.mark.parametrize(
    ("keys", "value", "allowed"),
    [
        ({"width": 7, "encoding": "bcd", "max": 59}, 80, "0 to 59"),
        ({"width": 8, "min": 1, "default": 1}, 1.5, "1 to 255"),
        ({"width": 8, "scale": -4, "min": -41}, 8, "-40 to 0 in steps of 4"),
        ({"width": 8, "missing": [7, 255]}, 256, "0 to 6 or 8 to 254"),
        ({"width": 8, "const": 90}, 256, "90"),
        ({"width": 3, "type": "pow2", "max": 16}, 3, "powers of two from 1 to 16"),
        ({"width": 8, "scale": 0.5, "max": 100}, 200, "0 to 100"),
        ({"type": "float16", "min": -1, "max": 2}, 1e9, "-1.0 to 2.0"),
        ({"type": "float16", "scale": 2.0}, 1e9, "-131008.0 to 131008.0"),
    ],
)
def test_the_range_is_the_fields_and_not_that_of_its_bits(keys, value, allowed):
    codec = bl.Codec({"fields": {"x": keys}})
    sequential = bl.Codec({"sequential": True, "fields": {"x": keys}})
    for write in (
        lambda: codec.pack(x=value),
        lambda: codec.unpack(codec.pack()).__setitem__("x", value),
        lambda: codec.pack_columns({"x": [value]}),
        lambda: sequential.pack(x=value),
    ):
        with pytest.raises(bl.EncodeError) as caught:
            write()
        assert str(caught.value).endswith(f"; allowed: {allowed}")


def test_a_long_run_of_numbers_is_described_as_a_range():
    assert members_text((0, *range(2, 200), 300, 301, "A")) == "0 | 2..199 | 300 | 301 | A"
