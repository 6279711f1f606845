"""Valid layouts that draw on every key of the schema, from a seed."""

import math
import random
from typing import NamedTuple

from hypothesis import strategies as st

from support import model, model_rules
from support.model import FLOAT_WIDTHS

ORDERS = [("little", "lsb0"), ("little", "msb0"), ("big", "lsb0"), ("big", "msb0")]
KINDS = [
    "uint", "int", "bool", "enum", "grid", "scaled", "polynomial", "float", "pow2", "bytes", "text",
    "address", "layout",
]  # fmt: skip
INTEGER_KINDS = ("uint", "int", "enum", "grid", "scaled", "polynomial")
ACCESSES = ["rw", "ro", "wo", "w1c", "w1s", "w1t", "w0c", "w0s", "w0t", "rc"]
SUM_WIDTHS = {
    "sum": None, "negated_sum": None, "inverted_sum": None, "xor": 8, "internet": 16,
    "fletcher8": 16, "fletcher16": 16,
}  # fmt: skip
randoms = st.integers(0, 2**32).map(random.Random)


class _Draw(NamedTuple):
    rng: random.Random
    depth: int
    constraints: bool
    views: bool
    lossy: bool

    def chance(self, share):
        return self.rng.random() < share


def random_layout(rng, depth=0, constraints=False, views=True, lossy=False):
    """Without `constraints` (const, min, max, BCD, checksums, defaults), any bytes are a record.

    Without `lossy` (negative zeros, wide bools, padded text, several missing numbers, scales too
    fine for a float, polynomials that turn), every value but a NaN writes back the bits it had.
    """
    draw = _Draw(rng, depth, constraints, views, lossy)
    byte_order, bit_order = rng.choice(ORDERS)
    layout = {"byte_order": byte_order, "bit_order": bit_order, "fields": {}}
    if draw.chance(0.2):
        layout["word_width"] = rng.choice([16, 32, 64])
    if draw.chance(0.2):
        layout |= {"description": "Drawn at random.", "access_width": 8, "undeclared_access": "rw"}
    if views and draw.chance(0.08):
        layout["union"] = True
        cursor = _add_field(draw, layout, 0)
    else:
        cursor = 0
        for _ in range(rng.randint(1, 3 if depth else 6)):
            cursor = (_add_field if draw.chance(0.8) else _add_arms)(draw, layout, cursor)
    if "union" in layout or (views and draw.chance(0.3)):
        low = rng.randrange(cursor)
        layout["fields"]["raw"] = {"at": f"{min(cursor - 1, low + rng.randrange(70))}:{low}"}
        if "union" not in layout:
            layout["fields"]["raw"]["view"] = "raw"
    layout["width"] = _aligned(cursor + rng.choice([0, 0, 3, 11]), layout.get("word_width", 1))
    _draw_coverage(draw, layout)
    # A reset would contradict most stated values.
    stated = any(f"'{key}'" in repr(layout) for key in ("default", "const", "reset"))
    if constraints and not stated and draw.chance(0.1 if depth else 0.6):
        layout["reset"] = rng.getrandbits(layout["width"])
    return layout


def _aligned(bits, unit):
    return -(-bits // unit) * unit


def _add_arms(draw, layout, start):
    """A selector, a second one in one of its arms, and three fields that they choose between."""
    rng, fields = draw.rng, layout["fields"]
    tag, subtag = f"tag{len(fields)}", f"subtag{len(fields)}"
    keys = rng.choice([{}, {}, {"type": "int"}, {"encoding": "gray"}, {"scale": 4, "offset": 1}])
    first, second, third, last = sorted(model.value_of(keys, raw, 2) for raw in range(4))
    fields[tag] = {"at": f"{start + 1}:{start}", **keys}
    if draw.chance(0.25):
        orders = {key: layout[key] for key in ("byte_order", "bit_order")}
        inner = {**orders, "width": 2, "fields": {"kind": {"at": "1:0", **keys}}}
        fields[tag] = {"at": fields[tag]["at"], "type": inner}
        tag += ".kind"
    only_first = rng.choice([first, [first], {"max": first}, {"not": {"min": second}}])
    middle = rng.choice([[second, third], {"min": second, "max": third}, {"not": [first, last]}])
    fields[subtag] = {"at": f"{start + 2}:{start + 2}", "when": {tag: middle}}
    arms = [(2, {tag: only_first}), (3, {subtag: [0]}), (3, {subtag: [1]})]
    return max(_add_field(draw, layout, start + skip, when) for skip, when in arms)


def _add_field(draw, layout, start, when=None):
    """Add a field at `start` or a little after, and return where it ends."""
    rng = draw.rng
    kind = rng.choice(KINDS[:-1] if draw.depth == 2 else KINDS)
    if draw.constraints and draw.chance(0.12):
        kind = "checksum"
    field, width, unit = _typed(draw, layout, kind)
    if kind in INTEGER_KINDS:
        field |= _encoding(draw, field, width)
        field |= _missing(draw, field, width)
    if draw.constraints and kind not in ("layout", "checksum") and draw.chance(0.5):
        field |= _stated(draw, field, width)
    field |= _notes(draw, kind)
    if "read_effect" in field and field.get("access") != "rc":
        field["side_effect"] = "rs"
    if "enum" in field and "unit" in field:
        label, number = next(iter(field["enum"].items()))
        field |= {"write_enum": {label: number}, "write_constraint": number}
        field["label_descriptions"] = {label: "What it means"}
    numeric = field.get("type") not in ("bytes", "text") and kind != "layout"
    if numeric and width % 8 == 0 and "word_width" not in layout and draw.chance(0.3):
        field["byte_order"], unit = rng.choice(["little", "big"]), 8

    start = _aligned(start + rng.choice([0, 0, 1, 5]), unit)
    end = start + width
    previous = next(reversed(layout["fields"].values()), {})
    follows = isinstance(previous.get("at"), str) and not {"count", "when"} & previous.keys()
    follows &= (layout["byte_order"], layout["bit_order"]) != ("big", "lsb0")
    if unit == 1 and width > 1 and draw.chance(0.2):
        cut, gap = rng.randint(start + 1, end - 1), rng.randint(0, 9)
        field["at"] = rng.sample([f"{start}:{cut - 1}", f"{end + gap - 1}:{cut + gap}"], 2)
        end += gap
    elif follows and not when and draw.chance(0.4):
        field |= {"width": width, "skip": start - int(previous["at"].split(":")[0]) - 1}
    else:
        field["at"] = f"{end - 1}:{start}"
    if kind != "checksum" and draw.chance(0.25):
        step = layout.get("word_width", 8) if unit > 1 else 1
        field["count"] = rng.choice([1, 2, 3] if kind == "layout" else [1, 2, 3, 4, 19])
        field["stride"] = _aligned(end - start + rng.choice([0, 0, 3]), step)
        end += (field["count"] - 1) * field["stride"]
    layout["fields"][f"f{len(layout['fields'])}"] = field | ({"when": when} if when else {})
    return end


def _typed(draw, layout, kind):
    """A field's keys for its type, its width, and the multiple of bits that it must start at."""
    rng = draw.rng
    width = rng.choice([rng.randint(1, 12), rng.randint(1, 64), rng.choice([8, 16, 32, 64])])
    field, unit = {"type": rng.choice(["uint", "int"])}, 1
    if kind in ("uint", "int") and draw.chance(0.2):
        width = rng.randint(65, 200)
    elif kind == "bool":
        field, width = {"type": "bool"}, rng.choice([1, 3, 8]) if draw.lossy else 1
    elif kind == "enum":
        field, width = {"enum": {"OFF": 0, "ON": 1, "MAX": 3}}, rng.randint(2, 4)
    elif kind == "grid":
        field |= {"scale": rng.choice([2, 16, -3, 4096]), "offset": rng.choice([0, 1, -40])}
    elif kind == "scaled":
        field |= {"scale": rng.choice([0.1, 0.025, -0.5]), "offset": rng.choice([0, -67.67])}
        width = width if draw.lossy else min(width, 40)
    elif kind == "polynomial":
        curves = [[-40.0, 0.5], [1.5, 0.25, 1e-6], [3.0, -2.0, 0.0, -0.001]]
        turning = [[0.0, -3.0, 1.0]] if draw.lossy else []
        field, width = field | {"polynomial": rng.choice(curves + turning)}, min(width, 16)
    elif kind == "float":
        field = _float(draw)
        width = FLOAT_WIDTHS[field["type"]]
    elif kind == "pow2":
        field, width = {"type": "pow2"}, rng.randint(1, 7)
    elif kind in ("bytes", "text"):
        field, width, unit = {"type": kind}, 8 * rng.randint(1, 11), 8
        if kind == "text" and draw.lossy and draw.chance(0.7):
            field["encoding"] = rng.choice(["nul_padded", "nul_terminated", "space_padded"])
    elif kind == "address":
        display, width = rng.choice([("ipv4", 32), ("mac", 48), ("ipv6", 128)])
        field = {"type": "uint", "display": display}
    elif kind == "checksum":
        algorithm, width = _algorithm(rng)
        field, unit = {"checksum": {"algorithm": algorithm}}, rng.choice([1, 8, 8])
    elif kind == "layout":
        inner = random_layout(rng, draw.depth + 1, *draw[2:])
        if inner["byte_order"] != layout["byte_order"] or "word_width" in inner:
            unit = layout.get("word_width", 8)
            inner["width"] = _aligned(inner["width"], unit)
            if "word_width" in layout:
                inner.pop("word_width", None)
            _draw_coverage(draw, inner)
        field, width = {"type": inner}, inner["width"]
    if kind in ("scaled", "float") and draw.chance(0.3):
        field["overflow"] = "saturate"
    return field, width, unit


def _float(draw):
    field = {"type": draw.rng.choice(list(FLOAT_WIDTHS))}
    if draw.chance(0.4):
        field["rounding"] = draw.rng.choice(["nearest_even", "toward_zero", "up", "down"])
    if draw.lossy and field["type"] != "float64" and draw.chance(0.3):
        field["scale"] = 0.25
    return field


def _encoding(draw, field, width):
    choices = ["gray", "reversed"]
    if draw.constraints and field.get("type") != "int":
        choices += ["bcd", "bcd"]
    if draw.lossy and width > 2:
        choices += ["sign_magnitude", "ones_complement"]
    return {"encoding": draw.rng.choice(choices)} if draw.chance(0.3) else {}


def _valid_landmarks(field, width):
    raws = model_rules.landmarks(width)
    return [raw for raw in raws if not model_rules.broken_rule(field, raw, width)]


def _missing(draw, field, width):
    if width < 3 or not draw.chance(0.25):
        return {}
    numbers = sorted({model.stored_number(field, r, width) for r in _valid_landmarks(field, width)})
    forms = [numbers[-1], [numbers[0]]]
    if draw.lossy:
        forms += [{"min": numbers[-2]}, [numbers[1], {"min": numbers[-1]}]]
    return {"missing": draw.rng.choice(forms)}


def _stated(draw, field, width):
    """Some of `const`, `default`, `min` and `max`, which agree with each other."""
    rng, kind = draw.rng, field.get("type")
    key = rng.choice(["const", "default"])
    if kind in ("bytes", "text"):
        return {key: rng.randbytes(width // 8).hex(" ") if kind == "bytes" else "ok"[: width // 8]}
    values = [model.value_of(field, raw, width) for raw in _valid_landmarks(field, width)]
    values = sorted({v for v in values if v is not None and (type(v) is int or math.isfinite(v))})
    is_coarse = kind not in FLOAT_WIDTHS and width > 40 and isinstance(values[0], float)
    if is_coarse or field.get("polynomial") == [0.0, -3.0, 1.0]:
        return {}
    # A new record must pass, and so must one whose enums all have labels.
    passing = [v for v in values if "enum" not in field or v in field["enum"].values()]
    if not passing:
        return {}
    value = rng.choice(passing)
    if kind == "bool" or draw.chance(0.4):
        return {"default" if "missing" in field else key: value}
    bounds = {
        "min": rng.choice([other for other in values if other <= value]),
        "max": rng.choice([other for other in values if other >= value]),
    }
    keys = dict(rng.sample(list(bounds.items()), rng.randint(1, 2)))
    return keys | ({"default": value} if draw.chance(0.7) else {})


def _notes(draw, kind):
    """The keys that change no value."""
    notes = {"unit": "mV", "description": "A field.", "read_effect": True}
    if kind != "checksum":
        notes["access"] = draw.rng.choice(ACCESSES)
    if kind in ("uint", "int", "grid", "checksum"):
        notes["display"] = draw.rng.choice(["hex", "binary", "decimal"])
    return {key: note for key, note in notes.items() if draw.chance(0.15)}


def _algorithm(rng):
    form = rng.choice(["sum", "sum", "name", "name", "parameters"])
    if form == "sum":
        name = rng.choice(list(SUM_WIDTHS))
        return name, SUM_WIDTHS[name] or rng.choice([4, 8, 8, 16, 33])
    if form == "name":
        name = rng.choice(list(model_rules.CATALOGUE))
        return rng.choice([name, name.lower()]), model_rules.CATALOGUE[name].width()
    width = rng.randint(3, 64)
    numbers = {key: rng.getrandbits(width) | 1 for key in ("poly", "init", "xor_out")}
    flags = {key: rng.random() < 0.5 for key in ("reflect_in", "reflect_out")}
    return {"width": width, **numbers, **flags}, width


def _draw_coverage(draw, layout):
    """Give each checksum bytes to cover. It may cover those drawn after it, and no earlier one."""
    rng, size, barred = draw.rng, model.size_of(layout), set()
    fields = [field for field in layout["fields"].values() if "checksum" in field]
    for field in rng.sample(fields, len(fields)):
        keys = field["checksum"]
        keys = {"algorithm": keys["algorithm"] if isinstance(keys, dict) else keys}
        own = {place // 8 for place in model.places(layout, field)}
        start, stop = sorted(rng.sample(range(size + 1), 2)) if draw.chance(0.6) else (0, size)
        stop = min([stop, *(address for address in barred if address >= start)])
        if own >= set(range(start, stop)):
            del field["checksum"]
            continue
        barred |= own
        if start:
            keys["start"] = rng.choice([start, start - size])
        if stop < size:
            keys["stop"] = rng.choice([stop, stop - size])
        extras = {"zeroed": True, "prefix": "02 60 08", "suffix": "a5"}
        keys |= {key: extra for key, extra in extras.items() if draw.chance(0.2)}
        is_bare = len(keys) == 1 and isinstance(keys["algorithm"], str)
        field["checksum"] = keys["algorithm"] if is_bare else keys
