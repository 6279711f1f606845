"""Random sequential layouts, each with a way to draw the data that a user would give for it.

A layout is a row of idioms. Each adds a few fields, ends on a byte, and returns a function that
draws their values. Lengths, counts, selectors and checksums are left for packing to work out.
"""

import itertools

from support.sequence_model import read

ORDERS = [{"byte_order": "little", "bit_order": "lsb0"}, {"byte_order": "big", "bit_order": "msb0"}]


class RandomSequence:
    """`layouts["top"]` is the layout, `given()` some data for it, and `model(data)` its values."""

    def __init__(self, rng, seeks=None):
        self.rng, self.layouts, self._names = rng, {}, itertools.count()
        self.has_seeks = rng.random() < 0.15 if seeks is None else seeks
        self.given = self._layout("top", depth=0, is_last=True)[1]
        self.document = {"layouts": self.layouts}

    def model(self, data):
        return read(self.layouts, "top", data)

    def name(self):
        return f"f{next(self._names)}"

    def _layout(self, name, depth, is_last):
        """`is_last` says that nothing follows it in its window."""
        rng, name = self.rng, name or f"layout_{self.name()}"
        layout = self.layouts[name] = {"sequential": True, **rng.choice(ORDERS), "fields": {}}
        draws = [rng.choice(IDIOMS)(self, layout, depth) for _ in range(rng.randint(1, 4))]
        if rng.random() < 0.2:
            checksum = {"algorithm": "CRC-32", **rng.choice([{}, {"start": 1}])}
            layout["fields"][self.name()] = {"width": 32, "checksum": checksum}
        if depth == 0 and self.has_seeks:
            draws.append(sought(self, layout))
        elif is_last and rng.random() < 0.3:
            draws.append(all_that_is_left(self, layout))
        elif is_last and rng.random() < 0.2:
            layout["rest"] = True
        elif rng.random() < 0.15:
            layout["align"] = rng.choice([2, 4])
        return name, lambda: {key: value for draw in draws for key, value in draw().items()}

    def number(self, width=None):
        rng = self.rng
        width, is_signed = width or rng.choice([8, 8, 16, 24, 64]), rng.random() < 0.3
        keys = {"width": width, **({"type": "int"} if is_signed else {})}
        if width >= 8 and rng.random() < 0.25:
            keys["encoding"] = rng.choice(["leb128", "zigzag"] if is_signed else ["leb128", "vlq"])
        least = -(2 ** (width - 1)) if is_signed else 0
        return keys, lambda: least + rng.choice([0, 2**width - 1, rng.getrandbits(width)])

    def span(self):
        rng = self.rng
        if rng.random() < 0.4:
            return {"type": "bytes"}, lambda: bytes(rng.choices(b"\1a\xff", k=rng.randint(0, 5)))
        keys = rng.choice([{}, {"charset": "latin-1"}, {"charset": "utf-16-le"}])
        return {"type": "text", **keys}, lambda: "".join(rng.choices("aZé", k=rng.randint(0, 4)))

    def nested(self, depth, is_last=False):
        if depth < 2 and self.rng.random() < 0.7:
            name, draw = self._layout(None, depth + 1, is_last)
            return {"type": name}, draw
        name, fields = f"fixed_{self.name()}", {"a": {"width": 3}, "b": {"width": 13, "max": 8000}}
        self.layouts[name] = {**self.rng.choice(ORDERS), "fields": fields, "requires": ["a != 7"]}
        return {"type": name}, lambda: {"a": self.rng.randrange(7), "b": self.rng.randrange(8001)}

    def extent(self, layout):
        """A prefix, or an expression of a new field."""
        rng, name = self.rng, self.name()
        number = rng.choice([{"width": 16}, {"width": 16, "offset": -1}, {"encoding": "leb128"}])
        if rng.random() < 0.3:
            return {"prefix": rng.choice([16, number])}
        layout["fields"][name] = number
        if rng.random() < 0.2:
            layout["fields"][alias := self.name()] = {"value": f"{name} - 1"}
            return alias
        return rng.choice([name, name, f"{name} - 2", f"field('{name}') + 0 * 5"])

    def element(self, depth):
        """Something that says for itself where it ends."""
        choice = self.rng.randrange(4)
        if choice < 2:
            return self.nested(depth) if choice else self.number()
        keys, draw = self.span()
        unit = "00 00" if keys.get("charset") == "utf-16-le" else "00"
        return keys | ({"terminator": unit} if choice == 2 else {"size": {"prefix": 8}}), draw


def added(world, layout, keys, draw):
    layout["fields"][name := world.name()] = keys
    return lambda: {name: draw()}


def several(rng, draw, most=3):
    return lambda: [draw() for _ in range(rng.randint(0, most))]


def one_element(world, layout, depth):
    return added(world, layout, *world.element(depth))


def bit_fields(world, layout, depth):
    width = world.rng.randint(1, 5)
    low = added(world, layout, {"width": width}, lambda: world.rng.getrandbits(width))
    layout["fields"][world.name()] = {"skip": 1, "width": 7 - width, "const": 1}
    return low


def sized(world, layout, depth):
    rng = world.rng
    keys, draw = world.span() if rng.random() < 0.5 else world.nested(depth, is_last=True)
    size = world.extent(layout)
    if keys == {"type": "text"} and rng.random() < 0.6:
        keys["encoding"] = rng.choice(["nul_padded", "nul_terminated", "space_padded"])
        size = rng.choice([size, 9])
    elif keys["type"].startswith("fixed") and rng.random() < 0.6:
        layout["fields"][words := world.name()] = {"width": 8}
        keys["rest"], size = True, f"{words} * 4 - 1"
    return added(world, layout, keys | {"size": size}, draw)


def counted(world, layout, depth):
    keys, draw = world.element(depth)
    key = world.rng.choice(["count", "fill"]) if "layout" not in keys.get("type", "") else "count"
    return added(world, layout, keys | {key: world.extent(layout)}, several(world.rng, draw))


def packed_by_the_bit(world, layout, depth):
    width = world.rng.choice([1, 3, 12])
    keys = {"width": width, "count": world.extent(layout)}
    array = added(world, layout, keys, several(world.rng, lambda: world.rng.getrandbits(width), 9))
    layout["fields"][world.name()] = {"value": f"popcount({list(layout['fields'])[-1]})"}
    layout["fields"][world.name()] = {"align": world.rng.choice([1, 2]), "width": 8}
    return array


def ended(world, layout, depth):
    rng, keys = world.rng, {"width": 8, "until": "item == 0"}
    keys |= rng.choice([{}, {"fill": 6}, {"fill": world.extent(layout)}])
    draw = several(rng, lambda: rng.randint(1, 255))
    return added(world, layout, keys, lambda: [*draw(), 0])


def optional(world, layout, depth):
    rng, flag = world.rng, world.name()
    selector, wanted = rng.choice(
        [
            ({"type": "bool", "skip": 7}, True),
            ({"width": 8, "enum": {"ON": 2}}, "ON"),
            ({"type": "text", "width": 16}, "10"),
        ]
    )
    layout["fields"][flag] = selector
    keys, draw = world.element(depth)
    is_mapping = rng.random() < 0.6
    keys |= {"when": {flag: wanted} if is_mapping else f"{flag} == {wanted!r}"}
    field = added(world, layout, keys, draw)
    return lambda: {} if rng.random() < 0.4 else field() | ({} if is_mapping else {flag: wanted})


def switched(world, layout, depth):
    rng, kind, is_sized = world.rng, world.name(), world.rng.random() < 0.6
    selector, keys = rng.choice(
        [
            ({"width": 8, "enum": {"A": 1, "B": 2}}, ["A", "B", 7, 9]),
            ({"type": "text", "width": 16}, ["ab", "c", "de", "zz"]),
        ]
    )
    layout["fields"][kind] = selector
    cases = {keys[0]: world.element(depth), keys[1]: world.number(), keys[2]: (None, lambda: None)}
    if is_sized:
        cases[keys[1]] = world.span()
    stated = {"switch": kind, "cases": {key: case for key, (case, _) in cases.items()}}
    if rng.random() < 0.5:
        stated["cases"]["_"], draw_other = world.number()
        cases[keys[3]] = None, draw_other
    elif is_sized:
        cases[keys[3]] = None, lambda: b"xy"
    if is_sized:
        stated["size"] = world.extent(layout)
    layout["fields"][name := world.name()] = stated
    return lambda: {kind: (key := rng.choice(list(cases))), name: cases[key][1]()}


def from_the_parent(world, layout, depth):
    rng, size, inner = world.rng, world.name(), f"layout_{world.name()}"
    layout["fields"][size] = {"width": 8}
    owner = rng.choice(["parent", "root"] if depth == 0 else ["parent"])
    fields = {"data": {"type": "bytes", "size": f"{owner}.{size} + index()"}}
    world.layouts[inner] = {"sequential": True, **rng.choice(ORDERS), "fields": fields}

    def draw():
        first = rng.randint(0, 3)
        return [{"data": rng.randbytes(first + i)} for i in range(2)]

    return added(world, layout, {"type": inner, "count": 2}, draw)


def holding_itself(world, layout, depth):
    rng, inner = world.rng, f"layout_{world.name()}"
    fields = {"more": {"width": 8}, "next": {"type": inner, "when": {"more": 1}}}
    world.layouts[inner] = {"sequential": True, **rng.choice(ORDERS), "fields": fields}

    def draw():
        return {"next": draw()} if rng.random() < 0.6 else {}

    return added(world, layout, {"type": inner}, draw)


def ruled(world, layout, depth):
    rng, (total, first, name) = world.rng, (world.name() for _ in range(3))
    layout["fields"] |= {total: {"width": 16}, first: {"width": 8}}
    layout["fields"][name] = {"type": "text", "size": {"prefix": 8}}
    layout["fields"][world.name()] = {"value": f"max({first} // 3, 9) if {first} % 2 else -{total}"}
    layout.setdefault("requires", []).extend([f"{total} == {first} + 2 * len({name})", f"{first} < 250"])  # fmt: skip
    return lambda: {first: rng.randrange(250), name: rng.choice(["", "é", "abc"])}


def to_a_position(world, layout, depth):
    layout["fields"][end := world.name()] = world.rng.choice([{"width": 16}, {"encoding": "vlq"}])
    keys = {"type": "bytes", "size": f"{end} - position()"}
    return added(world, layout, keys, lambda: world.rng.randbytes(world.rng.choice([0, 3, 126])))


def all_that_is_left(world, layout):
    keys, draw = world.span()
    return added(world, layout, keys | {"size": "remaining()"}, draw)


def sought(world, layout):
    rng, at, table = world.rng, world.name(), world.name()
    layout["fields"] |= {at: {"width": 16}, table: {"type": "bytes", "size": {"prefix": 8}}}
    keys, draw = world.element(depth=1)
    return added(world, layout, keys | {"seek": at} | rng.choice([{}, {"origin": "root"}, {"origin": table}]), draw)  # fmt: skip


IDIOMS = [
    one_element, bit_fields, sized, sized, counted, counted, packed_by_the_bit, ended, optional,
    switched, switched, from_the_parent, holding_itself, ruled, to_a_position,
]  # fmt: skip


def damaged(rng, data):
    """`data` with a bit flipped, a byte changed, or cut or lengthened."""
    at = rng.randrange(len(data) + 1)
    changed = bytes([data[at - 1] ^ 1 << rng.randrange(8)]) if at else b""
    return rng.choice(
        [
            data[: max(at - 1, 0)] + changed + data[at:],
            data[: max(at - 1, 0)] + changed + data[at:],
            data[:at] + bytes([rng.choice([0, 1, 2, 0x80, 0xFF])]) + data[at + 1 :],
            data[:at],
            data + b"\0",
        ]
    )
