"""What the page describes and does not run, and the text that it keeps beside the bits."""

import json

from support import run, written

OPTION = {
    "sequential": True,
    "requires": {"length < 9": "too long"},
    "fields": {
        "tag": {"width": 8, "enum": {"NOTE": 2}, "label_descriptions": {"NOTE": "A remark"}},
        "length": {"width": 8},
        "value": {
            "size": "length",
            "switch": "tag",
            "cases": {"NOTE": "text", "_": {"type": {"fields": {"volts": {"width": 8}}}}},
        },
        "next": {"type": "option", "when": "length == 0"},
    },
}
MODE = {"width": 8, "enum": {"_01": 1}, "label_descriptions": {"_01": "Crystal oscillator"}}
DOCUMENT = {
    "layouts": {"option": OPTION, "clock": {"fields": {"MODE": MODE}}},
    "map": [{"name": "MCG.C1", "address": 0x104, "layout": "clock"}],
    "groups": {"MCG": {"description": "Clock maker", "address": 0x100, "interrupts": {"LOL": 7}}},
    "streams": {"link": {"framing": "cobs", "packets": {"HELLO": {"body": "option"}}}},
}


def cells(page, path):
    return page.locator(f'tr[data-path="{path}"] td').all_inner_texts()


def test_a_stream_leads_to_a_sequential_layout_and_that_to_those_inside(visit):
    page = visit(DOCUMENT, "#stream=link")
    page.locator("main").get_by_role("link", name="option").click()
    assert page.locator(".rule").inner_text() == "Requires length < 9 (too long)"
    assert cells(page, "value")[:3] == ["value", "switch on tag", "length bytes"]
    assert cells(page, "value.NOTE")[:2] == ["case NOTE", "text"]
    assert cells(page, "tag")[-1] == "NOTE: A remark"
    page.locator("main").get_by_role("link", name="layout").click()
    page.get_by_label("volts", exact=True).fill("7")
    assert page.locator("#value").input_value() == "0x07"


def test_what_labels_and_groups_say_is_shown_and_searched(visit):
    page = visit(DOCUMENT, "#group=MCG")
    facts = page.locator("header li").all_inner_texts()
    assert facts == ["at 0x100", "1 item", "interrupt 7: LOL"]
    for query, expected in {
        "clock maker": "MCG",
        "lol": "MCG",
        "hello": "link.HELLO",
        "remark": "option.tag",
        "crystal": "MCG.C1.MODE",
    }.items():
        page.get_by_label("Search").fill(query)
        assert page.locator("#results .name").all_inner_texts() == [expected]
    assert page.locator(".excerpt").inner_text() == "label _01: Crystal oscillator"
    page.keyboard.press("Enter")
    assert page.locator(".meanings").inner_text() == "_01: Crystal oscillator"


def test_a_charset_that_the_page_cannot_read_is_refused_by_name(tmp_path):
    fields = {"name": {"type": "text", "width": 32, "charset": "shift_jis"}}
    source = written(tmp_path, "a.json", json.dumps({"layouts": {"a": {"fields": fields}}}))
    result = run("export", source, "--to", "html")
    assert result.exit_code != 0
    assert "'name' is text in shift_jis" in result.stderr
