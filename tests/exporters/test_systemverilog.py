import re

from support import ROOT, needs, run, succeeds, written

from bitlayout.codec.catalog import compiled_of
from bitlayout.exporters.accessors.constants import inside_out
from bitlayout.exporters.systemverilog.text import is_keyword

pytestmark = [needs("verilator"), needs("make"), needs("g++")]


def package(folder, source):
    path = folder / "layouts.sv"
    assert run("export", source, "--to", "systemverilog", "-o", path).exit_code == 0
    return path


def test_every_package_passes_the_lint(source, tmp_path):
    top = written(tmp_path, "top.sv", "module top;\nimport layouts_pkg::*;\nendmodule\n")
    layouts = written(tmp_path, "layouts.sv", source.exported("systemverilog"))
    succeeds("verilator", "--lint-only", "-Wall", layouts, top)


def vector(plan, data):
    return f"{plan.shape.width}'h{plan.shape.number(plan.shape.order.shuffle(data)):x}"


def literal(value, leaf):
    """Bytes are in the order of the record's integer, but for its word swaps."""
    width = leaf.field.site.width
    if isinstance(value, bytes):
        value = int.from_bytes(
            value, "big" if leaf.field.conversion.fast.order.reverse else "little"
        )
    return f"{width}'h{value % 2**width:x}"


def statements(layout, probe, functions, owners):
    """Through the field's functions if it has any, and else through the struct's members."""
    leaf, indices = probe.leaf, list(probe.indices)
    name, old, new = leaf.name.replace(".", "_"), literal(probe.old, leaf), literal(probe.new, leaf)
    if leaf.field.schema.enum:
        new = f"{owners[leaf.owner]}_{leaf.field.name}_e'({new})"
    yield f"r = {vector(leaf.plan, probe.before)};"
    if f"{layout}_get_{name}" in functions:
        arguments = "".join(f", {index}" for index in indices)
        element = f"{layout}_get_{name}(r{arguments})"
        write = f"r = {layout}_set_{name}(r{arguments}, {new});"
    else:
        element = "r"
        for field in leaf.chain:
            element += f".{field.name}_" if is_keyword(field.name) else f".{field.name}"
            element += f"[{indices.pop(0)}]" if field.site.count else ""
        write = f"{element} = {new};"
    yield f"`CHECK({element} == {old})"
    if isinstance(probe.old, int) and probe.old < 0:
        yield f"`CHECK({element} < 0)"
    yield f"{write} `CHECK(r == {vector(leaf.plan, probe.after)})"


def test_structs_and_functions_do_what_the_codec_does(trials, check_values, tmp_path):
    lines = [
        '`define CHECK(test) if (!(test)) $display("line %0d fails", `__LINE__);',
        "module top;",
    ]
    files, tests = [], []
    for prefix, trial in trials.items():
        text = trial.exported("systemverilog", prefix)
        functions = set(re.findall(r"function .*?(\w+)\(", text))
        keys = inside_out(compiled_of(trial.catalog))
        owners = {plan: "_".join([prefix, *key]) for plan, key in keys.items()}
        files.append(written(tmp_path, f"{prefix}.sv", text))
        lines.append(f"import {prefix}_layouts_pkg::*;")
        for layout, codec in trial.fixed.items():
            name = f"{prefix}_{layout}"
            tests.append(f"begin {name}_t r;")
            for probe in trial.probes[layout][:6]:
                tests += statements(name, probe, functions, owners)
            for pair in trial.sealings[layout][:2]:
                before, after = (vector(codec.plan, data) for data in pair)
                tests.append(f"r = {before}; `CHECK({name}_verify(r) == {int(before == after)})")
                tests.append(f"`CHECK({name}_seal(r) == {after})")
            new = (
                f"{name}_NEW".upper() if f"{name}_NEW ".upper() in text else f"{name}_RESET".upper()
            )
            if codec.plan.has_checksums:
                new = f"{name}_seal({new})"
            tests.append(f"`CHECK({new} == {vector(codec.plan, codec.pack())}) end")
    source, checks = check_values
    for name, check in checks.items():
        text = f"72'h{b'123456789'[::-1].hex()}"
        tests.append(
            f"begin {name}_t r; r.text = {text}; r = {name}_seal(r); `CHECK(r.crc == 64'h{check:x}) end"
        )
    lines += [
        "import layouts_pkg::*;",
        "initial begin",
        *tests,
        '$display("done"); $finish; end',
        "endmodule",
    ]
    top = written(tmp_path, "top.sv", "\n".join([*lines, ""]))
    flags = ["--binary", "-Wno-fatal", "-Wno-lint", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0"]
    succeeds("verilator", *flags, *files, package(tmp_path, source), top, "-o", "top", cwd=tmp_path)
    assert succeeds(tmp_path / "obj_dir/top").splitlines()[0] == "done"


def test_a_register_is_a_struct_with_an_enum_a_reset_and_an_address(tmp_path):
    text = package(tmp_path, "nvme:cc").read_text()
    assert "cc_shn_e shn;" in text
    assert "CC_SHN_ABRUPT = 2'h2" in text
    assert "localparam cc_t CC_RESET = 32'h0;" in text
    assert "localparam logic [31:0] CC_ADDRESS = 32'h14;" in text
    assert "function" not in text.partition("package")[2]


def test_names_that_would_be_directives_or_types(tmp_path):
    fields = (
        "{verilator: {description: lint_off X}, verilator_t: {}, reserved_7_3: {}, end: {at: 8}}"
    )
    source = written(tmp_path, "a.yaml", f"layouts: {{verilator: {{fields: {fields}}}}}")
    top = "module top;\nimport layouts_pkg::*;\nlocalparam int N = $bits(VERILATOR_RESET.reserved_7_3);\n"
    top += 'if (N != 1) begin : wrong $error("a filler took the name"); end\nendmodule\n'
    succeeds(
        "verilator",
        "--lint-only",
        "-Wall",
        package(tmp_path, source),
        written(tmp_path, "top.sv", top),
    )


def test_a_record_wider_than_any_struct_is_refused(tmp_path):
    source = written(tmp_path, "a.yaml", "layouts: {page: {fields: {b: {width: 8, count: 8193}}}}")
    result = run("export", source, "--to", "systemverilog")
    assert result.exit_code == 1
    assert "page: is too wide for SystemVerilog" in result.stderr


def test_the_manuals_example(tmp_path):
    manual = (ROOT / "docs/exporting.md").read_text(encoding="utf-8")
    example = manual.partition("```systemverilog\n")[2].partition("```")[0]
    module = written(tmp_path, "controller.sv", example)
    flags = ["--lint-only", "--top-module", "controller"]
    succeeds("verilator", *flags, package(tmp_path, "nvme"), module)
