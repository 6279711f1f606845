"""Documents and classes of sequential layouts."""

import json
import random
import runpy
import sys
from xml.etree import ElementTree

import pytest
from support import draws, run, succeeds, written
from support.random_sequences import RandomSequence
from support.sample_sequences import AWKWARD, AWKWARD_NODE, UART

import bitlayout as bl


def export(source, kind, suffix):
    path = source.with_name(f"exported_{source.stem}{suffix}")
    result = run("export", source, "--to", kind, "-o", path)
    assert (result.exit_code, result.stderr) == (0, "")
    return path


def drawn_source(seed, folder):
    drawn = RandomSequence(random.Random(seed))
    return drawn, written(folder, f"drawn{seed}.json", json.dumps(drawn.document))


@pytest.mark.parametrize("seed", range(draws(90)))
def test_exports_load_back_equal(seed, tmp_path):
    drawn, source = drawn_source(seed, tmp_path)
    catalog = bl.load(source)
    for kind in ("yaml", "json"):
        assert bl.load(export(source, kind, f".{kind}")).schema == catalog.schema
    module = export(source, "python", ".py")
    codec, given = bl.Codec(runpy.run_path(module)["LAYOUTS"]["top"]), drawn.given()
    data = catalog["top"].pack(given)
    assert codec.pack(given) == data
    assert codec.unpack_dict(data) == catalog["top"].unpack_dict(data)
    assert run("compare", source, module).stdout == "no difference\n"
    ElementTree.parse(export(source, "svg", ".svg"))
    assert "## top" in export(source, "markdown", ".md").read_text(encoding="utf-8")


def test_awkward_names_and_layouts_that_hold_each_other(tmp_path):
    source = written(tmp_path, "awkward.yaml", AWKWARD)
    data = bytes.fromhex(AWKWARD_NODE)
    codec = bl.Codec(runpy.run_path(export(source, "python", ".py"))["LAYOUTS"]["node"])
    assert codec.unpack_tuple(data) == bl.load(source)["node"].unpack_tuple(data)
    assert codec.unpack(data).pair.both[0].body == "a"
    for command in (["show", "--format", "json"], ["show"], ["find", "x"], ["list"]):
        assert "tail" in run(command[0], f"{source}:pair,tail", *command[1:]).stdout


def test_a_selection_brings_what_it_nests(tmp_path):
    source = written(tmp_path, "uart.yaml", UART)
    markdown = run("export", f"{source}:report", "--to", "markdown").stdout
    assert "| options | [option](#option) | repeated, to fill remaining() bytes |" in markdown
    assert "## option" in markdown and "- Requires n &lt; 200 (too many)" in markdown
    module = written(tmp_path, "m.py", run("export", f"{source}:report", "--to", "python").stdout)
    assert bl.Codec(runpy.run_path(module)["report"]).pack(options=[{"tag": 3}]) == b"\0\0\0\3\0"


@pytest.mark.parametrize("kind", ["c", "rust", "systemverilog", "svd", "systemrdl"])
def test_other_kinds_refuse_by_name(kind, tmp_path):
    result = run("export", f"{written(tmp_path, 'uart.yaml', UART)}:report", "--to", kind)
    assert result.exit_code == 1 and "report" in result.stderr and "sequential" in result.stderr


@pytest.mark.slow
def test_the_classes_pass_strict_mypy(tmp_path, source_on_the_path):
    sources = [drawn_source(seed, tmp_path)[1] for seed in range(12)]
    sources += [written(tmp_path, "uart.yaml", UART), written(tmp_path, "awkward.yaml", AWKWARD)]
    modules = [export(source, "python", ".py") for source in sources]
    mypy = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent"]
    succeeds(*mypy, *modules, cwd=tmp_path)
