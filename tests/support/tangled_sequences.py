"""Random sequential layouts in which a few small fields decide many sizes and conditions at once.

No sensible record need exist for one. They are for holding the two engines to each other, where
the order in which packing decides things might matter.
"""

import bitlayout as bl
from bitlayout.engines.storage import storage
from support.random_sequences import ORDERS

NUMBERS = [
    {"width": 8}, {"width": 8}, {"width": 8}, {"width": 8, "default": 2}, {"width": 8, "min": 1},
    {"width": 16, "scale": 2}, {"width": 8, "type": "int"}, {"width": 8, "missing": 3},
    {"encoding": "leb128"}, {"encoding": "zigzag", "width": 14}, {"encoding": "vlq", "default": 1},
    {"type": "bool", "skip": 7}, {"type": "pow2", "width": 3, "skip": 5},
    {"width": 8, "enum": {"ONE": 1, "TWO": 2}}, {"width": 8, "encoding": "bcd"},
]  # fmt: skip
EXTENTS = [
    "{}", "{}", "{}", "{}", "{} * 2", "{} - 1", "{} + {}", "{} - {}", "{} * {}", "{} // 2", "2",
    "4 - {}", "{} - position()", "remaining()", "remaining() - {}", "{} if {} else 1", "{} << 1",
]  # fmt: skip
TESTS = ["{} > 0", "{} == 1", "{} and {}", "{} < {}", "remaining() > 0", "not {}", "{} in (0, 2)"]
SPANS = [
    {"type": "bytes"}, {"type": "bytes"}, {"type": "text"}, {"type": "text", "default": "d"},
    {"type": "text", "encoding": "nul_terminated"}, {"type": "text", "charset": "utf-8"},
    {"type": "text", "encoding": "space_padded", "charset": "utf-16-be"},
    {"type": "text", "charset": "shift_jis"}, {"type": "bytes", "const": "61"},
]  # fmt: skip


def plain(value):
    """A record as `unpack_tuple` has it, read field by field."""
    if isinstance(value, bl.Record):
        return tuple(
            plain(value[name]) for name in storage.runner_of(value).python.plan.schema.fields
        )
    return tuple(map(plain, value)) if isinstance(value, tuple) else value


def outcome(call, *arguments):
    """What a call gives or raises, in a form that tells a bool from a number."""
    try:
        result = call(*arguments)
        return result if isinstance(result, bytes) else repr(plain(result))
    except (bl.DecodeError, bl.EncodeError) as error:
        return type(error), str(error)


class Tangle:
    def __init__(self, rng):
        self.rng, self.layouts = rng, {}
        self.order = rng.choice(ORDERS)
        self.layouts["head"] = {
            **rng.choice(ORDERS),
            "fields": {
                "low": {"width": 3, **rng.choice([{}, {"default": 1}])},
                "high": {"width": 5},
                "sum": {"width": 8, **rng.choice([{}, {"checksum": "sum"}])},
            },
        }
        self.given = self._layout("top", [])

    def codecs(self, check):
        """The native one and the Python one; none if the layout is refused."""
        try:
            return [
                bl.load({"layouts": self.layouts}, engine=engine, check=check)["top"]
                for engine in ("native", "python")
            ]
        except bl.SchemaError:
            return []

    def _filled(self, forms, names):
        form = self.rng.choice(forms)
        return form.format(*(self.rng.choice(names) for _ in range(form.count("{}"))))

    def _extent(self, names):
        if self.rng.random() < 0.15:
            return {"prefix": self.rng.choice([8, {"encoding": "leb128"}])}
        return self._filled(EXTENTS, names)

    def _layout(self, name, outer):
        rng, fields, draws = self.rng, {}, {}
        layout = self.layouts[name] = {"sequential": True, **self.order, "fields": fields}
        names = [f"parent.{one}" for one in outer]
        for number in "abc"[: rng.randint(1, 3)]:
            fields[number], draws[number] = rng.choice(NUMBERS), lambda: rng.randrange(4)
            names.append(number)
        if rng.random() < 0.2:
            fields["h"], draws["h"] = {"type": "head"}, self._head
            names += ["h.low", "h.high"]
        if rng.random() < 0.2:
            fields["v"] = {"value": self._filled(EXTENTS, names)}
            names.append("v")
        sparse = dict.fromkeys(draws, 0.3)
        for field in "pqr"[: rng.randint(1, 3)]:
            keys, draws[field] = self._field(f"{name}_{field}", names)
            fields[field] = keys | self._placing(names)
            if "count" in keys or "fill" in keys:
                names.append(f"len({field})")
        if rng.random() < 0.15:
            layout["requires"] = [f"{rng.choice(names)} == {self._filled(EXTENTS, names)}"]
        if rng.random() < 0.15:
            covered = rng.choice([{}, {"start": 1, "stop": -1}, {"zeroed": True}, {"start": -3}])
            checksum = {"algorithm": "CRC-8", **covered}
            fields["z"] = {"skip": rng.choice([0, 3]), "width": 8, "checksum": checksum}
        if rng.random() < 0.1:
            layout["align"] = 2
        return lambda: {
            field: draw() if rng.random() < 0.95 else None
            for field, draw in draws.items()
            if rng.random() < sparse.get(field, 0.75)
        }

    def _head(self):
        return {name: self.rng.randrange(4) for name in ("low", "high") if self.rng.random() < 0.3}

    def _placing(self, names):
        rng, selectors = self.rng, [name for name in names if "(" not in name]
        mapping = {rng.choice(selectors): rng.choice([1, 1, 2, [1, 2]])}
        when = rng.choice([None, None, None, mapping, self._filled(TESTS, names)])
        return ({"when": when} if when else {}) | rng.choice([{}, {"align": 1}, {"align": 2}])

    def _span(self):
        keys = self.rng.choice(SPANS)
        text = lambda: self.rng.choice(["", "a", "a", "ab", "あ", "a\0b", "x" * 130])  # noqa: E731
        return keys, text if keys["type"] == "text" else lambda: text().encode()

    def _content(self, name, names):
        """What may lie in a window."""
        kind = self.rng.randrange(4)
        if kind == 0 and name.count("_") < 3:
            own = [one for one in names if "parent" not in one and "(" not in one]
            return {"type": name}, self._layout(name, own if self.rng.random() < 0.5 else [])
        return ({"type": "head"}, self._head) if kind == 1 else self._span()

    def _field(self, name, names):
        rng, kind = self.rng, self.rng.randrange(6)
        small = lambda: rng.randrange(3)  # noqa: E731
        if kind == 0:
            return rng.choice(NUMBERS), small
        keys, draw = self._content(name, names)
        if kind == 1:
            cases = {0: keys, 1: {"width": 8}, 2: None}
            keys, content = {"switch": rng.choice(names), "cases": cases}, draw
            draw = lambda: rng.choice([content, small])()  # noqa: E731
        if keys.get("type") not in ("bytes", "text") and rng.random() < 0.4:
            keys = keys | {"rest": True}
        if kind < 4:
            return keys | {"size": self._extent(names)}, draw
        if rng.random() < 0.6:
            keys, draw = rng.choice([{"width": 8}, {"width": 4, "default": 1}, NUMBERS[8]]), small
            keys = keys | rng.choice([{}, {}, {"until": "item == 0"}])
        elif keys["type"] in ("bytes", "text") or "rest" in keys:
            keys = keys | {"size": self._extent(names)}
        extent = {"fill" if "until" in keys or kind == 4 else "count": self._extent(names)}
        return keys | extent, lambda: [draw() for _ in range(rng.randrange(4))]
