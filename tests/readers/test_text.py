"""Bytes to text."""

import io

import pytest
from support import written

import bitlayout as bl
from bitlayout.readers import text
from bitlayout.readers.source import Unreadable

LINES = ["plain\r\n"] * 5 + ["café 5 €\r", "°C\n", "\r\n", "é"]
SAVED = {
    "utf-8": "".join(LINES).encode(),
    "utf-8 with a mark": "".join(LINES).encode("utf-8-sig"),
    "utf-16le": "".join(["\ufeff", *LINES]).encode("utf-16le"),
    "utf-16be": "".join(["\ufeff", *LINES]).encode("utf-16be"),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_encoding_gives_the_same_lines_wherever_blocks_end(name, monkeypatch, tmp_path):
    assert text.read_text(written(tmp_path, "a", SAVED[name])) == "".join(LINES)
    for size in range(1, 60):
        monkeypatch.setattr(text, "_BLOCK_BYTES", size)
        assert list(text.text_lines(io.BytesIO(SAVED[name]))) == LINES


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf", b"\xff\xfe\0\0"])
def test_an_empty_file_is_empty_text(data, tmp_path):
    assert text.read_text(written(tmp_path, "a", data)) == ""


def test_a_source_file_may_be_windows_1252_but_a_stream_must_say_so(tmp_path):
    data = "".join(LINES).encode("cp1252")
    assert text.read_text(written(tmp_path, "a", data)) == "".join(LINES)
    assert list(text.text_lines(io.BytesIO(data), "cp1252")) == LINES
    with pytest.raises(Unreadable):
        list(text.text_lines(io.BytesIO(data)))


@pytest.mark.parametrize("encoding", ["GBK", "Shift-JIS", "utf-16le", "UTF16", "utf_8_sig", "u8"])
def test_a_stated_encoding_is_used(encoding, tmp_path):
    data = "a,温度\n".encode(encoding)
    assert text.read_text(written(tmp_path, "a", data), encoding) == "a,温度\n"
    assert list(text.text_lines(io.BytesIO(data), encoding)) == ["a,温度\n"]


def test_a_stated_encoding_is_never_passed_over(tmp_path):
    path = written(tmp_path, "a", "é".encode())
    assert (text.read_text(path, "cp1252"), text.read_text(path)) == ("Ã©", "é")
    with pytest.raises(bl.SchemaError, match="a: is not ascii; save it as UTF-8"):
        text.read_text(path, "ascii")
    for unknown in ("klingon", "zip"):
        with pytest.raises(bl.LayoutError, match="unknown encoding"):
            text.read_text(path, unknown)


@pytest.mark.parametrize("data", [b"a\n\x81\n", b"\xef\xbb\xbfcaf\xe9", b"\xff\xfea\0b"])
def test_a_source_file_that_fits_no_encoding_is_refused(data, tmp_path):
    with pytest.raises(bl.SchemaError, match="a: is not utf-"):
        text.read_text(written(tmp_path, "a", data))


@pytest.mark.parametrize("start", [b"a\n\x81\n", "é\n".encode() * 40_000 + b"a\n\xe9\n"], ids=len)
def test_bytes_of_a_stream_that_are_no_text_are_refused_by_line(start):
    with pytest.raises(Unreadable) as caught:
        list(text.text_lines(io.BytesIO(start)))
    assert caught.value.line == start.count(b"\n")
    assert list(text.text_lines(io.BytesIO(start), errors="replace"))[-1] == "\ufffd\n"


@pytest.mark.parametrize("suffix", [".xml", ".svd"])
@pytest.mark.parametrize("encoding", ["Shift_JIS", "GBK", "EUC-JP", "UTF-16", "UTF-8"])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding, suffix, tmp_path):
    svd = f"""<?xml version="1.0" encoding="{encoding}"?><!-- 温度、表 -->
    <device><name>D</name><size>8</size><peripherals><peripheral><name>P</name>
    <baseAddress>0</baseAddress><registers><register><name>R</name>
    <description>温度、表</description><addressOffset>0</addressOffset>
    </register></registers></peripheral></peripherals></device>"""
    catalog = bl.load(written(tmp_path, f"a{suffix}", svd.encode(encoding)))
    assert catalog["P.R"].schema.description == "温度、表"
