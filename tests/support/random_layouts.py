"""Valid layouts that draw on every feature, from a seed."""

import random

from hypothesis import strategies as st

from support.model import FLOAT_WIDTHS

ORDERS = [("little", "lsb0"), ("little", "msb0"), ("big", "lsb0"), ("big", "msb0")]
KINDS = [
    "uint",
    "int",
    "bool",
    "enum",
    "grid",
    "scaled",
    "float",
    "pow2",
    "bytes",
    "text",
    "layout",
]
randoms = st.integers(0, 2**32).map(random.Random)


def random_layout(rng, depth=0, constraints=False, views=True):
    byte_order, bit_order = rng.choice(ORDERS)
    layout = {"byte_order": byte_order, "bit_order": bit_order, "fields": {}}
    if rng.random() < 0.2:
        layout["word_width"] = rng.choice([16, 32, 64])
    fields, cursor = layout["fields"], 0

    def add(start, **keys):
        field, end = _field(rng, layout, start, depth, constraints, views)
        fields[f"f{len(fields)}"] = field | keys
        return end

    for _ in range(rng.randint(1, 3 if depth else 6)):
        if rng.random() < 0.8:
            cursor = add(cursor)
            continue
        tag, subtag = f"tag{len(fields)}", f"subtag{len(fields)}"
        fields[tag] = {"at": f"{cursor + 1}:{cursor}"}
        fields[subtag] = {"at": f"{cursor + 2}:{cursor + 2}", "when": {tag: [1, 2]}}
        arms = [(2, {tag: [0]}), (3, {subtag: [0]}), (3, {subtag: [1]})]
        cursor = max(add(cursor + skip, when=when) for skip, when in arms)
    if views and rng.random() < 0.3:
        low = rng.randrange(cursor)
        fields["raw"] = {"at": f"{min(cursor - 1, low + rng.randrange(70))}:{low}", "view": "raw"}
    layout["width"] = _aligned(cursor + rng.choice([0, 0, 3, 11]), layout.get("word_width", 1))
    if constraints and not depth and rng.random() < 0.3 and "'default'" not in repr(layout):
        layout["reset"] = rng.getrandbits(layout["width"])
    return layout


def _aligned(bits, unit):
    return -(-bits // unit) * unit


def _field(rng, layout, start, depth, constraints, views):
    kind = rng.choice(KINDS[:-1] if depth == 2 else KINDS)
    width = rng.choice([rng.randint(1, 12), rng.randint(1, 64), rng.choice([8, 16, 32, 64])])
    field, unit = {"type": rng.choice(["uint", "int"])}, 1
    if kind in ("uint", "int") and rng.random() < 0.2:
        width = rng.randint(65, 200)
    elif kind == "bool":
        field, width = {"type": "bool"}, 1
    elif kind == "enum":
        field, width = {"enum": {"OFF": 0, "ON": 1, "MAX": 3}}, rng.randint(2, 4)
    elif kind == "grid":
        field |= {"scale": rng.choice([2, 16, -3, 4096]), "offset": rng.choice([0, 1, -40])}
    elif kind == "scaled":
        field |= {"scale": rng.choice([0.1, 0.025, -0.5]), "offset": rng.choice([0, -67.67])}
        width = min(width, 40)
    elif kind == "float":
        field = {"type": rng.choice(list(FLOAT_WIDTHS))}
        width = FLOAT_WIDTHS[field["type"]]
    elif kind == "pow2":
        field, width = {"type": "pow2"}, rng.randint(1, 7)
    elif kind in ("bytes", "text"):
        field, width, unit = {"type": kind}, 8 * rng.randint(1, 11), 8
    elif kind == "layout":
        inner = random_layout(rng, depth + 1, constraints, views)
        if inner["byte_order"] != layout["byte_order"] or "word_width" in inner:
            unit = layout.get("word_width", 8)
            inner["width"] = _aligned(inner["width"], unit)
            if "word_width" in layout:
                inner.pop("word_width", None)
        field, width = {"type": inner}, inner["width"]
    numeric = kind not in ("bytes", "text", "layout")
    if numeric and width % 8 == 0 and "word_width" not in layout and rng.random() < 0.3:
        field["byte_order"], unit = rng.choice(["little", "big"]), 8
    if constraints and kind == "uint" and 1 < width < 64 and rng.random() < 0.5:
        field = {**field, "type": "uint", **rng.choice([{"default": 1}, {"max": 2**width - 2}])}

    start = _aligned(start + rng.choice([0, 0, 1, 5]), unit)
    end = start + width
    field["at"] = f"{end - 1}:{start}"
    if unit == 1 and width > 1 and rng.random() < 0.2:
        cut, gap = rng.randint(start + 1, end - 1), rng.randint(0, 9)
        field["at"] = rng.sample([f"{start}:{cut - 1}", f"{end + gap - 1}:{cut + gap}"], 2)
        end += gap
    if rng.random() < 0.25:
        step = layout.get("word_width", 8) if unit > 1 else 1
        field["count"] = rng.choice([1, 2, 3] if kind == "layout" else [1, 2, 3, 4, 19])
        field["stride"] = _aligned(end - start + rng.choice([0, 0, 3]), step)
        end += (field["count"] - 1) * field["stride"]
    return field, end
