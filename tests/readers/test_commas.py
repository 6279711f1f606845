"""Numbers typed with a decimal comma, or with a mark for thousands."""

import pytest
from support import problems, written

import bitlayout as bl

FLOW = "layouts: {{a: {{fields: {{x: {{width: 16, {}}}}}}}}}"
BLOCK = "layouts:\n a:\n  fields:\n   x:\n    width: 16\n    {}"


@pytest.mark.parametrize("form", [FLOW, BLOCK], ids=["flow", "block"])
@pytest.mark.parametrize(
    "keys", ["scale: 0,125", "offset: -40,5", "scale: 1,5e-3", "max: 1,000", "enum: {A: 1,000}"]
)
def test_yaml_names_the_comma(tmp_path, form, keys):
    (problem,) = problems(written(tmp_path, "a.yaml", form.format(keys)))
    assert "has a comma; write a decimal point" in problem.message


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.yaml", FLOW.format("description: pins 1,2"), "'pins 1,2' is cut at its comma"),
        ("a.json", '{"layouts": {"a": {"fields": {"x": {"scale": 0,125}}}}}', "has a comma"),
        ("a.toml", "[layouts.a.fields.x]\nscale = 0,125", "has a comma"),
        ("a.toml", "[layouts.a.fields]\nx = {scale = 0,125}", "has a comma"),
    ],
)
def test_so_do_the_other_formats(tmp_path, name, text, words):
    assert words in problems(written(tmp_path, name, text))[0].message


def test_a_comma_with_no_space_may_part_two_keys(tmp_path):
    catalog = bl.load(written(tmp_path, "a.yaml", FLOW.format("enum: {A: 1,8N1: 2}")))
    assert catalog["a"].pack(x="8N1") == b"\2\0"


@pytest.mark.parametrize(
    "keys", ["polynomial: [0, 0,5]", "polynomial: [-4,5, 2]", "missing: [1,000, 7]"]
)
def test_a_comma_within_a_number_of_a_list(tmp_path, keys):
    (problem,) = problems(written(tmp_path, "a.yaml", FLOW.format(keys)))
    assert "has a comma; write a decimal point" in problem.message


@pytest.mark.parametrize("numbers", ["[0,0,5]", "[0, 0, 5]"])
def test_a_list_that_is_spaced_one_way_is_plain(tmp_path, numbers):
    catalog = bl.load(written(tmp_path, "a.yaml", FLOW.format(f"polynomial: {numbers}")))
    assert catalog["a"].from_int(2).x == 20
