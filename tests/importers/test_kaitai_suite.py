"""Kaitai Struct's own specifications, and samples with what its generated Python reads from them."""

import hashlib
import json
import re
import warnings
from enum import Enum

import pytest
import yaml

import bitlayout as bl

pytest.importorskip("lark")


class LeftOut(Exception):
    pass


def loaded(path, **options):
    with warnings.catch_warnings(action="ignore"):
        catalog = bl.load(path, **options)
    return catalog, catalog[next(iter(catalog))]


def reached(record, actual, warned):
    """The value of a path such as `opcodes[0].body.as<strval>.value`."""
    value = record
    for step in re.findall(r"\w+|\[\d+\]", re.sub(r"\.as<[^>]*>", "", actual)):
        if step in warned or (isinstance(value, bl.Record) and step not in dir(value)):
            raise LeftOut
        if isinstance(value, bl.Record):
            value = value[step]
        elif step[0] == "[":
            value = value[int(step[1:-1])]
        else:
            value = {"size": len, "length": len, "to_i": int, "to_s": str}[step](value)
    return value


def agrees(value, expected):
    text = re.sub(r"\.as<[^>]*>", "", str(expected))
    if not isinstance(expected, str):
        return (list(value) if isinstance(expected, list) else value) in (expected, pytest.approx(expected))  # fmt: skip
    if re.fullmatch(r"\w+(::\w+)+", text):
        return value.name == text.rpartition(":")[2] if isinstance(value, Enum) else None
    wanted = eval(text, {"true": True, "false": False, "null": None})
    return list(value) == wanted if isinstance(wanted, list) else value == wanted


def verdict(spec, folder):
    """`right`, `partly` if something is left out or refused, or what is wrong."""
    try:
        catalog, codec = loaded(folder / f"formats/{spec['id']}.ksy", import_path=folder / "formats/ks_path")  # fmt: skip
        record = codec.unpack((folder / "data" / spec["data"]).read_bytes())
        if "exception" in spec:
            codec.unpack_dict(bytes(record))
            return "partly" if catalog.warnings else "no error"
    except bl.LayoutError as error:
        return "right" if "exception" in spec and isinstance(error, bl.DecodeError) else "partly"
    warned = {problem.path.rpartition(".")[2] for problem in catalog.warnings}
    result = "right"
    for check in spec.get("asserts", []):
        if (
            not re.fullmatch(r"(?!.*\._)[\w.\[\]<>:]+", str(check["actual"]))
            or "expected" not in check
        ):
            continue  # No plain field.
        try:
            value = reached(record, check["actual"], warned)
        except (LeftOut, bl.DecodeError):
            result = "partly"
            continue
        if agrees(value, check["expected"]) is False:
            return f"{check['actual']} is {value!r}, not {check['expected']}"
    return result


def test_kaitais_own_specifications(corpus):
    folder = corpus / "kaitai/tests"
    specs = [yaml.safe_load(path.read_bytes()) for path in sorted(folder.glob("spec/*.kst"))]
    verdicts = {spec["id"]: verdict(spec, folder) for spec in specs}
    assert {name: one for name, one in verdicts.items() if one not in ("right", "partly")} == {}
    assert list(verdicts.values()).count("right") >= 90


def assert_holds(value, expected):
    if isinstance(expected, list):
        assert len(value) == len(expected)
        for pair in zip(value, expected, strict=True):
            assert_holds(*pair)
    elif isinstance(value, bytes):
        assert expected in ({"hex": value.hex()}, {"sha1": hashlib.sha1(value).hexdigest()})
    elif isinstance(expected, dict):
        for name, item in expected.items():
            assert_holds(value[name.removeprefix("@")], item)
    else:
        assert value == expected


@pytest.mark.parametrize("name", ["png", "wav", "edid", "gimp_brush", "elf"])
def test_samples(corpus, name, engine):
    (format,) = corpus.glob(f"kaitai/gallery/*/{name}.ksy")
    (answer,) = corpus.glob(f"kaitai/samples/{name}/*.json")
    _, codec = loaded(format, engine=engine)
    data = answer.with_suffix("").read_bytes()
    for values in (codec.unpack_dict(data), codec.unpack(data)):
        assert_holds(values, json.loads(answer.read_bytes()))
    assert bytes(codec.unpack(data)) == codec.pack(codec.unpack(data)) == data
