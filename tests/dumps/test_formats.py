"""Each tool's form of the same 22 bytes. The samples follow the tools' own output or source."""

import random
import subprocess
import tracemalloc
from contextlib import suppress

import pytest
from support import needs

from bitlayout import DecodeError
from bitlayout.dumps.logs import MOST_REPEATED, words_in
from bitlayout.dumps.memory import Memory, Words

# The second row's characters look like hex words.
DATA = b"\x05\x00\x00\x00\x00A\x00\x80\xef\xbe\xad\xde 12 1234"
WORDS = "00000005 80004100 deadbeef 20323120"
HALVES = "0005 0000 4100 8000 beef dead 3120 2032"
BYTES = "05 00 00 00 00 41 00 80 ef be ad de 20 31 32 20"
TEXT = ".....A...... 12 "
PAD = " " * 27

SAMPLES = {
    "openocd": f"0x00001000: {WORDS} \n0x00001010: 34333231 \n",
    "openocd over telnet": f"> mdw 0x1000 5\r\n\x000x00001000: {WORDS} \r\n> \b\b  \b\b0x00001010: 34333231 \r\n\r> ",
    "gdb": "0x1000 <ns::X<int>::v>:\t0x00000005\t0x80004100\t0xdeadbeef\t0x20323120\n\x1b[34m0x1010\x1b[m <\x1b[33mv+16\x1b[m>:\t0x34333231\n",
    "gdb, pasted": "0x1000 <v>:     0x00000005      0x80004100      0xdeadbeef      0x20323120\n0x1010 <v+16>:  0x34333231",
    "j-link bytes": f"J-Link>mem 1000 14\n00001000 = {BYTES[:23].upper()}  {BYTES[24:].upper()}  {TEXT}\n00001010 = 31 32 33 34{PAD}1234\n",
    "u-boot": f"=> md 1000 5\n00001000: {WORDS}  {TEXT}\n00001010: 34333231{PAD}  1234\n",
    "u-boot, older": f"00001000: {WORDS}    {TEXT}\n00001010: 34333231    1234\n",
    "u-boot halves": f"00001000: {HALVES}  {TEXT}\n00001010: 3231 3433{PAD}1234\n",
    "u-boot bytes": f"00001000: {BYTES}  {TEXT}\n00001010: 31 32{PAD}12\n00001012: 33 34{PAD}34\n",
    "u-boot quads": f"00001000: 8000410000000005 20323120deadbeef  {TEXT}\n00001010: 0000000034333231{PAD}1234....\n",
    "pyocd": f"pyocd> rw 0x1000 20\n00001000:  {WORDS}    |......A..... 21 |\n00001010:  34333231 {PAD}   |4321|\n",
    "pyocd without bars": f"00001000:  {HALVES}    ....A.......1  2\n00001010:  3231 3433 {PAD}2143\n",
    "pyocd bytes": f"00001000:  05 00 00 00  00 41 00 80  ef be ad de  20 31 32 20    |{TEXT}|\n00001010:  31 32 33 34  {PAD}|1234|\n",
    "qemu": "(qemu) xp /5xw 0x1000\r\n0000000000001000: 0x00000005 0x80004100 0xdeadbeef 0x20323120\r\n0000000000001010: 0x34333231\r\n",
    "linux": f"[    1.250000] nvme 0000:01:00.0: regs: 00001000: {BYTES}  {TEXT}\n[    1.250001] nvme 0000:01:00.0: regs: 00001010: 31 32 33 34{PAD}1234\n",
    "linux halves": f"<7>[ 1.25] 00001000: {HALVES}\n<7>[ 1.25] e100: 00001010: 3231 3433\n",
    "linux journal": f"Mar 03 10:00:01 box kernel: ring:0000000000001000: {WORDS}\nMar 03 10:00:01 box kernel: ring:0000000000001010: 34333231\n",
    "with times": f"12:00:01.250 0x00001000: {WORDS}\n[12:00:02] 0x00001010: 34333231\n",
}  # fmt: skip


def read(text, address_bytes=1):
    warnings = []
    lines = text.splitlines(keepends=True)
    memory = Memory(words_in(lines, address_bytes, lambda *warning: warnings.append(warning)))
    return memory, warnings


@pytest.mark.parametrize("tool", SAMPLES)
def test_each_tools_form(tool):
    memory, warnings = read(SAMPLES[tool])
    assert (memory.read(0x1000, len(DATA), "little"), warnings) == (DATA, [])
    assert memory.extent() == range(0x1000, 0x1018 if "quads" in tool else 0x1014)


@needs("xxd")
@needs("hexdump")
@pytest.mark.parametrize(
    "command",
    ["xxd", "xxd -a", "xxd -u", "xxd -g1", "xxd -g4", "xxd -g8", "xxd -g0", "xxd -e", "xxd -e -g2", "xxd -c 6", "xxd -c 32", "hexdump -C", "hexdump -Cv"],
)  # fmt: skip
def test_real_hex_dumpers(command):
    draw = random.Random(command)
    for tail in range(1, 18):
        alphabet = draw.choice([bytes(range(256)), b"0123abcd ", b"1 |.\0"])
        data = b"Hello" + bytes(draw.choices(alphabet, k=27)) + bytes(draw.choice([0, 80]))
        data += bytes(draw.choices(alphabet, k=tail))
        text = subprocess.run(command.split(), input=data, capture_output=True).stdout.decode()
        memory, warnings = read(text)
        assert (memory.read(0, len(data), "little"), warnings) == (data, []), text
        assert memory.extent() == range(len(data)), text


def test_numbers_take_the_layouts_order_but_bytes_keep_theirs():
    numbers, _ = read("0x0: 01020304 05060708")
    assert (numbers.read(1, 4, "big"), numbers.read(1, 4, "little")) == (b"\2\3\4\5", b"\3\2\1\x08")
    listed, _ = read("00000000: 4142 4344  ABCD")
    assert listed.read(0, 4, "big") == listed.read(0, 4, "little") == b"ABCD"


@pytest.mark.parametrize(
    ("above", "address", "words", "data", "is_warned"),
    [
        ("", 0, "0102 0304", b"\1\2\3\4", True),
        ("", 0, "0101 0303", b"\1\1\3\3", False),
        ("$ xxd regs.bin", 0, "0102 0304", b"\1\2\3\4", False),
        ("$ xxd a.bin\n$ dmesg -t", 0, "0102 0304", b"\2\1\4\3", False),
        ("$ journalctl -k -o cat", 0, "01020304", b"\4\3\2\1", False),
        ("", 0x1000, "01020304", b"\4\3\2\1", True),
        ("", 0x1000000, "01020304", b"\4\3\2\1", False),
        ("", 0x1000, "0102 0304", b"\1\2\3\4", True),
        ("", 0, "01020304", b"\4\3\2\1", True),
        ("=> md.w 1000 2", 0x1000, "0102 0304", b"\2\1\4\3", False),
        ("$ xxd -g4 regs.bin", 0, "01020304", b"\1\2\3\4", False),
        ("$ xxd -e regs.bin", 0, "01020304", b"\4\3\2\1", False),
    ],
)
def test_xxd_or_a_targets_words_when_no_character_tells(above, address, words, data, is_warned):
    memory, warnings = read(f"{above}\n{address:08x}: {words}{PAD}....\n")
    assert (memory.read(address, 4, "little"), bool(warnings)) == (data, is_warned)


@pytest.mark.parametrize("time", ["", "[12:00:01] ", "[2026-03-03 12:00:01.250] "])
@pytest.mark.parametrize("gap", [" ", PAD])
def test_xxd_in_a_terminals_log_or_with_its_spaces_squeezed(time, gap):
    dots = f"{time}00000000: 0102 0304{gap}....\n"
    memory, warnings = read(f"{time}$ xxd a.bin\n{dots}")
    assert (memory.read(0, 4, "little"), warnings) == (b"\1\2\3\4", [])
    assert "xxd" in read(dots)[1][0][1]
    memory, warnings = read(f"{time}00000000: 5758 595a{gap}WXYZ\n")
    assert (memory.read(0, 4, "little"), warnings) == (b"WXYZ", [])


@pytest.mark.parametrize("time", ["[    1.250000]", "[  +0.000012]", "[Tue Mar  3 12:00:01 2026]"])
def test_the_kernels_time_shows_that_groups_are_words(time):
    memory, warnings = read(f"{time} 00000000: 0102 0304{PAD}....\n")
    assert (memory.read(0, 4, "little"), warnings) == (b"\2\1\4\3", [])


PCI = "00:1f.2 SATA controller: Some Maker\n\tCapabilities: [40] Power\n00: 86 80 57 0d\n"
I2C_BYTES = "     0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f    0123456789abcdef\n"
I2C_WORDS = "     0,8  1,9  2,a  3,b  4,c  5,d  6,e  7,f\n00:      9f39 e803 XXXX 985d      \n"


def test_lspci():
    memory, warnings = read(PCI + "100: 01 00\n")
    assert (memory.read(0, 4, "little"), memory.read(0x100, 2, "little")) == (
        b"\x86\x80W\r",
        b"\1\0",
    )
    assert warnings == []
    with pytest.raises(DecodeError, match=r"lspci -x -s 00:1f\.2"):
        read(PCI + "\n" + PCI.replace("1f.2", "1f.3"))


def test_i2cdump_of_a_range_with_a_failed_read():
    detect = "50: 50 -- -- UU -- -- \n"
    text = detect + I2C_BYTES + f"10:       31 32 XX 07{' ' * 36}12X?          \n"
    memory, warnings = read(text)
    assert [memory.read(at, 1, "big") for at in range(0x11, 0x17)] == [None, b"1", b"2", None, b"\7", None]  # fmt: skip
    assert (len(memory), [number for number, _ in warnings]) == (3, [3])
    memory, warnings = read(text, address_bytes=2)
    assert (len(memory), "mode w" in warnings[0][1]) == (0, True)


@pytest.mark.parametrize("unit", [1, 2])
def test_i2cdump_has_a_word_for_each_register(unit):
    memory, _ = read(I2C_WORDS, unit)
    found = [memory.read(register * unit, 2, "big") for register in range(5)]
    assert found == [None, b"\x39\x9f", b"\x03\xe8", None, b"\x5d\x98"]
    assert (memory.read(unit, 1, "big"), len(memory), memory.noun) == (b"\x39", 3, "word")


@pytest.mark.parametrize(
    "text",
    [
        "0x0004: 0001 0002\n0x0006: 0003\n",  # The target's addresses count 16-bit words.
        "0x0004: 0001 0002 0003\n",
        "0x0008: 0001 0002\n0x000c: 0003\n",  # These count bytes.
        "00000008  00 01 00 02 00 03  |......|\n",
    ],
)
def test_addresses_that_hold_two_bytes(text):
    assert read(text, 2)[0].read(8, 6, "big") == b"\0\1\0\2\0\3"


@pytest.mark.parametrize(
    "line",
    [
        "   0x401106 <main()>:\tpush   %rbp",
        "=> 0x401116 <main()+16>:\tadd    %edx,%eax",
        "   0x401116:\tfadd   %st(1),%st",
        "   0x0000000000401107 <+1>:\t48 89 e5\tmov    %rsp,%rbp",
        "   0x8000120 <reset+4>:\tb.n\t0x8000120 <reset+4>",
        "   0x401116 <f+2>:    daa",
        "   0x401116:    add    %edx,%eax",
        "0x00000000:  ea0000b8  b        #0x2e8",
        "20000004:\t4770      \tbx\tlr",
        "Info : JTAG tap: tap/device found: 0x00005c25 (mfg: 0x612)",
        "add: no such command",
    ],
)
def test_other_lines_are_skipped_in_silence(line):
    memory, warnings = read(line + "\n")
    assert (len(memory), warnings) == (0, [])


@pytest.mark.parametrize(
    ("text", "kept", "words"),
    [
        ("0x1000: 00000005 8000\n", 0, "cut short"),
        ("0x1000: 00000005 800\n", 0, "cut short"),
        ("0x1000: 00000005\n0x1004: 8000", 4, "cut short"),
        ("0x1000: 00000005 80g04100 00000001\n", 4, "past its first 4 bytes"),
        ("0x1000:\t0x00000005\tCannot access memory at address 0x1004\n", 4, "past its first"),
        ("0x1000:\tCannot access memory at address 0x1000\n", 0, "no hex words"),
        ("0x1000 <v>:\t10\t20\n", 0, "not hex"),
        ("0x1000:     10000005        12345678\n", 0, "not hex"),
        ("0000000000001000:       4096\n", 0, "not hex"),
        ("00000000  01 02 03 04 05 06 07 08  09 0g 0b  |...........|\n", 9, "past its first"),
        ("00000000: 01000001 01000010  AB\n", 0, "-b"),
        (f"00000000: {HALVES}  {TEXT}\n00000016: {HALVES}  {TEXT}\n", 16, "-d"),
        ("0x10g0: 00000005 80004100\n", 0, "no address"),
        ("Info : 0x1000: 00000005\n", 0, "no address"),
        ("0000000 4241 4320 2044 3231\n", 0, "no address"),
        (f"[ 1.5] (____ptrval____): {BYTES}\n", 0, "no address"),
        ("00: 86 80 5\n", 0, "no row of lspci"),
        ("00000000  01 02  |..|\n*\n", 2, "how far"),
    ],
)
def test_a_line_that_looks_like_memory_is_a_warning(text, kept, words):
    memory, warnings = read(text)
    assert (len(memory.extent()), len(warnings), words in warnings[0][1]) == (kept, 1, True)


def test_a_repeat_does_not_cover_a_line_that_was_lost():
    memory, warnings = read("00000000  00 00  |..|\n*\n00000008  01 0  |..|\n0000000a\n")
    assert (memory.read(8, 1, "big"), len(warnings)) == (None, 2)


def test_repeats_have_a_limit():
    with pytest.raises(DecodeError, match="--address"):
        read(f"00000000  00 00  |..|\n*\n{MOST_REPEATED + 4:08x}\n")


def test_later_readings_win_as_in_a_plain_dictionary():
    draw = random.Random(1)
    for _ in range(200):
        readings = [
            Words(draw.randrange(30), draw.randbytes(draw.randint(1, 12))) for _ in range(6)
        ]
        plain, changed = {}, []
        for words in readings:
            now = dict(enumerate(words.data, words.position))
            changed += [at for at in now if plain.get(at, now[at]) != now[at]]
            plain |= now
        memory = Memory(readings)
        assert (len(memory), memory.changed) == (len(plain), len(changed))
        assert memory.first_changed == min(changed, default=None)
        for at in range(42):
            three = [plain.get(at + step) for step in range(3)]
            assert memory.read(at, 3, "big") == (None if None in three else bytes(three))


def test_a_dump_is_held_as_its_bytes():
    size = 1 << 17
    lines = (f"{at:#010x}: {WORDS} {WORDS}\n" for at in range(0, size, 32))
    tracemalloc.start()
    memory = Memory(words_in(lines))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(memory), peak < 4 * size) == (size // 4, True)


@pytest.mark.parametrize("start", ["00: 12", "0x1: 00", "0x1:\t", "00000000: 12", "0x1 <", ""])
@pytest.mark.parametrize("filler", [" ", "ab", "12  ", ">:x", "["])
def test_a_long_line_that_is_no_memory(start, filler):
    """A pattern that backtracks would take minutes over this."""
    memory, _ = read(start + filler * 20_000 + "!" * 20 + "\n")
    assert memory.read(0x100, 1, "big") is None


def test_a_damaged_log_gives_memory_or_a_decode_error():
    draw, samples = (
        random.Random(2),
        [*SAMPLES.values(), PCI, I2C_WORDS, "00000000  01  |.|\n*\n00000040\n"],
    )
    pieces = [*"0123456789abcdefXx:*|=<> \t\n\r\0é٣", "  ", "0x", "ffffffff", "\n*\n", "XX"]
    held = 0
    for _ in range(3000):
        text = list(draw.choice(samples) + "\n" + draw.choice(samples))
        for _ in range(draw.randint(1, 6)):
            at = draw.randrange(len(text))
            text[at : at + draw.randint(0, 3)] = [draw.choice(pieces)]
        with suppress(DecodeError):
            memory, _ = read("".join(text), draw.choice([1, 2]))
            held += memory.read(memory.extent().start, 1, "little") is not None
    assert held > 2500
