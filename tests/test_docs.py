"""Runs the examples in the manual."""

import doctest
import os
import re
import sys
from pathlib import Path

import pytest
from support import ROOT, needs, run, succeeds, written

import bitlayout as bl

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def has_examples(page):
    return re.search("^```(pycon|console)", page.read_text(encoding="utf-8"), re.MULTILINE)


@needs("cc")
@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples(page, tmp_path, monkeypatch, source_on_the_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    scope = {}
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if named := re.match(r"(?:#|//) (\w+\.\w+)\n", text):
            written(tmp_path, named[1], text[named.end() :])
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, scope, page.name, None, 0)
            assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
            scope = test.globs
        elif language == "console":
            for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, output = example.partition("\n")
                assert succeeds("sh", "-c", command, encoding="utf-8") == output


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_pictures_are_current():
    for name, layout in (
        ("riscv_branch", "riscv:b_type"),
        ("gmma_descriptor", "nvidia:gmma_descriptor"),
    ):
        assert (ROOT / f"docs/images/{name}.svg").read_text() == run(
            "export", layout, "--to", "svg"
        ).stdout


def test_every_key_and_built_in_layout_is_described():
    schema, commands = (
        (ROOT / f"docs/{name}.md").read_text(encoding="utf-8") for name in ("schema", "commands")
    )
    for model in (bl.DocumentSchema, bl.LayoutSchema, bl.FieldSchema):
        assert [key for key in model.model_fields if f"`{key}`" not in schema] == []
    names = re.findall(r"^\w+:(\w+)", run("list").stdout, re.MULTILINE)
    assert names
    assert [name for name in names if f"`{name}`" not in commands] == []
