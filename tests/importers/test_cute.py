"""`cute::bit_field` members. Expected bits are their template arguments."""

import sys

import pytest
from support import needs, run, written

import bitlayout as bl

pytestmark = [needs("g++"), pytest.mark.skipif(sys.platform != "linux", reason="needs ELF")]

HEADER = """#include <cute/container/bit_field.hpp>
enum class Major : unsigned char { K = 0, MN = 1 };
union Desc {
  unsigned long long words[2];
  cute::bit_field<0, 14> start;
  cute::bit_field<14, 1, Major> major;
  cute::bit_field<16, 8, signed char> whole;
  cute::bit_field<24, 4, signed char> narrow;
  cute::bit_field<56, 16> straddle;
  cute::bit_field<96, 32, float> gain;
};
struct Pair { unsigned char id; cute::bit_field<4, 4> high[2]; };
"""


def test_a_member_is_its_own_bits(tmp_path):
    catalog = bl.load(written(tmp_path, "desc.hpp", HEADER))
    record = catalog["Desc"].unpack(bytes.fromhex("0540ff0f 00000034 12000000 0000c03f"))
    assert (record.start, record.major.name, record.straddle, record.gain) == (5, "MN", 0x1234, 1.5)
    assert (record.whole, record.narrow) == (-1, 15)  # CUTLASS extends no sign.
    assert catalog["Pair"].unpack(b"\x00\x1f\x2f").high == (1, 2)
    assert (list(catalog), catalog.warnings) == (["Desc", "Pair"], [])


def test_our_own_export_loads_back(tmp_path):
    text = "layouts: {D: {width: 72, fields: {a: {at: '13:0'}, b: {at: '71:56'}}}}"
    source = written(tmp_path, "d.yaml", text)
    header = written(tmp_path, "d.hpp", run("export", source, "--to", "cute").stdout)
    codec = bl.load(header)["D"]
    assert codec.pack(a=1, b=0x1234) == bytes.fromhex("01000000 00000034 12")
    assert list(codec.schema.fields) == ["a", "b"]
