"""Fixed text in a named charset, and text at the edges of its field."""

import encodings
import json
import pkgutil
import random
from typing import Annotated

import pytest
from support import ENGINES, run, written

import bitlayout as bl


def text_codec(size, engine="auto", check="declared", **keys):
    fields = {"n": {"width": 8}, "t": {"type": "text", "width": 8 * size, **keys}}
    return bl.Codec({"fields": fields}, engine=engine, check=check)


@pytest.mark.parametrize(
    ("charset", "encoding", "text", "stored"),
    [
        ("latin-1", None, "é", "e9 00 00 00"),
        ("cp037", "space_padded", "A1", "c1 f1 40 40"),
        ("shift_jis", None, "あa", "82 a0 61 00"),
        ("utf-8", "nul_terminated", "€", "e2 82 ac 00"),
        ("utf-16-le", None, "a", "61 00 00 00"),
        ("utf-16-be", None, "Ā", "01 00 00 00"),
        ("utf-16-le", "nul_terminated", "aĀ", "61 00 00 01"),  # Two zeros, but in different units.
        ("utf-16-be", "space_padded", "†", "20 20 00 20"),
        ("utf-16-le", None, "😀", "3d d8 00 de"),
        ("utf-32-be", "space_padded", "", "00 00 00 20"),
    ],
)
def test_known_bytes(engine, charset, encoding, text, stored):
    codec = text_codec(4, engine, charset=charset, encoding=encoding)
    data = bytes.fromhex("07" + stored)
    record = codec.unpack(bytes([7, 0, 0, 0, 0]))
    record.t = text
    assert codec.pack(n=7, t=text) == bytes(record) == data
    assert codec.unpack_tuple(data) == (7, text) == (7, record.t)
    assert codec.unpack_columns(data * 3)["t"].tolist() == [text] * 3
    table = codec.unpack_arrow(data * 3)
    assert table["t"].to_pylist() == [text] * 3
    assert (
        codec.pack_columns(table) == codec.pack_columns(codec.unpack_columns(data * 3)) == data * 3
    )
    assert codec.raw.unpack(data).t == data[1:]


def test_what_follows_a_nul_is_not_decoded_and_a_mark_chooses_the_order(engine):
    ended = text_codec(6, engine, charset="utf-16-le", encoding="nul_terminated")
    assert ended.unpack_tuple(bytes.fromhex("00 6100 0000 00d8")) == (0, "a")
    marked = text_codec(6, engine, charset="utf-16", encoding="space_padded")
    assert marked.unpack_tuple(bytes.fromhex("00 feff 0061 0020")) == (0, "a")
    assert marked.unpack_tuple(bytes.fromhex("00 fffe 6100 2000")) == (0, "a")


@pytest.mark.parametrize(
    ("charset", "stored"),
    [("ascii", "61 80"), ("cp1252", "81 00"), ("utf-8", "c3 00"), ("utf-16-le", "00 d8"), ("gbk", "61 b0")],
)  # fmt: skip
def test_bytes_that_are_no_text(engine, charset, stored):
    codec, loose = (text_codec(2, engine, check, charset=charset) for check in ("declared", "none"))
    bad, words = bytes.fromhex("00" + stored), rf"t: b'.*' is not {charset}"
    for read in (
        codec.unpack,
        codec.raw.unpack,
        loose.unpack_dict,
        lambda data: loose.unpack(data).t,
    ):
        with pytest.raises(bl.DecodeError, match=words):
            read(bad)
    for read in (codec.unpack_arrow, loose.unpack_columns):
        with pytest.raises(bl.DecodeError, match=words) as caught:
            read(bytes(6) + bad)
        assert (caught.value.row, caught.value.field) == (2, "t")
    assert codec.valid_rows(bytes(3) + bad).tolist() == [True, False]
    assert loose.raw.unpack(bad).t == bad[1:]
    assert f"is not {charset}" in repr(loose.unpack(bad))


def test_the_bytes_of_an_absent_arm_need_not_decode(engine):
    codec = text_codec(1, engine, charset="ascii", when={"n": 1})
    assert codec.unpack_dict(b"\0\xff") == {"n": 0}
    assert codec.unpack_arrow(b"\0\xff\1a")["t"].to_pylist() == [None, "a"]


@pytest.mark.parametrize(
    ("keys", "text", "words"),
    [
        ({"charset": "latin-1"}, "€", "can't store"),
        ({"charset": "utf-16-le"}, "abc", "6 bytes in utf-16-le; at most 4"),
        ({"charset": "shift_jis"}, "¥", "would read back"),
        ({"charset": "utf-8"}, "\udcff", "can't store"),
        ({"charset": "utf-16-be", "encoding": "nul_terminated"}, "\0a", "holds a NUL"),
        ({"encoding": "nul_terminated"}, "a\0b", "holds a NUL"),
        ({}, "abcdé", "at most 4"),
    ],
)
def test_text_that_can_not_be_stored(engine, keys, text, words):
    codec = text_codec(4, engine, **keys)
    for write in (lambda: codec.pack(t=text), lambda: codec.pack_columns({"t": [text]})):
        with pytest.raises(bl.EncodeError, match=words):
            write()


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"type": "text", "width": 24, "charset": "utf-16-le"}, "multiple of 16 bits"),
        ({"type": "bytes", "width": 8, "charset": "ascii"}, "is for text"),
        ({"type": "text", "width": 8, "charset": "hex"}, "not one of Python's text codecs"),
        ({"type": "text", "width": 8, "charset": "ascii", "default": "é"}, "can't store"),
    ],
)
def test_a_charset_that_does_not_suit(keys, words):
    with pytest.raises(bl.SchemaError, match=words):
        bl.Codec({"fields": {"t": keys}})


def text_charsets():
    for module in pkgutil.iter_modules(encodings.__path__):
        try:
            " ".encode(module.name)
        except (LookupError, UnicodeError):
            continue
        yield module.name


def outcome(call, *arguments):
    try:
        return call(*arguments)
    except bl.LayoutError as error:
        return str(error)


@pytest.mark.filterwarnings("ignore:.*escape sequence")
def test_the_engines_agree_in_every_charset():
    rng = random.Random(0)
    for charset in [None, *text_charsets()]:
        encoding = rng.choice([None, "nul_terminated", "space_padded"])
        codecs = [text_codec(8, one, charset=charset, encoding=encoding) for one in ENGINES]
        for _ in range(8):
            data = bytes(rng.choices(b"\0\0\0  aZ+-~\\\x1b\x40\x81\xa9\xc3\xd8\xdc\xff", k=9))
            text = "".join(rng.choices("ab \0é¥あ", k=rng.randrange(4)))
            assert len({outcome(codec.unpack_tuple, data) for codec in codecs}) == 1, charset
            assert len({outcome(codec.pack_tuple, (0, text)) for codec in codecs}) == 1, charset
            is_text = not isinstance(outcome(codecs[-1].unpack_tuple, data), str)
            assert all(codec.valid_rows(data)[0] == is_text for codec in codecs), charset


def test_a_class_names_one():
    class Entry(bl.Record):
        name: Annotated[str, bl.Bits(32, charset="utf-16-le")]

    assert bytes(Entry(name="é")) == b"\xe9\0\0\0"


def test_commands(tmp_path):
    def source(name, charset):
        text = f"layouts: {{a: {{fields: {{t: {{type: text, width: 16, charset: {charset}}}}}}}}}"
        return written(tmp_path, name, text)

    old, same, other = source("a.yaml", "cp1252"), source("b.yaml", "windows-1252"), source("c.yaml", "cp437")  # fmt: skip
    assert "text, cp1252" in run("show", old).stdout
    assert "'€a'" in run("decode", old, "0x6180").stdout
    assert "is not cp1252" in run("decode", old, "0x6181").output
    assert "charset" not in run("compare", old, same).stdout
    assert "charset" in run("compare", old, other).stdout
    records, rows, back = tmp_path / "a.bin", tmp_path / "a.jsonl", tmp_path / "back.bin"
    records.write_bytes(b"\x80a\xe9\0")
    run("decode", old, "--file", records, "-o", rows)
    assert [json.loads(line)["t"] for line in rows.read_text("utf-8").splitlines()] == ["€a", "é"]
    run("encode", old, "--file", rows, "-o", back)
    assert back.read_bytes() == records.read_bytes()
    refused = run("export", old, "--to", "c")
    assert refused.exit_code and ("'t'" in refused.output or "a.t" in refused.output)
