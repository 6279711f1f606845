"""Unions of `cute::bit_field`, against a stand-in with the same interface."""

import re

from support import needs, run, succeeds, written

import bitlayout as bl

STAND_IN = """
#pragma once
#include <cstdint>
#include <type_traits>
#define CUTE_HOST_DEVICE inline
namespace cute {
struct nothing {};
template <unsigned Start, unsigned Width, class T = nothing> struct bit_field {
  using number = std::conditional_t<Width <= 8, std::uint8_t, std::conditional_t<Width <= 16,
      std::uint16_t, std::conditional_t<Width <= 32, std::uint32_t, std::uint64_t>>>;
  static_assert(std::is_same_v<T, nothing> || sizeof(T) == sizeof(number));
  unsigned char bytes[(Start + Width + 7) / 8];
  constexpr number get() const {
    std::uint64_t x = 0;
    for (unsigned i = Start + Width; i-- > Start;) x = x << 1 | (bytes[i / 8] >> i % 8 & 1);
    return x;
  }
  constexpr void set(number x) {
    for (unsigned i = Start; i < Start + Width; i++, x >>= 1)
      bytes[i / 8] = (bytes[i / 8] & ~(1 << i % 8)) | (x & 1) << i % 8;
  }
  operator number() const { return get(); }
  operator T() const { return T(get()); }
  void operator=(number x) { set(x); }
  void operator=(T x) { set(number(x)); }
};
}
"""
TYPED = """
layouts:
  desc:
    fields:
      step: {width: 4, type: int}
      mode: {width: 4, enum: {IDLE: 0, RUN: 9}, label_descriptions: {RUN: Moves data}}
      desc_mode: {width: 8, type: int}
      kind: {width: 12, enum: {FAR: 4095}}
      turn: {width: 4, type: int, enum: {LEFT: -1}}
      far: {width: 64, type: int}
"""
PROGRAM = """
#include <cstdio>
#include "out.hpp"
int main() {
  desc d{};
  d.step = -3; d.mode = desc_mode::RUN; d.desc_mode_ = -128; d.kind = desc_kind::FAR;
  d.turn = desc_turn::LEFT; d.far = -2;
  int step = d.step, whole = d.desc_mode_;
  desc_mode mode = d.mode;
  std::printf("%d %d %lld %d %d %d ", step, whole, (long long)d.far, int(mode), d.kind == desc_kind::FAR, d.turn == desc_turn::LEFT);
  for (int i = 0; i < 5; i++) std::printf("%02x", d.record_bytes[i]);
}
"""


def test_members_are_bit_fields():
    text = run("export", "nvidia:gmma_descriptor", "--to", "cute").stdout
    assert re.findall(r"cute::bit_field<(.*)> (\w+);", text)[::4] == [
        ("0, 14", "start_address"),
        ("62, 2, gmma_descriptor_layout_type", "layout_type"),
    ]


@needs("g++")
def test_signs_and_enums_are_kept(tmp_path):
    sources = written(tmp_path, "a.yaml", TYPED), "nvidia", "x86:page_table_entry"
    text = "".join(run("export", source, "--to", "cute").stdout for source in sources)
    assert "RUN = 9, /* Moves data */" in text
    (tmp_path / "cute/container").mkdir(parents=True)
    written(tmp_path, "cute/container/bit_field.hpp", STAND_IN)
    written(tmp_path, "out.hpp", text)
    unit = written(tmp_path, "a.cpp", PROGRAM)
    succeeds("g++", "-std=c++17", "-Wall", "-Werror", "-I", tmp_path, unit, "-o", tmp_path / "a")
    assert succeeds(tmp_path / "a") == "-3 -128 -2 9 1 1 9d80fffffe"


@needs("g++")
def test_an_export_loads_back_with_its_signs_and_labels(tmp_path, monkeypatch):
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", str(tmp_path))
    source = written(tmp_path, "a.yaml", TYPED)
    (tmp_path / "cute/container").mkdir(parents=True)
    written(tmp_path, "cute/container/bit_field.hpp", STAND_IN)
    header = written(tmp_path, "out.hpp", run("export", source, "--to", "cute").stdout)
    twin, data = (
        bl.load(header)["desc"],
        bytes.fromhex("9d80ffff") + b"\xfe" * 8,
    )
    assert repr(twin.unpack_tuple(data)) == repr(bl.load(source)["desc"].unpack_tuple(data))
