"""Runs the examples in the manual, each page from an empty folder."""

import doctest
import os
import re
import sys
from pathlib import Path

import pytest
from support import ROOT, needs, run, succeeds, written
from test_architecture import LAYERS, PACKAGE

import bitlayout as bl
from bitlayout.cli.app import make_app
from bitlayout.schema.checksums import ChecksumSchema
from bitlayout.schema.models import PlacementSchema
from bitlayout.schema.streams import PacketSchema, StreamSchema

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A block whose first line is a comment with just a file's name is that file.
FILE_NAME = re.compile(r"(?:#|//|<!--) (\w+\.\w+)(?: -->)?\n")
LINK = re.compile(r"\]\(([^)#]*)(?:#([^)]*))?\)")


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def prose_of(page):
    return BLOCK.sub("", text_of(page))


def has_examples(page):
    return re.search("^```(pycon|console)", text_of(page), re.MULTILINE)


@pytest.mark.slow
@needs("cc")
@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name_of)
def test_a_pages_examples(page, tmp_path, monkeypatch, source_on_the_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    # Under 2>&1, output and errors then come in the order that a terminal shows.
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    scope = {}
    for language, text in BLOCK.findall(text_of(page)):
        if named := FILE_NAME.match(text):
            # A reader saves the comment too, so it counts in line numbers. A log has none.
            is_layout_file = named[1].endswith((".yaml", ".toml", ".svd"))
            written(tmp_path, named[1], text if is_layout_file else text[named.end() :])
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, scope, page.name, None, 0)
            assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
            scope = test.globs
        elif language == "console":
            for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, output = example.partition("\n")
                # readline sets COLUMNS behind the back of os.environ, so that is passed on.
                printed = succeeds("sh", "-c", command, encoding="utf-8", env=os.environ)
                assert printed == output, command


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """Each link's file and anchor."""
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    return [
        ((page.parent / target).resolve() if target else page, anchor)
        for target, anchor in LINK.findall(prose)
        if "://" not in target
    ]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_every_page_can_be_reached_from_the_readme():
    unreached, pending = {page.resolve() for page in PAGES[1:]}, [PAGES[0]]
    while pending:
        linked = unreached & {target for target, _ in links_of(pending.pop())}
        unreached -= linked
        pending += linked
    assert unreached == set()


def test_the_pictures_are_current():
    for name, layout in (
        ("riscv_branch", "riscv:b_type"),
        ("gmma_descriptor", "nvidia:gmma_descriptor"),
    ):
        assert (ROOT / f"docs/images/{name}.svg").read_text() == run(
            "export", layout, "--to", "svg"
        ).stdout


def test_the_architecture_is_that_of_the_source():
    prose = prose_of(ROOT / "docs/architecture.md")
    folders = prose.partition("## Folders")[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", folders, re.MULTILINE))
    assert re.findall(r"`(\w+)", first_cells) == LAYERS
    paths = re.findall(r"`(\w+/[\w/.]*)`", prose)
    assert len(paths) > len(LAYERS)
    assert [path for path in paths if not ((PACKAGE / path).exists() or (ROOT / path).exists())] == []  # fmt: skip


def test_the_architecture_names_what_the_source_has():
    names = re.findall(r"`([A-Z_]\w+)[`(]", prose_of(ROOT / "docs/architecture.md"))
    source = "".join(map(text_of, [*PACKAGE.rglob("*.py"), ROOT / "tests/support/probes.py"]))
    assert names
    assert set(names) - set(re.findall(r"\w+", source)) == set()


def undescribed(names, *pages):
    text = "".join(text_of(ROOT / f"docs/{page}.md") for page in pages)
    assert names
    return [name for name in names if not re.search(rf"`{name}[` ]", text)]


def test_every_key_is_described():
    for model in (bl.DocumentSchema, bl.LayoutSchema, bl.FieldSchema, PlacementSchema):
        assert undescribed(model.model_fields, "schema") == []
    assert undescribed(ChecksumSchema.model_fields, "values") == []
    for model in (StreamSchema, PacketSchema):
        assert undescribed(model.model_fields, "streams") == []


def test_every_command_and_built_in_layout_is_described():
    assert (
        undescribed([command.name for command in make_app().registered_commands], "commands") == []
    )
    built_in = re.findall(r"^\w+:(\w+)", run("list").stdout, re.MULTILINE)
    assert undescribed(built_in, "catalogs") == []
