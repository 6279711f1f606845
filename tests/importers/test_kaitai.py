"""Kaitai formats that were written for these tests."""

import io
import wave

import pytest
from support import problems, run, written

import bitlayout as bl

pytest.importorskip("lark")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def loaded(folder, body, meta="endian: le", **options):
    text = f"meta: {{id: top, encoding: ASCII, {meta}}}\n{body}"
    return bl.load(written(folder, "top.ksy", text), **options)


def warned(catalog):
    return {problem.path: problem.message for problem in catalog.warnings}


def test_numbers_bits_text_and_enums(tmp_path, engine):
    catalog = loaded(
        tmp_path,
        """
seq:
  - {id: magic, contents: [0x7f, AB]}
  - {id: flag, type: b1}
  - {id: kind, type: b4, enum: kinds}
  - {id: little, type: u2}
  - {id: big, type: s2be, valid: {max: 0}}
  - {id: name, type: strz}
  - {id: class, type: str, size: 3, terminator: 0}
  - {id: rest, type: u1, repeat: until, repeat-until: _ == 0 or _io.eof}
instances:
  half: {value: '-(little + 1) / 2 % 7 + (kind == kinds::two ? 100 : 0)'}
enums:
  kinds: {2: {id: two, doc: The second}, 0x99: too_wide}
""",
        engine=engine,
    )
    data = b"\x7fAB" + b"\x97" + b"\2\1" + b"\xff\xfe" + b"hi\0" + b"a\0b" + b"\5\0"
    values = catalog["top"].unpack_dict(data + b"more")
    assert values == {
        "magic": b"\x7fAB", "flag": True, "kind": 2, "little": 258, "big": -2, "name": "hi",
        "class": "a", "rest": (5, 0), "half": -259 // 2 % 7 + 100,
    }  # fmt: skip
    assert values["kind"].name == "two" and not catalog.warnings
    record = catalog["top"].unpack(data + b"more")
    record.name = "hello"
    assert bytes(record) == data.replace(b"hi", b"hello") + b"more"
    with pytest.raises(bl.DecodeError, match="big: is 32766, but must be at most 0"):
        catalog["top"].unpack(data.replace(b"\xff", b"\x7f"))


def test_parameters_and_a_byte_order_that_the_data_chooses(tmp_path, engine):
    codec = loaded(
        tmp_path,
        """
seq:
  - {id: order, type: u1}
  - {id: sizes, type: u1, repeat: expr, repeat-expr: 2}
  - {id: parts, type: 'part(sizes, _index)', repeat: expr, repeat-expr: 2}
types:
  part:
    meta: {endian: {switch-on: _root.order, cases: {0: le, 1: be}}}
    params: [{id: all, type: 'u1[]'}, {id: i, type: u1}]
    seq: [{id: data, size: 'all[i]'}, {id: inner, type: inner}]
    types:
      inner: {seq: [{id: x, type: u2}]}
""",
        meta="",
        engine=engine,
    )["top"]
    for order, x in ((0, 0x0201), (1, 0x0102)):
        parts = codec.unpack(bytes([order]) + b"\1\2" + b"a\1\2" + b"bc\1\2").parts
        assert [(part.data, part.inner.x) for part in parts] == [(b"a", x), (b"bc", x)]


def test_an_offset_counts_from_its_stream_and_not_from_its_array(tmp_path, engine):
    codec = loaded(
        tmp_path,
        """
seq:
  - {id: first, type: u1}
  - {id: table, type: strings, size: 4}
  - {id: entries, type: entry, repeat: eos}
types:
  strings: {}
  entry:
    seq: [{id: at, type: u1}]
    instances:
      in_file: {pos: at, type: u1}
      in_table: {io: _parent.table._io, pos: at, type: strz}
      last: {pos: _io.size - 1, type: u1}
      next_at: {value: '_parent.entries[1].at'}
""",
        engine=engine,
    )["top"]
    assert codec.unpack_dict(b"\x09a\0b\0\0\2")["entries"] == (
        {"_io_size": 7, "at": 0, "in_file": 9, "in_table": "a", "last": 2, "next_at": 2},
        {"_io_size": 7, "at": 2, "in_file": 0, "in_table": "b", "last": 2, "next_at": 2},
    )
    assert codec.unpack(b"\x09a\0b\0").entries == ()


def test_types_of_a_few_bits_share_their_bytes(tmp_path):
    body = "seq: [{id: all, type: one, repeat: expr, repeat-expr: 3}, {id: z, type: u1}]\n"
    body += "types: {one: {seq: [{id: x, type: b4}]}}"
    record = loaded(tmp_path, body)["top"].unpack(b"\x12\x34\x56")
    assert ([one.x for one in record.all], record.z) == ([1, 2, 3], 0x56)
    catalog = loaded(tmp_path, body.replace("b4}", "b4, if: true}"))
    assert "shares a byte" in warned(catalog)["top.all"]


def test_what_cant_be_said_costs_only_its_item(tmp_path):
    catalog = loaded(
        tmp_path,
        """
seq:
  - {id: packed, size: 1, process: xor(1), type: inner}
  - {id: padded, type: str, size: 2, pad-right: 0x40}
  - {id: n, type: u1}
  - {id: tail, size: 3, type: tail}
  - {id: after, type: u1}
instances:
  ratio: {value: n / 2.0}
  unpacked: {value: packed.x}
  harmless: {value: "__import__('os')"}
types:
  inner: {seq: [{id: x, type: u1}]}
  tail: {seq: [{id: a, type: u1}, {id: b, terminator: 0, consume: false}, {id: c, type: u1}]}
""",
    )
    assert catalog["top"].unpack_dict(b"\7a@\3\1\2\0\x09") == {
        "packed": b"\7", "padded_raw": b"a@", "n": 3, "tail": {"a": 1}, "after": 9,
    }  # fmt: skip
    assert warned(catalog).keys() == {
        "top.packed", "top.padded", "top.ratio", "top.unpacked", "top.harmless", "tail.b", "tail.c",
    }  # fmt: skip
    assert catalog.warnings[0].line == 4


def test_imports(tmp_path):
    (common := tmp_path / "common").mkdir()
    written(common, "blob.ksy", "meta: {id: blob}\nseq: [{id: n, type: u1}, {id: in, type: in}]\ntypes: {in: {seq: [{id: data, size: _root.n}]}}")  # fmt: skip
    (folder := tmp_path / "a/b").mkdir(parents=True)
    body = "seq: [{id: n, type: u1}, {id: blob, type: blob}]"
    for meta, options in (
        ("imports: [/common/blob]", {}),
        ("imports: [../../common/blob]", {}),
        ("imports: [/blob]", {"import_path": common}),
    ):
        assert (
            loaded(folder, body, meta, **options)["top"].unpack(b"\2\1ab").blob["in"].data == b"a"
        )
    with pytest.raises(bl.SchemaError, match=r"imports /blob, but .* import_path"):
        loaded(folder, body, "imports: [/blob]")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seq: []", "has no meta/id"),
        ("meta: {id: a}\nsqe: []", "did you mean 'seq'?"),
        ("meta: {id: a}\nseq: {id: x}", "write a list"),
        ("meta: {id: a}\nseq: [{id: x}, {id: x}]", "used twice"),
        ("meta: {id: a}\nseq: !!python/object/apply:os.getcwd []", "has no meaning here"),
        ("```yaml\nmeta: {id: a}\n```", "Markdown fence"),
        ("meta: {id: a", "not valid YAML"),
        ("meta: {id: a, endian: big}", "found 'big'; write le or be"),
        ("meta: {id: a, bit-endian: [le]}", "write le or be"),
        ("meta: {id: a, endian: {switch-on: x, cases: {1: {a: b}}}}", "write le or be"),
    ],
)
def test_a_file_that_is_no_format(tmp_path, text, words):
    (problem,) = problems(written(tmp_path, "a.ksy", text))
    assert words in problem.message


def test_an_enum_with_a_key_that_is_no_number_is_named(tmp_path):
    seq = "seq: [{id: y, type: u1, enum: f}, {id: x, type: u1, enum: e}]"
    text = f"meta: {{id: a}}\n{seq}\nenums: {{e: {{one: 1}}, f: {{2: {{id: two, doc: 5}}}}}}"
    with pytest.warns(UserWarning, match="no number: 'one'"):
        record = bl.load(written(tmp_path, "a.ksy", text))["a"].unpack(b"\2\1")
    assert record.y.name == "two"


def test_an_edit_to_a_wav_gives_a_file_that_python_reads(corpus, tmp_path):
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(range(200)))
    format = corpus / "kaitai/gallery/media/wav.ksy"
    record = bl.load(format)["wav"].unpack(file.getvalue())
    record.subchunks[0].chunk_data.n_samples_per_sec = 22050
    with wave.open(io.BytesIO(bytes(record))) as sound:
        assert (sound.getframerate(), sound.readframes(100)) == (22050, bytes(range(200)))
    assert (
        "22050" in run("decode", format, "--file", written(tmp_path, "a.wav", bytes(record))).stdout
    )
