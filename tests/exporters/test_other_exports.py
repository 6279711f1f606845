import os
import random
import re
import runpy
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support import run, succeeds, written
from support.awkward import TEXT
from support.model import comparable

import bitlayout as bl
from bitlayout.exporters.kinds import KINDS

awkward = pytest.mark.parametrize("source", ["awkward"], indirect=True)


def exported(source, kind):
    result = run("export", source, "--to", kind)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("kind", ["yaml", "json"])
def test_a_layout_file_loads_back_equal(source, kind, tmp_path):
    twin = bl.load(written(tmp_path, f"out.{kind}", source.exported(kind)))
    assert twin.schema == source.catalog.schema


def test_one_layout_brings_those_that_it_nests(tmp_path):
    assert list(bl.load(written(tmp_path, "a.yaml", exported("pci:type0_header", "yaml")))) == [
        "type0_header",
        "command",
        "status",
    ]


def rewritten(codec, data):
    try:
        return codec.pack_tuple(codec.unpack_tuple(data))
    except bl.EncodeError:  # Random bits may be no BCD number, and a polynomial may turn.
        return None


def test_python_classes_give_the_same_bytes(source, tmp_path):
    classes = runpy.run_path(written(tmp_path, "out.py", source.exported("python")))["LAYOUTS"]
    catalog, rng = source.catalog, random.Random(0)
    assert list(classes) == list(catalog)
    for name, codec in catalog.items():
        twin = bl.Codec(classes[name], check="none")
        if codec.size is None:
            data = bytes(codec.random(rng))
            assert comparable(twin.unpack_dict(data)) == comparable(codec.unpack_dict(data))
            continue
        data = rng.randbytes(codec.size)
        assert comparable(twin.unpack_tuple(data)) == comparable(codec.unpack_tuple(data))
        assert twin.pack() == codec.pack()
        assert rewritten(twin, data) == rewritten(codec, data)


@awkward
@pytest.mark.slow
def test_python_classes_pass_strict_mypy(source, tmp_path, source_on_the_path):
    sources = [source.name, "nvme", "pci", "floats", "x86", "elf", "sensors"]
    paths = [
        written(tmp_path, f"m{i}.py", exported(one, "python")) for i, one in enumerate(sources)
    ]
    succeeds(
        sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", *paths, cwd=tmp_path
    )


@awkward
def test_the_same_text_every_run(source):
    kinds = list(KINDS)
    code = f"from support import run; print([run('export', {str(source.name)!r}, '--to', k).stdout for k in {kinds}])"
    path = {"PYTHONPATH": os.pathsep.join(sys.path)}
    first, second = (
        succeeds(sys.executable, "-c", code, env=os.environ | path | {"PYTHONHASHSEED": s})
        for s in "12"
    )
    assert first == second


@awkward
def test_text_stays_text(source):
    readable = " ".join(TEXT.split()).replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")
    page = MarkdownIt().enable("table").render(source.exported("markdown"))
    cells = [cell.text for cell in ElementTree.fromstring(f"<p>{page}</p>").iter("td")]
    assert cells.count(readable) == 28
    picture = ElementTree.fromstring(source.exported("svg"))
    assert {element.tag.partition("}")[2] for element in picture} == {"rect", "text"}
    assert readable in run("show", f"{source.name}:a.b").stdout
    assert "[bold]x[/]" in run("show", f"{source.name}:a.b", env={"COLUMNS": "300"}).stdout


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        ("riscv:b_type", r"b_type.imm: .* scattered"),
        ("net:ipv6", r"ipv6.source: .* wider than 64"),
        ("net:udp", r"udp.length: .* little-endian"),
        ("floats:mxfp4_block", r"elements: .* array"),
        ("sensors:ds3231_time", r"seconds: .* encoding bcd"),
    ],
)
def test_cute_refuses_by_field(layout, words, tmp_path):
    result = run("export", layout, "--to", "cute", "-o", tmp_path / "out")
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert re.search(words, result.stderr)
