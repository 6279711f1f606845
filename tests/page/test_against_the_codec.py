"""Whatever the page reads, writes or refuses, the codec does too."""

import json
import math
import random
import re
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import pytest
from crccheck.crc import ALLCRCCLASSES
from support import CATALOGS
from support.model import FLOAT_WIDTHS
from support.random_layouts import random_layout

import bitlayout as bl
from bitlayout.compiler.display import displayed
from bitlayout.compiler.undeclared import reset_image
from bitlayout.engines.checks import violations
from bitlayout.schema.faults import dotted

STEPS = Path(__file__).with_name("steps.js").read_text(encoding="utf-8")
DIAGRAM_BITS = 512


class Cell(NamedTuple):
    """One element of a field that is not nested."""

    path: tuple
    field: Any
    value: Any


def cells_of(plan, values, path=()):
    for name, value in values.items():
        field = plan.fields[name]
        for index, one in enumerate(value) if field.site.count else [(None, value)]:
            here = (*path, name) if index is None else (*path, name, index)
            yield from cells_of(field.inner, one, here) if field.inner else [Cell(here, field, one)]


def by_path(codec, data):
    return {dotted(cell.path): cell for cell in cells_of(codec.plan, codec.unpack_dict(data))}


def shows(cell, text):
    schema, value = cell.field.schema, cell.value
    if value is None:
        return text == "missing"
    if isinstance(value, float):
        if not (schema.scale or schema.offset or schema.polynomial) or not math.isfinite(value):
            return repr(float(text)) == repr(value)
        constant = schema.polynomial[0] if schema.polynomial else schema.offset or 0
        return abs(float(text) - value) <= 1e-15 * max(abs(value), abs(constant))
    if isinstance(value, str):
        unescaped = text.encode().decode("unicode_escape").encode("latin-1")
        return unescaped == value.encode(errors="surrogateescape")
    if schema.display:
        return text == displayed(cell.field, value)
    if isinstance(value, bytes):
        return text == value.hex(" ")
    return text == str(value).lower() if isinstance(value, bool) else int(text, 0) == value


def spelt(cell, value):
    if value is None:
        return "missing"
    if isinstance(value, str):
        return "".join(f"\\x{byte:02x}" for byte in value.encode(errors="surrogateescape"))
    if isinstance(value, bytes):
        fits = 8 * len(value) == cell.field.site.width
        return (fits and displayed(cell.field, value)) or value.hex()
    if isinstance(value, int) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):  # No address has this number.
            return displayed(cell.field, value) or str(int(value))
    return repr(value)


def values_to_try(rng, field):
    """Values that the field holds, and their neighbours, which it may not."""
    width = field.site.width
    raws = [rng.getrandbits(width), rng.getrandbits(min(width, 3)), 1 << width - 1, 2**width - 1]
    value, other = (field.conversion.decode(raw) for raw in rng.sample(raws, 2))
    if isinstance(value, (bytes, str)):
        return [value, value + other[:1]]
    choices = [None] if field.missing else []
    if isinstance(value, float):
        whole = round(value) + 1 if math.isfinite(value) else 0
        return [*choices, value, (value + other) / 2, value * 1.001, -value, whole, math.inf]
    return [*choices, value, value, value + 1, value - 1, -value, 2 * value]


class Trial:
    """Steps for the page to take with one layout, and a check of the screen after each."""

    def __init__(self, name, codec, rng):
        self.name, self.rng, self.plan = name, rng, codec.plan
        self.checked, self.codec = codec, bl.Codec(codec.schema, check="none")
        self.steps, self.checks = [], []
        reset = self.plan.schema.reset
        self.data = self.codec.pack() if reset is None else bytes(self.codec.from_int(reset))
        self.add(["open", urlencode({"layout": name})], self.check_screen)

    def add(self, step, check, *details):
        self.steps.append(step)
        self.checks.append(partial(check, self.data, *details))

    def paste(self, data):
        self.data = data
        self.add(["bytes", data.hex(" ")], self.check_screen)

    def paste_value(self, number):
        self.data = bytes(self.codec.from_int(number))
        self.add(["value", self.rng.choice([hex, bin])(number)], self.check_screen)

    def assign(self, cell, value):
        buffer = bytearray(self.data)
        if value != value:
            value = math.nan  # Text has no way to give a payload.
        try:
            self._assign(buffer, cell, value)
        except bl.EncodeError as error:
            is_of_another_element = "[" in str(error).partition(":")[0]
            if isinstance(cell.path[-1], int) and is_of_another_element:
                return
            self.add(["field", dotted(cell.path), spelt(cell, value)], self.check_refused, cell)
            self.paste(self.data)
        else:
            self.data = bytes(buffer)
            self.add(["field", dotted(cell.path), spelt(cell, value)], self.check_screen)

    def _assign(self, buffer, cell, value):
        is_element = isinstance(cell.path[-1], int)
        *way, name = cell.path[:-1] if is_element else cell.path
        record = (self.checked.raw if is_element else self.checked).overlay(buffer)
        for step in way:
            record = record[step]
        if not is_element:
            record[name] = value
            return
        # The codec assigns only whole arrays, so the other elements go back as their own bits.
        single = {"at": f"{cell.field.site.width - 1}:0", "count": None, "stride": None}
        bare = dict.fromkeys(["when", "const", "default", "width", "skip", "byte_order"])
        keys = cell.field.schema.model_dump() | single | bare
        alone = bl.Codec({"fields": {"x": {k: v for k, v in keys.items() if v is not None}}})
        scratch = alone.overlay(bytearray(alone.size))
        scratch["x"] = value
        elements = list(record[name])
        elements[cell.path[-1]] = alone.raw.unpack(bytes(scratch))["x"]
        record[name] = elements

    def flip(self):
        shape = self.plan.shape
        number = self.rng.randrange(min(shape.width, DIAGRAM_BITS))
        bit = number if shape.bit_order == "lsb0" else 8 * shape.size - 1 - number
        before = self.data
        self.data = shape.order.to_bytes(shape.order.to_int(before) ^ 1 << bit, shape.size)
        self.add(["flip", number], self.check_flip, before)

    def wander(self, edits):
        """Edits of the first record, and then of a random one."""
        rng, plan = self.rng, self.plan
        for _ in range(2):
            for _ in range(edits):
                cells = list(by_path(self.codec, self.data).values())
                # Assigning a whole array would also compute checksums over its other elements.
                cells = [c for c in cells if not (plan.has_checksums and c.field.site.count)]
                for cell in rng.sample(cells, min(1, len(cells))):
                    self.assign(cell, rng.choice(values_to_try(rng, cell.field)))
            self.paste_value(rng.getrandbits(plan.shape.width))
            if not plan.has_checksums:
                self.flip()
        self.paste(rng.randbytes(plan.shape.size))

    def check_screen(self, data, screen):
        assert screen["bytes"] == data.hex(" ")
        assert int(screen["value"], 16) == int(self.codec.unpack(data))
        cells = by_path(self.codec, data)
        assert list(screen["fields"]) == list(cells)
        for path, shown in screen["fields"].items():
            assert shows(cells[path], shown["text"]), (path, cells[path].value, shown["text"])
            if cells[path].field.schema.enum and cells[path].value is not None:
                assert shown["label"] == getattr(cells[path].value, "name", "(no label)")
        image = self.plan.shape.order.shuffle(data)
        faults = list(violations(self.plan, image, "declared"))
        breaches = [fault for fault in faults if re.search(r"\brequires ", fault.message)]
        assert set(screen["errors"]) == {dotted(f.path) for f in faults if f not in breaches}
        assert screen["breaches"] == [
            f"{dotted(fault.path)}: {fault.message}".removeprefix(": ") for fault in breaches
        ]
        if self.plan.schema.reset is not None:
            reset = self.plan.shape.order.shuffle(reset_image(self.plan, image))
            self._check_marks(data, bytes(reset), screen)

    def _check_marks(self, data, reset, screen):
        now, then = (by_path(self.codec.raw, record) for record in (data, reset))
        for path in now.keys() & then.keys():
            assert screen["fields"][path]["isChanged"] == (now[path].value != then[path].value)

    def check_refused(self, data, cell, screen):
        path = dotted(cell.path)
        assert screen["fields"][path]["isRefused"] and screen["errors"][path]
        assert screen["bytes"] == data.hex(" ")

    def check_flip(self, data, before, screen):
        self.check_screen(data, screen)
        old, new = (by_path(self.codec.raw, record) for record in (before, data))
        changed = {path for path in old.keys() & new.keys() if old[path].value != new[path].value}
        owner = screen["result"].partition(": ")[2]
        assert changed == set() if owner == "no field" else owner in changed or owner not in new


def run_trials(page, trials):
    for trial in trials:
        screens = json.loads(page.evaluate(STEPS, trial.steps))
        for step, check, screen in zip(trial.steps, trial.checks, screens, strict=True):
            try:
                check(screen)
            except AssertionError as error:
                error.add_note(f"in {trial.name}, after {step}")
                raise


def wander(page, catalog, names, edits):
    trials = [Trial(name, catalog[name], random.Random(name)) for name in names]
    for trial in trials:
        trial.wander(edits)
    run_trials(page, trials)


@pytest.mark.parametrize("name", CATALOGS)
def test_every_built_in_layout(visit, name):
    catalog = bl.load(name)
    fixed = [layout for layout, codec in catalog.items() if codec.size is not None]
    wander(visit(name), catalog, fixed, edits=2)


def test_random_layouts(visit):
    draw = partial(random_layout, constraints=True, lossy=True)
    document = {"layouts": {f"r{seed}": draw(random.Random(seed)) for seed in range(50)}}
    wander(visit(document), bl.load(document), document["layouts"], edits=5)


POINT = {"requires": ["x <= y"], "fields": {"x": {"width": 4}, "y": {"width": 4}}}
OPERANDS = {
    "a": {"width": 8, "type": "int"},
    "b": {"width": 3, "type": "int"},
    "on": {"type": "bool"},
    "kind": {"width": 2, "enum": {"A": 0, "B": 1}},
    "level": {"width": 2, "missing": 3},
    "big": {"width": 136, "type": "int"},
    "arm": {"width": 8, "when": {"on": True}, "scale": 4},
    "list": {"width": 4, "count": 2, "type": "int"},
    "points": {"type": POINT, "count": 2},
    "real": {"type": "float32"},
    "name": {"type": "text", "width": 24},
    "blob": {"type": "bytes", "width": 16},
}
RULES = [
    "a // b > 3", "a % b == 1", "big // a % 7 < 3", "big * a >> 130 > 0", "a << b < 40",
    "(a & b | ~a ^ 5) > -a", "min(a, b) + max(a, b, 1) > abs(b)", "popcount(a) > 3",
    "popcount(list) > len(list)", "list[b] > 0", "points[kind].x > points[0].y", "arm > 500",
    "level > 1 and a > 0 or not on", "(a if on else b) in (1, -2, 3)", "kind == 'B'",
    "real < 1", "real > a", "name < 'é'", "name == 'ab' or len(name) < 3", "blob >= b'\\x90a'",
    "-3 < b < 2", "(a or b) + (on and 2) not in (2, 4)",
]  # fmt: skip


def test_requires_is_judged_and_worded_as_by_the_codec(visit):
    requires = dict.fromkeys(RULES[:2], "too few") | dict.fromkeys(RULES[2:], "no")
    document = {"layouts": {"all": {"requires": requires, "fields": OPERANDS}}}
    trial = Trial("all", bl.load(document)["all"], random.Random(0))
    trial.wander(edits=8)
    for _ in range(60):
        trial.paste(trial.rng.randbytes(trial.codec.size))
    run_trials(visit(document), [trial])


@pytest.mark.parametrize("padding", ["nul_terminated", "space_padded"])
def test_text_in_a_charset(visit, padding):
    texts = {"latin-1": "é\\", "cp1252": "€", "cp037": "a b", "utf-8": "é", "utf-16-be": "😀Ā"}
    keys = {"type": "text", "width": 64, "encoding": padding}
    fields = {name: {**keys, "charset": name} for name in [*texts, "utf-16-le", "ascii"]}
    document = {"layouts": {"all": {"fields": fields}}}
    data = bl.load(document)["all"].pack(**texts, **{"utf-16-le": "Ā", "ascii": "a"})
    typed = {name: text.replace("\\", "\\\\") for name, text in texts.items()}
    typed |= {"utf-16-le": "Ā", "ascii": "a"}
    broken = data[:40] + b"\x00\xd8" + data[42:48] + b"\x80" + data[49:]
    steps = [["open", "layout=all"], *(["field", *pair] for pair in typed.items())]
    steps += [["field", "latin-1", "€"], ["bytes", broken.hex(" ")]]
    *_, written, refused, pasted = json.loads(visit(document).evaluate(STEPS, steps))
    assert written["bytes"] == data.hex(" ")
    assert {name: field["text"] for name, field in written["fields"].items()} == typed
    assert "can't store" in refused["errors"]["latin-1"]
    assert pasted["errors"] == {"utf-16-le": "is not utf-16-le", "ascii": "is not ascii"}


def test_a_vendors_chip(visit, corpus):
    source = corpus / "svd/ATSAMD21G18A.svd"
    catalog = bl.load(source)
    wander(visit(source), catalog, list(catalog)[::40], edits=2)


def assigning(visit, fields, values):
    """Gives each field, in a layout of its own, the values that `values(codec)` lists."""
    document = {"layouts": {f"l{i}": {"fields": {"x": keys}} for i, keys in enumerate(fields)}}
    trials = [Trial(name, codec, None) for name, codec in bl.load(document).items()]
    for trial in trials:
        for value in values(trial.codec):
            trial.assign(by_path(trial.codec, trial.data)["x"], value)
    run_trials(visit(document), trials)


def edges(codec):
    """Values at each end of a field's range and around zero, ties between them, and far beyond."""
    width = codec.plan.shape.width
    middle = 1 << width - 1
    raws = [0, 1, 2, middle - 2, middle - 1, middle, middle + 1, 2**width - 2, 2**width - 1]
    known = sorted({v for raw in raws if math.isfinite(v := codec.from_int(raw)["x"])})
    ties = [low / 2 + high / 2 for low, high in pairwise(known)]
    beyond = [known[0] - (ties[0] - known[0]), known[-1] + (known[-1] - ties[-1]), 1e300, -1e-320]
    return [known[0], known[-1], *ties, *beyond, -0.0, 0.1, 2**60 + 2**36 + 1, -math.inf, math.nan]


def test_floats_round_as_the_codec_does(visit):
    variants = [{}, {"rounding": "up", "overflow": "saturate"}, {"rounding": "toward_zero"}]
    fields = [{"type": kind, **keys} for kind in FLOAT_WIDTHS for keys in variants]
    fields.append({"type": "float16", "rounding": "down", "scale": 0.1, "offset": -3.0})
    assigning(visit, fields, edges)


def test_calibrations_round_as_the_codec_does(visit):
    fields = [
        {"width": 8, "scale": 0.5, "offset": -40},
        {"width": 8, "type": "int", "scale": -0.1, "overflow": "saturate"},
        {"width": 64, "scale": 1.0},
        {"width": 12, "encoding": "sign_magnitude", "scale": 0.0625},
        {"width": 8, "polynomial": [1.5, 0.25, 0.5], "overflow": "saturate"},
        {"width": 8, "type": "int", "polynomial": [3.0, -2.0, 0.0, -0.001]},
        {"width": 8, "polynomial": [0.0, -3.0, 1.0]},
    ]
    assigning(visit, fields, edges)


def test_a_value_that_would_read_as_missing_is_refused(visit):
    fields = [{"width": 8, "missing": 255}, {"width": 8, "scale": 2.5, "missing": {"min": 102}}]
    assigning(visit, fields, lambda codec: [253, 255, None])


def test_every_crc_of_the_catalogue_gives_its_check_value(visit):
    crcs = {f"c{i}": crc for i, crc in enumerate(ALLCRCCLASSES) if crc.width() <= 64}
    fields = {"text": {"width": 72, "type": "text"}}
    for name, crc in crcs.items():
        checksum = {"algorithm": crc._names[0], "stop": 9}
        fields[name] = {"width": crc.width(), "checksum": checksum}
    steps = [["open", "layout=all"], ["field", "text", "123456789"]]
    screen = json.loads(visit({"layouts": {"all": {"fields": fields}}}).evaluate(STEPS, steps))[-1]
    found = {name: int(screen["fields"][name]["text"]) for name in crcs}
    assert found == {name: crc.check_result() for name, crc in crcs.items()}
