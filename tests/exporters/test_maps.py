"""`export --to svd` and `--to systemrdl`, as we and other tools read them."""

import random
from importlib import resources

import pytest
import yaml
from cmsis_svd.parser import SVDParser
from lxml import etree
from support import needs, run, succeeds, written
from support.random_layouts import random_layout
from systemrdl import RDLCompiler, RegNode

import bitlayout as bl

EXTENSIONS = {"svd": "svd", "systemrdl": "rdl"}
each_kind = pytest.mark.parametrize("kind", EXTENSIONS)

CHIP = """\
layouts:
  control:
    description: 'Say "go" <b> & d[i] \\ <% die %> `include -- 温度'
    width: 32
    reset: 0x80000102
    fields:
      reg: {at: 1:0, enum: {_00: 0, rw: 2}, label_descriptions: {_00: "Stopped [br] here"}}
      DONE: {at: 4, access: w1c, description: Finished}
      LOST: {at: 5, access: ro, side_effect: rc}
      POP: {at: 7:6, access: ro, read_effect: true}
      RX: {at: 15:8, access: ro}
      TX: {at: 15:8, access: wo, view: write}
      FLIP: {at: 17:16, access: w0t}
  trim: {width: 16, fields: {TRIM: {at: 7:0, type: int}}}
map:
  - {name: chip.CR, address: 0x1004, layout: control}
  - {name: "chip.CH[0].T[0]", address: 0x1020, layout: trim}
  - {name: "chip.CH[0].T[1]", address: 0x1024, layout: trim}
  - {name: "chip.CH[1].T[0]", address: 0x1040, layout: trim}
  - {name: "chip.CH[1].T[1]", address: 0x1044, layout: trim}
groups:
  chip: {description: The whole block, address: 0x1000, interrupts: {READY: 3}}
  chip.CH: {description: A channel}
"""


def exported(source, kind, folder):
    """The file, and what the command said."""
    path = folder / f"out.{EXTENSIONS[kind]}"
    result = run("export", source, "--to", kind, "-o", path)
    assert result.exit_code == 0, result.stderr
    if kind == "svd":
        xsd = resources.files("cmsis_svd") / "schemas/CMSIS-SVD_1_3_9.xsd"
        etree.XMLSchema(etree.parse(str(xsd))).assertValid(etree.parse(path))
    return path, result.stderr


def compiled_registers(path):
    compiler = RDLCompiler()
    compiler.compile_file(str(path))
    nodes = compiler.elaborate().descendants(unroll=True)
    return {node.get_path(): node for node in nodes if isinstance(node, RegNode)}


def from_mapping(document, folder):
    return written(folder, "map.yaml", yaml.safe_dump(document, sort_keys=False))


@each_kind
def test_a_map_loads_back_the_same(kind, tmp_path):
    source = written(tmp_path, "chip.yaml", CHIP)
    path, said = exported(source, kind, tmp_path)
    changes = run("compare", source, path).stdout.splitlines()[:-1]
    lost = ["! removed interrupt chip.READY (3)"] if kind == "systemrdl" else []
    assert [line for line in changes if "renamed layout" not in line] == lost
    assert said == ("warning: SystemRDL can't say interrupts: chip\n" if lost else "")


def test_cmsis_svd_reads_the_svd(tmp_path):
    path, _ = exported(written(tmp_path, "chip.yaml", CHIP), "svd", tmp_path)
    (chip,) = SVDParser.for_xml_file(str(path)).get_device().get_peripherals()
    registers = chip.get_registers()
    assert (chip.base_address, chip.interrupts[0].value) == (0x1000, 3)
    assert sorted(one.address_offset for one in registers) == [4, 0x20, 0x24, 0x40, 0x44]
    control = next(one for one in registers if one.name == "CR")
    done = next(field for field in control.get_fields() if field.name == "DONE")
    assert (control.reset_value, done.bit_offset) == (0x80000102, 4)
    assert done.modified_write_values.value == "oneToClear"


def test_the_compiler_reads_the_systemrdl(tmp_path):
    path, _ = exported(written(tmp_path, "chip.yaml", CHIP), "systemrdl", tmp_path)
    registers = compiled_registers(path)
    assert registers["chip.CH[1].T[1]"].absolute_address == 0x1044
    fields = {field.inst_name: field for field in registers["chip.CR"].fields()}
    assert fields["DONE"].get_property("onwrite").name == "woclr"
    assert [fields[name].get_property("reset") for name in ("reg", "reserved_31")] == [2, 1]


@each_kind
def test_what_it_cannot_say_is_named(kind, tmp_path):
    fields = {
        "heat": {"at": "7:0", "scale": 0.5, "unit": "K"},
        "split": {"at": ["15:14", "9:8"]},
        "1 a--b": {"at": 16, "enum": {"ON": 1, "YES": 1}},
    }
    layouts = {
        "r": {"width": 32, "fields": fields, "requires": ["split > 0"]},
        "spare": {"fields": {"a": {"width": 8}}},
    }
    document = {"layouts": layouts, "map": [{"name": "r", "address": 0, "layout": "r"}]}
    path, said = exported(from_mapping(document, tmp_path), kind, tmp_path)
    for words in (
        "scale: r.heat",
        "unit: r.heat",
        "requires: r",
        "r.split",
        "YES",
        "1 a--b (now",
        "spare",
    ):
        assert words in said
    assert "r.heat" in path.read_text()
    assert bl.load(path)["map.r"].unpack_tuple(bytes.fromhex("05420100")) == (5, 2, 1, 1)


@each_kind
def test_a_source_with_no_map_is_refused(kind):
    result = run("export", "ccsds", "--to", kind)
    assert (result.exit_code, "no map" in result.stderr) == (1, True)


def test_systemrdl_untangles_what_interleaves_and_names_what_overlaps(tmp_path):
    places = {"RX[0]": 0, "TX[0]": 4, "RX[1]": 8, "TX[1]": 12, "A.X": 16, "B.X": 20, "A.Y": 24}
    entries = [{"name": n, "address": a, "layout": "r"} for n, a in {**places, "ALT": 24}.items()]
    document = {"layouts": {"r": {"fields": {"a": {"width": 32}}}}, "map": entries}
    path, said = exported(from_mapping(document, tmp_path), "systemrdl", tmp_path)
    found = {name: node.absolute_address for name, node in compiled_registers(path).items()}
    assert found == {
        "map." + name.replace("[", "_").replace(".", "_").rstrip("]"): address
        for name, address in places.items()
    }
    assert "these are left out: ALT" in said


@each_kind
@pytest.mark.parametrize("seed", range(4))
def test_every_numbering_and_nesting_keeps_its_bits(kind, seed, tmp_path):
    rng = random.Random(seed)
    orders = {"byte_order": ["little", "big"][seed % 2], "bit_order": ["lsb0", "msb0"][seed // 2]}
    inner = {**orders, "fields": {"x": {"at": "2:0"}, "y": {"at": "7:3"}}}
    fields = {"a": {"at": "4:0"}, "b": {"at": "7:5", "count": 3}, "n": {"type": inner, "at": 16}}
    layout = {**orders, "width": 32, "reset": rng.getrandbits(32), "fields": fields}
    document = {"layouts": {"r": layout}, "map": [{"name": "P.r", "address": 0, "layout": "r"}]}
    path, _ = exported(from_mapping(document, tmp_path), kind, tmp_path)
    before, after, data = bl.load(document)["r"], bl.load(path)["P.r"], rng.randbytes(4)
    record = before.unpack(data)
    values = {"a": record.a, "n_x": record.n.x, "n_y": record.n.y}
    is_array = kind == "svd" and orders["bit_order"] == "lsb0"
    values |= {(f"b[{i}]" if is_array else f"b_{i}"): b for i, b in enumerate(record.b)}
    assert (after.unpack_dict(data), after.pack()) == (values, before.pack())


def test_svd_keeps_write_labels_and_constraints(tmp_path):
    fields = {
        "F": {"at": 0, "access": "w1c", "enum": {"Idle": 0, "Set": 1, "Clear": 1}},
        "DIV": {"at": "15:8", "write_constraint": {"min": 1, "max": 99}},
    }
    fields["F"]["write_enum"] = {"Clear": 1}
    entries = [
        {"name": f"{name}.r", "address": 64 * i, "layout": "r"} for i, name in enumerate("PQ")
    ]
    source = from_mapping({"layouts": {"r": {"fields": fields}}, "map": entries}, tmp_path)
    path, said = exported(source, "svd", tmp_path)
    assert (bl.load(path)["Q.r"].schema.fields, said) == (bl.load(source)["r"].schema.fields, "")
    assert 'derivedFrom="P"' in path.read_text()


def bits_and_words(entry):
    schema = entry.codec.schema
    fields = [
        (str(f.at), f.access, f.description, sorted((f.label_descriptions or {}).values()))
        for f in schema.fields.values()
    ]
    return entry.address, schema.reset, schema.description, sorted(fields, key=str)


@each_kind
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_vendors_chip(kind, corpus, tmp_path):
    source = corpus / "svd/rp2040.svd"
    path, _ = exported(source, kind, tmp_path)
    before, after = (sorted(map(bits_and_words, bl.load(p).map), key=str) for p in (source, path))
    assert before == after


BENCH = """\
module bench;
  logic clk = 0, rst = 1, req = 0, is_wr = 0, rd_ack;
  logic [31:0] wr_data, rd_data;
  timer_pkg::timer__in_t hw;
  timer dut(.clk, .rst, .s_cpuif_req(req), .s_cpuif_req_is_wr(is_wr), .s_cpuif_addr(address),
    .s_cpuif_wr_data(wr_data), .s_cpuif_wr_biten('1), .s_cpuif_rd_ack(rd_ack),
    .s_cpuif_rd_data(rd_data), .hwif_in(hw));
  logic [2:0] address;
  task tick; #1 clk = 1; #1 clk = 0; endtask
  task read(input [2:0] at); address = at; is_wr = 0; req = 1; #1 $display("=%h", rd_data); tick; req = 0; endtask
  task write(input [2:0] at, input [31:0] data); address = at; wr_data = data; is_wr = 1; req = 1; tick; req = 0; endtask
  initial begin
    hw.STATUS.DONE.hwset = 0; tick; rst = 0;
    read(0); write(0, '1); read(0);
    hw.STATUS.DONE.hwset = 1; tick; hw.STATUS.DONE.hwset = 0;
    read(4); write(4, 1); read(4);
    $finish;
  end
endmodule
"""
TABLE = """\
Register,Offset,Field,Bits,Access,Reset
CTRL,0x00,ENABLE,0,RW,1
,,DIV,15:8,RW,0x20
STATUS,0x04,DONE,0,W1C,0
"""


@needs("verilator")
def test_a_spreadsheet_becomes_registers_that_run(tmp_path):
    from peakrdl_regblock import RegblockExporter
    from peakrdl_regblock.cpuif.passthrough import PassthroughCpuif
    from peakrdl_regblock.udps import ALL_UDPS

    path, _ = exported(written(tmp_path, "timer.csv", TABLE), "systemrdl", tmp_path)
    compiler = RDLCompiler()
    for udp in ALL_UDPS:
        compiler.register_udp(udp)
    compiler.compile_file(str(path))
    RegblockExporter().export(compiler.elaborate(), str(tmp_path), cpuif_cls=PassthroughCpuif)
    files = ["timer_pkg.sv", "timer.sv", written(tmp_path, "bench.sv", BENCH)]
    flags = ["--binary", "--timing", "-Wno-fatal", "-CFLAGS", "-O0", "--top-module", "bench"]
    succeeds("verilator", *flags, *files, cwd=tmp_path)
    lines = succeeds(tmp_path / "obj_dir/Vbench").splitlines()
    assert [int(line[1:], 16) for line in lines if line[0] == "="] == [0x2001, 0xFF01, 1, 0]


@pytest.mark.slow
@each_kind
def test_any_layout_gives_a_file_that_loads(kind, tmp_path):
    layouts = {
        f"r{seed}": random_layout(random.Random(seed), constraints=True) for seed in range(30)
    }
    entries = [{"name": f"P.{n}", "address": i << 16, "layout": n} for i, n in enumerate(layouts)]
    source = from_mapping({"layouts": layouts, "map": entries}, tmp_path)
    path, _ = exported(source, kind, tmp_path)
    assert [entry.name for entry in bl.load(path).map] == [entry["name"] for entry in entries]
