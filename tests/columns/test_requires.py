"""`requires` in the bulk calls of a fixed layout, held to Python's own arithmetic."""

import numpy as np
import pytest
from support import needs_native

import bitlayout as bl
from bitlayout.columns.checker import Checker
from bitlayout.columns.pack import Packer

FIELDS = {"size": {"width": 9, "offset": 1}, "element": {"width": 3}, "wide": {"width": 64, "skip": 4}}  # fmt: skip
RULES = {
    "size * element % 16 == 0": lambda size, element, wide: size * element % 16 == 0,
    "size // element < 99": lambda size, element, wide: element > 0 and size // element < 99,
    # Past what C works out, so that Python must confirm it.
    "wide * wide % 3 == 1": lambda size, element, wide: wide * wide % 3 == 1,
}


def drawn(rows=200):
    rng = np.random.default_rng(5)
    sizes = {"size": rng.integers(1, 513, rows), "element": rng.integers(0, 8, rows)}
    return sizes | {"wide": rng.integers(0, 2**64, rows, np.uint64)}


@pytest.mark.parametrize("rule", RULES)
def test_every_bulk_call_refuses_just_the_rows_that_break_a_rule(engine, rule):
    codec, columns = bl.Codec({"fields": FIELDS, "requires": [rule]}, engine=engine), drawn()
    holds = np.array(list(map(RULES[rule], *(one.tolist() for one in columns.values()))))
    data, first_bad = bl.Codec({"fields": FIELDS}).pack_columns(columns), int(holds.argmin())
    assert 0 < holds.sum() < len(holds)
    assert codec.valid_rows(data).tolist() == holds.tolist()
    with pytest.raises(bl.DecodeError, match=f"row {first_bad}: .*requires"):
        codec.unpack_columns(data)
    with pytest.raises(bl.EncodeError, match=f"row {first_bad}: .*requires"):
        codec.pack_columns(columns)
    good = codec.unpack_columns(data, offsets=np.flatnonzero(holds) * codec.size)
    assert good["size"].tolist() == columns["size"][holds].tolist()
    assert codec.pack_columns(good) == np.frombuffer(data, "V10")[holds].tobytes()


@needs_native
def test_the_native_engine_looks_at_no_good_row_in_python(monkeypatch):
    codec = bl.Codec({"fields": FIELDS, "requires": ["size * element % 16 == 0"]})
    monkeypatch.setattr("bitlayout.columns.program_runner.BYTES_PER_THREAD", 1024)
    monkeypatch.delattr(Checker, "_fault")
    monkeypatch.delattr(Packer, "_pack_singly")
    data = codec.pack_columns(drawn() | {"size": 16}, threads=3)
    assert codec.unpack_columns(data, threads=3)["size"].tolist() == [16] * 200
    assert codec.valid_rows(b"\0\2" + data[2:], threads=3).tolist() == [False] + [True] * 199
