"""What Jupyter shows, as IPython's own formatter chooses it."""

from typing import Annotated

import pytest

import bitlayout as bl

formatters = pytest.importorskip("IPython.core.formatters")


def shown(thing):
    return formatters.DisplayFormatter().format(thing)[0]


class Control(bl.Record):
    divider: Annotated[int, bl.Bits(16)]


class Note(bl.Record, sequential=True):
    text: Annotated[str, bl.Bits(terminator="00")]


def test_a_class_draws_its_layout_and_a_record_its_values():
    assert shown(Control)["image/svg+xml"] == shown(bl.Codec(Control))["image/svg+xml"]
    assert "divider" in shown(Control)["image/svg+xml"]
    assert "1234" in shown(Control(divider=1234))["image/svg+xml"]


def test_a_class_with_no_diagram_is_still_shown(capsys):
    assert list(shown(bl.Record)) == ["text/plain"]
    assert "Note" in shown(Note)["text/plain"]
    assert capsys.readouterr() == ("", "")


def test_a_catalog_draws_its_first_layouts():
    layouts = {f"r{i}": {"description": "a <b> c", "fields": {"x": {}}} for i in range(50)}
    place = {"name": "P.R", "address": 0x40, "layout": "r1"}
    page = shown(bl.load({"layouts": layouts, "map": [place]}))["text/html"]
    assert (page.count("<svg"), "And 2 more layouts" in page) == (48, True)
    assert "<b>r1</b> a &lt;b&gt; c; P.R at 0x40" in page
    assert "Streams: " in shown(bl.load("ubx"))["text/html"]
