"""The native engine gives what the Python one does, and does the common cases by itself."""

import gc
import json
import random
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import draws, needs_native
from support.forgery import exercise_forged_tree
from support.random_sequences import RandomSequence, damaged
from support.tangled_sequences import Tangle, outcome, plain

import bitlayout as bl
from bitlayout.sequences.packing.draft import ForItsCase
from bitlayout.sequences.packing.packer import Packer
from bitlayout.sequences.walker import Walker

pytestmark = needs_native


@pytest.fixture
def in_python(monkeypatch):
    """Gains an item whenever Python walks or packs a record."""
    calls = []
    for cls, name in (Walker, "enter"), (Packer, "pack"):
        method = getattr(cls, name)
        monkeypatch.setattr(cls, name, lambda *given, m=method: calls.append(m) or m(*given))
    return calls


def both(fields, check="declared", layouts=None, **keys):
    document = {
        "layouts": {**(layouts or {}), "top": {"sequential": True, "fields": fields, **keys}}
    }
    return [bl.load(document, engine=one, check=check)["top"] for one in ("native", "python")]


@pytest.mark.parametrize("seed", range(draws(120)))
def test_usual_layouts_stay_in_c(seed, in_python):
    world = RandomSequence(random.Random(seed))
    native, python = (bl.load(world.document, engine=one)["top"] for one in ("native", "python"))
    for _ in range(3):
        given = world.given()
        data = python.pack(given)
        values, row = world.model(data), python.unpack_tuple(data)
        in_python.clear()
        assert (native.unpack_dict(data), native.unpack_tuple(bytearray(data))) == (values, row)
        if not world.has_seeks:
            assert native.pack(given) == native.pack(**given) == data
            assert native.pack(native.unpack_dict(data)) == native.pack_tuple(row) == data
            assert plain(native.unpack(data)) == plain(native.unpack_from(b"\0" + data, 1)) == row
        assert not in_python


def test_the_vectors_stay_in_c(corpus, in_python):
    lines = (corpus / "vectors/sequential.jsonl").read_text(encoding="utf-8").splitlines()
    hook = lambda keys: bytes.fromhex(keys["hex"]) if list(keys) == ["hex"] else keys  # noqa: E731
    for vector in (json.loads(line, object_hook=hook) for line in lines):
        if vector["kind"] == "round_trip":
            codec, data = bl.load(vector["document"])[vector["layout"]], vector["bytes"]
            codec.unpack_dict(bytes.fromhex(data))
            assert vector["given"] is None or codec.pack(vector["given"]).hex() == data
            assert not in_python, vector["name"]


@pytest.mark.parametrize("first", range(0, draws(300), 50))
def test_tangled_layouts_give_the_same_on_both_engines(first, in_python):
    in_c = 0
    for rng in map(random.Random, range(first, first + 50)):
        tangle = Tangle(rng)
        native, python = tangle.codecs(rng.choice(["declared", "strict", "none"])) or (None, None)
        for _ in range(12 if native else 0):
            given = tangle.given()
            in_python.clear()
            data = outcome(native.pack, given)
            if not in_python:
                in_c += 1
                assert data == outcome(python.pack, given), (tangle.layouts, given)
            for one in (data, damaged(rng, data)) if isinstance(data, bytes) else ():
                for call in "unpack_dict", "unpack_from":
                    first, second = (
                        outcome(getattr(codec, call), one) for codec in (native, python)
                    )
                    assert first == second, (tangle.layouts, one)
    assert in_c > 50


BYTE, BLOB = {"width": 8}, {"type": "bytes"}
ENDED = {"type": "text", "encoding": "nul_terminated"}


# In each, taking things in the order of the bytes would give another record.
@pytest.mark.parametrize(
    ("fields", "given", "wanted"),
    [
        (  # A size has its say before a default does.
            {"n": BYTE, "x": BYTE | {"when": "n > 1"}, "data": BLOB | {"size": "n"}},
            {"data": b"ab"},
            "02 00 61 62",
        ),
        (  # What is left out is sized by what is given after it.
            {"n": BYTE, "first": BLOB | {"size": "n"}, "second": BLOB | {"size": "n"}},
            {"second": b"a"},
            "01 00 61",
        ),
        (  # A size is rounded up before a `when` falls back on the default.
            {"n": BYTE | {"default": 2}, "x": BYTE | {"when": "n == 9"}, "data": BLOB | {"size": "n"}},
            {},
            "00",
        ),
        (  # A solved field takes the least value that suits a `when`, and not its default.
            {"n": BYTE | {"default": 5}, "x": BYTE | {"when": "n > 0"}, "y": BYTE | {"when": "n == 7", "count": "n"}},
            {"x": 9},
            "01 09",
        ),
        (  # Two unknowns with no default both keep theirs, unless a later size solves one.
            {"a": BYTE, "b": BYTE, "x": BLOB | {"size": "a + b"}, "y": BLOB | {"size": "b"}},
            {"x": b"abc", "y": b"d"},
            "02 01 61 62 63 64",
        ),
        (  # Of two texts that share a size, the longer has room for its NUL too.
            {"n": BYTE, "x": ENDED | {"size": "n"}, "y": ENDED | {"size": "n"}},
            {"x": "a", "y": "bc"},
            "03 61 00 00 62 63 00",
        ),
    ],
)  # fmt: skip
def test_c_leaves_to_python_what_depends_on_the_order(fields, given, wanted):
    assert {codec.pack(given).hex(" ") for codec in both(fields)} == {wanted}


def test_c_rounds_nothing_up_from_a_default():
    fields = {"n": BYTE, "m": BYTE | {"default": 1}, "x": BYTE | {"count": "n + m"}, "y": BLOB | {"size": "n"}}  # fmt: skip
    assert {codec.pack(y=b"") for codec in both(fields)} == {bytes(2)}


def test_c_assumes_no_field_that_a_rule_would_solve():
    fields = {"n": BYTE, "m": BYTE | {"default": 2}, "x": BLOB | {"size": "m", "when": "n < 4"}}
    layout = {"sequential": True, "requires": ["n == 2 * m"], "fields": fields}
    assert {bl.Codec(layout, engine=name).pack() for name in ("native", "python")} == {b"\4\2"}


HEADER = {
    "fields": {
        "words": {"width": 4, "default": 1},
        "total": {"width": 12, "min": 4},
        "sum": {"width": 8, "checksum": "sum"},
    }
}


@pytest.mark.parametrize(
    ("fields", "given", "wanted"),
    [
        (  # A later field chooses the selector that an earlier one waits for.
            {"k": BYTE, "x": BYTE | {"when": {"k": 0}}, "y": BYTE | {"when": {"k": 2}}},
            {"y": 7},
            "02 07",
        ),
        (  # One of two unknowns has a default, and a fixed layout's checksum covers the other.
            {"h": {"type": "header"}, "data": BLOB | {"size": "h.total - 4 * h.words"}},
            {"data": b"a"},
            "51 00 51 61",
        ),
        (  # A length counts its own bytes.
            {"n": {"encoding": "leb128"}, "data": BLOB | {"size": "n - position()"}},
            {"data": bytes(127)},
            "81 01" + " 00" * 127,
        ),
        (
            {"mask": {"width": 64}, "x": BYTE | {"count": "mask >> 62 & popcount(mask)"}},
            {"mask": 2**63 + 1, "x": b"ab"},
            "01 00 00 00 00 00 00 80 61 62",
        ),
        (
            {"name": {"type": "text", "charset": "shift_jis", "terminator": "00"}},
            {"name": "あ"},
            "82 a0 00",
        ),
        (
            {"k": {"type": "text", "size": {"prefix": 8}}, "x": {"switch": "k", "cases": {"é": BYTE, "z": None}}},
            {"k": "é", "x": 1},
            "02 c3 a9 01",
        ),
    ],
)  # fmt: skip
def test_these_stay_in_c(fields, given, wanted, in_python):
    native, python = both(fields, layouts={"header": HEADER})
    data = python.pack(given)
    values = python.unpack_dict(data)
    in_python.clear()
    assert native.pack(given).hex(" ") == data.hex(" ") == wanted
    assert native.unpack_dict(data) == values
    assert not in_python


@pytest.mark.parametrize("orders", [{}, {"byte_order": "big", "bit_order": "msb0"}])
@pytest.mark.parametrize(
    "element",
    [{"type": "bool"}, {"type": "bool", "width": 3}, {"width": 5}, {"width": 5, "offset": 1}, {"width": 4, "encoding": "gray"}],
)  # fmt: skip
def test_popcount_counts_the_values_of_an_array(element, orders):
    fields = {"n": BYTE, "mask": element | {"skip": 3, "count": "n"}, "ones": {"value": "popcount(mask)"}}  # fmt: skip
    codec, rng = bl.Codec({"sequential": True, "fields": fields, **orders}), random.Random(0)
    for count in (0, 1, 12, 13, 63, 64, 65, 200):
        size = -(-(3 + count * element.get("width", 1)) // 8)
        found = codec.unpack_dict(bytes([count]) + rng.randbytes(size))
        assert found["ones"] == sum(int(value).bit_count() for value in found["mask"])


@pytest.mark.parametrize("offset", [0, -1, 3])
def test_sizes_keys_and_flags_of_plain_bits_at_their_edges(offset):
    cases = {0: None, 255: BYTE, 256: {"width": 16}, "_": {"width": 24}}
    fields = {
        "flag": {"type": "bool", "width": 8},
        "key": {"width": 16, "offset": offset},
        "n": BYTE | {"offset": offset},
        "chosen": {"switch": "key", "cases": cases},
        "flagged": BYTE | {"when": "flag"},
        "sized": BLOB | {"size": "n"},
        "prefixed": BLOB | {"size": {"prefix": BYTE | {"offset": offset}}},
    }
    for codec in both(fields):
        for key, width in ((3, 3), (254, 3), (255, 1), (256, 2), (257, 3)):
            for flag, size in ((0, 3), (1, 255 + offset), (255, 3)):
                stored, blob = bytes([size - offset]), bytes(size)
                head = bytes([flag]) + (key - offset).to_bytes(2, "little") + stored
                data = head + b"\7".ljust(width, b"\0") + b"\5" * bool(flag) + blob + stored + blob
                given = {"key": key, "chosen": 7, "sized": blob, "prefixed": blob}
                given |= {"flag": True, "flagged": 5} if flag else {"flag": False}
                assert codec.unpack_dict(data) == given | {"n": size}
                assert codec.pack(given)[1:] == data[1:]
        for name in ("sized", "prefixed"):
            with pytest.raises(bl.EncodeError, match=f"{256 + offset} is out of range"):
                codec.pack(given | {name: bytes(256 + offset)})


@pytest.mark.parametrize("charset", ["utf-8", "utf-16-le", "utf-16-be", "utf-32", "ascii"])
def test_c_knows_what_is_text_as_python_does(charset):
    codec, _ = both({"t": {"type": "text", "charset": charset, "size": "remaining()"}})
    rng, edges = (
        random.Random(charset),
        bytes.fromhex("00417f808f909fa0bfc0c1c2d8dbdcdfe0edeff0f4f5ff"),
    )
    for _ in range(draws(9000)):
        data = bytes(rng.choices(edges, k=rng.choice([1, 2, 3, 4, 4, 6])))
        is_text = data.decode(charset, "ignore") == data.decode(charset, "replace")
        assert (codec._python.tree.walk(data, 0, len(data)) is not None) == is_text, data


@pytest.mark.parametrize("encoding", ["leb128", "zigzag", "vlq"])
@pytest.mark.parametrize("width", [7, 28, 63, 64])
def test_varints_at_their_edges(encoding, width):
    rng = random.Random(width)
    for kind in ["uint"] if encoding == "vlq" else ["uint", "int"]:
        codecs = both({"x": {"encoding": encoding, "width": width, "type": kind}})
        for _ in range(draws(300)):
            more = rng.choices(
                [0x80, 0x81, 0x82, 0xC0, 0xFF], k=rng.choice([0, 1, 3, 4, 8, 9, 9, 10])
            )
            data = bytes([*more, rng.choice([0, 1, 2, 0x3F, 0x40, 0x7E, 0x7F])])
            number = rng.choice([1, -1]) * 2 ** rng.randint(0, 64) - rng.randrange(2)
            for call, given in ("unpack_dict", data), ("pack", {"x": number}):
                first, second = (outcome(getattr(codec, call), given) for codec in codecs)
                assert first == second


OPTION = {"sequential": True, "fields": {"n": BYTE, "v": BLOB | {"size": "n"}, "m": {"value": "n + 1"}}}  # fmt: skip
MESSAGE = {
    "name": {"type": "text", "charset": "latin-1", "size": {"prefix": {"encoding": "leb128"}}},
    "options": {"type": "option", "fill": "remaining()"},
}


def test_threads_share_a_codec_and_a_record():
    codec, python = both(MESSAGE, layouts={"option": OPTION})
    givens = [{"name": "é" * n, "options": [{"v": bytes(n)}] * n} for n in range(0, 200, 25)]
    wanted = [python.pack(given) for given in givens]
    shared = codec.unpack(wanted[-1])

    def work(index):
        for _ in range(20):
            assert codec.pack(codec.unpack_dict(codec.pack(givens[index]))) == wanted[index]
            assert {option.m for option in shared.options} == {176}

    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(work, range(len(givens))))) == len(givens)


def test_nothing_leaks():
    codec, _ = both(MESSAGE, layouts={"option": OPTION})
    value = bytes(100)
    given = {"name": "é" * 200, "options": [{"v": value}] * 70}
    data, references = codec.pack(given), sys.getrefcount(value)

    def used():
        for _ in range(40):
            codec.pack(given), codec.unpack_dict(data), plain(codec.unpack(data))
            codec._python.locate(data)
            outcome(codec.unpack_dict, data[:220]), outcome(codec.pack, {**given, "name": "あ"})
        # It keeps the names that Python looks up on the way to an error.
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before, after = used(), used()
    finally:
        tracemalloc.stop()
    assert after - before < 1000
    assert sys.getrefcount(value) == references


def test_a_forged_tree_is_refused_or_runs_without_a_crash():
    results = {
        one for seed in range(draws(45)) for one in exercise_forged_tree(random.Random(seed))
    }
    assert results == {"refused", "ran"}


def test_records_and_keywords_are_packed_in_c(in_python):
    catalog = bl.load(
        {"layouts": {"option": OPTION, "top": {"sequential": True, "fields": MESSAGE}}}
    )
    top, option = catalog["top"], catalog["option"].unpack(b"\1a")
    nested = top.unpack(b"\0\2bc").options[0]
    assert top.pack({"name": "x", "options": [option, nested]}, name="y") == b"\1y\1a\2bc"
    assert not in_python
    with pytest.raises(bl.EncodeError, match="needs a option record"):
        top.pack(options=[top.unpack(b"\0")])


def test_a_record_forgets_what_c_found_once_it_is_edited():
    for codec in both(MESSAGE, layouts={"option": OPTION}):
        record = codec.unpack(b"\0\1a\1b")
        first, second = record.options
        first.v = b"xyz"
        assert (first.m, second.v, record.options[0].n) == (4, b"b", 3)
        record.options = [{"v": b""}]
        with pytest.raises(bl.LayoutError, match="no longer in its record"):
            second.v  # noqa: B018


def test_a_value_that_waits_for_its_case_is_packed_in_c(in_python):
    codec, _ = both({"k": BYTE, "x": {"switch": "k", "cases": {1: BYTE, 2: {"width": 16}}}})
    assert codec.pack(k=2, x=ForItsCase(lambda case: case.width)) == b"\2\x10\0"
    assert not in_python


def test_a_size_that_waits_for_a_varint_is_shared_alike():
    varint = {"encoding": "leb128"}
    fields = {"a": varint, "b": varint, "p": BYTE | {"fill": "a - position()"}}
    first, second = both(fields | {"q": ENDED | {"size": "a"}})
    assert outcome(first.pack, {"p": []}) == outcome(second.pack, {"p": []})


def test_a_default_inside_a_window_leaves_its_size_to_be_solved():
    maybe = BYTE | {"count": "n", "when": "n == 1"}
    inner = {"sequential": True, "fields": {"n": BYTE, "x": maybe}}
    body = {"type": "inner", "size": "a - b", "rest": True}
    codecs = both({"a": BYTE, "b": BYTE | {"default": 1}, "body": body}, layouts={"inner": inner})
    assert {codec.pack() for codec in codecs} == {b"\2\1\0"}
