"""Each target takes arbitrary bytes. Only a `LayoutError` may come of them."""

import io
import random
import warnings
from contextlib import suppress
from functools import cache, partial

import bitlayout as bl
import bitlayout.can
from bitlayout.cli import pasted
from bitlayout.dumps.logs import words_in
from bitlayout.dumps.memory import Memory
from bitlayout.rows.encoding import read_rows
from bitlayout.rows.formats import Format
from support import ENGINES, ROOT, forgery, written
from support import fuzz_seeds as seeds
from support.awkward import AWKWARD
from support.model import comparable
from support.random_layouts import random_layout
from support.random_sequences import RandomSequence
from support.streams import RandomProtocol, chunked, events, stream_of
from support.tangled_sequences import Tangle, outcome

ROWS = bl.load(AWKWARD)["int"]
BUS = bl.load(ROOT / "tests/samples/bus.dbc")
# Layouts and streams to choose from. They are few, since compiling one is slow under a sanitizer.
CHOICES = 16


def literals(data, folder):
    text = data.decode(errors="replace")
    for read in (pasted.number, pasted.memory):
        with suppress(bl.LayoutError):
            read(text)
    names = ("at", "width", "scale", "default", "min", "enum", "type", "missing", "checksum")
    key = names[sum(data) % len(names)]
    for kind in ("uint", "float16"):
        with suppress(bl.LayoutError):
            bl.Codec({"fields": {"x": {"type": kind, key: {text: 0} if key == "enum" else text}}})


def source(extension, data, folder, **options):
    with suppress(bl.LayoutError):
        catalog = bl.load(written(folder, f"input.{extension}", data), check="none", **options)
        for name in catalog:
            try:
                codec = catalog[name]
            except bl.SchemaError:  # It names its parent.
                continue
            if codec.size is None:
                outcome(codec.unpack_dict, data), outcome(codec.pack, {})
            elif codec.size < 1000:
                assert codec.pack(codec.unpack(codec.pack())) == codec.pack()
                codec.unpack_dict(b"\xa5" * codec.size)
        for stream in catalog.streams.values():
            events(stream, data)


def expressions(data, folder):
    """Any text is refused as the layout loads, or else means the same to both engines."""
    fields = {
        "n": {"width": 8},
        "low": {"type": "int", "width": 64},
        "kind": {"width": 8, "enum": {"DATA": 1}},
        "name": {"type": "text", "size": 1},
        "items": {"width": 8, "count": 3},
        "result": {"value": data.decode(errors="replace")},
    }
    with suppress(bl.SchemaError):
        codecs = [bl.Codec({"sequential": True, "fields": fields}, engine=one) for one in ENGINES]
        for record in (b"\2" + bytes(8) + b"\1a\1\2\3", b"\xff" * 14):
            assert len({outcome(codec.unpack_dict, record) for codec in codecs}) == 1


@cache
def _pcap():
    return bl.load("pcap").streams["pcap"]


def capture(data, folder):
    with suppress(bl.LayoutError):
        tables = _pcap().split(data, errors="skip")
        frames = list(_pcap().frames(data, errors="skip"))
        assert len(frames) == sum(map(len, (*tables.values(), tables.others)))


def patch(data, folder):
    written(folder, "chip.yaml", seeds.CHIP)
    source("yaml", b"include: [chip.yaml]\npatch:\n" + data, folder)


def dump(data, folder):
    lines = data.decode(errors="replace").splitlines(keepends=True)
    with suppress(bl.LayoutError):
        memory = Memory(words_in(lines, address_bytes=1 + len(data) % 2))
        for position in (0, memory.extent().start, memory.extent().stop - 3):
            found = memory.read(position, 4, "little")
            assert found is None or len(found) == 4


def rows(data, folder):
    for format in (Format.CSV, Format.JSONL):
        with suppress(bl.LayoutError):
            for records in read_rows(ROWS, io.BytesIO(data), format, None):
                assert len(records) % ROWS.size == 0


def can_log(data, folder):
    with suppress(bl.LayoutError), warnings.catch_warnings(action="ignore"):
        bitlayout.can.read_log(written(folder, "input.log", data), BUS, errors="skip")


def keys(data, folder):
    """A random layout with one key changed is refused, or else can be used."""
    rng = random.Random(data)
    layout = forgery.changed(rng, random_layout(rng, constraints=True, lossy=True))
    with suppress(bl.LayoutError):
        codec = bl.Codec(layout, check="none")
        if codec.size < 1000:
            record = codec.unpack(rng.randbytes(codec.size))
            codec.violations(record), repr(record), codec.pack()
            assert codec.raw.pack(record, **codec.raw.unpack_dict(bytes(record))) == bytes(record)


def _choice(data):
    return sum(data[:1]) % CHOICES


@cache
def _codecs(choice):
    rng = random.Random(choice)
    layout = random_layout(rng, constraints=True, lossy=rng.random() < 0.5)
    check = rng.choice(["declared", "strict", "none"])
    return [bl.Codec(layout, check=check, engine=engine) for engine in ENGINES]


def engines(data, folder):
    """The first byte chooses a layout, and the rest is a record. The engines must agree."""
    results = []
    for codec in _codecs(_choice(data)):
        record = data[1:].ljust(codec.size, b"\0")[: codec.size]
        try:
            values = codec.unpack_dict(record)
            columns = codec.pack_columns(codec.unpack_columns(record))
            edited = codec.unpack(codec.pack())
            for name, value in values.items():
                edited[name] = value
            results.append((comparable(values), codec.pack(values), bytes(columns), bytes(edited)))
        except bl.LayoutError as error:
            results.append(str(error))
    assert results[0] == results[-1]


@cache
def _streams(choice):
    protocol = RandomProtocol(random.Random(choice))
    return [stream_of(protocol.keys, engine) for engine in ENGINES]


def framer(data, folder):
    """The first byte chooses a stream. The framers must agree, and account for every byte."""
    results, capture = [], data[1:]
    for stream in _streams(_choice(data)):
        for chunks in (capture, chunked(random.Random(data), capture)):
            try:
                results.append(events(stream, chunks))
            except bl.LayoutError as error:
                results.append(str(error))
    assert all(result == results[0] for result in results)
    if not isinstance(results[0], str) and (found := results[0][0]):
        ends = [offset + size for _, offset, size in found]
        assert [*(offset for _, offset, _ in found[1:]), len(capture)] == ends


def _capture(choice):
    protocol = RandomProtocol(random.Random(choice))
    return bytes([choice]) + protocol.preamble + b"".join(protocol.frame()[1] for _ in range(6))


@cache
def _sequences(choice):
    rng, codecs = random.Random(choice), []
    while not codecs:
        world = Tangle(rng) if choice % 2 else RandomSequence(rng)
        with suppress(bl.SchemaError):
            codecs = [bl.load({"layouts": world.layouts}, engine=one)["top"] for one in ENGINES]
    return world, codecs


def _thinned(rng, value):
    """With some fields left out, for packing to work out."""
    if isinstance(value, dict):
        return {name: _thinned(rng, item) for name, item in value.items() if rng.random() < 0.7}
    return [_thinned(rng, item) for item in value] if isinstance(value, tuple) else value


def sequences(data, folder):
    """The first byte chooses a sequential layout. Both engines read the rest, and pack it again."""
    codecs, record = _sequences(_choice(data))[1], data[1:]
    for call in ("unpack_dict", "unpack_from"):
        assert len({outcome(getattr(codec, call), record) for codec in codecs}) == 1
    with suppress(bl.DecodeError):
        values = codecs[0].unpack_dict(record)
        for given in values, _thinned(random.Random(data), values):
            assert len({outcome(codec.pack, given) for codec in codecs}) == 1


def _sequence(choice):
    world, codecs = _sequences(choice)
    packed = (outcome(codecs[0].pack, world.given()) for _ in range(20))
    return bytes([choice]) + next((one for one in packed if isinstance(one, bytes)), b"")


def forged(data, folder):
    forgery.exercise_forged_plan(random.Random(data))
    forgery.exercise_forged_task(random.Random(data))
    forgery.exercise_forged_tree(random.Random(data))


TARGETS = {
    "literals": (literals, seeds.LITERALS),
    "yaml": (partial(source, "yaml"), [seeds.LAYOUTS, seeds.VALUES, seeds.STREAM]),
    "sequential": (partial(source, "yaml"), [seeds.SEQUENTIAL]),
    "expressions": (expressions, seeds.EXPRESSIONS),
    "ksy": (partial(source, "ksy"), [seeds.KSY]),
    "xtce": (partial(source, "xtce"), [seeds.XTCE]),
    "mavlink": (partial(source, "xml"), [seeds.MAVLINK]),
    "capture": (capture, seeds.CAPTURES),
    "json": (partial(source, "json"), [seeds.JSON]),
    "toml": (partial(source, "toml"), [seeds.TOML]),
    "keys": (keys, [b"0"]),
    "patch": (patch, [seeds.PATCH]),
    "svd": (partial(source, "svd"), [seeds.SVD]),
    "dbc": (partial(source, "dbc", missing="out_of_range"), [seeds.DBC]),
    "table": (partial(source, "csv"), [seeds.TABLE]),
    "markdown": (partial(source, "md"), [seeds.MARKDOWN]),
    "dump": (dump, seeds.DUMPS),
    "rows": (rows, seeds.ROWS),
    "can_log": (can_log, [seeds.CAN_LOG]),
    "engines": (engines, [bytes([choice]) + bytes(40) for choice in range(CHOICES)]),
    "framer": (framer, [_capture(choice) for choice in range(CHOICES)]),
    "sequences": (sequences, [_sequence(choice) for choice in range(CHOICES)]),
    "forgery": (forged, [b"0"]),
}
