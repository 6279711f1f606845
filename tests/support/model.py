"""The documented rules, one bit at a time, sharing no code with the package."""

import math
import struct

import ml_dtypes
import numpy as np

FLOAT_WIDTHS = {
    "float64": 64, "float32": 32, "float16": 16, "bfloat16": 16, "float8_e4m3fn": 8,
    "float8_e5m2": 8, "float8_e8m0fnu": 8, "float6_e2m3fn": 6, "float6_e3m2fn": 6,
    "float4_e2m1fn": 4,
}  # fmt: skip


def size_of(layout):
    return (layout["width"] + 7) // 8


def addresses(layout):
    """The memory address of each byte of the record's integer, least significant first."""
    size = size_of(layout)
    word = layout.get("word_width", 8 * size) // 8
    words = [list(range(start, start + word)) for start in range(0, size, word)]
    if layout["bit_order"] == "msb0":
        words.reverse()
    return [at for one in words for at in (one[::-1] if layout["byte_order"] == "big" else one)]


def weights(layout, field, element=0):
    """The weights of one element's bits, least significant first."""
    pieces = field["at"] if isinstance(field["at"], list) else [field["at"]]
    found = []
    for piece in reversed(pieces):
        low, high = sorted(map(int, piece.split(":")))
        shift = element * field.get("stride", 0)
        numbers = range(low + shift, high + shift + 1)
        top = 8 * size_of(layout) - 1
        found += sorted(n if layout["bit_order"] == "lsb0" else top - n for n in numbers)
    return found


def float_value(name, raw):
    if name == "float64":
        return struct.unpack("<d", raw.to_bytes(8, "little"))[0]
    kind = getattr(ml_dtypes, name, None) or getattr(np, name)
    with np.errstate(invalid="ignore"):
        return float(np.array([raw], f"u{np.dtype(kind).itemsize}").view(kind)[0])


def element_value(layout, field, data, element):
    where = addresses(layout)
    bits = weights(layout, field, element)
    raw = sum((data[where[w // 8]] >> w % 8 & 1) << i for i, w in enumerate(bits))
    in_memory = bytes(data[at] for at in sorted({where[w // 8] for w in bits}))
    kind, width = field.get("type", "uint"), len(bits)
    if field.get("byte_order", layout["byte_order"]) != layout["byte_order"]:
        raw = int.from_bytes(raw.to_bytes(width // 8, "little"), "big")
    if isinstance(kind, dict):
        if kind["byte_order"] != layout["byte_order"] or "word_width" in kind:
            return decode(kind, in_memory)
        padded = raw << (-width % 8 if kind["bit_order"] == "msb0" else 0)
        return decode(kind, padded.to_bytes(size_of(kind), kind["byte_order"]))
    if kind in ("bytes", "text"):
        return (
            in_memory
            if kind == "bytes"
            else in_memory.rstrip(b"\0").decode(errors="surrogateescape")
        )
    if kind in FLOAT_WIDTHS:
        return float_value(kind, raw)
    if kind in ("bool", "pow2"):
        return bool(raw) if kind == "bool" else 2**raw
    if kind == "int" and raw >= 2 ** (width - 1):
        raw -= 2**width
    return raw * field.get("scale", 1) + field.get("offset", 0)


def decode(layout, data):
    """What `unpack_dict` should give. Selectors are declared before what they select."""
    values = {}
    for name, field in layout["fields"].items():
        if all(
            values.get(selector) in wanted for selector, wanted in field.get("when", {}).items()
        ):
            elements = [element_value(layout, field, data, i) for i in range(field.get("count", 1))]
            values[name] = tuple(elements) if "count" in field else elements[0]
    return values


def comparable(value):
    """Equal exactly when the values are the same, with NaN like NaN and -0.0 unlike 0.0."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return tuple(map(comparable, value))
    if isinstance(value, float):
        return "nan" if math.isnan(value) else value.hex()
    return (type(value) is bool, value)
