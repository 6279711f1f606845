from support import ROOT, problems, written
from systemrdl import RDLCompiler, RegNode

import bitlayout as bl

SAMPLE = ROOT / "tests/samples/block.rdl"


def test_arrays_numberings_and_side_effects():
    catalog = bl.load(SAMPLE)
    assert (len(catalog), len(catalog.map), catalog.warnings) == (2, 13, [])
    (entry,) = catalog.find(0x100 + 5 * 0x40 + 0x18)
    assert entry.name == "block.channel[1][2].control[1]"
    access = {name: field.access for name, field in entry.codec.schema.fields.items()}
    assert access == {"mode": "rw", "done": "w1c", "lost": "ro", "rx": "ro", "tx": "wo"}
    assert entry.codec.unpack(entry.codec.pack()).mode.name == "FAST"
    old = catalog["block.old.id"]
    assert (old.schema.reset, old.from_int(0x90000001).top) == (0x90000001, 9)
    assert list(bl.load(SAMPLE, top="legacy")) == ["legacy.id"]


def test_the_compilers_messages_are_the_problems(tmp_path):
    problem = problems(written(tmp_path, "a.rdl", "addrmap a {\n  nothing thing;\n};"))[0]
    assert (problem.line, "nothing" in problem.message) == (2, True)
    huge = "addrmap a { reg { field {} f; } x[100000][100000]; };"
    assert "262,144" in problems(written(tmp_path, "b.rdl", huge))[0].message


def test_real_blocks_match_the_compilers_model(corpus):
    for names in (["atxmega_spi"], ["mbox_csr"], ["kv_def", "hmac_reg"]):
        paths, compiler = [corpus / f"rdl/{name}.rdl" for name in names], RDLCompiler()
        for path in paths:
            compiler.compile_file(str(path))
        nodes = [n for n in compiler.elaborate().descendants(unroll=True) if isinstance(n, RegNode)]
        catalog = bl.load(paths)
        assert {e.name: e.address for e in catalog.map} == {
            n.get_path(): n.absolute_address for n in nodes
        }
        for node in nodes:
            codec = catalog[node.get_path()]
            for field in node.fields():
                assert codec.plan.fields[field.inst_name].words == (
                    bl.BitField(field.low, field.width),
                )
                if field.is_sw_readable:
                    assert codec.unpack(codec.pack())[field.inst_name] == (
                        field.get_property("reset") or 0
                    )


def test_an_implied_msb0_is_a_warning(tmp_path):
    text = (
        "addrmap a { reg { field {} first[0:7] = 0x12; } r1; reg { field {} whole[0:31]; } r2; };"
    )
    catalog = bl.load(written(tmp_path, "a.rdl", text))
    assert catalog["a.r1"].schema.reset == 0x12000000
    assert [(one.path, "PeakRDL" in one.message) for one in catalog.warnings] == [("a.r1", True)]


def test_read_effects_and_plain_descriptions(tmp_path):
    text = r"""addrmap a { reg { name = "[b]Queue[/b]";
        field { sw = r; onread = rset; desc = "One[br]two\\nthree [b][i]x[/i][/b] [lb]br[rb]"; } f;
        field { desc = "[instname] is d[i], d[size] or d[7:0][list][*]a[*][color=red]b[/color][/list]"; } g;
        field { sw = r; onread = rclr; } h;
    } r1; };"""
    schema = bl.load(written(tmp_path, "a.rdl", text))["a.r1"].schema
    assert [field.read_effect for field in schema.fields.values()] == [True, False, True]
    assert schema.description == "Queue"
    assert schema.fields["f"].description == "One two three x [br]"
    assert [field.side_effect for field in schema.fields.values()] == ["rs", None, "rc"]
    assert schema.fields["g"].description == "g is d[i], d[size] or d[7:0] - a - b"


def test_outer_byte_order_borrowed_resets_and_fixed_point(tmp_path):
    text = """property is_signed { type = boolean; component = field; };
    property fracwidth { type = longint unsigned; component = field; };
    addrmap a { bigendian; addrmap { reg {
        field { is_signed = true; fracwidth = 4; } gain[7:0] = 0xe8;
        field {} copy[15:8];
        copy->reset = gain;
    } r1; } inner; };"""
    codec = bl.load(written(tmp_path, "a.rdl", text))["a.inner.r1"]
    assert codec.pack().hex() == "0000e8e8"
    assert codec.unpack_dict(codec.pack()) == {"gain": -1.5, "copy": 0xE8}
