"""Registers in exported code: their own names, and the accesses that a driver makes."""

import json
import random
import re
import subprocess
from itertools import product
from typing import get_args

import pytest
from support import ROOT, needs, run, succeeds, written

import bitlayout as bl
from bitlayout.schema.access import Access

CHIP = """
layouts:
  UART6.CR:
    width: 32
    reset: 0x2100
    fields:
      EN: {at: 0}
      MODE: {at: 3:1, enum: {FAST: 5}, label_descriptions: {FAST: Twice the rate}}
      BUSY: {at: 4, access: ro}
      DONE: {at: 8, access: w1c}
      ARMED: {at: 9, access: w0c}
      KICK: {at: 13:12, access: wo}
      TRIM: {at: 19:16, type: int}
      LEVEL: {at: 23:20, write_constraint: {max: 9}}
  status: {width: 8, fields: {READY: {access: ro}}}
  command: {width: 16, fields: {GO: {width: 16, access: wo, write_constraint: {min: 1}}}}
  fifo: {width: 32, fields: {DATA: {width: 8, read_effect: true}}}
  alias: {width: 32, fields: {DIV: {width: 8}}}
  counter: {width: 32, fields: {COUNT: {width: 8, access: wc}, ON: {}}}
  timer: {width: 64, access_width: 32, fields: {TICKS: {width: 40}}}
  clock: {width: 8, fields: {DIV: {width: 4, write_constraint: {min: 2}}, RUN: {}}}
  locked: {width: 8, fields: {KEY: {width: 4, access: wo, write_constraint: 5}, RUN: {}}}
  odd: {fields: {X: {width: 24}}}
map:
  - {name: UART6.CR, address: 0x6000, layout: UART6.CR}
  - {name: UART1.CR, address: 0x1010, layout: UART6.CR}
  - {name: UART1.SR, address: 0x1015, layout: status}
  - {name: UART1.CMD, address: 0x1016, layout: command}
  - {name: UART1.DR, address: 0x1018, layout: fifo}
  - {name: UART1.DLL, address: 0x1018, layout: alias}
  - {name: UART1.CNT, address: 0x101c, layout: counter}
  - {name: UART1.TIME, address: 0x1020, layout: timer}
  - {name: UART1.ODD, address: 0x1028, layout: odd}
  - {name: UART1.CLK, address: 0x102c, layout: clock}
  - {name: UART1.LOCK, address: 0x102d, layout: locked}
groups:
  UART1: {description: The first port, address: 0x1000, interrupts: {UART1: 37, SHARED: 5}}
  UART6: {interrupts: {SHARED: 5}}
"""
# Every read gives all ones but bit 0. Worked out by hand from the accesses above.
ACCESSES = """\
r4 1010
w4 1010 ffffeeff
r4 1010
w4 1010 fffeeffa
w4 1010 2201
w4 1010 100
r1 1015
w2 1016 beef
r4 1020
r4 1024
w4 1020 23456789
w4 1024 ffffff01
r1 102c
w1 102c ee
1000 6000 37 5
"""
C_DRIVER = """
#include <stdio.h>
static unsigned long long fake_read(int size, unsigned long long at)
{ printf("r%d %llx\\n", size, at); return ~1ull; }
#define BITLAYOUT_READ(TYPE, AT) ((TYPE)fake_read(sizeof(TYPE), AT))
#define BITLAYOUT_WRITE(TYPE, AT, VALUE) fake_write(sizeof(TYPE), AT, VALUE)
static void fake_write(int size, unsigned long long at, unsigned long long value)
{ printf("w%d %llx %llx\\n", size, at, value); }
#include "chip.h"
#ifdef __cplusplus
static_assert(UART1_CR_with_EN(0, 1) == 1 && UART1_CR_MODE_of(10) == 5, "");
static_assert(UART1_CR_TRIM_of(UART1_CR_with_TRIM(0, -2)) == -2 && alias_with_DIV(0, 3) == 3, "");
#endif
int main(void)
{
    UART1_CR_modify(EN, 1);
    UART1_CR_modify(MODE, UART1_CR_MODE_FAST, DONE, 1, TRIM, -2);
    UART1_CR_write(EN, 1);
    UART1_CR_write(UART1_CR_DONE_MASK);
    if (UART1_SR_READY_of(UART1_SR_read())) return 1;
    UART1_CMD_write(GO, 0xBEEF);
    UART1_TIME_modify(TICKS, 0x123456789);
    UART1_CLK_modify(RUN, 0);
    printf("%x %x %d %d\\n", (int)UART1_BASE, (int)UART6_BASE, UART1_IRQ, SHARED_IRQ);
}
"""
RUST_DRIVER = """
mod chip;
use chip::{bus::Bus, *};
struct Fake;
impl Bus for Fake {
    fn read(&self, at: u64, size: usize) -> u64 { println!("r{size} {at:x}"); (u64::MAX >> (64 - 8 * size)) - 1 }
    fn write(&self, at: u64, size: usize, value: u64) { println!("w{size} {at:x} {value:x}"); }
}
bus::memory!(Memory);
fn main() -> Result<(), Error> {
    UART1_CR.modify(&Fake, |r| r.set_en(true));
    UART1_CR.modify(&Fake, |r| { r.set_mode(Uart1Cr::MODE_FAST)?; r.set_done(true); r.set_trim(-2) })?;
    assert_eq!(UART1_CR.write(&Fake, |r| r.set_level(10)), Err(Error::Value));
    UART1_CR.write(&Fake, |r| r.set_en(true));
    UART1_CR.write_exactly(&Fake, Uart1Cr::from_bits(0x100));
    assert!(!UART1_SR.read(&Fake).ready());
    UART1_CMD.write(&Fake, |r| r.set_go(0xBEEF))?;
    UART1_TIME.modify(&Fake, |r| { r.set_ticks(0x123456789)?; Ok(()) })?;
    UART1_CLK.modify(&Fake, |r| r.set_run(false));
    println!("{UART1_BASE:x} {UART6_BASE:x} {UART1_IRQ} {SHARED_IRQ}");

    let mut words = [0x100u32];
    let memory = unsafe { Memory::at((words.as_mut_ptr() as usize).wrapping_sub(0x1010)) };
    UART1_CR.modify(&memory, |r| r.set_en(true));
    assert_eq!(words, [0x2201]);
    Ok(())
}
"""
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Werror", "-pedantic"]


@pytest.fixture
def export(tmp_path):
    def export(kind, name, selection="", text=CHIP):
        source = written(tmp_path, "chip.yaml", text)
        result = run("export", f"{source}{selection}", "--to", kind, "-o", tmp_path / name)
        assert result.exit_code == 0, result.stderr
        return (tmp_path / name).read_text()

    return export


@pytest.mark.parametrize(
    "compiler",
    [
        pytest.param(["gcc", "-std=c11", "-xc"], marks=needs("gcc")),
        pytest.param(["g++", "-std=c++17", "-xc++"], marks=needs("g++")),
        pytest.param(["clang", "-std=c11", "-xc"], marks=needs("clang")),
    ],
)
def test_the_accesses_of_a_c_driver(compiler, export, tmp_path):
    export("c", "chip.h")
    succeeds(*compiler, *STRICT, written(tmp_path, "driver", C_DRIVER), "-o", tmp_path / "a")
    assert succeeds(tmp_path / "a") == ACCESSES


@needs("rustc")
def test_the_accesses_of_a_rust_driver(export, tmp_path):
    export("rust", "chip.rs")
    main = written(tmp_path, "main.rs", RUST_DRIVER)
    succeeds("rustc", "--edition", "2021", "-Dwarnings", main, "-o", tmp_path / "a")
    assert succeeds(tmp_path / "a") == ACCESSES


HARMFUL = {
    "UART1_CR_modify(BUSY, 1)": "UART1_CR.modify(bus, |r| r.set_busy(true))",
    "UART1_SR_write(1)": "UART1_SR.write(bus, |_| ())",
    "UART1_CMD_read()": "UART1_CMD.read(bus)",
    "UART1_CMD_modify(GO, 1)": "UART1_CMD.modify(bus, |_| ())",
    "UART1_DR_modify(DATA, 1)": "UART1_DR.modify(bus, |_| ())",
    "UART1_DLL_modify(DIV, 1)": "UART1_DLL.modify(bus, |_| ())",
    "UART1_CNT_modify(ON, 1)": "UART1_CNT.modify(bus, |_| ())",
    "UART1_CLK_write(RUN, 1)": "UART1_CLK.write(bus, |r| r.set_run(true))",
    "UART1_LOCK_modify(RUN, 1)": "UART1_LOCK.modify(bus, |r| r.set_run(true))",
    "UART1_ODD_read()": "UART1_ODD.read(bus)",
    "UART1_CR_modify(1)": "UART1_CR.modify(bus, |_| 1)",
}


def lines_with_errors(*command, folder):
    errors = subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr
    return {int(line) for line in re.findall(r"\ba\.(?:c|rs):(\d+):\d+: (?:error|note)", errors)}


@needs("gcc")
def test_what_would_harm_does_not_compile_in_c(export, tmp_path):
    export("c", "chip.h")
    calls = "".join(f"{call};\n" for call in HARMFUL)
    written(tmp_path, "a.c", f'#include "chip.h"\nvoid f(void) {{ UART1_CR_read();\n{calls}}}')
    found = lines_with_errors("gcc", *STRICT, "-c", "a.c", folder=tmp_path)
    assert found == set(range(3, 3 + len(HARMFUL)))


@needs("rustc")
def test_what_would_harm_does_not_compile_in_rust(export, tmp_path):
    export("rust", "chip.rs")
    calls = "".join(f"{call};\n" for call in HARMFUL.values())
    written(tmp_path, "a.rs", f"mod chip; use chip::*;\nfn f(bus: &impl bus::Bus) {{ UART1_CR.read(bus);\n{calls}}}")  # fmt: skip
    flags = "--edition=2021", "--crate-type=lib", "--error-format=short"
    found = lines_with_errors("rustc", *flags, "a.rs", folder=tmp_path)
    assert found == set(range(3, 3 + len(HARMFUL)))


def test_a_selection_knows_its_neighbours_and_its_base(export):
    header = export("c", "chip.h", ":0x101c,UART1.DLL")
    assert "no modify, since reading changes UART1.DR" in header
    assert "#define UART1_BASE UINT32_C(0x1000)" in header


@needs("gcc")
def test_each_access_is_one_volatile_load_or_store(export, tmp_path):
    export("c", "chip.h")
    body = "void f(void) { UART1_CR_modify(EN, 1, MODE, 2); while (!UART1_SR_READY_of(UART1_SR_read())) {} }"
    written(tmp_path, "a.c", f'#include "chip.h"\n{body}')
    succeeds("gcc", "-O2", "-c", "-fdump-tree-optimized=tree", "a.c", cwd=tmp_path)
    accesses = re.findall(r"^  (.)\S* ?.*=\{v\}", (tmp_path / "tree").read_text(), re.MULTILINE)
    assert accesses == ["_", "M", "_"]


@needs("gcc")
def test_a_patch_to_one_port_leaves_the_others_driver_alone(export, tmp_path):
    export("c", "chip.h", text=CHIP + "patch: {UART6.CR.EN: {at: 5}}")
    check = '_Static_assert(UART1_CR_with_EN(0, 1) == 1 && UART6_CR_with_EN(0, 1) == 32, "");'
    succeeds("gcc", "-fsyntax-only", written(tmp_path, "a.c", f'#include "chip.h"\n{check}'))


@needs("gcc")
@pytest.mark.parametrize("name", ["RESET", "EN_MASK", "LEVEL_SHIFT", "MODE_FAST"])
def test_a_vendors_macro_of_the_same_name_is_an_error_that_names_the_flag(name, export, tmp_path):
    export("c", "chip.h")
    unit = written(tmp_path, "a.c", f'#define UART1_CR_{name} (1u << 7)\n#include "chip.h"\n')
    result = subprocess.run(["gcc", "-fsyntax-only", unit], capture_output=True, text=True)
    assert (result.returncode, "--prefix" in result.stderr) == (1, True)


@pytest.mark.parametrize("kind", ["c", "rust", "systemverilog", "python"])
def test_descriptions_and_interrupts_are_kept(kind, export):
    text = export(kind, "out")
    assert [
        words for words in ("Twice the rate", "The first port", "37") if words not in text
    ] == []


def test_systemverilog_has_access_masks(export):
    text = export("systemverilog", "chip.sv")
    assert dict(re.findall(r"UART1_CR_(\w+)_MASK = 32'h(\w+);", text)) == {
        "READ": "ff031f",
        "WRITE": "ff330f",
        "W1C": "100",
        "W0C": "200",
    }


def test_a_can_message_is_no_register():
    header = run("export", ROOT / "tests/samples/bus.dbc", "--to", "c").stdout
    assert ("ENGINE_get_" in header, "ENGINE_read" in header) == (True, False)


# Facts from the STM32F405's reference manual.
STM32 = """
layouts:
  USART6.SR: {width: 32, fields: {TC: {at: 6, access: w0c}, TXE: {at: 7, access: ro}}}
  USART6.DR: {width: 32, fields: {DR: {at: 8:0, read_effect: true}}}
  USART6.CR1: {width: 32, fields: {RE: {at: 2}, TE: {at: 3}, UE: {at: 13}}}
map:
  - {name: USART1.SR, address: 0x40011000, layout: USART6.SR}
  - {name: USART1.DR, address: 0x40011004, layout: USART6.DR}
  - {name: USART1.CR1, address: 0x4001100c, layout: USART6.CR1}
  - {name: USART6.CR1, address: 0x4001140c, layout: USART6.CR1}
"""
FIRMWARE = """
#include "chip.h"
static void put(char letter)
{
    while (!USART1_SR_TXE_of(USART1_SR_read())) {}
    USART1_DR_write(DR, letter);
}
void reset(void)
{
    USART1_CR1_write(TE, 1);
    USART1_CR1_modify(UE, 1);
    put(USART1_CR1_read() == 0x2008 ? 'o' : '?');
    put('k');
    *(volatile uint32_t *)0xE000ED0C = 0x05FA0004; /* A reset, which ends QEMU. */
    for (;;) {}
}
__attribute__((section(".vectors"), used)) void *const vectors[] = {(void *)0x20004000, reset};
"""
LINKER_SCRIPT = "SECTIONS { . = 0x08000000; .text : { KEEP(*(.vectors)) *(.text*) } }"
QEMU = "qemu-system-arm -M netduinoplus2 -kernel a.elf -display none -monitor none -no-reboot"


@needs("arm-none-eabi-gcc")
@needs("qemu-system-arm")
@pytest.mark.parametrize("level", ["-O0", "-Os"])
def test_firmware_runs_on_qemu(level, export, tmp_path):
    export("c", "chip.h", ":USART1", STM32)
    written(tmp_path, "a.c", FIRMWARE)
    written(tmp_path, "a.ld", LINKER_SCRIPT)
    flags = [level, "-mcpu=cortex-m4", "-ffreestanding", "-nostdlib", "-T", "a.ld"]
    succeeds("arm-none-eabi-gcc", *flags, "a.c", "-o", "a.elf", cwd=tmp_path)
    succeeds(*QEMU.split(), "-serial", "file:serial", cwd=tmp_path, timeout=60)
    assert (tmp_path / "serial").read_text() == "ok"


class RecordingBus:
    def __init__(self, reading):
        self.reading, self.written = reading, []

    def read(self, address, size):
        return self.reading

    def write(self, address, size, value):
        self.written.append(value)


def random_register(rng):
    fields = {"A": {"width": 3}}
    for name in "BCDEF":
        fields[name] = {
            "width": 2,
            "skip": rng.randrange(4),
            "access": rng.choice(get_args(Access)),
        }
        if fields[name]["access"] == "wo" and rng.random() < 0.5:
            fields[name]["side_effect"] = rng.choice(["w1c", "w0s"])
    if rng.random() < 0.5:
        return {"width": 32, "reset": rng.getrandbits(32), "fields": fields}
    fields["B"][rng.choice(["const", "default"])] = 2
    return {"width": 32, "fields": fields}


@needs("gcc")
def test_c_writes_what_a_device_writes_and_refuses_what_it_refuses(export, tmp_path):
    rng = random.Random(5)
    layouts = {f"P.R{i}": random_register(rng) for i in range(150)}
    places = [{"name": name, "address": 4 * i, "layout": name} for i, name in enumerate(layouts)]
    document = {"layouts": layouts, "map": places}
    header, bus = export("c", "chip.h", text=json.dumps(document)), RecordingBus(0x9E3779B9)
    device, calls = bl.Device(bl.load(document, check="none"), bus), []
    for name, verb in product(layouts, ["write", "modify"]):
        function = f"{name.replace('.', '_')}_{verb}"
        try:
            getattr(device[name], verb)(A=5)
            calls.append(f"{function}(A, 5);")
        except bl.EncodeError:
            assert f"{function}(" not in header
    program = f"""#include <stdio.h>
    #define BITLAYOUT_READ(TYPE, AT) {bus.reading}u
    #define BITLAYOUT_WRITE(TYPE, AT, VALUE) printf("%u ", VALUE)
    #include "chip.h"
    int main(void) {{ {"".join(calls)} }}"""
    succeeds("gcc", written(tmp_path, "a.c", program), "-o", tmp_path / "a")
    assert 160 < len(calls) < 300
    assert list(map(int, succeeds(tmp_path / "a").split())) == bus.written
