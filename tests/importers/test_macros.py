"""Registers from macros. Expected bits are read off the definitions, or come from our catalog."""

import shutil
import sys
from pathlib import Path

import pytest
from support import needs, problems, run, warned, written

import bitlayout as bl

pytestmark = [needs("gcc"), pytest.mark.skipif(sys.platform != "linux", reason="needs ELF")]

PCI = Path("/usr/include/linux/pci_regs.h")


def header(folder, definitions, before="", name="regs.h"):
    lines = [f"#define {line.strip()}\n" for line in definitions.strip().splitlines()]
    return written(folder, name, before + "\n" + "".join(lines))


def places(catalog):
    return {
        name: {key: field.at for key, field in catalog[name].schema.fields.items()}
        for name in catalog
    }


def labels(codec, field):
    return dict(codec.schema.fields[field].enum or {})


@pytest.mark.parametrize(
    ("compiler", "name"),
    [("gcc", "r.h"), ("g++", "r.hpp"), ("clang", "r.h"), ("powerpc-linux-gnu-gcc", "r.h")],
)
def test_each_style_of_mask_among_macros_that_are_no_numbers(compiler, name, tmp_path, monkeypatch):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    monkeypatch.setenv("CXX" if "++" in compiler else "CC", compiler)
    monkeypatch.setenv("CFLAGS", "-Wall -Werror -Wfatal-errors")
    definitions = """
        TIM_MODE_DIV_Pos (FIRST + 1)
        TIM_MODE_DIV_Msk (0x7UL << TIM_MODE_DIV_Pos)
        TIM_MODE_GO_Pos 31
        TIM_MODE_GO (1 << TIM_MODE_GO_Pos)
        TIM_LOAD_LOW_SHIFT 4
        TIM_LOAD_LOW_MASK 0xF
        TIM_LOAD_HIGH_SHIFT 8
        TIM_LOAD_HIGH_MASK 0xFF00
        PTE_VALID BIT(0) /* The entry is in use */
        PTE_PAGE_NUMBER GENMASK_ULL(47, 12)
        GRBM__TWO_WORDS__SHIFT 0x2
        GRBM__TWO_WORDS_MASK 0x0000000CL
        NAME "text"
        RATE 1.5
        TYPE unsigned long
        OPEN {
        CALL f(
        UNDEFINED_A (nowhere + 1)
        UNDEFINED_B (nowhere + 2)
        VARIABLE_MASK ((unsigned long)&variable)
        WRONG_CALL BIT(1, 2)
        SQUARE(x) ((x) * (x))
    """
    before = "enum { FIRST = 3 }; extern int variable;"
    catalog = bl.load(header(tmp_path, definitions, before, name))
    assert places(catalog) == {
        "TIM_MODE": {"DIV": "6:4", "GO": 31},
        "TIM_LOAD": {"LOW": "7:4", "HIGH": "15:8"},
        "PTE": {"VALID": 0, "PAGE_NUMBER": "47:12"},
        "GRBM": {"TWO_WORDS": "3:2"},
    }
    assert [catalog[name].schema.width for name in catalog] == [32, 32, 64, 32]
    assert catalog["PTE"].schema.fields["VALID"].description == "The entry is in use"
    is_big = "powerpc" in compiler or sys.byteorder == "big"
    assert catalog["GRBM"].pack(TWO_WORDS=1) == (4).to_bytes(4, "big" if is_big else "little")
    assert warned(catalog, "left out 10 of 22 macros", "-O macros=list")


def test_values_under_a_field_are_labels(tmp_path):
    definitions = """
        CTRL_MODE_MASK GENMASK(5, 4)
        CTRL_MODE_OFF (0 << 4)
        CTRL_MODE_SLOW BIT(4)
        CTRL_MODE_FAST 0x30
        CTRL_MODE_WIDTH 2
        CTRL_GAIN GENMASK(10, 8)
        CTRL_GAIN_LOW 1
        CTRL_GAIN_16 4
        CTRL_SW_Pos 12
        CTRL_SW_Msk (3 << CTRL_SW_Pos)
        CTRL_SW CTRL_SW_Msk
        CTRL_SW_0 (1 << CTRL_SW_Pos)
        CTRL_SW_1 (2 << CTRL_SW_Pos)
        CTRL_SW_PLL 0x2000
        CTRL_TX BIT(0)
        CTRL_TX_IRQ BIT(1)
    """
    catalog = bl.load(header(tmp_path, definitions))
    codec = catalog["CTRL"]
    assert list(codec.schema.fields) == ["TX", "TX_IRQ", "MODE", "GAIN", "SW"]
    assert labels(codec, "MODE") == {"OFF": 0, "SLOW": 1, "FAST": 3}
    assert labels(codec, "GAIN") == {"LOW": 1, "_16": 4}
    assert (labels(codec, "SW"), catalog.warnings) == ({"PLL": 2}, [])


def test_plain_numbers_need_a_prefix_and_the_rest_are_listed(tmp_path):
    definitions = """
        TIMEOUT_MS 16
        IRQ_ALL_MASK 0xff
        UART 0x4000
        UART_LINE 0x04
        UART_LINE_BREAK 0x01
        UART_LINE_BITS 0x06
        UART_LINE_BITS_SEVEN 0x04
        UART_LINE_BOTH 0x03
        UART_LINE_ODD 0x50
        UART_FIFO 0x08
        UART_FIFO_ON 0x01
        UART_FIFO_BASE_MASK (~0xffUL)
        LONE_SHIFT 3
        BAD_FIELD_Pos 3
        BAD_FIELD_Msk 0x30
    """
    catalog = bl.load(header(tmp_path, definitions), macros="list")
    assert places(catalog) == {
        "UART_LINE": {"BREAK": 0, "BITS": "2:1"},
        "UART_FIFO": {"ON": 0, "BASE": "31:8"},
    }
    assert labels(catalog["UART_LINE"], "BITS") == {"SEVEN": 2}
    left = {warning.path: warning.message for warning in catalog.warnings}
    assert set(left) == {
        "TIMEOUT_MS",
        "IRQ_ALL_MASK",
        "UART",
        "UART_LINE_BOTH",
        "UART_LINE_ODD",
    } | {"LONE_SHIFT", "BAD_FIELD_Pos", "BAD_FIELD_Msk"}
    assert "does not start at the shift 3" in left["BAD_FIELD_Msk"]


def test_values_that_look_like_masks_are_no_fields(tmp_path):
    definitions = """
        LCR 3
        LCR_STOP 0x04
        LCR_WLEN5 0x00
        LCR_WLEN6 0x01
        LCR_WLEN7 0x02
        LCR_WLEN8 0x03
        LCR_READ_SLOW 0x00
        LCR_READ_FAST 0x10
        LCR_READ_FASTER 0x20
        LCR_READ_FASTEST 0x30
        LCR_SPEED 0x30
        LCR_SPEED_LOW 0x00
        LCR_SPEED_HIGH 0x10
        LCR_TX_OFF 0x00
        LCR_TX_ON 0x80
        LCR_BREAK_BIT 8
        ADC 0x20
        ADC_GO 0
        ADC_DONE 1
        ADC_IRQ 2
        DDR_ROWS (3 << 2)
        DDR_ROWS_FEW (0 << 2)
        DDR_ROWS_MANY (1 << 2)
    """
    catalog = bl.load(header(tmp_path, definitions), macros="list")
    assert places(catalog) == {"LCR": {"STOP": 2, "SPEED": "5:4", "TX_ON": 7}}
    assert warned(catalog, "LCR_WLEN6", "a value")


@pytest.mark.parametrize(
    "macros",
    [
        "{}_MASK {mask:#x}, {}_LSB {low}",
        "{}_MASK {in_place:#x}, {}_LSB {low}",
        "{}_MASK {mask:#x}, {}_OFFSET {low}",
        "{}_MASK {mask:#x}, {}_START {low}",
        "{}_MASK {mask:#x}, {}_BIT_OFFSET {low}",
        "{}_BIT_WIDTH {width}, {}_BIT_MASK {mask:#x}, {}_BIT_OFFSET {low}",
        "{}_OFFSET {low}, {}_WIDTH {width}",
        "{}_SHIFT {low}, {}_SIZE {width}",
        "{}_LSB {low}, {}_BITS {width}",
        "{}_LSB {low}, {}_MSB {high}",
        "{}_W {width}, {}_M {in_place:#x}, {}_S {low}",
        "{}_MASK {mask:#x}, {}_OFFSET {low:#x}",
        "{} {in_place:#x}, {}_S {low}",
        "{}_gm {in_place:#x}, {}_gp {low}",
        "{} {high}:{low}",
    ],
)
def test_ways_to_say_where_a_field_is(macros, tmp_path):
    lines = []
    for name, low, width in (("MODE", 0, 2), ("DIV", 8, 4), ("SRC", 16, 3)):
        mask = (1 << width) - 1
        numbers = {"low": low, "width": width, "high": low + width - 1, "mask": mask}
        lines += macros.replace("{}", f"TMR_CTRL_{name}").format(**numbers, in_place=mask << low).split(", ")  # fmt: skip
    catalog = bl.load(header(tmp_path, "\n".join(lines)))
    assert catalog["TMR_CTRL"].unpack_dict(b"\x02\x09\x05\0") == {"MODE": 2, "DIV": 9, "SRC": 5}
    assert (labels(catalog["TMR_CTRL"], "DIV"), catalog.warnings) == ({}, [])


@pytest.mark.parametrize(
    "definitions",
    [
        "A_MASK 0x3, A_PLACE 8, B_MASK 0x7, B_PLACE 12",
        "A_MASK 0x3, A_S 1, A_U 0",
        "A_MASK 0x3, A_SHIFT 4, A_WIDTH 3",
        "A_MASK 0xf, A_LSHIFT 8",
        "A_MASK 0xf, A(v) (((v) & CTRL_A_MASK) << 8)",
        "A_MODE 0x0, B_MODE 0x1, C_MODE 0x2, D_MODE 0x4",
        "TX 0x00, RX 0x04, BAUD 0x08",
        "A_OFFSET 4, A_SIZE 8",
        "A_LSB 0x10, A_MSB 0x11",
        "A_SHIFT 2, A_SIZE 4",
        "DEPTH 0x10, LEVELS 16, RESET_VALUE 0x2",
        "SLOW 0x1, FAST 0x2, FASTEST 0x3",
        "SLOW 0x1, FAST 0x2, FASTER 0x3, FASTEST 0x4",
        "MAX_BURST 0x80, NUM_CH 0x4",
        "A_MASK (~0x30u), A_SHIFT 4",
        "A (0 << 4), B (1 << 4), C (2 << 4), D (3 << 4)",
    ],
)
def test_numbers_that_place_no_field(definitions, tmp_path):
    lines = [f"CTRL_{one}" for one in ("EN BIT(31)", *definitions.split(", "))]
    catalog = bl.load(header(tmp_path, "\n".join(["CTRL 0x10", *lines])))
    assert places(catalog) == {"CTRL": {"EN": 31}}


def test_an_offset_in_hex_may_be_a_registers_address(tmp_path):
    path = header(tmp_path, "SPI 0x40\nSPI_EN BIT(31)\nSPI_DATA_MASK 0xff\nSPI_DATA_OFFSET 0x08")
    catalog = bl.load(path)
    assert places(catalog) == {"SPI": {"EN": 31}} and warned(catalog, "may be a shift")


def test_a_doubt_is_told_to_whoever_decodes_its_register(tmp_path):
    path = header(tmp_path, "A_CR_EN BIT(0)\nA_CR_DIV_SHIFT 4\nB_CR_EN BIT(0)\nBUF_SIZE BIT(12)")
    assert list(bl.load(path)) == ["A_CR", "B_CR"]
    assert "A_CR_DIV_SHIFT" in run("decode", f"{path}:A_CR", "1").stderr
    assert run("decode", f"{path}:B_CR", "1").stderr == ""


def test_all_the_modes_of_a_register_are_one_field(tmp_path):
    path = header(tmp_path, "\n".join(["PWR 0x8", *(f"PWR_{'ABCD'[n]} {n:#x}" for n in range(4))]))
    assert bl.load(path)["PWR"].from_int(3).PWR.name == "D"


def test_a_register_that_is_an_lvalue_is_in_the_map(tmp_path):
    definitions = "CLK (*((volatile uint16_t *)(0x4000 + 2)))\nCLK_ON (1 << 3)\nCLK_OK 0x10"
    catalog = bl.load(header(tmp_path, definitions))
    assert places(catalog) == {"CLK": {"ON": 3, "OK": 4}}
    assert [(entry.address, entry.codec.size) for entry in catalog.map] == [(0x4002, 2)]


def test_a_name_that_contradicts_its_mask_is_what_code_uses(tmp_path):
    definitions = """
        U_CR_RE_Pos 2
        U_CR_RE_Msk (1 << U_CR_RE_Pos)
        U_CR_TE_Pos 3
        U_CR_TE_Msk (1 << U_CR_TE_Pos)
        U_CR_TE U_CR_RE_Msk
        U_CR_OLD U_CR_RE_Msk
    """
    catalog = bl.load(header(tmp_path, definitions))
    assert places(catalog) == {"U_CR": {"RE": 2, "TE": 2}} and warned(catalog, "U_CR_TE is 0x4")


def test_pico_sdks_style(tmp_path):
    definitions = """
        PWM_CSR_OFFSET _u(0x00000004)
        PWM_CSR_BITS _u(0x00000007)
        PWM_CSR_RESET _u(0x00000004)
        PWM_CSR_MODE_RESET _u(0x2)
        PWM_CSR_MODE_BITS _u(0x00000006)
        PWM_CSR_MODE_MSB _u(2)
        PWM_CSR_MODE_LSB _u(1)
        PWM_CSR_MODE_ACCESS "WC"
        PWM_CSR_MODE_VALUE_FREE _u(0x0)
        PWM_CSR_MODE_VALUE_RISE _u(0x2)
    """
    catalog = bl.load(header(tmp_path, definitions))
    schema = catalog["PWM_CSR"].schema
    assert (places(catalog), catalog.warnings) == ({"PWM_CSR": {"MODE": "2:1"}}, [])
    assert (schema.reset, schema.fields["MODE"].access) == (4, "w1c")
    assert labels(catalog["PWM_CSR"], "MODE") == {"FREE": 0, "RISE": 2}


def test_esp_idfs_fields_follow_their_register(tmp_path):
    lines = []
    for register, field, mask, low in (("CONF", "DIV", 15, 4), ("IRQ", "DONE_MASK", 1, 9)):
        name = f"LED_{field}"
        lines += [f"LED_{register}_REG(i) (BASE(i) + 4)", f"{name} {mask:#x}"]
        lines += [f"{name}_M ({name}_V << {name}_S)", f"{name}_V {mask:#x}", f"{name}_S {low}"]
    catalog = bl.load(header(tmp_path, "\n".join(lines), '#include "soc/soc.h"'))
    assert places(catalog) == {"LED_CONF": {"DIV": "7:4"}, "LED_IRQ": {"DONE_MASK": 9}}


def test_nvidias_ranges(tmp_path):
    definitions = """
        NV_COPY(a) (0x40 + (a) * 4)
        NV_COPY_KIND 5:4
        NV_COPY_KIND_NEAR (0x00000001)
        NV_COPY_KIND_FAR (0x00000002)
        NV_COPY_LANE(i) ((i) + 8):((i) + 8)
        NV_COPY_LANE__SIZE_1 3
        NV_COPY_KIND_B (0x00000044)
        NV_COPY_KIND_B_V 31:0
        NV_JOB_V1_VALID(i) MW((0+(i)*1):(0+(i)*1))
        NV_JOB_V1_VALID_TRUE 0x00000001
        NV_JOB_V1_GRID_X MW(35:4)
        NV_JOB_V1_BANK_LOW(i) MW((71+(i)*16):(64+(i)*16))
        NV_JOB_V1_BANK_HIGH(i) MW((79+(i)*16):(72+(i)*16))
        NV_JOB_V1_END MW(99:96)
        NV_JOB_V1_TAIL(i) MW((100+(i)):(100+(i)))
        NV_JOB_V2_GRID_X MW(63:0)
        NV_JOB_V2_END MW(99:96)
    """
    catalog = bl.load(header(tmp_path, definitions, '#include "nvtypes.h"'))
    assert list(catalog) == ["NV_COPY", "NV_COPY_KIND_B", "NV_JOB_V1", "NV_JOB_V2"]
    assert catalog["NV_COPY"].pack(KIND="FAR", LANE=[1, 0, 1]) == bytes.fromhex("20050000")
    job = catalog["NV_JOB_V1"].pack(
        VALID=[0, 0, 0, "TRUE"], GRID_X=1 << 31, BANK_HIGH=[1, 2], END=7
    )
    assert job.hex(" ", 4) == "08000000 08000000 00010002 07000000"
    assert warned(catalog, "NV_JOB_V1_TAIL", "how many")


def test_enum_constants_count_as_macros(tmp_path):
    text = """
    enum { DEV_REG_CC = 0x14, DEV_REG_IRQ = 0x18, DEV_REG_IRQ_MASK = 0x1c };
    enum {
        DEV_CC_ENABLE = 1 << 0, /* Starts it, {at once} */
        DEV_CC_READY = 1 << 1,
    #if 0
        DEV_CC_NEVER = 1 << 2,
    #endif
        DEV_CC_STOP_SHIFT = 14,
        DEV_CC_STOP_SOFT = 1 << DEV_CC_STOP_SHIFT,
        DEV_CC_STOP_MASK = 3 << DEV_CC_STOP_SHIFT,
    };
    enum state { DEV_STATE, DEV_STATE_UP, DEV_STATE_DOWN };
    """
    catalog = bl.load(written(tmp_path, "dev.h", text))
    assert places(catalog) == {"DEV_CC": {"ENABLE": 0, "READY": 1, "STOP": "15:14"}}
    assert labels(catalog["DEV_CC"], "STOP") == {"SOFT": 1}
    assert catalog["DEV_CC"].schema.fields["ENABLE"].description == "Starts it, {at once}"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_a_header_in_utf_16_is_named_as_such(encoding, tmp_path):
    wide = written(tmp_path, "wide.h", "#define A_B BIT(1)\n".encode(encoding))
    for path in (wide, written(tmp_path, "outer.h", '#include "wide.h"')):
        assert "wide.h: is UTF-16" in str(problems(path)[0])


def test_a_number_outside_a_field_is_no_label_beside_values_in_place(tmp_path):
    definitions = """
        CAP_WAKE_SHIFT 11
        CAP_WAKE_MASK 0xF800
        CAP_WAKE_D1 0x1000
        CAP_WAKE_CLOCK 0x0008
    """
    assert labels(bl.load(header(tmp_path, definitions))["CAP"], "WAKE") == {"D1": 2}


def test_a_drivers_header_needs_no_kernel(tmp_path):
    before = "#include <linux/bitops.h>\n#include <linux/bitfield.h>\nenum { TOP = BIT(3) };"
    catalog = bl.load(header(tmp_path, "DMA_CFG_BURST GENMASK(TOP, 2)", before))
    assert (places(catalog), catalog.warnings) == ({"DMA_CFG": {"BURST": "8:2"}}, [])


def test_registers_are_found_by_their_prefixes(tmp_path):
    definitions = """
        SPI_CTRL_TX_EN BIT(0)
        SPI_CTRL_RX_EN BIT(1)
        SPI_STATUS_RX_READY BIT(7)
        SPI_XFER_SRC_INC BIT(0)
        SPI_XFER_SRC_SIZE GENMASK(2, 1)
        SPI_INT_MASK 0x18
        SPI_INT_MASK_DONE BIT(2)
    """
    assert places(bl.load(header(tmp_path, definitions))) == {
        "SPI_CTRL": {"TX_EN": 0, "RX_EN": 1},
        "SPI_STATUS": {"RX_READY": 7},
        "SPI_XFER": {"SRC_INC": 0, "SRC_SIZE": "2:1"},
        "SPI_INT_MASK": {"DONE": 2},
    }


def test_a_device_header_gives_a_map_when_asked(tmp_path):
    structs = """#include <stdint.h>
    typedef struct { volatile uint32_t CR; } DMA_Stream_TypeDef;
    typedef struct { volatile uint32_t TIR, LEN; } Box_TypeDef;
    typedef struct { volatile uint32_t CR1; uint32_t RESERVED0[2]; volatile uint16_t DR, SR;
                     volatile uint32_t AFR[2]; Box_TypeDef box[2]; } PORT_TypeDef;"""
    definitions = """
        PORT2_BASE (0xA0000000UL + 0x400)
        PORT1 ((PORT_TypeDef *) 0x40000000UL)
        PORT2 ((PORT_TypeDef *) PORT2_BASE)
        DMA1_Stream0 ((DMA_Stream_TypeDef *) 0x100)
        PORT_CR1_RX_EN_Pos 2
        PORT_CR1_RX_EN_Msk (1UL << PORT_CR1_RX_EN_Pos)
        PORT_CR1_OLD_Msk 0xF
        PORT_SR_BUSY_Msk 0x8000
        PORT_AFRH_PIN8_Msk 0xF
        PORT_TI1R_ID_Msk 0xF0
        PORT_BOX_LEN_BYTES_Msk 0xFF
        DMA_SxCR_EN_Msk 1
    """
    path = header(tmp_path, definitions, structs)
    assert bl.load(path).map == bl.load(path, macros=False).map == bl.load("pci").map
    assert "-O macros=true" in run("check", path).stderr
    assert bl.load(path, macros=False).warnings == []
    catalog = bl.load(path, macros=True)
    found = {e.name: (e.address, e.codec.size, *e.codec.schema.fields) for e in catalog.map}
    assert {name: entry for name, entry in found.items() if not name.startswith("PORT1")} == {
        "PORT2.CR1": (0xA0000400, 4, "RX_EN", "OLD"),
        "PORT2.DR": (0xA000040C, 2, "DR"),
        "PORT2.SR": (0xA000040E, 2, "BUSY"),
        "PORT2.AFR[0]": (0xA0000410, 4, "AFR"),
        "PORT2.AFR[1]": (0xA0000414, 4, "PIN8"),
        "PORT2.box[0].TIR": (0xA0000418, 4, "TIR"),
        "PORT2.box[0].LEN": (0xA000041C, 4, "BYTES"),
        "PORT2.box[1].TIR": (0xA0000420, 4, "ID"),
        "PORT2.box[1].LEN": (0xA0000424, 4, "BYTES"),
        "DMA1_Stream0.CR": (0x100, 4, "EN"),
    }
    assert (catalog["PORT1.CR1"].from_int(4).RX_EN, "PORT_TypeDef" in catalog) == (1, True)


def test_a_command_that_names_no_struct_reads_the_macros(tmp_path):
    path = header(tmp_path, "A_CR_EN BIT(1)", "struct s { char c; };")
    assert run("decode", f"{path}:A_CR", "2", "--format", "json").stdout == '{"EN": 1}\n'
    assert "-O macros=true" in run("list", path).stderr


def test_the_option(tmp_path):
    path = header(tmp_path, "A_B BIT(1)", "#include <stdint.h>")
    assert next(iter(bl.load(path))) == "A"
    assert "A" in run("list", path, "-O", "macros=true").stdout.split()
    assert "no layout" in problems(header(tmp_path, "A_B BIT(1)"), macros="false")[0].message
    with pytest.raises(bl.LayoutError, match="true, false or list"):
        bl.load(path, macros="maybe")


@pytest.mark.skipif(not PCI.exists(), reason="needs Linux's headers")
@pytest.mark.parametrize("through_an_include", [False, True])
def test_linuxs_pci_registers_match_our_catalog(through_an_include, tmp_path):
    path = written(tmp_path, "p.h", "#include <linux/pci_regs.h>") if through_an_include else PCI
    linux, ours = bl.load(path), bl.load("pci")
    command = """io_space IO memory_space MEMORY bus_master MASTER special_cycles SPECIAL
        write_and_invalidate INVALIDATE vga_palette_snoop VGA_PALETTE parity_error_response PARITY
        serr_enable SERR fast_back_to_back FAST_BACK interrupt_disable INTX_DISABLE"""
    status = """interrupt_status INTERRUPT capabilities_list CAP_LIST capable_66mhz 66MHZ
        fast_back_to_back FAST_BACK master_parity_error PARITY devsel_timing DEVSEL
        signaled_target_abort SIG_TARGET_ABORT received_target_abort REC_TARGET_ABORT
        received_master_abort REC_MASTER_ABORT signaled_system_error SIG_SYSTEM_ERROR
        detected_parity_error DETECTED_PARITY"""
    for register, pairs in (("command", command.split()), ("status", status.split())):
        theirs = linux[f"PCI_{register.upper()}"].plan.fields
        for name, macro in zip(pairs[::2], pairs[1::2], strict=True):
            assert theirs[macro].words == ours[register].plan.fields[name].words
    assert labels(linux["PCI_STATUS"], "DEVSEL") == labels(ours["status"], "devsel_timing")


@pytest.mark.parametrize("upper", ["UMASK", "HI_MASK"])
def test_a_shift_that_may_be_another_masks_moves_nothing(tmp_path, upper):
    definitions = f"""
        NS_CFG 0x10
        NS_CFG_LBA_MASK 0xf
        NS_CFG_LBA_{upper} 0x60
        NS_CFG_LBA_SHIFT 1
        NS_CFG_EXT BIT(4)"""
    catalog = bl.load(header(tmp_path, definitions), macros=True)
    assert "LBA" not in places(catalog)["NS_CFG"]
    assert warned(catalog, f"may be the shift of NS_CFG_LBA_{upper}")


@pytest.mark.parametrize("first_shift", [4, 8])
def test_a_field_that_two_registers_define(tmp_path, first_shift):
    def register(name, address, **shifts):
        fields = (f"P_{key}_V 0xF\nP_{key}_S {shift}\n" for key, shift in shifts.items())
        return f"P_{name}_REG {address}\n" + "".join(fields)

    definitions = register("SET", 0, GO=0, DUTY=first_shift) + register("NOW", 4, DUTY=4)
    catalog = bl.load(header(tmp_path, definitions), macros=True)
    kept = {"DUTY": "7:4"} if first_shift == 4 else {}
    assert places(catalog) == {"P_SET": {"GO": "3:0", **kept}, "P_NOW": {"DUTY": "7:4"}}
    assert bool(warned(catalog, "P_SET.P_DUTY", "again")) == (not kept)


def test_a_count_in_decimal_is_no_flag(tmp_path):
    definitions = "D_CTRL 0\nD_CTRL_EN 0x1\nD_CTRL_NUM_CH 8\nD_CTRL_MAX_RETRY 4"
    assert places(bl.load(header(tmp_path, definitions), macros=True)) == {"D_CTRL": {"EN": 0}}


def test_a_mask_that_lacks_the_shift_of_its_neighbours_is_not_at_bit_0(tmp_path):
    catalog = bl.load(header(tmp_path, "R_CFG_A_SHIFT 0\nR_CFG_A_MASK 0x7\nR_CFG_B_SHIFT 4\nR_CFG_B_MASK 0x7\nR_CFG_C_MASK 0x3"))  # fmt: skip
    assert places(catalog) == {"R_CFG": {"A": "2:0", "B": "6:4"}}
    assert warned(catalog, "R_CFG_C_MASK", "shifted down")


def test_a_registers_only_flag_counts_beside_its_masks(tmp_path):
    definitions = "A_CC_EN (1 << 0)\nA_CC_DIV_MASK (7 << 4)"
    assert places(bl.load(header(tmp_path, definitions))) == {"A_CC": {"EN": 0, "DIV": "6:4"}}
