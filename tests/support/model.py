"""How a record reads, by the documented rules, one bit at a time. No code is the package's.

Layouts are mappings as `random_layouts` draws them: with their width and both orders stated.
"""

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


def _ranges(layout, field):
    """The first element's bit numbers, as (low, high) for each piece, most significant first."""
    if "at" in field:
        pieces = field["at"] if isinstance(field["at"], list) else [field["at"]]
        return [sorted(map(int, piece.split(":"))) for piece in pieces]
    start = 0
    for other in layout["fields"].values():
        if other is field:
            break
        if not layout.get("union") and other.get("view") == field.get("view"):
            start = max(high for _, high in _ranges(layout, other)) + 1
    start += field.get("skip", 0)
    return [(start, start + field["width"] - 1)]


def weights(layout, field, element=0):
    """The weights of one element's bits, least significant first."""
    found = []
    for low, high in reversed(_ranges(layout, field)):
        shift = element * field.get("stride", 0)
        numbers = range(low + shift, high + shift + 1)
        top = 8 * size_of(layout) - 1
        found += sorted(n if layout["bit_order"] == "lsb0" else top - n for n in numbers)
    return found


def places(layout, field, element=0):
    """`8 * address + bit` for each of an element's bits, least significant first.

    Bytes and text count from the low bit of their first byte. So does a nested record, whose
    padding is None.
    """
    where, kind = addresses(layout), field.get("type")
    found = [8 * where[weight // 8] + weight % 8 for weight in weights(layout, field, element)]
    if kind in ("bytes", "text"):
        return sorted(found)
    if isinstance(kind, dict):
        if kind["byte_order"] != layout["byte_order"] or "word_width" in kind:
            return sorted(found)
        padding = [None] * (-len(found) % 8)
        found = padding + found if kind["bit_order"] == "msb0" else found + padding
        is_swapped = kind["byte_order"] == "big"
    else:
        is_swapped = field.get("byte_order", layout["byte_order"]) != layout["byte_order"]
    if is_swapped:
        return [place for at in reversed(range(0, len(found), 8)) for place in found[at : at + 8]]
    return found


def elements(layout, field):
    """The `places` of each element."""
    return [places(layout, field, element) for element in range(field.get("count", 1))]


def read(data, places):
    return sum((data[p // 8] >> p % 8 & 1) << i for i, p in enumerate(places) if p is not None)


def read_bytes(data, places):
    return read(data, places).to_bytes(len(places) // 8, "little")


def write(data, places, raw):
    raw = raw if isinstance(raw, int) else int.from_bytes(raw, "little")
    for i, p in enumerate(places):
        if p is not None:
            data[p // 8] = data[p // 8] & ~(1 << p % 8) | (raw >> i & 1) << p % 8


def float_value(name, raw):
    if name == "float64":
        return struct.unpack("<d", raw.to_bytes(8, "little"))[0]
    kind = getattr(ml_dtypes, name, None) or getattr(np, name)
    with np.errstate(invalid="ignore"):
        return float(np.array([raw], f"u{np.dtype(kind).itemsize}").view(kind)[0])


def stored_number(field, raw, width):
    """An integer field's number after its encoding and sign."""
    bits, encoding = [raw >> i & 1 for i in range(width)], field.get("encoding")
    if encoding == "bcd":
        return sum(bit * 2 ** (i % 4) * 10 ** (i // 4) for i, bit in enumerate(bits))
    if encoding == "gray":
        bits = [sum(bits[i:]) % 2 for i in range(width)]
    elif encoding == "reversed":
        bits.reverse()
    sign, rest = bits[-1], sum(bit << i for i, bit in enumerate(bits[:-1]))
    if encoding == "sign_magnitude":
        return -rest if sign else rest
    if encoding == "ones_complement":
        return rest - sign * (2 ** (width - 1) - 1)
    return rest + sign * 2 ** (width - 1) * (-1 if field.get("type") == "int" else 1)


def has_bad_digit(field, raw, width):
    return field.get("encoding") == "bcd" and any(raw >> at & 15 > 9 for at in range(0, width, 4))


def in_set(value, wanted):
    """Whether `value` is in a set, as `when` and `missing` write one."""
    if isinstance(wanted, (list, tuple)):
        return any(in_set(value, part) for part in wanted)
    if not isinstance(wanted, dict):
        return value == wanted
    if "not" in wanted:
        return not in_set(value, wanted["not"])
    return wanted.get("min", value) <= value <= wanted.get("max", value)


def _text(field, data):
    if field.get("encoding") == "nul_terminated":
        data = data.split(b"\0")[0]
    padding = " \0" if field.get("encoding") == "space_padded" else "\0"
    return data.decode(field.get("charset", "utf-8"), "surrogateescape").rstrip(padding)


def value_of(field, raw, width):
    """What an element reads as, given the integer of its `places`."""
    kind = field.get("type", "uint")
    if isinstance(kind, dict) or kind in ("bytes", "text"):
        data = raw.to_bytes(width // 8, "little")
        if isinstance(kind, dict):
            return decode(kind, data)
        return data if kind == "bytes" else _text(field, data)
    number = stored_number(field, raw, width)
    if in_set(number, field.get("missing", [])) and not has_bad_digit(field, raw, width):
        return None
    if kind in ("bool", "pow2"):
        return bool(raw) if kind == "bool" else 2**raw
    if kind in FLOAT_WIDTHS:
        number = float_value(kind, raw)
    if "polynomial" in field:
        value = 0.0
        for coefficient in reversed(field["polynomial"]):
            value = value * number + coefficient
        return value
    if "scale" in field or "offset" in field:
        return number * field.get("scale", 1) + field.get("offset", 0)
    return number


def field_value(layout, field, data):
    values = [value_of(field, read(data, bits), len(bits)) for bits in elements(layout, field)]
    return tuple(values) if "count" in field else values[0]


def is_present(layout, field, data):
    for selector, wanted in field.get("when", {}).items():
        name, *path = [selector] if selector in layout["fields"] else selector.split(".")
        if not is_present(layout, layout["fields"][name], data):
            return False
        value = field_value(layout, layout["fields"][name], data)
        for step in path:
            value = value and value.get(step)
        if value is None or not in_set(value, wanted):
            return False
    return True


def present_fields(layout, data):
    fields = layout["fields"].items()
    return {name: field for name, field in fields if is_present(layout, field, data)}


def decode(layout, data):
    """What `unpack_dict` should give."""
    present = present_fields(layout, data)
    return {name: field_value(layout, field, data) for name, field in present.items()}


def comparable(value):
    """Equal exactly when the values are the same, with NaN like NaN and -0.0 unlike 0.0."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        return tuple(map(comparable, value))
    if isinstance(value, float):
        return "nan" if math.isnan(value) else value.hex()
    return (type(value) is bool, value)
