"""What a register header expects from its SDK or its includer, so that it loads by itself."""

from pathlib import Path

_BIT = "(n) (1ULL << (n))"
_GENMASK = "(high, low) ((~0ULL >> (63 - (high))) & (~0ULL << (low)))"
_MACROS = {"BIT": _BIT, "BIT_ULL": _BIT, "GENMASK": _GENMASK, "GENMASK_ULL": _GENMASK}


def _definitions(macros: dict[str, str]) -> str:
    return "".join(
        f"#ifndef {name}\n#define {name}{rest}\n#endif\n" for name, rest in macros.items()
    )


_INTEGERS = {f"uint{bits}_t": f" __UINT{bits}_TYPE__" for bits in (8, 16, 32, 64)}
# For working out values: also pico-sdk's unsigned constant, and NVIDIA's range across words.
DEFINITIONS = _definitions({**_MACROS, **_INTEGERS, "_u": "(n) n##u", "MW": "(range) range"})

_NVIDIA_TYPES = "".join(
    f"typedef __{sign}INT{bits}_TYPE__ Nv{letter}{bits};\n"
    for bits in (8, 16, 32, 64)
    for sign, letter in (("U", "U"), ("U", "V"), ("", "S"))
)
# Only its size and types matter: whole words of the narrowest kind that holds the field.
_CUTE_BIT_FIELD = """
#define CUTE_HOST_DEVICE
namespace cute {
class dummy_type {};
template <unsigned Start, unsigned Width, class Value = dummy_type> struct bit_field {
  static constexpr unsigned apart = Start ^ (Start + Width - 1);
  static constexpr unsigned word = apart < 8 ? 1 : apart < 16 ? 2 : apart < 32 ? 4 : 8;
  alignas(word) unsigned char bytes[((Start + Width - 1) / (8 * word) + 1) * word];
  constexpr unsigned long long get() const { return 0; }
  constexpr void set(unsigned long long) {}
};
}
"""
_HEADERS = {
    **dict.fromkeys(
        ("linux/bits.h", "linux/bitops.h", "linux/bitfield.h", "soc/soc.h"), _definitions(_MACROS)
    ),
    "nvtypes.h": _NVIDIA_TYPES,
    "cute/container/bit_field.hpp": _CUTE_BIT_FIELD,
}


def stand_in_flags(folder: Path) -> list[str]:
    """Writes stand-ins for those headers into `folder`; a real one is found first."""
    for header, text in _HEADERS.items():
        (folder / header).parent.mkdir(parents=True, exist_ok=True)
        (folder / header).write_text(f"#pragma once\n{text}", encoding="utf-8")
    return ["-idirafter", str(folder)]
