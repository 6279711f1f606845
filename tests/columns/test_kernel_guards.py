"""The C machine checks a program and its buffers for itself, so our own mistake is no crash."""

import numpy as np
import pytest
from support import needs_native

from bitlayout.columns.allocation import Output, recipe_for
from bitlayout.columns.machine.instructions import ONE_BIT, Demand, Instruction
from bitlayout.columns.record_buffer import RecordBuffer
from bitlayout.engines.storage import native

pytestmark = needs_native
PLANES = 8
RECORDS, ITEMS, FLAGS, READ_ONLY = range(4)
DEMANDS = (Demand(16, False), Demand(2, True), Demand(ONE_BIT, True), Demand(2, False))
FORMAT = [10, 15, *[0] * 8]


def instruction(operation, places=(0, 0, 0, 0), depth=1, x=0, y=0, table=(), detail=None):
    words = np.array(table, np.uint32).tobytes()
    return Instruction(operation, places, depth, (x, y, 0), (0.0, 0.0), words, detail)


def program(*instructions, planes=PLANES, demands=DEMANDS):
    return native.Program(instructions, planes, demands)


@pytest.mark.parametrize(
    ("operation", "keys", "need"),
    [
        ("nonsense", {}, "signatures"),
        ("bits", {"depth": 0}, "depth"),
        ("join", {"places": (7, 0, 0, 0)}, "result"),
        ("half", {"places": (0, 7, 0, 0)}, "in->a"),
        ("choose", {"places": (0, 0, 8, 0)}, "in->b"),
        ("choose", {"places": (0, 0, 0, 8)}, "in->c"),
        ("look_up", {}, "table_length"),
        ("fill", {"depth": 2, "table": [0]}, "table_length"),
        ("move", {"table": [0] * 4}, "% 5"),
        ("move", {"table": [8, 0, 0, 0, 0]}, "move->to"),
        ("move", {"table": [0, 8, 0, 0, 0]}, "sources"),
        ("move_where", {"places": (0, 0, 1, 0), "table": [0, 7, 0, 0, 0]}, "in->b"),
        ("insert_items", {"x": ITEMS, "table": [8, 0, 0, 0, 0]}, "move->to"),
        ("insert_items", {"x": FLAGS}, "size == 1"),
        ("widen_float", {"table": FORMAT[:-1]}, "Format"),
        ("narrow_float", {"table": [23, *FORMAT[1:]]}, "fraction_bits"),
        ("narrow_real", {"table": [10, 128, *FORMAT[2:]]}, "bias"),
        ("load_items", {"x": len(DEMANDS)}, "buffer_count"),
        ("load_items", {"x": RECORDS}, "size == 1"),
        ("load_zeros", {"x": ITEMS}, "size == 1"),
        ("load_reals", {"x": ITEMS}, "size == 8"),
        ("store_reals", {"x": READ_ONLY}, "is_written"),
        ("store_flags", {"x": READ_ONLY}, "is_written"),
        ("store_rows", {"depth": 4}, "is_written"),
        ("insert_where", {"x": ITEMS, "table": [8, 0, 0, 0, 0]}, "move->to"),
        ("store_items", {"x": READ_ONLY}, "is_written"),
        ("load_flags", {"x": ITEMS}, "size == 0"),
        ("load_rows", {"depth": 3}, "quads"),
        ("load_rows", {"depth": 4, "table": [1]}, "< quads"),
        ("checksum", {"y": 17, "table": [0]}, "in->y <="),
        ("checksum", {"y": 16, "table": [1]}, "element"),
    ],
)
def test_an_instruction_must_stay_within_its_planes_tables_and_buffers(operation, keys, need):
    with pytest.raises(ValueError, match=need):
        program(instruction(operation, **keys))


@pytest.mark.parametrize(
    ("keys", "need"),
    [
        ({"planes": -1}, "planes"),
        ({"planes": 2**28 + 1}, "planes"),
        ({"demands": ()}, "demands"),
        ({"demands": (Demand(ONE_BIT, False),)}, "size"),
        ({"demands": (Demand(2**27 + 1, False),)}, "size"),
    ],
)
def test_a_program_must_be_of_a_possible_size(keys, need):
    with pytest.raises(ValueError, match=need):
        program(**keys)


def test_an_instruction_must_be_a_tuple():
    with pytest.raises(ValueError, match="PyTuple_Check"):
        program(list(instruction("bits")))


def test_only_rows_may_be_taken_from_the_records():
    with pytest.raises(ValueError, match=r"in->x\b"):
        program(instruction("load_items"), demands=(Demand(2, False),))


def offsets(*values):
    return np.array(values + (0,) * (9 - len(values)), np.int64)


ROWS = RecordBuffer(bytearray(9 * 16), 16, 9, 16)
ARRAYS = (bytearray(18), bytearray(2), bytes(18))
GOOD_RUN = {"rows": ROWS, "arrays": ARRAYS, "suspects": bytearray(9), "start": 0, "stop": 9}


@pytest.mark.parametrize(
    ("changes", "need"),
    [
        ({"rows": ROWS._replace(size=8)}, "demand.size"),
        ({"rows": ROWS._replace(stride=15)}, "stride"),
        ({"rows": ROWS._replace(stride=17)}, "length - 1"),
        ({"rows": ROWS._replace(data=bytes(15))}, "size <= view->len"),
        ({"rows": ROWS._replace(offsets=offsets()[:8])}, "holds_rows"),
        ({"rows": ROWS._replace(offsets=offsets(0, 129))}, "last"),
        ({"rows": ROWS._replace(offsets=offsets(-1))}, "last"),
        ({"start": 1}, "% 8"),
        ({"stop": 10}, "stop"),
        ({"arrays": ARRAYS[:2]}, "buffer_count"),
        ({"arrays": (bytearray(16), *ARRAYS[1:])}, "holds_rows"),
        ({"arrays": (ARRAYS[0], bytearray(1), ARRAYS[2])}, "holds_rows"),
        ({"arrays": (bytes(18), *ARRAYS[1:])}, "not writable"),
        ({"suspects": bytearray(8)}, "suspects"),
    ],
)
def test_a_run_must_have_the_buffers_that_its_program_needs(changes, need):
    assert program().run(*GOOD_RUN.values()) is False
    with pytest.raises((ValueError, BufferError), match=need):
        program().run(*(GOOD_RUN | changes).values())


def test_records_are_written_only_back_to_back():
    writer = program(demands=(Demand(8, True),))
    with pytest.raises(ValueError, match="stride == size"):
        writer.run(ROWS._replace(size=8), (), None, 0, 9)


def test_a_recipe_must_make_the_arrays_that_its_program_needs():
    unpacker = program(demands=DEMANDS[:2])
    recipe = recipe_for((Output("x", np.dtype("u2"), ()),))
    assert unpacker.unpack(bytes(32), recipe)["x"].shape == (2,)
    for unfit, need in (
        (recipe[:5], "== 6"),
        (recipe._replace(most_bytes=2**31), "most_bytes"),
        (recipe._replace(outputs=()), "buffer_count"),
        (recipe._replace(outputs=(Output("x", np.dtype("u2"), None),)), "PyTuple_Check"),
        (recipe._replace(outputs=(Output("x", np.dtype("u1"), ()),)), "len == size"),
    ):
        with pytest.raises(ValueError, match=need):
            unpacker.unpack(bytes(32), unfit)
    with pytest.raises(ValueError, match="needs size"):
        program(demands=(DEMANDS[RECORDS], DEMANDS[FLAGS])).unpack(bytes(32), recipe)
