import pickle

import pytest
from support import ROOT, problems, run, written

import bitlayout as bl

BYTE = "{fields: {x: {width: 8}}}"


def test_included_layouts_may_be_named_and_paths_start_from_the_file(tmp_path, monkeypatch):
    (tmp_path / "parts").mkdir()
    written(tmp_path / "parts", "byte.yaml", f"layouts: {{byte: {BYTE}}}")
    written(
        tmp_path / "parts",
        "pair.toml",
        'include = "byte.yaml"\n[layouts.pair.fields]\na.type = "byte"\nb.type = "byte"',
    )
    top = written(
        tmp_path,
        "top.yaml",
        "include: [parts/pair.toml, pci]\nlayouts: {top: {fields: {p: {type: pair}, s: {type: status}}}}",
    )
    monkeypatch.chdir("/")
    catalog = bl.load(top)
    assert catalog["top"].pack(p={"a": {"x": 1}, "b": {"x": 2}}) == b"\1\2\0\0"
    (tmp_path / "parts/byte.yaml").unlink()
    assert pickle.loads(pickle.dumps(catalog)).schema == catalog.schema


def test_a_source_that_is_included_twice_is_read_and_patched_once(tmp_path):
    written(tmp_path, "base.yaml", "layouts: {r: {fields: {a: {}, b: {}}}}\npatch: {r.a: null}")
    written(tmp_path, "left.yaml", "include: [base.yaml, ./base.yaml]")
    written(tmp_path, "right.yaml", f"include: [../{tmp_path.name}/base.yaml]")
    top = written(tmp_path, "top.yaml", "include: [left.yaml, right.yaml]")
    assert bl.load([top, tmp_path / "base.yaml"])["r"].pack(b=1) == b"\2"


def test_an_imported_source_brings_its_map_and_warnings():
    sample = ROOT / "tests/samples/bus.dbc"
    catalog, alone = bl.load({"include": [str(sample)]}), bl.load(sample)
    assert (catalog.schema, catalog.warnings) == (alone.schema, alone.warnings)
    assert catalog.warnings


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("top.yaml", "cycle"),
        ("back.yaml", "cycle"),
        ("regs.py", "runs code"),
        ("regs.h", "runs code"),
        ("regs.rdl", "runs code"),
        ("missing.yaml", "is no file"),
        ("ccsd", "did you mean 'ccsds'"),
        (".", "is no file"),
    ],
)
def test_what_cannot_be_included(name, words, tmp_path):
    for script in ("regs.py", "regs.h", "regs.rdl"):
        written(tmp_path, script, "1 / 0")
    written(tmp_path, "back.yaml", "\ninclude: [top.yaml]")
    text = f"layouts: {{a: {{fields: {{x: {{type: elsewhere}}}}}}}}\ninclude: [{name}]"
    (problem,) = problems(written(tmp_path, "top.yaml", text))
    assert (words in problem.message, problem.line, problem.path) == (True, 2, "include[0]")


def test_the_depth_is_limited_in_any_order_of_reading(tmp_path):
    written(tmp_path, "0.yaml", f"layouts: {{a: {BYTE}}}")
    chain = [written(tmp_path, f"{n}.yaml", f"include: [{n - 1}.yaml]") for n in range(1, 34)]
    assert list(bl.load(chain[31])) == ["a"]
    for source in (chain[32], chain):
        assert "32 levels" in problems(source)[0].message


def test_a_file_with_one_layout_of_its_own_needs_no_name(tmp_path):
    top = written(tmp_path, "top.yaml", f"include: [pci]\nlayouts: {{mine: {BYTE}}}")
    assert run("decode", top, "1").stdout.startswith("mine = ")


def test_a_file_with_streams_takes_none_from_its_includes():
    assert list(bl.load({"include": ["ccsds"]}).streams) == ["packets"]
    catalog = bl.load({"include": ["ccsds"], "streams": {"mine": {"length": 4}}})
    assert list(catalog.streams) == ["mine"]
    with pytest.raises(KeyError, match="did you mean 'mine'"):
        catalog.streams["min"]


def test_a_clash_is_reported_in_the_including_file(tmp_path):
    written(tmp_path, "pci.yaml", f"layouts:\n  status: {BYTE}")
    top = written(tmp_path, "top.yaml", f"include: [pci.yaml]\nlayouts:\n  status: {BYTE}")
    (problem,) = problems(top)
    assert (problem.file, problem.line, "pci.yaml" in problem.message) == (str(top), 3, True)


@pytest.mark.parametrize("document", [{}, {"layouts": {}}, {"include": []}, {"address_unit": 16}])
def test_a_document_needs_something_in_it(document):
    with pytest.raises(bl.SchemaError, match="layout"):
        bl.load(document)


def test_no_export_replaces_an_included_file(tmp_path):
    inner = written(tmp_path, "inner.yaml", f"layouts: {{a: {BYTE}}}")
    top = written(tmp_path, "top.yaml", "include: [inner.yaml]")
    assert run("export", top, "--to", "json", "-o", inner).exit_code == 2
    assert BYTE in inner.read_text()


def mapped(name, unit=""):
    return (
        f"{unit}\nlayouts: {{{name}: {BYTE}}}\nmap: [{{name: {name}, address: 0, layout: {name}}}]"
    )


def test_one_address_unit_holds_for_the_whole_map(tmp_path):
    silent = written(tmp_path, "silent.yaml", mapped("a"))
    words = written(tmp_path, "words.yaml", mapped("b", "address_unit: 16"))
    unit = written(tmp_path, "unit.yaml", "address_unit: 16")
    outer = written(tmp_path, "outer.yaml", mapped("c", "address_unit: 16\ninclude: [silent.yaml]"))
    for source in (words, [silent, unit], outer, {"include": [str(words)]}):
        assert bl.load(source).schema.address_unit == 16
    assert bl.load(silent).schema.address_unit == 8
    for source in ([silent, words], [words, written(tmp_path, "32.yaml", "address_unit: 32")]):
        assert "share one map" in problems(source)[0].message
