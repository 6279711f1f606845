"""Expressions mean what Python says, are checked when they load, and run no code."""

import random

import pytest
from support import problems, written

import bitlayout as bl

NUMBERS = {"a": {"width": 8}, "b": {"width": 8, "type": "int"}, "c": {"width": 64}}
OPERATORS = "+ - * // % << >> & | ^ == != < <= > >= and or".split()  # noqa: SIM905


def random_expression(rng, depth=3):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(["a", "b", "c", "0", "3", "-2", "True", "0xFFFFFFFFFFFFFFFF"])
    x, y, z = (random_expression(rng, depth - 1) for _ in range(3))
    operator = rng.choice(OPERATORS)
    y = f"({y} % 70)" if operator in ("<<", ">>") else y
    others = [f"(-{x})", f"(~({x} + 0))", f"(not {x})", f"({x} if {y} else {z})", f"abs({x})"]
    others += [f"min({x}, {y}, {z})", f"max({x}, {y})", f"({x} < {y} <= {z})", f"({x} in (0, 3))"]
    return f"({x} {operator} {y})" if rng.random() < 0.6 else rng.choice(others)


def by_python(text, values):
    try:
        return eval(text, dict(values))
    except ZeroDivisionError:
        return None


@pytest.mark.parametrize("seed", range(3))
def test_an_expression_has_the_value_that_python_gives_it(seed, engine):
    rng = random.Random(seed)
    texts = {f"v{i}": random_expression(rng) for i in range(50)}
    fields = NUMBERS | {name: {"value": text} for name, text in texts.items()}
    values = bl.Codec({"sequential": True, "fields": fields}, engine=engine)
    rules = {text: bl.Codec({"fields": NUMBERS, "requires": [text]}, engine=engine) for text in list(texts.values())[:15]}  # fmt: skip
    for data in (bytes(10), b"\xff" * 10, *(rng.randbytes(10) for _ in range(5))):
        found = values.unpack_dict(data)
        numbers = {name: found[name] for name in NUMBERS}
        assert {name: found[name] for name in texts} == {name: by_python(text, numbers) for name, text in texts.items()}  # fmt: skip
        for text, codec in rules.items():
            if by_python(text, numbers):
                assert codec.pack(codec.unpack_dict(data)) == data
            else:
                with pytest.raises(bl.DecodeError):
                    codec.unpack(data)
                with pytest.raises(bl.EncodeError):
                    codec.pack(numbers)


FIELDS = {
    "n": {"width": 8},
    "kind": {"width": 8, "enum": {"DATA": 1}},
    "name": {"type": "text", "width": 32},
    "level": {"type": "float16"},
    "items": {"width": 8, "count": 2},
    "inner": {"type": {"fields": {"class": {"width": 8, "missing": 255}}}},
}
DATA = b"\2\1ab\0\0\0\x3e\7\3\xff"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("kind == 'DATA'", True),
        ("kind not in ('DATA', 5)", False),
        ("name < 'b' and len(name)", 2),
        ("1 < level <= 1.5", True),
        ("items[n - 1] + items[-2] + len(items) + popcount(items)", 17),
        ("'x' if n else 'y'", "x"),
        ("position() + remaining()", 11),
        ("items[n]", None),
        ("items[n - 3]", None),
        ("inner.field('class')", None),
        ("1 << 4097", None),
        ("1 << n * 2048 >> 4096", 1),
        ("index()", None),
    ],
)
def test_values(text, value, engine):
    codec = bl.Codec({"sequential": True, "fields": FIELDS | {"x": {"value": text}}}, engine=engine)
    assert codec.unpack_dict(DATA)["x"] == codec.unpack(DATA).x == value
    assert type(codec.unpack_dict(DATA)["x"]) is type(value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("nn", "no field 'nn'; did you mean 'n'?"),
        ("later", "only earlier fields"),
        ("n / 2", "write //"),
        ("n && 1", "write 'and'"),
        ("n = 1", "write =="),
        ("010", "leading zero"),
        ("true", "did you mean True?"),
        ("kind == 'DATE'", "did you mean 'DATA'?"),
        ("name + 1", "name is text, which can only be compared"),
        ("level", "is a float"),
        ("n == 'a'", "compares a number with text"),
        ("items", "is an array"),
        ("inner", "is a layout"),
        ("n.x", "not a layout"),
        ("len(n)", "len() is for"),
        ("n in items", "tuple of constants"),
        ("__import__('os')", "no function '__import__'"),
        ("n.__class__", "not a layout"),
        ("(lambda: 1)()", "can't be in an expression"),
        ("[x for x in items]", "can't be in an expression"),
        ("f'{n}'", "can't be in an expression"),
        ("n ** 9 ** 9", "power of two"),
        ("-" * 200 + "n", "100 levels"),
        ("(" * 300 + "n" + ")" * 300, "100 levels"),
        ("(1 < " * 30 + "n" + " < 2)" * 30, "100 levels"),
        ("n + " * 2000 + "n", "4,096 characters"),
        ("n\0", "is not an expression"),
        ("n) + (n", "is not an expression"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_refused(text, words):
    fields = FIELDS | {"x": {"type": "bytes", "size": text}, "later": {"width": 8}}
    (problem,) = problems({"sequential": True, "fields": fields})
    assert problem.path == "fields.x.size" and words in problem.message


def test_a_fault_has_its_file_and_line(tmp_path):
    text = "layouts:\n  a:\n    requires: [lats > 0]\n    fields:\n      last: {width: 8}\n"
    (problem,) = problems(written(tmp_path, "a.yaml", text))
    assert (problem.line, problem.message) == (3, "no field 'lats'; did you mean 'last'?")


def test_rules_are_inherited_nested_and_not_checked_by_an_assignment(engine):
    class Low(bl.Record, requires=["not (a and b)"]):
        a: bool
        b: bool

    class High(Low, requires={"a or b": "one is needed"}):
        pass

    class Outer(bl.Record):
        pair: tuple[High, High]

    codec = bl.Codec(Outer, engine=engine)
    record = codec.unpack(b"\x09")
    record.pair[0].b, record.pair[1].b = True, False
    assert [str(problem) for problem in codec.violations(record)] == [
        "pair[0]: requires not (a and b) (a is True, b is True)",
        "pair[1]: one is needed: requires a or b (a is False, b is False)",
    ]
    assert bytes(bl.Codec(Outer, check="none", engine=engine).unpack(b"\3")) == b"\3"
    with pytest.raises(bl.DecodeError):
        codec.raw.unpack(b"\x03")


def test_a_layout_that_names_its_parent_is_checked_where_it_is_nested():
    child = {"sequential": True, "fields": {"x": {"width": 8, "when": "parent.kind == 'ON'"}}}

    def holder(labels):
        return {"sequential": True, "fields": {"kind": {"width": 8, "enum": labels}, "c": {"type": "child"}}}  # fmt: skip

    catalog = bl.load({"layouts": {"child": child, "a": holder({"ON": 1}), "b": holder({"ON": 2})}})
    assert catalog["a"].unpack(b"\1\7").c.x == catalog["b"].unpack(b"\2\7").c.x == 7
    with pytest.raises(bl.SchemaError, match="only inside another layout"):
        catalog["child"]
    (problem,) = problems({"layouts": {"child": child, "a": holder({"OFF": 1})}})
    assert (
        problem.path == "layouts.child.fields.x.when" and "'ON' is not a label" in problem.message
    )


def test_a_misspelt_name_of_the_root_is_found_at_load():
    child = {"sequential": True, "fields": {"x": {"type": "bytes", "size": "root.lenght"}}}
    top = {"sequential": True, "fields": {"length": {"width": 8}, "c": {"type": "child"}}}
    assert list(bl.load({"layouts": {"child": child}})) == ["child"]
    (problem,) = problems({"layouts": {"child": child, "top": top}})
    assert "did you mean 'length'?" in problem.message
