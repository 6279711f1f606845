"""A file keeps its meaning when a built-in catalog gains a layout with one of its names."""

import bitlayout as bl

OWN = {"fields": {"a": {"width": 8}}}


def test_a_built_in_layout_gives_way_and_keeps_working():
    outer = {"fields": {"option": {"type": "tcp_option"}}}
    catalog = bl.load({"include": ["net"], "layouts": {"tcp_option": OWN, "outer": outer}})
    assert catalog["outer"].pack(option={"a": 7}) == b"\7"
    assert catalog["built_in_tcp_option"].pack(kind="MSS", value=1460).hex() == "020405b4"
    assert catalog["tcp_with_options"].pack(options=[{"kind": "NOP"}] * 4)[20:] == b"\1" * 4


def test_built_in_maps_and_streams_follow_their_layouts():
    catalog = bl.load({"include": ["nvme", "ubx"], "layouts": {"cc": OWN, "ubx_header": OWN}})
    assert (catalog["cc"].size, catalog["CC"].size) == (1, 4)
    poll = bytes.fromhex("b5620a0400000e34")
    assert [bytes(frame) for frame in catalog.streams["ubx"].frames(poll)] == [poll]
