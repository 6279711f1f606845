"""What depends on the browser, or once misled a person: each in Chromium and in Firefox."""

import random

import pytest
from support import run, written
from support.tabs import PHONE, WIDE

import bitlayout as bl

FIFO = {
    "EN": {"at": 0},
    "DREQ_EN": {"at": 3},
    "EMPTY": {"at": 8, "access": "ro"},
    "UNDER": {"at": 10, "access": "w1c"},
    "OVER": {"at": 11, "access": "w1c"},
    "THRESH": {"at": "27:24", "description": "Fill level"},
}
ACCESSES = {
    "plain": {"width": 4},
    "status": {"width": 2, "access": "ro"},
    "clears": {"width": 2, "access": "w1c"},
    "zero_clears": {"width": 2, "access": "w0c"},
    "command": {"width": 3, "access": "wo"},
    "key": {"width": 3, "access": "wo", "const": 5},
    "state": {"width": 2, "enum": {"OFF": 0, "ON": 1}, "write_enum": {"OFF": 2, "ON": 3}},
    "few": {"width": 2, "write_constraint": [1, 2]},
    "inner": {"type": {"fields": {"x": {"width": 2}, "y": {"width": 2, "access": "w1t"}}}},
    "crc": {"width": 8, "checksum": "CRC-8/SMBUS"},
}
LONG = "INTERRUPT_CONTROLLER_{}_SOURCE_IS_PENDING_{}"
NAMES = [LONG.format(*pair) for pair in ("AA", "AB", "BA")] + ["X" * 30 + end for end in "12"]
MACHINES = {f"MACHINE_{i}": i for i in range(200)}
CROWDED = {
    "machine": {"width": 8, "enum": MACHINES, "label_descriptions": dict.fromkeys(MACHINES, "A processor")},
    LONG.format(*"AA"): {"width": 8, "unit": "bytes", "description": "Where the table of sections starts"},
    "table": {"type": "bytes", "size": LONG.format(*"AA"), "seek": LONG.format(*"AA"), "when": "machine > 1"},
}  # fmt: skip
DOCUMENT = {
    "include": ["sensors", "net"],
    "layouts": {
        "fifo": {"width": 32, "reset": 0, "fields": FIFO, "description": "Line Control Register"},
        "accesses": {"reset": 0xB234, "fields": ACCESSES},
        "sticky": {"fields": {"a": {"width": 4}, "count": {"width": 4, "access": "wc"}}},
        "wide": {"fields": {"a": {"width": 32}, "b": {"width": 32}}},
        "descriptor": {"fields": {f"w{i}": {"width": 32} for i in range(16)}},
        "values": {
            "fields": {
                "real": {"type": "float32"},
                "double": {"type": "float64", "unit": "m/s"},
                "huge": {"width": 128},
                "name": {"type": "text", "width": 32},
                "on": {"type": "bool", "width": 8},
                "mode": {"width": 8, "enum": {"FAST": 0, "SLOW": 1}},
                "ip": {"width": 32, "display": "ipv4"},
                "mac": {"type": "bytes", "width": 48, "display": "mac"},
            }
        },
        "arms": {
            "fields": {
                "head": {"type": {"fields": {"tag": {"width": 8}}}},
                **{f"f{i}": {"width": 1} for i in range(24)},
                "rare": {"width": 8, "when": {"head.tag": list(range(3, 40))}},
            }
        },
        "names": {"width": 32, "fields": {name: {"width": 1} for name in NAMES}},
        "span": {"requires": ["a // b < 0"], "fields": {n: {"width": 8, "type": "int"} for n in "ab"}},
        "crowded": {"sequential": True, "fields": CROWDED},
        "wordy": {"description": "Some words. " * 200, "fields": {"x": {"width": 32}}, "reset": 0},
    },
    "groups": {"RAM": {"description": "Control words, a line each"}},
    "streams": {"link": {"framing": "cobs", "packets": {"SAY_HELLO": {"body": "wide"}}}},
    "map": [
        {"name": "ADC.FCS", "address": 0x4004C008, "layout": "fifo"},
        {"name": "ADC." + "A_VERY_LONG_NAME_" * 4, "address": 0x4004C00C, "layout": "wordy"},
        *({"name": f"RAM[{i}]", "address": 0x50000000 + 4 * i, "layout": "wordy"} for i in range(60)),
    ],
}  # fmt: skip
DATABASE = "".join(
    f'BO_ {number} {name}: 8 X\n SG_ S : 0|8@1+ (1,0) [0|0] "" X\n'
    for name, number in {"SPEED": 0xB4, "LKA": 614, "ACC": 0x343, "BLINK": 0x614}.items()
)


@pytest.fixture(scope="module")
def chip(url_of):
    return url_of(DOCUMENT)


@pytest.fixture(scope="module")
def car(url_of, tmp_path_factory):
    path = tmp_path_factory.mktemp("can") / "car.dbc"
    path.write_text(DATABASE)
    return url_of(path)


def row(path, part=""):
    return f'tr[data-field="{path}"] {part}'


def box(path):
    return row(path, ".value")


def found(tab, query):
    tab.paste("#search", query)
    return tab.texts("#results .name")


def test_the_value_to_write_leaves_pending_flags_alone(tab, chip):
    tab.open(chip, "#name=ADC.FCS")
    tab.paste("#value", "0xc01")
    tab.click(row("DREQ_EN", "[type=checkbox]"))
    assert (tab.value("#value"), tab.text(".write b")) == ("0x00000c09", "0x00000009")
    assert "It leaves alone UNDER, OVER." in tab.text(".write")
    tab.click(row("OVER", ".note button"))
    assert tab.text(".write b") == "0x00000809"
    assert "It acts on OVER." in tab.text(".write")
    tab.click(row("EMPTY", "[type=checkbox]"))
    assert tab.text(".write b") == "nothing"
    assert tab.text(row("EMPTY", ".note")).startswith("Read-only")
    # The link tells a flag that was set by hand from one that was pending.
    tab.paste("#value", "0x401")
    tab.click(row("OVER", "[type=checkbox]"))
    tab.open(chip, tab.js("return location.hash"))
    assert tab.text(".write b") == "0x00000801"
    tab.go("layout=sticky&value=0x30")
    assert "count: any write clears it; give it a value too" in tab.text(".write")
    tab.click(row("count", ".note button"))
    assert tab.text(".write b") == "0x30"


def test_the_value_to_write_is_the_codecs(tab, chip):
    codec, rng = bl.load(DOCUMENT)["accesses"], random.Random(0)
    loose = bl.Codec(codec.schema, check="none")
    cases, expected = [], []
    for name in ["plain", "status", "clears", "zero_clears", "command", "few", "state"] * 4:
        read = rng.getrandbits(32)
        choices = ["OFF", "ON"] if name == "state" else range(4)
        old = loose.from_int(read)[name]
        value = rng.choice([one for one in choices if one != getattr(old, "name", old)])
        cases.append([hex(read), box(name), str(value)])
        try:
            expected.append(f"{codec.write_value(read, **{name: value}):#010x}")
        except bl.EncodeError:
            expected.append("nothing")
    tab.open(chip, "#layout=accesses")
    script = """return args.map(([read, box, text]) => {
        for (const [control, typed] of [[$("#value"), read], [$(box), text]]) {
            control.value = typed;
            control.dispatchEvent(new Event("input"));
        }
        return $(".write b").textContent;
    });"""
    assert tab.js(script, *cases) == expected


def test_a_can_id_is_hex_and_has_no_extent(tab, car):
    tab.open(car)
    for query, expected in {"614": ["BLINK"], "0B4": ["SPEED"], "0x344": [], "180": []}.items():
        assert found(tab, query) == expected
    tab.go("name=SPEED")
    for line in (
        "  can0  0B4   [8]  07 00 00 00 31 32 33 34   '....1234'",
        "(1700000000.000001) can0 0B4#0700000031323334",
    ):
        tab.paste("#bytes", line)
        assert tab.value("#value") == "0x3433323100000007"
        tab.paste(box("S"), "0")
    tab.paste("#bytes", "can0 343#0700000031323334")
    assert "has the id 0x343, and this message has 0xb4" in tab.text("#bytes-error")


def test_the_commands_give_an_id_no_extent_either(tmp_path):
    source = written(tmp_path, "car.dbc", DATABASE)
    assert "ACC" in run("show", f"{source}:0x343").stdout
    assert "nothing is at '0x344'" in run("show", f"{source}:0x344").stderr


def test_digits_are_read_as_decimal_and_can_be_taken_as_hex(tab, chip):
    tab.open(chip, "#layout=wide")
    tab.paste("#value", "4000004000010040")
    assert "read as decimal" in tab.text(".box .offer")
    tab.click(".box .offer button")
    assert (tab.value("#value"), tab.texts(".offer")) == ("0x4000004000010040", [])
    tab.paste(box("a"), "12ab")
    tab.click(row("a", ".offer button"))
    assert tab.value(box("a")) == str(0x12AB)
    tab.paste(box("a"), "12")
    assert tab.texts(".offer") == []


@pytest.mark.parametrize("size", [WIDE, PHONE])
def test_a_whole_number_is_in_view(tab, chip, size):
    tab.open(chip, "#layout=values", size)
    for name, text in {"real": "1e-7", "double": "-1.2345678901234567e-300", "huge": "0x" + "f" * 32}.items():  # fmt: skip
        tab.type(box(name), text + "\n")
    assert tab.value(box("real")) == "1.0000000116860974e-7"
    is_cut = "node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 1"
    assert tab.js(f"return $$('.controls :is(.value, .raw)').filter(node => {is_cut}).length") == 0
    tab.paste(box("real"), "-0")
    assert tab.value(row("real", ".raw")) == "0x80000000"


def test_refusals_say_what_is_accepted(tab, chip):
    tab.open(chip, "#layout=ds3231_time")
    for name, text in {"seconds": "80", "day": "45", "minutes": "05", "weekday": "03"}.items():
        tab.paste(box(name), text)
    assert tab.texts("tr .error") == [
        "“80” is out of range; allowed: 0 to 59",
        "“45” is out of range; allowed: 1 to 31",
    ]
    assert tab.value("#bytes") == "00 05 00 03 01 01 00"
    tab.go("layout=values")
    for name, text, words in [
        ("mode", "slow", "is not a label; did you mean “SLOW”?"),
        ("mode", "FSAT", "is not a label; did you mean “FAST”?"),
        ("mode", "bad", "is not a label; choose from FAST, SLOW"),
        ("on", "yes", "is not a bool; allowed: true, false, 0 or 1"),
        ("ip", "localhost", "is not an IPv4 address; write one such as 192.168.0.1"),
        ("mac", "00:11:22", "is not a MAC address; write one such as 02:00:5e:10:00:01"),
        ("real", "1,5", "has a comma; write a decimal point, and no mark for thousands"),
    ]:
        tab.paste(box(name), text)
        assert tab.text(row(name, ".error")) == f"“{text}” {words}"


def test_refused_text_stays_until_it_is_mended(tab, chip):
    tab.open(chip, "#name=ADC.FCS")
    tab.type(box("THRESH"), "16")
    tab.click(row("EN", "[type=checkbox]"))
    tab.click('[data-bit="3"]')
    assert (tab.value(box("THRESH")), tab.value("#value")) == ("16", "0x00000009")
    assert tab.text(".readout .error") == "THRESH “16” is out of range; allowed: 0 to 15"
    assert tab.text(".write b") == "nothing"
    tab.click('[data-bit="25"]')
    assert (tab.value(box("THRESH")), tab.texts(".error")) == ("2", [])
    tab.type(box("THRESH"), "x")
    tab.paste("#value", "0x0")
    assert (tab.value(box("THRESH")), tab.texts(".error")) == ("0", [])


def test_a_search_keeps_the_value_and_slash_searches_again(tab, chip):
    tab.open(chip, "#name=ADC.FCS")
    tab.type("#value", "0x5")
    tab.keys("/fcs thresh\n")
    assert tab.js("return document.activeElement.ariaLabel") == "THRESH"
    assert tab.value("#value") == "0x00000005"
    assert tab.js("return location.hash") == "#name=ADC.FCS&value=0x5"
    tab.keys("/values.name\n")
    assert tab.text("tr.found .name") == "name"
    tab.keys("/spi")
    assert (tab.value("#search"), tab.value(box("name"))) == ("spi", "")
    tab.type(box("name"), "a/b")
    assert tab.value(box("name")) == "a/b"


def test_each_bit_of_a_checksum_flips(tab, chip):
    tab.open(chip, "#layout=sensirion_word&bytes=beef92")
    tab.click('[data-bit="23"]')
    tab.click('[data-bit="21"]')
    assert tab.value("#value") == "0xbeef97"


@pytest.mark.parametrize("size", [WIDE, PHONE])
def test_the_problem_and_the_result_are_in_view(tab, chip, size):
    tab.open(chip, "#layout=ipv4_checked", size)
    tab.paste("#bytes", "4500 0073 0000 4000 4011 0000 c0a8 0001 c0a8 00c7")
    assert "computes to 0xb861" in tab.text(".readout .error")
    assert tab.sees(".readout .error")
    tab.go("layout=descriptor")
    tab.paste(box("w14"), "0xabc")
    assert tab.texts(".readout mark") == ["00000abc"]
    assert tab.sees(".readout mark") and tab.sees(box("w14"))
    tab.go("layout=span&bytes=0102")
    assert tab.text(".breach") == "requires a // b < 0 (a is 1, b is 2)"
    tab.paste(box("a"), "-1")
    assert tab.texts(".breach") == []


LITTLE_DUMPS = [
    "0x00: 34333231\n0x04: 00ff8005",
    "DW0: 0x34333231\r\nDW1: 0x00ff8005\r\n",
    "0x00 34333231\n0x04 00ff8005",
    "(gdb) x/2wx ring\n0x20000000 <ring>:\t0x34333231\t0x00ff8005\n(gdb) ",
    "0x20000000 <ring+8>:\t0x00ff800534333231",
    "0x20000000:\t0x3231\t0x3433\t0x8005\t0x00ff",
    "20000000 = 34333231 00FF8005",
    "[    1.500000] 00000000: 31 32 33 34 05 80 ff 00      1234....",
    "00000000: 3132 3334 0580 ff00                      1234....",
    "00000000: 31323334 0580ff00                    1234....",
    "00000000: 34333231 00ff8005                    1234....",
    "00000000  31 32 33 34 05 80 ff 00                           |1234....|\n00000008",
    "0000   31 32 33 34   1234\n0004   05 80 ff 00   ····",
    "10:00:00.1 IP a > b: UDP\n\t0x0000:  3132 3334 0580 ff00",
]


def test_dumps_are_read_without_their_offsets(tab, chip):
    tab.open(chip, "#layout=wide")
    script = """return args.flatMap(text => ["#value", "#bytes", "#words"].map(id => {
        $(".toolbar button").click();
        $(id).value = text;
        $(id).dispatchEvent(new Event("input"));
        return $(id + "-error").textContent || $(".result b").textContent;
    }));"""
    assert tab.js(script, *LITTLE_DUMPS) == ["0x00ff800534333231"] * 3 * len(LITTLE_DUMPS)
    for text, words in {
        "0x00: 34333231\n0x10: 00ff8005": "does not follow the line before it",
        "0x20000000: 3231 3433 8005 00ff": "may be 16-bit words",
        "0x00: 34333231 00fg8005": "“00fg8005” is not hex",
    }.items():
        tab.paste("#bytes", text)
        assert words in tab.text("#bytes-error")
    tab.go("name=ADC.FCS")
    tab.paste("#value", "0x4004c000:\t0x00000001\t0x00000002\t0x00000c01\t0x00000004")
    assert tab.value("#bytes") == "01 0c 00 00"
    assert tab.text(".box .note") == "The dump has 16 bytes; these are those at 0x4004c008."
    tab.go("layout=ipv4")
    tab.paste(
        "#bytes",
        "\t0x0000:  4500 0073 0000 4000 4011 b861 c0a8 0001  E..s..@.@..a....\n"
        "\t0x0010:  c0a8 00c7 0035 e97c                      .....5.|",
    )
    assert tab.value(box("destination")) == "192.168.0.199"


@pytest.mark.parametrize(
    ("fragment", "size"),
    [("#group=ADC", PHONE), ("#stream=link", PHONE), ("#layout=tcp_option", PHONE), ("#layout=crowded", PHONE), ("#layout=crowded", WIDE)],
)  # fmt: skip
def test_every_column_is_in_view(tab, chip, fragment, size):
    tab.open(chip, fragment, size)
    cells = tab.js("return $$('.list td').map(cell => cell.getBoundingClientRect().toJSON())")
    assert max(cell["right"] for cell in cells) <= size[0]
    assert max(cell["height"] for cell in cells) < 200


def test_a_long_list_of_labels_unfolds(tab, chip):
    tab.open(chip, "#layout=crowded")
    assert "MACHINE_199" not in tab.text("main")
    tab.click('[data-heading="description"] summary')
    tab.click('[data-heading="values"] summary')
    assert "199 = MACHINE_199" in tab.text("main")
    assert "MACHINE_199: A processor" in tab.text("main")


def test_search_takes_names_as_code_spells_them(tab, chip):
    tab.open(chip)
    for query in ("line-control", "ADC_FCS", "ADC->FCS", "0x4004c008UL", "4004C008h"):
        assert found(tab, query)[0] == "ADC.FCS"
    assert found(tab, "ADC_FCS_DREQ_EN") == ["ADC.FCS.DREQ_EN"]
    assert found(tab, "say-hello") == ["link.SAY_HELLO"]
    assert found(tab, "control words") == ["RAM"]


def test_the_tree_shows_the_open_register(tab, chip):
    tab.open(chip)
    tab.type("#search", "RAM[55]\n")
    tab.paste("#search", "")
    assert tab.sees("[aria-current]")
    tab.open(chip, "#name=RAM[55]", PHONE)
    tab.click("#browse")
    assert tab.sees("[aria-current]")


@pytest.mark.parametrize("size", [WIDE, PHONE])
def test_back_and_forward_keep_the_scroll(tab, chip, size):
    tab.open(chip, "#group=RAM", size)
    tab.js("scrollTo(0, 700)")
    tab.go("layout=descriptor")
    tab.js("scrollTo(0, 900)")
    for move, position in (("back", 700), ("forward", 900)):
        tab.travel(f"history.{move}()")
        assert tab.js("return Math.round(scrollY)") == position


def test_long_names_stay_apart_in_the_diagram(tab, chip):
    tab.open(chip, "#layout=names")
    labels = tab.texts(".cell .upright")
    assert len(set(labels)) == len(NAMES)
    assert "X" * 10 + "…" + "X" * 10 + "1" in labels


def test_the_value_can_be_copied(tab, chip):
    tab.open(chip, "#name=ADC.FCS&value=0xc01")
    tab.click(".toolbar button:nth-child(2)")
    tab.wait_until("$('.toolbar').innerText.includes('Copied')")
    tab.js("$('#search').focus()")
    tab.paste_clipboard()
    assert tab.value("#search") == "0x00000c01"


def test_an_absent_field_is_shown_with_its_selector_and_its_range(tab, chip):
    tab.open(chip)
    tab.type("#search", "arms rare\n")
    assert tab.sees(".absent tr.found .name")
    assert "when head.tag = 3..39" in tab.text("tr.found")
    assert tab.texts("th:has(.selector) .name") == ["head.tag"]
    assert tab.texts(".cell.selects span:first-child") == ["head.tag"]


# WCAG 2's ratio, for each element that has text of its own.
LOW_CONTRASTS = """
const channels = colour => colour.match(/[\\d.]+/g).map(Number);
const linear = c => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
const luminance = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b);
const ground = node => {
    const colour = channels(getComputedStyle(node).backgroundColor);
    return colour[3] === 0 ? ground(node.parentElement) : colour;
};
const hasText = node => node.matches("input[type=text], textarea")
    || [...node.childNodes].some(child => child.nodeType === 3 && child.data.trim());
return $$("body *").filter(node => node.checkVisibility() && hasText(node)).filter(node => {
    const pair = [channels(getComputedStyle(node).color), ground(node)].map(luminance);
    return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05) < 4.5;
}).map(node => node.outerHTML.slice(0, 80));
"""
SET_DARK = """
const rules = [...document.styleSheets[0].cssRules];
rules.find(rule => rule.media?.mediaText.includes("dark")).media.mediaText = args[0];
"""


@pytest.mark.parametrize("is_dark", ["all", "not all"])
def test_all_text_has_a_contrast_of_4_5(tab, chip, is_dark):
    tab.open(chip, "#layout=accesses&value=0x5a5a5a5a")
    tab.js(SET_DARK, is_dark)
    assert tab.js(LOW_CONTRASTS) == []
