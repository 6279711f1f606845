"""Input past a limit is refused by name, in a process with little memory and time to spare."""

import json
import sys

import pytest
from support import problems, succeeds, written

import bitlayout as bl

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
import bitlayout as bl
try:
    bl.load(sys.argv[1])
except bl.SchemaError as error:
    print(error.problems[0])
"""


def one_layout(**fields):
    return json.dumps({"layouts": {"a": {"fields": fields}}})


def chain(levels, copies):
    layouts = {"l0": {"fields": {"x": {}}}}
    for i in range(1, levels):
        layouts[f"l{i}"] = {
            "union": True,
            "fields": {f"f{n}": {"type": f"l{i - 1}"} for n in range(copies)},
        }
    return json.dumps({"layouts": dict(reversed(layouts.items()))})


def doubling_aliases():
    lines = [
        f"  l{i}: &l{i} {{fields: {{a: {{type: *l{i - 1}}}, b: {{type: *l{i - 1}}}}}}}"
        for i in range(1, 30)
    ]
    return "\n".join(["layouts:", "  l0: &l0 {fields: {x: {}}}", *lines])


def laughs():
    lines = [f"    - &v{i} [{', '.join([f'*v{i - 1}'] * 9)}]" for i in range(1, 12)]
    return "\n".join(
        ["layouts: ", " a:", "  fields:", "   x:", "    default:", "    - &v0 [1]", *lines]
    )


SOURCES = {
    "record.json": (lambda: one_layout(x={"width": 8, "count": 2**20 + 1}), "1 MiB"),
    "far.json": (lambda: one_layout(x={"at": 10**30}), "1 MiB"),
    "integer.json": (lambda: one_layout(x={"width": 4097}), "4,096"),
    "fields.json": (lambda: one_layout(**{f"f{i}": {} for i in range(65_537)}), "65,536"),
    "fields.yaml": (lambda: one_layout(**{f"f{i}": {} for i in range(65_537)}), "65,536"),
    "doubling.json": (lambda: chain(30, 2), "65,536"),
    "chain.json": (lambda: chain(3000, 1), "32 levels"),
    "aliases.yaml": (doubling_aliases, "65,536"),
    "laughs.yaml": (laughs, "1,000,000"),
    "cycle.yaml": (lambda: "layouts: {a: &a {fields: {x: {type: *a}}}}", "cycle"),
    "deep.json": (lambda: "[" * 200_000, "32 levels"),
    "deep.yaml": (lambda: "[" * 200_000, "32 levels"),
    "deep.toml": (lambda: "a = " + "[" * 200_000, "32 levels"),
    "dotted.toml": (lambda: "a." * 100_000 + "a = 1", "32 levels"),
    "large.yaml": (lambda: "#" * (64 * 2**20 + 1), "64 MiB"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
@pytest.mark.parametrize("name", SOURCES)
def test_a_source_past_a_limit(name, tmp_path):
    make, words = SOURCES[name]
    assert words in succeeds(sys.executable, "-c", CAPPED, written(tmp_path, name, make()))


def test_mappings_and_models_have_the_same_limits():
    cyclic = {"fields": {}}
    cyclic["fields"]["x"] = {"type": cyclic}
    assert "cycle" in problems(cyclic)[0].message
    model = bl.LayoutSchema(fields={"x": {}})
    for _ in range(40):
        model = bl.LayoutSchema(fields={"a": {"type": model}, "b": {"type": model}})
    with pytest.raises(bl.SchemaError, match="32 levels"):
        bl.Codec(model)


def test_the_limits_themselves_are_allowed(engine):
    fields = {"wide": {"width": 4096}, "rest": {"count": 2**23 - 4096, "default": 1}}
    codec = bl.Codec({"fields": fields}, engine=engine)
    assert codec.pack(wide=2**4096 - 1) == b"\xff" * 2**20
    assert bl.load(json.loads(chain(33, 1)), engine=engine)["l32"].pack() == b"\0"
