"""The `bl` commands on Cortex-M firmware, through QEMU's model of an STM32F405."""

import subprocess

import pytest
from support import needs, run, succeeds, written

pytestmark = [needs("gdb-multiarch"), needs("qemu-system-arm"), needs("arm-none-eabi-gcc")]

CHIP = """
layouts:
  data: {width: 32, fields: {DR: {at: 8:0, read_effect: true}}}
  control: {width: 32, fields: {RE: {at: 2}, TE: {at: 3}, UE: {at: 13}}}
map:
  - {name: USART1.DR, address: 0x40011004, layout: data}
  - {name: USART1.CR1, address: 0x4001100c, layout: control}
"""
FIRMWARE = """
void stop(void) {}
void reset(void) { *(volatile unsigned *) 0x4001100c = 8; for (;;) stop(); }
__attribute__((section(".vectors"))) void *const vectors[] = {(void *) 0x20004000, reset};
"""
LINKER_SCRIPT = "SECTIONS { . = 0x08000000; .text : { KEEP(*(.vectors)) *(.text*) } }"
QEMU = "qemu-system-arm -M netduinoplus2 -kernel a.elf -display none -serial null -monitor none"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firmware")
    for name, content in {"chip.yaml": CHIP, "a.c": FIRMWARE, "a.ld": LINKER_SCRIPT}.items():
        written(folder, name, content)
    flags = ["-g", "-mcpu=cortex-m4", "-nostdlib", "-T", "a.ld"]
    succeeds("arm-none-eabi-gcc", *flags, "a.c", "-o", "a.elf", cwd=folder)
    steps = [
        run("gdb").stdout.strip(),
        f"target remote | {QEMU} -S -gdb stdio",
        "break stop",
        "continue",
        "bl load chip.yaml",
        "bl USART1",
        "set $r0 = 0xe000ed00",
        "bl control $r0",
        "bl set USART1.CR1 RE=0",
        "maintenance packet Qqemu.PhyMemMode:1",
        "bl set USART1.CR1 UE=1",
        "monitor xp /1xw 0x4001100c",
        "kill",
    ]
    arguments = [word for step in steps for word in ("-ex", step)]
    command = ["gdb-multiarch", "-nx", "-batch", "a.elf", *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    return folder, result.stdout + result.stderr


def test_a_peripheral_is_read(session):
    _, output = session
    assert "USART1.CR1 @ 0x4001100c = 0x00000008" in output
    assert "USART1.DR @ 0x40011004 is not read" in output


def test_an_address_whose_top_bit_is_set(session):
    _, output = session
    assert "control @ 0xe000ed00 = 0x410fc24" in output  # A Cortex-M4's CPUID.


def test_a_write_that_qemu_may_drop_is_warned_of(session):
    _, output = session
    assert output.count("warning: QEMU may drop") == 1


def test_a_write_arrives_and_qemus_own_dump_is_read(session):
    folder, output = session
    decoded = run("dump", folder / "chip.yaml", "-", stdin=output).stdout
    assert decoded.startswith("USART1.CR1 @ 0x4001100c = 0x00002008\n")
