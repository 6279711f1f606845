"""Which records pass, and which are written, in the manner of `model`."""

from fractions import Fraction
from functools import reduce

from crccheck.crc import ALLCRCCLASSES, Crc

from support import model
from support.model import elements, read, read_bytes, value_of, write

CATALOGUE = {name: crc for crc in ALLCRCCLASSES for name in crc._names if crc.width() <= 64}


def summed(algorithm, width, data):
    """A checksum, a byte at a time."""
    if isinstance(algorithm, dict):
        keys = ("width", "poly", "init", "reflect_in", "reflect_out", "xor_out")
        return Crc(*(algorithm.get(key, 0) for key in keys)).calc(data)
    if algorithm.upper() in CATALOGUE:
        return CATALOGUE[algorithm.upper()].calc(data)
    if algorithm == "xor":
        return reduce(lambda total, byte: total ^ byte, data, 0)
    if algorithm == "internet":
        total = 0
        for at, byte in enumerate(data):
            total += byte if at % 2 else 256 * byte
            total = total % 65536 + total // 65536
        return 65535 - total
    if algorithm.startswith("fletcher"):
        first, second, modulus = 0, 0, 256 if algorithm == "fletcher8" else 255
        for byte in data:
            first = (first + byte) % modulus
            second = (second + first) % modulus
        return 256 * second + first
    totals = {"sum": sum(data), "negated_sum": -sum(data), "inverted_sum": -sum(data) - 1}
    return totals[algorithm] % 2**width


def checksum_of(layout, field, data):
    """What a checksum field should hold."""
    keys = field["checksum"]
    keys = keys if isinstance(keys, dict) else {"algorithm": keys}
    own, zeroed = model.places(layout, field), bytearray(data)
    write(zeroed, own, 0)
    own_bytes = {place // 8 for place in own}
    left_out = own_bytes if 8 * len(own_bytes) == len(own) and not keys.get("zeroed") else ()
    covered = range(len(data))[keys.get("start") : keys.get("stop")]
    body = bytes(zeroed[address] for address in covered if address not in left_out)
    prefix, suffix = (bytes.fromhex(keys.get(key, "")) for key in ("prefix", "suffix"))
    return summed(keys["algorithm"], len(own), prefix + body + suffix)


def sealed(layout, data):
    """`data` with every checksum right. One may cover another, so this goes on until all hold."""
    data, before = bytearray(data), None
    while data != before:
        before = bytes(data)
        for field in model.present_fields(layout, data).values():
            if "checksum" in field:
                write(data, model.places(layout, field), checksum_of(layout, field, data))
            elif isinstance(field.get("type"), dict):
                for bits in elements(layout, field):
                    write(data, bits, sealed(field["type"], read_bytes(data, bits)))
    return before


def stated_raw(field, key, width):
    """The bits of a `const` or a `default`."""
    value, kind = field[key], field.get("type")
    if kind == "bytes":
        return int.from_bytes(bytes.fromhex(value), "little")
    if kind == "text":
        text = value.ljust(width // 8, " " if field.get("encoding") == "space_padded" else "\0")
        return int.from_bytes(text.encode(field.get("charset", "utf-8")), "little")
    return next(raw for raw in landmarks(width) if value_of(field, raw, width) == value)


def landmarks(width):
    """The few bit patterns that stated values are drawn from, so that each is found again."""
    top = 2**width
    some = {0, 1, 2, 3, 5, top // 8, top // 4 + 1, top // 2 - 1, top // 2 + 1, top - 2, top - 1}
    return sorted(raw for raw in some if 0 <= raw < top)


def broken_rule(field, raw, width, strict=False):
    """The key whose rule an element breaks, if any. A checksum's needs the whole record."""
    value = value_of(field, raw, width)
    if "const" in field and raw != stated_raw(field, "const", width):
        return "const"
    if value is None:
        return None
    if model.has_bad_digit(field, raw, width):
        return "encoding"
    if "min" in field and not value >= field["min"]:
        return "min"
    if "max" in field and not value <= field["max"]:
        return "max"
    if strict and "enum" in field and value not in field["enum"].values():
        return "enum"
    return None


def _broken_in_fields(layout, data, strict):
    for field in model.present_fields(layout, data).values():
        for bits in elements(layout, field):
            if isinstance(field.get("type"), dict):
                yield from _broken_in_fields(field["type"], read_bytes(data, bits), strict)
            elif "checksum" in field and read(data, bits) != checksum_of(layout, field, data):
                yield "checksum"
            elif key := broken_rule(field, read(data, bits), len(bits), strict):
                yield key


def declared_and_reset(layout, data):
    """Two records: one with ones at the bits of this record's fields, and its reset."""
    declared, reset = bytearray(len(data)), bytearray(len(data))
    if "reset" in layout:
        write(reset, model.places(layout, {"at": f"0:{layout['width'] - 1}"}), layout["reset"])
    for field in model.present_fields(layout, data).values():
        for bits in elements(layout, field):
            own = b"\xff" * len(bits)
            if isinstance(inner := field.get("type"), dict):
                own, inner_reset = declared_and_reset(inner, read_bytes(data, bits))
                if "'reset'" in repr(inner):
                    write(reset, bits, inner_reset)
            write(declared, bits, read(declared, bits) | int.from_bytes(own, "little"))
    return declared, reset


def broken_rules(layout, data, check="declared"):
    """The keys whose rules `data` breaks; "reset" stands for undeclared bits that differ."""
    if check == "none":
        return set()
    broken = set(_broken_in_fields(layout, data, check == "strict"))
    if check == "strict":
        declared, reset = declared_and_reset(layout, data)
        if any((a ^ b) & ~own for a, b, own in zip(data, reset, declared, strict=True)):
            broken.add("reset")
    return broken


def _mended(rng, layout, data):
    data = bytearray(data)
    for field in layout["fields"].values():
        for bits in elements(layout, field) if model.is_present(layout, field, data) else ():
            width = len(bits)
            if isinstance(field.get("type"), dict):
                write(data, bits, _mended(rng, field["type"], read_bytes(data, bits)))
            elif "const" in field:
                write(data, bits, stated_raw(field, "const", width))
            elif broken_rule(field, read(data, bits), width, strict=True) or (
                "missing" in field and rng.random() < 0.4
            ):
                good = [r for r in landmarks(width) if not broken_rule(field, r, width, True)]
                write(data, bits, rng.choice(good or landmarks(width)))
    return data


def valid_record(rng, layout, check="declared"):
    """Random bytes that pass `check`."""
    for _ in range(100):
        data = _mended(rng, layout, rng.randbytes(model.size_of(layout)))
        if check == "strict":
            parts = zip(data, *declared_and_reset(layout, data), strict=True)
            data = bytes(byte & own | reset & ~own for byte, own, reset in parts)
        if not broken_rules(layout, data := sealed(layout, data), check):
            return data
    raise AssertionError(f"no record of this layout passes: {layout}")


def nearly_valid_record(rng, layout, check="declared"):
    """A valid record with one bit flipped, before or after its checksums. It may still pass."""
    data = bytearray(valid_record(rng, layout, check))
    field = rng.choice([*layout["fields"].values(), {"at": f"0:{layout['width'] - 1}"}])
    place = rng.choice([p for p in rng.choice(elements(layout, field)) if p is not None])
    data[place // 8] ^= 1 << place % 8
    return sealed(layout, data) if rng.random() < 0.7 else bytes(data)


def _preset(layout, data):
    """`data` under the defaults of the arms that they choose. Selectors are declared first."""
    data = bytearray(data)
    for field in layout["fields"].values():
        for bits in elements(layout, field) if model.is_present(layout, field, data) else ():
            stated = [key for key in ("const", "default") if key in field]
            if isinstance(inner := field.get("type"), dict):
                start = new_record(inner) if "reset" in inner else read_bytes(data, bits)
                write(data, bits, _preset(inner, start))
            elif stated:
                write(data, bits, stated_raw(field, stated[0], len(bits)))
            elif "missing" in field and "reset" not in layout:
                write(data, bits, least_missing(field, len(bits)))
    return data


def least_missing(field, width):
    missing = [raw for raw in landmarks(width) if value_of(field, raw, width) is None]
    return min(missing, key=lambda raw: model.stored_number(field, raw, width))


def new_record(layout):
    """What `pack()` should give, before its checksums."""
    _, reset = declared_and_reset({**layout, "fields": {}}, bytes(model.size_of(layout)))
    return bytes(_preset(layout, reset))


def idle_write(layout, data, reset=None):
    """What `write_value` should give for no fields, before its checksums."""
    reset, idle = reset or declared_and_reset(layout, data)[1], bytearray(data)
    for field in model.present_fields(layout, data).values():
        access = field.get("access", "rw")
        for bits in elements(layout, field):
            if access == "wo":
                const = "const" in field
                raw = stated_raw(field, "const", len(bits)) if const else read(reset, bits)
                write(idle, bits, raw)
            elif access[:2] in ("w0", "w1"):
                write(idle, bits, -1 if access[1] == "0" else 0)
            elif isinstance(inner := field.get("type"), dict):
                write(idle, bits, idle_write(inner, *(read_bytes(d, bits) for d in (idle, reset))))
    return bytes(idle)


def rounded(field, width, low, share):
    """The value `share` of the way from the bits `low` to the next, and the bits it is written as.

    None if either is no finite number, or if they are not neighbours in value.
    """
    if (low + 1) % 2 ** (width - 1) == 0:
        return None
    plain = {key: field[key] for key in ("type", "scale", "offset", "polynomial") if key in field}
    ends = [value_of(plain, raw, width) for raw in (low, low + 1)]
    if not all(abs(end) < float("inf") for end in ends):
        return None
    value = Fraction(ends[0]) + share * (Fraction(ends[1]) - Fraction(ends[0]))
    is_negative = bool(low >> (width - 1)) and field["type"] != "float8_e8m0fnu"
    steps = {
        "nearest_even": share > 0.5 or (share == 0.5 and low % 2),
        "toward_zero": False,
        "up": not is_negative,
        "down": is_negative,
    }
    return value, low + steps[field.get("rounding", "nearest_even")]
