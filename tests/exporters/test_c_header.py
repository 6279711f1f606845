import platform
import re
import subprocess

import pytest
from support import needs, run, succeeds, written

pytestmark = [needs("gcc"), needs("g++")]
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
COMPILERS = {"c": ["gcc", "-std=c11"], "c++": ["g++", "-std=c++17"]}
TWICE_INCLUDED = '#include "layouts.h"\n' * 2


def header(folder, source, *flags):
    assert run("export", source, "--to", "c", "-o", folder / "layouts.h", *flags).exit_code == 0
    return TWICE_INCLUDED


def test_every_header_compiles(source, tmp_path):
    written(tmp_path, "layouts.h", source.exported("c"))
    unit = written(tmp_path, "unit", TWICE_INCLUDED)
    for language, compiler in COMPILERS.items():
        succeeds(*compiler, *STRICT, "-fsyntax-only", "-x", language, unit)


def string(data):
    return '"' + "".join(f"\\{byte:o}" for byte in data) + '"'


def array(name, value, width):
    if isinstance(value, bytes):
        return f"uint8_t {name}[] = {{{', '.join(map(str, value))}}};"
    limbs = (f"{value >> at & 2**64 - 1}u" for at in range(0, width, 64))
    return f"uint64_t {name}[] = {{{', '.join(limbs)}}};"


def statements(layout, probe):
    """C that reads and writes one element as the codec did, in memory and by value."""
    plan, field = probe.leaf.plan, probe.leaf.field
    name, size = probe.leaf.name.replace(".", "_"), plan.shape.size
    indices = "".join(f", {index}" for index in probe.indices)
    readers = [f"{layout}_get_{name}(a{indices}"]
    is_array = isinstance(probe.old, bytes) or field.site.width > 64
    new = "new_" if is_array else f"{probe.new}u" if probe.new >= 0 else f"-{~probe.new}ll - 1"
    yield f"uint8_t *a = copy({string(probe.before)}, {size});"
    if is_array:
        values = {"got": probe.new, "old": probe.old, "new_": probe.new}
        yield from (array(key, value, field.site.width) for key, value in values.items())
    if plan.shape.width <= 64:
        before, after = (
            plan.shape.number(plan.shape.order.shuffle(data))
            for data in (probe.before, probe.after)
        )
        readers.append(f"{layout}_{name}_of({before}u{indices}")
        yield f"assert({layout}_with_{name}({before}u{indices}, {new}) == {after}u);"
    for read in readers:
        if is_array:
            yield f"{read}, got); assert(!memcmp(got, old, sizeof old));"
        else:
            yield f"assert((uint64_t){read}) == {probe.old % 2**64}u);"
    if field.missing and probe.is_present:
        old = "old" if is_array else f"{readers[0]})"
        yield f"assert({layout}_{name}_is_missing({old}) == {int(probe.old in field.missing)});"
    yield f"{layout}_set_{name}(a{indices}, {new});"
    yield f"assert(!memcmp(a, {string(probe.after)}, {size})); free(a - 1);"


def sealing_statements(layout, before, after):
    yield f"uint8_t *a = copy({string(before)}, {len(before)});"
    yield f"assert({layout}_verify(a) == {int(before == after)});"
    yield f"{layout}_seal(a); assert({layout}_verify(a));"
    yield f"assert(!memcmp(a, {string(after)}, {len(after)})); free(a - 1);"


def new_record_statements(layout, codec):
    yield f"uint8_t a[{layout.upper()}_SIZE] = {layout.upper()}_NEW_BYTES;"
    if codec.plan.has_checksums:
        yield f"{layout}_seal(a);"
    yield f"assert(!memcmp(a, {string(codec.pack())}, sizeof a));"


PRELUDE = """
#include <assert.h>
#include <stdlib.h>
#include <string.h>
/* Unaligned, and ending where the allocation ends. */
static uint8_t *copy(const char *data, size_t size)
{ return (uint8_t *)memcpy((char *)malloc(size + 1) + 1, data, size); }
"""


SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.mark.parametrize(
    ("compiler", "runner"),
    [
        pytest.param([*COMPILERS["c"], *SANITIZE, "-x", "c"], [], id="c"),
        pytest.param([*COMPILERS["c++"], *SANITIZE, "-x", "c++"], [], id="c++"),
        pytest.param(
            [*COMPILERS["c"], *SANITIZE, "-U__BYTE_ORDER__", "-x", "c"], [], id="bytewise"
        ),
        pytest.param(
            ["powerpc-linux-gnu-gcc", "-O1", "-static", "-x", "c"],
            ["qemu-ppc"],
            id="big-endian",
            marks=[needs("powerpc-linux-gnu-gcc"), needs("qemu-ppc")],
        ),
    ],
)
def test_accessors_do_what_the_codec_does(compiler, runner, trials, tmp_path):
    headers, tests = [], {}
    for prefix, trial in trials.items():
        text = trial.exported("c", prefix)
        written(tmp_path, f"{prefix}.h", text)
        headers.append(f'#include "{prefix}.h"')
        for layout, codec in trial.fixed.items():
            name = f"{prefix}_{layout}"
            blocks = [statements(name, probe) for probe in trial.probes[layout]]
            blocks += (sealing_statements(name, *pair) for pair in trial.sealings[layout])
            if f"{name.upper()}_NEW_BYTES" in text:
                blocks.append(new_record_statements(name, codec))
            tests[f"test_{name}"] = "\n".join("{" + "\n".join(block) + "}" for block in blocks)
    functions = [f"static void {name}(void) {{ {body} }}" for name, body in tests.items()]
    main = f"int main(void) {{ {''.join(f'{name}();' for name in tests)} return 0; }}\n"
    unit = written(tmp_path, "unit", "\n".join([*headers, PRELUDE, *functions, main]))
    succeeds(*compiler, unit, *STRICT, "-Wno-overlength-strings", "-o", tmp_path / "test")
    succeeds(*runner, tmp_path / "test")


def test_constants_and_an_index_past_the_end(tmp_path):
    body = """#include <assert.h>
    static_assert(CC_SIZE == 4 && CC_RESET == 0 && CC_ADDRESS == 0x14, "");
    static_assert(CC_SHN_SHIFT == 14 && CC_SHN_MASK == 0xC000 && CC_SHN_ABRUPT == 2, "");
    static_assert(CAP_TO_SCALE == 500 && SUBMISSION_ENTRY_NLB_OFFSET == 1, "");
    int main(void) { uint8_t entry[68] = {0}; submission_entry_set_cdw(entry, 6, 1); return entry[64]; }"""
    succeeds(
        "gcc", written(tmp_path, "unit.c", header(tmp_path, "nvme") + body), "-o", tmp_path / "test"
    )
    succeeds(tmp_path / "test")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="counts x86 instructions")
@pytest.mark.parametrize(
    ("source", "getter"),
    [
        ("nvidia", "gmma_descriptor_get_base_offset"),
        ("riscv", "r_type_get_rs1"),
        ("riscv", "sv39_pte_get_ppn"),
    ],
)
def test_a_getter_is_one_load_a_shift_and_a_mask(source, getter, tmp_path):
    unit = written(
        tmp_path,
        "unit.c",
        header(tmp_path, source) + f"uint64_t f(const void *p) {{ return {getter}(p); }}",
    )
    assembly = succeeds("gcc", "-O2", "-S", "-fcf-protection=none", unit, "-o", "-")
    instructions = re.findall(r"^\t([a-z]\w*)\t?(.*)", assembly, re.MULTILINE)
    assert sum("(" in operands for _, operands in instructions) == 1
    assert len([name for name, _ in instructions if not name.startswith(("mov", "ret"))]) <= 2


@needs("nvcc")
def test_cuda_on_host_and_device(trials, tmp_path):
    written(tmp_path, "coded.h", trials["coded"].exported("c"))
    body = """#include "coded.h"
    __global__ void k(void *p) { b_type_set_imm(p, b_type_get_imm(p) + 1); }
    __global__ void sealed(void *p, uint64_t *x) { bcd_131_set_x(p, x); words_lsb0_seal(p); }
    int host(const void *p) { return b_type_get_rs1(p); }"""
    unit = written(tmp_path, "unit.cu", header(tmp_path, "riscv") + body)
    succeeds("nvcc", "-Werror", "all-warnings", "-c", unit, "-o", tmp_path / "unit.o")


def compiled_and_run(folder, text):
    succeeds("gcc", *STRICT, written(folder, "unit.c", text), "-o", folder / "test")
    return succeeds(folder / "test", timeout=60)


def test_every_catalogued_crc_gives_its_check_value(check_values, tmp_path):
    source, checks = check_values
    each = "".join(
        f'{{ uint8_t r[17] = "123456789"; {name}_seal(r); printf("%llu\\n", 0ull + {name}_get_crc(r)); }}\n'
        for name in checks
    )
    program = f"#include <stdio.h>\n{header(tmp_path, source)} int main(void) {{ {each} }}"
    assert len(checks) > 100
    assert list(map(int, compiled_and_run(tmp_path, program).split())) == list(checks.values())


CRC_UNIT = "layouts: {CRC_CR: {width: 32, fields: {RESET: {at: 0}, gain: {width: 4, scale: 0.5}}}}"


@pytest.mark.parametrize("language", COMPILERS)
@pytest.mark.parametrize(
    "vendor",
    [
        "#define CRC_CR_RESET (0x1UL << 0)",
        "#define CRC_CR_RESET ((uint8_t)0x01)",
        "#define CRC_CR_RESET (*(volatile uint32_t *)0x40023008)",
        "#define CRC_CR_GAIN_SCALE 2",
    ],
)
def test_a_clash_with_another_header_is_an_error_that_names_the_flag(vendor, language, tmp_path):
    source = written(tmp_path, "crc.yaml", CRC_UNIT)
    compiler = [*COMPILERS[language], "-fsyntax-only", "-x", language, tmp_path / "unit"]
    written(tmp_path, "unit", f"#include <stdint.h>\n{vendor}\n{header(tmp_path, source)}")
    result = subprocess.run(compiler, capture_output=True, text=True)
    assert result.returncode != 0
    assert "--prefix" in result.stderr
    header(tmp_path, source, "--prefix", "st")
    succeeds(*compiler, *STRICT)
    text = (tmp_path / "layouts.h").read_text()
    assert "#define ST_CRC_CR_RESET " in text
    assert " st_CRC_CR_with_RESET(" in text


def test_a_macro_of_the_same_value_is_no_clash(tmp_path):
    program = (
        f"#define CC_SIZE (4U)\n{header(tmp_path, 'nvme')} int main(void) {{ return CC_SIZE - 4; }}"
    )
    assert compiled_and_run(tmp_path, program) == ""


TWO_PORTS = """
layouts:
  UART0.CR: {fields: {EN: {}, GAIN: {width: 7, scale: 0.5}}}
map: [{name: UART0.CR, address: 16, layout: UART0.CR}, {name: UART1.CR, address: 32, layout: UART0.CR}]
"""


@pytest.mark.parametrize(
    "parts", [[":UART0.CR", ":UART1.CR"], [":UART0", ":UART1"], [":UART1", ""]]
)
def test_headers_that_share_a_layout_go_in_one_program(parts, tmp_path):
    source, program = written(tmp_path, "chip.yaml", TWO_PORTS), "#include <stdio.h>\n"
    for number, part in enumerate(parts):
        written(tmp_path, f"{number}.h", run("export", f"{source}{part}", "--to", "c").stdout)
        program += f'#include "{number}.h"\n'
    numbers = "UART0_CR_GAIN_of(6), (int)UART0_CR_ADDRESS, (int)UART1_CR_ADDRESS"
    program += f'int main(void) {{ printf("%d %d %d", {numbers}); }}'
    assert compiled_and_run(tmp_path, program) == "3 16 32"


def test_two_layouts_of_one_name_do_not_pass_for_each_other(tmp_path):
    for width in (4, 5):
        source = written(
            tmp_path, "a.yaml", f"layouts: {{a: {{fields: {{x: {{width: {width}}}}}}}}}"
        )
        written(tmp_path, f"{width}.h", run("export", source, "--to", "c").stdout)
    unit = written(tmp_path, "unit.c", '#include "4.h"\n#include "5.h"\n')
    result = subprocess.run(["gcc", "-fsyntax-only", unit], capture_output=True, text=True)
    assert "A_X_WIDTH is already defined otherwise; export with --prefix" in result.stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--to", "c", "--prefix", "9 */"], "can't start an identifier"),
        (["--to", "rust", "--prefix", "st"], "--prefix is for c, cute and systemverilog"),
    ],
)
def test_a_prefix_that_cannot_be_used(flags, words):
    result = run("export", "nvme", *flags)
    assert (result.exit_code, result.stdout) == (1, "")
    assert words in result.stderr
