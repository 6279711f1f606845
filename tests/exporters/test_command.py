import os
import re
from itertools import product
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin
from support import run, written

import bitlayout as bl

CODE = ["c", "cute", "rust", "systemverilog"]
CHIP = """
layouts:
  GPIOI.MODER: {width: 32, fields: {MODER0: {width: 2}}}
  GPIOI.ODR: {width: 32, fields: {ODR0: {}}}
  RCC.CR: {width: 32, fields: {HSION: {}}}
map:
  - {name: GPIOI.MODER, address: 0x2000, layout: GPIOI.MODER}
  - {name: GPIOI.ODR, address: 0x2014, layout: GPIOI.ODR}
  - {name: GPIOC.MODER, address: 0x800, layout: GPIOI.MODER}
  - {name: GPIOC.ODR, address: 0x814, layout: GPIOI.ODR}
  - {name: RCC.CR, address: 0x3800, layout: RCC.CR}
"""
LINK = """
layouts:
  ping: {fields: {count: {width: 8}}}
  unused: {fields: {x: {width: 8}}}
streams:
  link:
    description: A <serial> link
    header: {fields: {sync: {width: 8, const: 0xAA}, id: {width: 8}, size: {width: 8}}}
    length: {field: size, add: 4}
    footer: {fields: {sum: {width: 8}}}
    checksum: {field: sum, algorithm: sum, start: 1}
    packets:
      PING: {when: {id: 1}, body: ping}
      LEVELS: {when: {id: {min: 2, max: 9}}, items: {fields: {level: {width: 16}}}}
"""


def exported(source, kind):
    result = run("export", source, "--to", kind)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.fixture
def chip(tmp_path):
    return written(tmp_path, "chip.yaml", CHIP)


@pytest.mark.parametrize(
    ("selection", "headings", "addresses"),
    [
        ("GPIOC.MODER", ["GPIOC.MODER"], ["GPIOI_MODER", "GPIOC_MODER"]),
        ("gpioc", ["GPIOC.MODER", "GPIOC.ODR"], ["GPIOC_MODER", "GPIOC_ODR"]),
        ("0x816", ["GPIOC.ODR"], ["GPIOC_ODR"]),
        ("GPIO*.ODR", ["GPIOC.ODR"], ["GPIOI_ODR", "GPIOC_ODR"]),
        ("GPIOI.ODR", ["GPIOI.ODR"], ["GPIOI_ODR", "GPIOC_ODR"]),
    ],
)
def test_a_selection_is_that_part_under_the_name_asked_for(selection, headings, addresses, chip):
    source = f"{chip}:{selection}"
    assert re.findall(r"^## (.*\..*)", exported(source, "markdown"), re.MULTILINE) == headings
    assert re.findall(r'"bold"[^>]*>(\w+\.\w+)<', exported(source, "svg")) == headings
    assert re.findall(r"#define (\w+)_ADDRESS", exported(source, "c")) == addresses


@pytest.mark.parametrize("selection", ["", ":GPIOC.MODER", ":GPIOC"])
def test_a_placement_is_exported_under_its_own_name(selection, chip):
    identifiers = {
        "c": " GPIOC_MODER_with_MODER0(",
        "cute": "union GPIOC_MODER {",
        "python": "\nGPIOC_MODER = ",
        "rust": "<GpiocModer, ",
        "systemverilog": "} GPIOC_MODER_t;",
    }
    for kind, identifier in identifiers.items():
        assert identifier in exported(f"{chip}{selection}", kind)


@pytest.mark.parametrize("kind", CODE)
def test_code_has_no_name_of_a_register_that_is_not_selected(kind, chip):
    assert "gpioi" not in exported(f"{chip}:GPIOC", kind).lower()


@pytest.mark.parametrize("kind", ["yaml", "json"])
def test_a_stream_is_kept_with_the_layouts_that_it_needs(kind, tmp_path):
    source = written(tmp_path, "link.yaml", LINK)
    part = bl.load(written(tmp_path, f"part.{kind}", exported(f"{source}:link", kind)))
    assert (list(part), part.schema.streams) == (["ping"], bl.load(source).schema.streams)
    assert part.streams["link"].pack("PING", {"count": 7}).hex(" ") == "aa 01 01 07 09"


@pytest.mark.parametrize("kind", CODE)
def test_code_has_the_layouts_that_a_stream_writes_in_place(kind, tmp_path):
    text = exported(f"{written(tmp_path, 'link.yaml', LINK)}:link", kind)
    layouts = re.findall(r"(\S+): \d+ bits, little", text)
    assert layouts == ["ping", "link_header", "link_footer", "LEVELS_item"]


def test_markdown_describes_a_stream(tmp_path):
    page = exported(written(tmp_path, "link.yaml", LINK), "markdown")
    assert "## Stream link\n\nA &lt;serial&gt; link\n" in page
    assert "- Header: [link_header, 3 bytes](#link_header)\n- Length: size + 4\n" in page
    assert "| LEVELS | id=2..9 |  | [LEVELS_item](#levels_item) | 4 + 2n |" in page


def addresses_of(formula, name):
    """Of a row such as `0x100 + 0x4 * i` for `CH[0..3]`."""
    first, *steps = (int(number, 16) for number in re.findall(r"(?:^|\+ )(0x\w+)", formula))
    counts = [int(last) + 1 for last in re.findall(r"\[0\.\.(\d+)\]", name)]
    offsets = (range(0, count * step, step) for count, step in zip(counts, steps, strict=True))
    return [first + sum(each) for each in product(*offsets)]


def test_markdown_has_an_index_and_every_map_entry(small_source):
    """Each link leads to its own heading, by the ids that a renderer gives them."""
    renderer = MarkdownIt().enable("table").use(anchors_plugin)
    page, catalog = renderer.render(small_source.exported("markdown")), small_source.catalog
    headings = dict(re.findall(r'<h2 id="(.*?)">(.*)</h2>', page))
    index = re.findall(r'<li><a href="#(.*?)">(.*?)</a>', page)
    rows = re.findall(r'<td>(0x.*)</td>\n<td>(.*)</td>\n<td><a href="#(.*?)">(.*)</a>', page)
    assert len(index) == len(catalog) + len(catalog.streams)
    listed = [one for address, name, *_ in rows for one in addresses_of(address, name)]
    assert sorted(listed) == sorted(one.address for one in catalog.map)
    assert all(headings[unquote(anchor)] == text for *_, anchor, text in index + rows)
    assert set(map(unquote, re.findall(r'href="#(.*?)"', page))) <= set(headings)


def test_a_selection_may_name_several_parts(chip):
    part = exported(f"{chip}:GPIOC, rcc,0x2014", "yaml")
    assert re.findall(r"name: ([\w.]+)", part) == [
        "GPIOI.ODR",
        "GPIOC.MODER",
        "GPIOC.ODR",
        "RCC.CR",
    ]
    result = run("export", f"{chip}:GPIOC,RCX", "--to", "c")
    assert (result.exit_code, "no layout 'RCX'" in result.stderr) == (1, True)


@pytest.mark.parametrize("kind", [*CODE, "python", "yaml"])
def test_the_banner_has_the_command_and_no_folder(kind, chip):
    banner = exported(f"{chip}:GPIO*", kind).partition("\n\n")[0]
    assert "Source: chip.yaml" in banner
    assert f"Command: bitlayout export 'chip.yaml:GPIO*' --to {kind}" in banner


def test_a_files_name_stays_a_comment(tmp_path):
    source = written(tmp_path, "coding=none\nraise.yaml", CHIP)
    module = {}
    exec(compile(exported(source, "python").encode(), "exported", "exec"), module)
    assert "RCC_CR" in module


def test_check_and_an_unchanged_file(chip, tmp_path):
    header = tmp_path / "chip.h"
    command = "export", chip, "--to", "c", "-o", header
    missing = run(*command, "--check")
    assert (missing.exit_code, "is missing" in missing.stderr, header.exists()) == (1, True, False)
    run(*command)
    for data in (header.read_bytes(), header.read_bytes().replace(b"\n", b"\r\n")):
        header.write_bytes(data)
        os.utime(header, (1, 1))
        assert (run(*command, "--check").exit_code, run(*command).exit_code) == (0, 0)
        assert header.stat().st_mtime == 1
    chip.write_text(CHIP.replace("HSION", "HSEON"))
    stale = run(*command, "--check")
    assert (stale.exit_code, "out of date" in stale.stderr, header.read_bytes()) == (1, True, data)
    assert (run(*command).exit_code, "HSEON" in header.read_text()) == (0, True)
    assert run("export", chip, "--to", "c", "--check").exit_code == 2
