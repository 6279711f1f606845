"""Random construct declarations that vary in size, and bytes that construct can parse by them."""

import io

import construct as c
from construct import len_, obj_, this

NUMBERS = [c.Byte, c.Int8sb, c.Int16ul, c.Int16sb, c.Int24ul, c.VarInt, c.ZigZag, c.Hex(c.Byte)]
PREFIXES = [c.Byte, c.Int16ul, c.Int16ub, c.VarInt]
ENCODINGS = ["ascii", "utf8", "utf_16_le"]


class Scope:
    """The earlier members of a struct, by kind, as functions of the context that leads to them."""

    def __init__(self, outer=None, hops=1, has_index=False):
        self.outer, self.hops, self.has_index, self.members = outer, hops, has_index, []

    def paths(self, kind, base=this):
        found = [reach(base) for each, reach in self.members if each == kind]
        if self.outer:
            for _ in range(self.hops):
                base = base._
            return found + self.outer.paths(kind, base)
        return found + [reach(this._root) for each, reach in self.members if each == kind]


class Drawer:
    def __init__(self, rng):
        self.rng = rng

    def pick(self, *makers):
        return self.rng.choice(makers)()

    def number(self, scope):
        rng, paths = self.rng, scope.paths("number") + [this._index] * scope.has_index
        paths += [len_(path) for path in scope.paths("sized")]
        if not paths or rng.random() < 0.1:
            return rng.randrange(4)
        x, y = rng.choice(paths), rng.choice(paths)
        return rng.choice([x, x, x, x + 1, 2 * x, x & 3, x % 3, x // 2, (x ^ y) >> 1, c.abs_(x - y), 3 - -x])  # fmt: skip

    def condition(self, scope):
        rng, x = self.rng, self.number(scope)
        tests = [x, x > 1, x != 2, (x == 0) | (x <= self.number(scope))]
        for e in scope.paths("enum"):
            tests += [e == "A", e != "B", e == 1, e == 3, e == "ALIAS", e]
        for maybe in scope.paths("optional"):
            tests += [maybe, maybe == 1, maybe != 0, ~maybe]
        for text in scope.paths("text"):
            tests += [text == "", text]
        return rng.choice(tests)

    def text(self, scope):
        rng, encoding = self.rng, self.rng.choice(ENCODINGS)
        return self.pick(
            lambda: c.PaddedString(2 * self.number(scope) + 2, encoding),
            lambda: c.PaddedString(4, encoding),
            lambda: c.PascalString(rng.choice(PREFIXES), encoding),
            lambda: c.CString(encoding),
            lambda: c.FixedSized(4, c.CString(encoding)),
        )

    def bits(self):
        rng, n = self.rng, self.rng.randrange(1, 7)
        head = "on" / c.Flag, c.Padding(n), "n" / c.BitsInteger(7 - n)
        tails = [
            [],
            ["x" / c.If(this.on, c.BitsInteger(16, swapped=True))],
            ["x" / c.Array(2 * (this.n & 3), c.BitsInteger(4, signed=True))],
            ["x" / c.If(this.on, c.Nibble), c.If(this.on, c.Padding(4)), "y" / c.Bytewise(c.Int16ul)],
        ]  # fmt: skip
        return c.BitStruct(*head, *rng.choice(tails))

    def value(self, scope, depth, hops=1):
        """Something that may be an element, a case or a member."""
        rng = self.rng
        if depth > 2 or rng.random() < 0.3:
            return self.pick(
                lambda: rng.choice([*NUMBERS, c.Flag, c.Float32l, c.ByteSwapped(c.Int16ub)]),
                lambda: rng.choice([c.Const(b"\1"), c.Const(1, c.VarInt), c.Default(c.Byte, 7)]),
                lambda: c.Enum(rng.choice(PREFIXES), A=1, B=2),
                lambda: c.FlagsEnum(c.Int16ul, a=1, b=0x100),
                lambda: c.Bytes(self.number(scope)),
                lambda: c.NullTerminated(c.GreedyBytes, term=b"\2"),
                lambda: self.text(scope),
                self.bits,
            )

        def inner():
            return self.value(scope, depth + 1)

        def element():
            was, scope.has_index = scope.has_index, True
            part = inner()
            scope.has_index = was and False
            return part

        def greedy():
            return self.pick(
                inner,
                lambda: c.GreedyBytes,
                lambda: c.GreedyString("utf8"),
                lambda: c.GreedyRange(c.Struct("k" / c.Byte, "v" / self.value(Scope(scope), 3))),
                lambda: c.GreedyRange(c.Int8sb),
            )

        return self.pick(
            lambda: self.struct(scope, depth + 1),
            lambda: self.struct(scope, depth + 1),
            lambda: c.Array(self.number(scope), element()),
            lambda: c.PrefixedArray(rng.choice(PREFIXES), self.struct(scope, depth + 1, hops=2)),
            lambda: c.RepeatUntil(obj_ < 2, rng.choice(NUMBERS)),
            lambda: c.RepeatUntil(this.k != 1, c.Struct("k" / c.Byte, "v" / c.Bytes(this.k))),
            lambda: c.Prefixed(rng.choice(PREFIXES), greedy()),
            lambda: c.Prefixed(c.Int16ul, greedy(), includelength=True),
            lambda: c.FixedSized(self.number(scope) + 4, greedy()),
            lambda: c.Padded(self.number(scope) + 6, inner()),
            lambda: c.If(self.condition(scope), inner()),
            lambda: c.IfThenElse(self.condition(scope), inner(), inner()),
            lambda: c.Switch(
                rng.choice([self.number(scope), *scope.paths("enum"), *scope.paths("text")]),
                {key: inner() for key in rng.sample([0, 1, 2, 3, "A", "B", ""], 3)},
                default=rng.choice([None, c.Byte, c.Error, c.Padding(1)]),
            ),
        )

    def struct(self, outer=None, depth=0, hops=1):
        rng = self.rng
        scope, members = Scope(outer, hops, hops == 2 or bool(outer and outer.has_index)), []
        for name in ["a", "class", "c", "item", "e", "f"][: rng.randrange(2, 7 - depth)]:
            kind, part = self.member(scope, depth) if members else ("number", c.Byte)
            if kind == "rebuilt":
                members.append(f"{name}_n" / c.Rebuild(c.Byte, len_(this[name]) + part))
                count = this[f"{name}_n"] - part
                kind, part = "sized", rng.choice([c.Bytes(count), c.Array(count, c.VarInt)])
            members.append(name / part if kind else part)
            scope.members.append((kind, lambda base, name=name: base[name]))
            if kind == "bits":
                scope.members.append(("number", lambda base, name=name: base[name].on))
        return c.Struct(*members, *["last" / c.VarInt] * (outer is None))

    def member(self, scope, depth):
        rng = self.rng
        return self.pick(
            *[lambda: ("other", self.value(scope, depth))] * 9,
            lambda: ("number", rng.choice(NUMBERS)),
            lambda: ("enum", c.Enum(c.Byte, ALIAS=1, A=1, B=rng.choice([0, 2]))),
            lambda: ("optional", c.If(self.condition(scope), c.Byte)),
            lambda: ("text", self.text(scope)),
            lambda: ("bits", self.bits()),
            lambda: ("rebuilt", rng.randrange(2)),
            lambda: ("number", c.Computed(self.number(scope))),
            lambda: ("other", c.Computed(self.condition(scope))),
            lambda: ("other", c.Aligned(rng.choice([2, 4]), self.value(scope, depth))),
            lambda: (
                "other",
                c.Pointer(self.number(scope) & 31, rng.choice([*NUMBERS, c.Bytes(2)])),
            ),
            lambda: (None, c.Padding(self.number(scope))),
            lambda: (None, c.Check(self.number(scope) != 3)),
        )


def parsed(declared, data):
    """The value and the bytes that construct took, or None if it refuses them."""
    stream = io.BytesIO(data)
    try:
        return declared.parse_stream(stream), stream.tell()
    except (c.ConstructError, TypeError, ValueError, OverflowError):
        return None


def likely_bytes(rng):
    """Small numbers, so that sizes and counts mostly fit."""
    return bytes(rng.choices([0, 1, 2, 3, 4, 0x41, 0x81], [40, 25, 12, 6, 6, 2, 1], k=160))
