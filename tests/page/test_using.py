"""The page as a person uses it: with a mouse, from the keyboard and on a phone."""

import pytest

CHIP = {
    "layouts": {
        "control": {
            "description": "Control register",
            "width": 32,
            "reset": 0x100,
            "fields": {
                "EN": {"at": 0, "description": "Enable the port"},
                "PARITY": {"at": "2:1", "enum": {"NONE": 0, "EVEN": 2, "ODD": 3}},
                "DIV": {"at": "15:8", "min": 1, "description": "Sets the baud rate"},
            },
        },
        "flags": {"description": "Pending events", "width": 32, "fields": {"SENT": {"at": 0}}},
        "spare": {"width": 12, "fields": {"x": {"width": 12}}},
    },
    "map": [
        {"name": "UART0.CTRL", "address": 0x40000000, "layout": "control"},
        {"name": "UART0.FLAGS", "address": 0x40000004, "layout": "flags"},
        {"name": "UART1.CTRL", "address": 0x40000100, "layout": "control"},
        {"name": "DMA.CH[2].CR", "address": 0x30000000, "layout": "flags"},
    ],
}
CONTROL = "#name=UART0.CTRL"


def box(page, name):
    return page.get_by_label(name, exact=True)


def value(page):
    return box(page, "Value").input_value()


def row(page, path):
    return page.locator(f'tr[data-field="{path}"]')


def marked(page):
    return page.eval_on_selector_all("tr.changed", "rows => rows.map(row => row.dataset.field)")


def arrive(page, heading):
    page.wait_for_function("text => document.querySelector('h1').textContent === text", arg=heading)


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent")


def test_the_tree_leads_to_a_register_and_back_returns_with_its_value(visit):
    page = visit(CHIP)
    tree = page.locator("#tree")
    assert tree.locator(".name").all_inner_texts() == ["DMA", "UART0", "UART1", "spare"]
    tree.get_by_role("link", name="UART0").click()
    tree.get_by_role("link", name="CTRL").click()
    arrive(page, "UART0.CTRL")
    assert (value(page), marked(page)) == ("0x00000100", [])
    box(page, "EN").fill("1")
    box(page, "DIV").fill("0x22")
    assert page.evaluate("location.hash") == f"{CONTROL}&value=0x2201"
    tree.get_by_role("link", name="FLAGS").click()
    arrive(page, "UART0.FLAGS")
    page.go_back()
    arrive(page, "UART0.CTRL")
    assert (value(page), marked(page)) == ("0x00002201", ["EN", "DIV"])
    page.go_back()
    arrive(page, "UART0")


def test_a_long_group_is_listed_in_steps_and_back_returns_to_the_place(visit):
    entries = [{"name": f"RAM[{i}]", "address": 4 * i, "layout": "control"} for i in range(700)]
    page = visit({**CHIP, "map": entries}, "#group=RAM")
    for _ in range(2):
        page.locator("main .more").click()
    assert page.locator("main tr").last.inner_text().split()[:2] == ["RAM[699]", "0xaec"]
    page.locator("main").get_by_role("link", name="RAM[699]").click()
    arrive(page, "RAM[699]")
    assert page.locator("[aria-current] .name").inner_text() == "RAM[699]"
    page.go_back()
    arrive(page, "RAM")
    assert page.evaluate("scrollY") > 5000


def test_each_control_changes_the_value_and_the_bytes(visit):
    page = visit(CHIP, CONTROL)
    box(page, "Label of PARITY").select_option(label="ODD")
    box(page, "Set EN").check()
    box(page, "Raw bits of DIV").fill("0xab")
    box(page, "Bit 31").click()
    assert (value(page), box(page, "Bytes").input_value()) == ("0x8000ab07", "07 ab 00 80")
    assert page.locator(".stray").inner_text().endswith("bit 31")
    box(page, "Bit 2").click()
    assert (box(page, "PARITY").input_value(), marked(page)) == ("1", ["EN", "PARITY", "DIV"])
    page.get_by_role("button", name="Back to reset").click()
    assert (value(page), page.evaluate("location.hash")) == ("0x00000100", CONTROL)


def test_what_does_not_fit_is_an_error_beside_its_field_and_changes_nothing(visit):
    page = visit(CHIP, CONTROL)
    box(page, "DIV").select_text()
    page.keyboard.type("300\n")  # 3 and 30 both fit.
    assert "“300” is out of range; allowed: 1 to 255" in row(page, "DIV").inner_text()
    assert value(page) == "0x00000100"
    box(page, "DIV").fill("0")
    assert "is 0, but must be at least 1" in row(page, "DIV").inner_text()
    page.keyboard.press("Escape")
    assert (box(page, "DIV").input_value(), page.locator(".faulty").count()) == ("1", 0)


def test_spellings_of_a_whole_record(visit):
    page = visit(CHIP, CONTROL)
    accepted = {
        "Value": [" 0X12_34\t", "4660", "0b1001000110100", "32'h1234", "0x1234UL", "0o11064"],
        "Bytes": [
            "34120000",
            "34:12:0:0",
            "{0x34, 0x12, 0, 0}",
            r"\x34\x12\x00\x00",
            "34-12-00-00",
        ],
    }
    for name, texts in accepted.items():
        for text in texts:
            box(page, name).fill(text)
            assert box(page, "DIV").input_value() == "18", text
            box(page, "DIV").fill("1")
    refused = [
        ("Value", "12ab", "ambiguous"),
        ("Value", "0100", "ambiguous"),
        ("Value", "0x100000000", "does not fit 32 bits"),
        ("Value", "-1", "does not fit 32 bits"),
        ("Value", "4'hFF", "its own 4 bits"),
        ("Value", "1.5", "not an integer"),
        ("Bytes", "34 12", "takes 4 bytes, but found 2"),
        ("Bytes", "0x1234 0x0000", "is a word"),
    ]
    for name, text, words in refused:
        box(page, name).fill(text)
        assert words in page.locator(f"#{name.lower()}-error").inner_text()
        assert box(page, "DIV").input_value() == "1"


def test_words_are_not_mistaken_for_bytes(visit):
    page = visit({"layouts": {"trb": {"fields": {"a": {"width": 32}, "b": {"width": 32}}}}}, "#trb")
    box(page, "Bytes").fill("ffffe000 00001803")
    assert "32-bit words" in page.locator("#bytes-error").inner_text()
    box(page, "32-bit words").fill("ffffe000 00001803")
    assert (box(page, "b").input_value(), value(page)) == (str(0x1803), "0x00001803ffffe000")


def test_a_link_keeps_wide_values_and_padding_exact(visit):
    wide = {"layouts": {"wide": {"fields": {"n": {"width": 130, "display": "decimal"}}}}}
    page = visit(wide, "#layout=wide")
    box(page, "n").fill(str(2**129 + 2**53 + 1))
    page.reload()
    assert value(page) == "0x200000000000000000020000000000001"
    box(page, "Bytes").fill("01" + "00" * 15 + "80")
    page.reload()
    assert (box(page, "n").input_value(), box(page, "Bytes").input_value()[-2:]) == ("1", "80")


def test_a_wrong_checksum_is_named_and_can_be_corrected(visit):
    # The SHT3x datasheet's example: the CRC of 0xBEEF is 0x92.
    page = visit("sensors", "#layout=sensirion_word&bytes=beef00")
    assert (
        "is 0x00, but the checksum (CRC-8/NRSC-5) computes to 0x92" in row(page, "crc").inner_text()
    )
    row(page, "crc").get_by_role("button", name="Correct it").click()
    assert value(page) == "0xbeef92"
    box(page, "Bit 15").click()
    assert (value(page)[:6], page.locator(".faulty").count()) == ("0xbeee", 0)
    box(page, "Bit 23").click()
    assert page.locator("tr.faulty").count() == 1


def test_a_selector_changes_the_fields(visit):
    page = visit("sensors", "#layout=ds3231_time")
    assert (row(page, "hours").count(), row(page, "pm").count()) == (1, 0)
    box(page, "Set twelve_hour").check()
    assert (row(page, "hours").count(), row(page, "pm").count()) == (0, 1)
    assert focused(page) == "Set twelve_hour"
    assert page.locator(".absent .name").all_text_contents() == ["hours"]


def test_nested_fields_have_the_outer_records_bit_numbers(visit):
    point = {"byte_order": "little", "fields": {"x": {"width": 6}, "y": {"at": ["15:14", "7:6"]}}}
    fields = {"kind": {"width": 8}, "points": {"type": point, "count": 40}}
    page = visit({"layouts": {"path": {"fields": fields}}}, "#layout=path&field=points[39].y")
    assert row(page, "points[1].y").locator(".numbers").inner_text() == "39:38, 31:30"
    assert focused(page) == "points[39].y"
    page.keyboard.press("Control+A")
    page.keyboard.type("12")
    page.get_by_role("button", name="Next").click()
    assert page.locator(".bit[aria-pressed=true]").evaluate_all(
        "bits => bits.map(b => b.title)"
    ) == [
        "Bit 647: points[39].y",
        "Bit 646: points[39].y",
    ]


def test_search(visit):
    page = visit(CHIP)
    for query, expected in {
        "uart1.ctrl": ["UART1.CTRL"],
        "ctrl.en": ["UART0.CTRL.EN", "UART1.CTRL.EN", "UART0.CTRL.PARITY", "UART1.CTRL.PARITY"],
        "uart1 BAUD": ["UART1.CTRL.DIV"],
        "odd": ["UART0.CTRL.PARITY", "UART1.CTRL.PARITY"],
        "pending": ["DMA.CH[2].CR", "UART0.FLAGS", "flags"],
        "0x4000_0006": ["UART0.FLAGS"],
        "40000100": ["UART1.CTRL"],
        "0x400000": ["UART0.CTRL", "UART0.FLAGS"],
        "ch[2].cr": ["DMA.CH[2].CR"],
        "(nothing": [],
    }.items():
        box(page, "Search").fill(query)
        assert page.locator("#results .name").all_inner_texts() == expected, query


def test_search_by_address_follows_masks_and_the_address_unit(visit):
    entries = [
        {"name": "WORDS", "address": 0x10, "layout": "flags"},
        {"name": "PGN", "address": 0xF00400, "mask": 0xFFFF00, "extended": True, "layout": "flags"},
    ]
    page = visit({**CHIP, "address_unit": 16, "map": entries})
    for query, expected in {"0x11": ["WORDS"], "0x12": [], "0x0CF004FE": ["PGN"]}.items():
        box(page, "Search").fill(query)
        assert page.locator("#results .name").all_inner_texts() == expected, query


def test_the_keyboard_alone(visit):
    page = visit(CHIP)
    keys = page.keyboard
    for key in ("/", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowDown", "Enter"):
        keys.press(key)
    arrive(page, "UART0.CTRL")
    assert page.evaluate("document.activeElement.id") == "content"
    keys.type("/uart1 baud\n")
    arrive(page, "UART1.CTRL")
    assert focused(page) == "DIV"
    while not focused(page).startswith("Bit"):
        keys.press("Shift+Tab")
    for key in ("End", "Space", "ArrowLeft", "ArrowLeft", "Enter", "Tab"):
        keys.press(key)
    assert (value(page), focused(page)) == ("0x00000105", "EN")


@pytest.mark.parametrize("fragment", ["#layout=ipv6", "#stream=pcap", ""])
def test_a_phone_needs_no_scrolling_sideways(visit, fragment):
    page = visit("pcap" if "pcap" in fragment else "net", fragment, width=320)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.get_by_role("button", name="Browse").click()
    page.locator("#tree a").last.click()
    page.wait_for_selector(".bit")
    assert page.locator("#tree").is_hidden()
    assert page.locator(".bit").first.bounding_box()["width"] >= 20


def test_it_follows_the_systems_dark_mode(visit):
    page = visit(CHIP)
    colours = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert colours == ["rgb(255, 255, 255)", "rgb(18, 22, 28)"]


def test_a_stream_links_to_its_layouts(visit):
    page = visit("ubx", "#stream=ubx")
    page.locator("main tr", has_text="NAV_PVT").get_by_role("link").click()
    arrive(page, "nav_pvt")


def test_a_selection_has_only_its_own_registers(visit, tmp_path):
    visit(CHIP)
    page = visit(f"{tmp_path / 'chip.json'}:uart1", "#group=UART1")
    assert page.locator("#tree .name").all_inner_texts() == ["UART1", "CTRL"]
