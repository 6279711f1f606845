import json
import random

import pytest
from support import CATALOGS, needs, run, written

import bitlayout as bl

OLD = """
layouts:
  ctrl:
    width: 32
    description: Control
    fields:
      en: {at: 0, description: Enable}
      mode: {at: 2:1, enum: {OFF: 0, ON: 1, AUTO: 2}}
      rate: {at: 7:4, when: {mode: ON}, max: 9, default: 1}
      key: {at: 15:8, const: 0x5A}
      temp: {at: 23:16, scale: 0.5, unit: C}
  spare: {fields: {part: {type: {fields: {x: {width: 4}, y: {width: 4}}}}, sum: {width: 8, checksum: xor}}}
map:
  - {name: A.CTRL, address: 0x10, layout: ctrl}
"""


@pytest.fixture
def compared(tmp_path):
    def changes(old, new, *names):
        """Each change as words, with a `!` before one that breaks."""
        files = [written(tmp_path, *pair) for pair in zip(names or "ab", (old, new), strict=True)]
        if not names:
            files = [file.rename(file.with_suffix(".yaml")) for file in files]
        result = run("compare", *files, "--format", "json")
        found = json.loads(result.stdout)
        assert result.exit_code == any(change["breaks"] for change in found)
        assert run("compare", *files).exit_code == result.exit_code
        return [
            " ".join(
                filter(None, [one["breaks"] and "!", *map(one.get, ("kind", "name", "aspect"))])
            )
            for one in found
        ]

    return changes


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("0x10", "0x14", ["! moved A.CTRL address"]),
        ("layout: ctrl", "layout: ctrl, extended: true", ["! moved A.CTRL address"]),
        ("A.CTRL", "A.CONF", ["! renamed A.CTRL name"]),
        ("A.CTRL, address: 0x10", "B, address: 0", ["! removed A.CTRL", "added B"]),
        ("map:", "map:\n  - {name: B, address: 0, layout: ctrl}", ["added B"]),
        ("map:", "address_unit: 16\nmap:", ["! changed address_unit"]),
        ("ctrl", "control", ["! renamed ctrl name"]),
        ("spare", "extra", ["! renamed spare name"]),
        ("  spare:", "  more: {fields: {a: {}}}\n  spare:", ["added more"]),
        ("  spare:", "  # spare:", ["! removed spare"]),
        ("width: 32", "width: 24", ["! changed A.CTRL size"]),
        ("width: 32", "width: 32\n    reset: 0x5A00", ["changed A.CTRL reset"]),
        ("Control", "Controls", ["changed A.CTRL description"]),
        ("en: {at: 0", "en: {at: 3", ["! moved A.CTRL.en bits"]),
        ("en: {at: 0", "on: {at: 0", ["! renamed A.CTRL.en name"]),
        ("en: {at: 0", "on: {at: 3", ["! renamed A.CTRL.en name", "! moved A.CTRL.en bits"]),
        ("temp: {at: 23:16", "t: {at: 31:24", ["! removed A.CTRL.temp", "added A.CTRL.t"]),
        ("temp: {at: 23:16", "temp: {at: 24:16", ["! changed A.CTRL.temp bits"]),
        ("mode:", "kind:", ["! renamed A.CTRL.mode name"]),
        ("Enable", "Enable, access: w1c", ["! changed A.CTRL.en access"]),
        ("Enable", "Enable, read_effect: true", ["! changed A.CTRL.en read_effect"]),
        ("Enable", "Start", ["changed A.CTRL.en description"]),
        ("AUTO: 2", "AUTO: 3", ["! changed A.CTRL.mode.AUTO value"]),
        ("AUTO: 2", "SELF: 2", ["! renamed A.CTRL.mode.AUTO name"]),
        (", AUTO: 2", "", ["! removed A.CTRL.mode.AUTO"]),
        ("AUTO: 2", "AUTO: 2, MAX: 3", ["added A.CTRL.mode.MAX"]),
        ("mode: ON", "mode: [ON, AUTO]", ["! changed A.CTRL.rate condition"]),
        ("max: 9", "max: 8", ["! changed A.CTRL.rate bounds"]),
        ("default: 1", "default: 2", ["changed A.CTRL.rate default"]),
        ("0x5A", "0x5B", ["! changed A.CTRL.key const"]),
        ("scale: 0.5", "scale: 0.25", ["! changed A.CTRL.temp scale"]),
        ("scale: 0.5", "scale: 0.5, type: int", ["! changed A.CTRL.temp type"]),
        ("scale: 0.5", "scale: 0.5, encoding: gray", ["! changed A.CTRL.temp encoding"]),
        ("scale: 0.5", "scale: 0.5, missing: 255", ["! changed A.CTRL.temp missing"]),
        ("checksum: xor", "checksum: sum", ["! changed spare.sum checksum"]),
        ("y: {width: 4}", "z: {width: 4}", ["! renamed spare.part.y name"]),
        ("mode: ON", "mode: {min: 1, max: 1}", []),
        ("at: 23:16, scale: 0.5", "width: 8, scale: 1/2, offset: 0", []),
        ("max: 9", "min: 0, max: 9", []),
    ],
)
def test_one_planted_change(before, after, expected, compared):
    assert before in OLD
    assert compared(OLD, OLD.replace(before, after)) == expected


def test_every_key_of_a_field_is_compared():
    from bitlayout.compiler.leaves import all_fields
    from bitlayout.inspection.field_facts import field_facts

    facts = field_facts(next(all_fields(bl.load("nvme")["cc"].plan)), {})
    position = {"at", "width", "skip", "count", "stride", "byte_order"}
    # Those that only a sequential layout takes are in test_sequences.py.
    varying = {"size", "rest", "fill", "until", "terminator", "switch", "cases", "align", "value"}
    assert set(bl.FieldSchema.model_fields) - set(facts) - varying - {"seek", "origin"} == {
        "label_descriptions",
        *position,
        "enum",
        "when",
        "min",
        "max",
    }


def random_layout(rng):
    def orders():
        keys = {
            "byte_order": rng.choice(["little", "big"]),
            "bit_order": rng.choice(["lsb0", "msb0"]),
        }
        return keys | {"word_width": rng.choice([None, 16]), "width": 32}

    inner = {"at": rng.choice([0, 8, 16]), "width": rng.choice([4, 8]), "count": 2, "stride": 8}
    if rng.random() < 0.3:
        inner = {"at": rng.choice([0, 16]), "width": 16}
    return orders() | {"fields": {"n": {"at": 0, "type": orders() | {"fields": {"x": inner}}}}}


def test_fields_have_moved_exactly_when_they_read_other_bits(compared):
    rng, outcomes = random.Random(1), []
    single_bits = [(1 << bit).to_bytes(4, "little") for bit in range(32)]
    for _ in range(60):
        layouts = random_layout(rng), random_layout(rng)
        old, new = ([bl.Codec(x).unpack_dict(data) for data in single_bits] for x in layouts)
        changes = compared(*(json.dumps({"layouts": {"a": layout}}) for layout in layouts))
        assert any(change.startswith("!") for change in changes) == (old != new), layouts
        outcomes.append(old == new)
    assert any(outcomes)


@pytest.mark.parametrize("name", CATALOGS)
def test_a_catalog_equals_its_export(name, tmp_path):
    exported = written(tmp_path, "a.json", run("export", name, "--to", "json").stdout)
    assert run("compare", name, exported).stdout == "no difference\n"


def test_selections(tmp_path):
    old = written(tmp_path, "a.yaml", OLD)
    new = written(tmp_path, "b.yaml", OLD.replace("spare", "extra").replace(" y: {", " z: {"))
    assert run("compare", f"{old}:A", new).stdout == "no difference\n"
    assert run("compare", f"{old}:spare", f"{new}:extra").stdout.splitlines() == [
        "! renamed field spare.part.y to part.z",
        "1 change, 1 breaking",
    ]
    assert "removed layout spare" in run("compare", f"{old}:spare", new).stdout
    assert "no layout 'B'" in run("compare", f"{old}:B", new).stderr


def test_two_peripherals_are_compared_whatever_their_names_and_addresses(tmp_path):
    places = {
        "A.X": 0,
        "A.Y": 4,
        "A.Z": 8,
        "A.GONE": 16,
        "BB.X": 0x10C,
        "BB.Y": 0x104,
        "BB.Z": 0x108,
    }
    entries = [{"name": name, "address": at, "layout": "r"} for name, at in places.items()]
    document = {"layouts": {"r": {"fields": {"v": {"width": 32}}}}, "map": entries}
    chip = written(tmp_path, "chip.json", json.dumps(document))
    assert run("compare", f"{chip}:a", f"{chip}:BB").stdout.splitlines() == [
        "! moved placement A.X: address 0x0 -> 0xc",
        "! removed placement A.GONE (0x10)",
        "2 changes, 2 breaking",
    ]


HEADER = """#include <stdint.h>
struct frame { uint8_t ready:1, mode:3, spare:4; uint8_t mac[3]; int16_t level; uint16_t pair[2]; };
"""
FRAME = """
layouts:
  frame:
    description: A frame
    fields:
      ready: {type: bool, access: ro}
      mode: {width: 3, enum: {A: 0}}
      spare: {width: 4, const: 0}
      mac: {type: bytes, width: 24}
      level: {width: 16, type: int, scale: 0.1}
      pair: {width: 16, count: 2}
map: [{name: FRAME, address: 0, layout: frame}]
"""


@needs("gcc")
def test_a_header_is_held_only_to_what_c_can_say(compared):
    assert (
        compared(FRAME, HEADER, "a.yaml", "b.h") == compared(HEADER, FRAME, "b.h", "a.yaml") == []
    )
    drifted = HEADER.replace("int16_t level", "uint16_t level").replace(
        "mode:3, spare:4", "spare:4, mode:3"
    )
    assert compared(FRAME, drifted, "a.yaml", "b.h") == [
        "! moved frame.mode bits",
        "! moved frame.spare bits",
        "! changed frame.level type",
    ]


@needs("gcc")
def test_a_structs_tag_and_a_unions_views_need_no_counterpart(compared):
    header = (
        "typedef struct tag { union { char a; unsigned char b; }; } one; struct two { int c; };"
    )
    header = header.replace("char a", "signed char a")
    layouts = "layouts: {one: {fields: {a: {width: 8, type: int}, b: {width: 8, view: other}}}}"
    assert compared(header, layouts, "a.h", "b.yaml") == ["! removed two"]


STREAM = """
layouts:
  head: {fields: {sync: {width: 8, const: 0xA5}, id: {width: 8}, size: {width: 8}}}
streams:
  link:
    header: head
    length: {field: size, add: 4}
    footer: {fields: {ck: {width: 8}}}
    checksum: {field: ck, algorithm: xor}
    packets:
      PING: {when: {id: 1}, body: {fields: {n: {width: 8}}}}
      LOG: {when: {id: 2}, rest: true}
      ANY: {when: {id: {min: 2}}, items: {fields: {v: {width: 8}}}}
"""
PING, LOG, ANY = STREAM.splitlines(keepends=True)[-3:]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("0xA5", "0xA6", ["! changed head.sync const"]),
        ("link", "wire", ["! renamed link name"]),
        ("add: 4", "add: 3", ["! changed link length"]),
        ("xor", "sum", ["! changed link checksum"]),
        ("xor", "XOR, start: 0", []),
        ("id: 1}", "id: 0}", ["! changed link.PING condition"]),
        ("PING", "PONG", ["! renamed link.PING name"]),
        ("n: {width: 8}", "n: {width: 8, type: int}", ["! changed link.PING.body.n type"]),
        ("rest: true", "rest: false", ["! changed link.LOG rest"]),
        (LOG, "", ["! removed link.LOG"]),
        (LOG, LOG + "      NEW: {when: {id: 0}}\n", ["added link.NEW"]),
        (PING + LOG, LOG + PING, []),
        (LOG + ANY, ANY + LOG, ["! moved link.LOG order"]),
        (STREAM[STREAM.index("streams") :], "", []),
    ],
    ids=range(14),
)
def test_streams(before, after, expected, compared):
    assert compared(STREAM, STREAM.replace(before, after)) == expected
