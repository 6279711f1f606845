"""The `bl` commands, in real GDB on a real process."""

import ast
import json
import os
import subprocess
import sys
from importlib.resources import files

import pytest
from support import needs, rows_of, succeeds, written

pytestmark = [needs("gdb"), needs("cc")]

CHIP = """
layouts:
  control: {width: 32, fields: {UE: {at: 0}, MODE: {at: 2:1, enum: {IDLE: 0, FAST: 2}}, BUSY: {at: 3, access: ro}, DONE: {at: 4, access: w1c}}}
  fifo: {width: 8, fields: {DATA: {at: 7:0, read_effect: true}}}
  transmit: {width: 8, fields: {OUT: {at: 7:0, access: wo}}}
  wide: {width: 32, fields: {ALL: {at: 31:0}}}
  count: {width: 16, byte_order: big, bit_order: lsb0, fields: {N: {at: 15:0, unit: µs}}}
  mixed: {width: 8, fields: {DATA: {at: 6:0, read_effect: true}, GO: {at: 7}}}
  errors: {width: 8, fields: {ON: {at: 0}, N: {at: 7:4, access: wc}}}
  gain: {width: 64, access_width: 32, fields: {DB: {at: 7:0, type: int, description: Loudness}}}
  job: {fields: {id: {width: 16}, length: {width: 16}}}
  note: {sequential: true, fields: {text: {type: text, size: {prefix: 8}}}}
map:
  - {name: UART.CR, address: 0, layout: control}
  - {name: UART.RX, address: 4, layout: fifo}
  - {name: UART.TX, address: 4, layout: transmit}
  - {name: UART.BOTH, address: 4, layout: wide}
  - {name: UART.COUNT, address: 8, layout: count}
  - {name: LONE.RX, address: 12, layout: fifo}
  - {name: MORE.MIXED, address: 16, layout: mixed}
  - {name: MORE.ERRORS, address: 17, layout: errors}
  - {name: MORE.GAIN, address: 24, layout: gain}
"""
PROGRAM = """
volatile unsigned registers[8] = {0x80000018, 0x41, 0x3412, 0x42};
struct job { unsigned short id, length; } ring[3] = {{1, 10}, {2, 20}, {3, 30}}, *newest_job = &ring[1];
int top = -0x7fffff00, down = -3, FAST = 1;
void stop(void) {}
int main(void) { stop(); registers[0] |= 4; ring[2].length = 7; stop(); return 0; }
"""
# Runs each command apart, and notes every access to memory that the script makes.
DRIVER = """
import gdb, json
class Watched:
    def read_memory(self, address, size):
        accesses.append(["read", address - base, size])
        return inferior.read_memory(address, size)
    def write_memory(self, address, data):
        accesses.append(["write", address - base, data.hex()])
        inferior.write_memory(address, data)
inferior, base, results = gdb.selected_inferior(), int(gdb.parse_and_eval("&registers")), []
gdb.selected_inferior = Watched
for command in json.load(open("commands.json")):
    accesses = []
    try:
        results.append([gdb.execute(command, to_string=True), None, accesses])
    except gdb.error as error:
        results.append([None, str(error), accesses])
json.dump(results, open("results.json", "w"))
"""
STEPS = {
    "unloaded": "bl UART",
    "missing": "bl load nowhere.yaml",
    "load": 'bl load "a chip.yaml" --base registers',
    "peripheral": "bl UART",
    "only a fifo": "bl LONE",
    "pattern": "bl LONE.R*",
    "fifo": "bl uart.rx",
    "array": "bl job ring 3",
    "pointer": "bl job newest_job + 1",
    "cast": "bl job (char *) ring + 4 2",
    "catalog": "bl net:udp &ring[0]",
    "over a fifo": "bl job registers 2",
    "sequential": "bl note ring",
    "bad address": "bl job 8",
    "bad symbol": "bl job nothing 2",
    "misspelt": "bl UART.CRR",
    "unchanged": "bl changed",
    "continue": "continue",
    "changed": "bl changed",
    "changed again": "bl changed",
    "set": "bl set UART.CR UE=1 MODE= IDLE",
    "after set": "print/x registers[0]",
    "read-only": "bl set UART.CR BUSY=1",
    "too large": "bl set UART.CR MODE=4",
    "many": "bl set UART UE=1",
    "write-only": "bl set UART.TX OUT=8'h5A",
    "whole": "bl set UART.COUNT 0x0102",
    "field": "bl uart.cr.mode",
    "field of a pattern": "bl L*.RX.DATA",
    "no such field": "bl UART.CR.MOOD",
    "find": "bl find loud",
    "find nothing": "bl find quiet",
    "would pop": "bl set MORE.MIXED GO=1",
    "would pop another": "bl set MORE.MIXED.DATA 1",
    "would wipe": "bl set MORE.ERRORS ON=1",
    "all of a fifo": "bl set LONE.RX DATA='A'",
    "set field": "bl set uart.cr.mode FAST",
    "set field with =": "bl set UART.CR.MODE = ring[0].id == 1",
    "expressions": "bl set UART.CR MODE=ring[0].id + 2 UE = newest_job->id < 2",
    "signed": "bl set MORE.GAIN.DB=down * 2",
    "top bit": "bl set UART.CR top | 1",
    "top bit address": "bl job top",
    "negative count": "bl job ring down",
    "bad label": "bl set UART.CR MODE=FSAT",
    "comma": "bl set UART.CR 1,000",
    "complete dotted": "complete bl UART.CR.M",
    "complete command": "complete bl ch",
    "complete peripheral": "complete bl LO",
    "complete register": "complete bl set UART.C",
    "complete field": "complete bl set UART.CR UE=1 D",
    "complete label": "complete bl set UART.CR MODE=F",
    "complete symbol": "complete bl job newest_j",
    "complete file": "complete bl load prog",
}


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """Each step's output, error and accesses."""
    folder = tmp_path_factory.mktemp("gdb")
    for name, content in {
        "a chip.yaml": CHIP,
        "main.c": PROGRAM,
        "driver.py": DRIVER,
        "commands.json": json.dumps(list(STEPS.values())),
        "line.gdb": succeeds(sys.executable, "-c", "from bitlayout.cli.gdb import gdb; gdb()"),
        # The child must not import from the folder that is being debugged.
        "json.py": "raise SystemExit",
    }.items():
        written(folder, name, content)
    succeeds("cc", "-g", "main.c", "-o", "program", cwd=folder)
    start = ["gdb", "-nx", "-batch", "program", "-ex", "break stop", "-ex", "run"]
    trial = subprocess.run([*start, "-ex", "python print(int(gdb.parse_and_eval('$pc')) > 0)"], cwd=folder, capture_output=True)  # fmt: skip
    if not trial.stdout.endswith(b"True\n"):
        pytest.skip("this GDB has no Python, or may not trace a process")
    environment = os.environ | {"LC_ALL": "C"}
    succeeds(*start, "-x", "line.gdb", "-x", "driver.py", cwd=folder, env=environment)
    return dict(zip(STEPS, json.loads((folder / "results.json").read_text()), strict=True))


def test_a_peripheral_is_shown_without_disturbing_it(steps):
    output, _, accesses = steps["peripheral"]
    assert accesses == [["read", 0, 4], ["read", 8, 2]]
    assert (rows_of(output)["DONE"], rows_of(output)["N"][1]) == (["4", "1"], "0x1234")
    assert "is not read: reading changes UART.RX" in output
    assert steps["only a fifo"][1:] == steps["pattern"][1:] == [None, []]


def test_a_register_named_alone_is_read(steps):
    output, _, accesses = steps["fifo"]
    assert (accesses, rows_of(output)["DATA"][1]) == ([["read", 4, 1]], "0x41")


@pytest.mark.parametrize(("step", "ids"), [("array", "123"), ("pointer", "3"), ("cast", "23")])
def test_records_at_an_expression(steps, step, ids):
    assert [line[-1] for line in steps[step][0].splitlines() if line.startswith("id")] == list(ids)


def test_a_layout_of_another_source(steps):
    assert steps["catalog"][0].splitlines()[0].endswith("= 0x01000a0002001400")


def test_what_changed_since_the_last_look(steps):
    assert steps["unchanged"][0].startswith("0 of ")
    assert steps["changed again"][0].startswith("0 of ")
    output, _, accesses = steps["changed"]
    assert rows_of(output)["MODE"] == ["2:1", "IDLE", "0", "FAST", "2"]
    assert (rows_of(output)["length"][-1], "UE" in output) == ("7", False)
    assert ["read", 4, 1] not in accesses


def test_set_changes_only_what_is_named(steps):
    assert steps["set"][2] == [["read", 0, 4], ["write", 0, "09000080"]]
    assert steps["after set"][0].endswith("= 0x80000009\n")
    assert steps["write-only"][2] == [["write", 4, "5a"]]
    assert steps["whole"][2] == [["write", 8, "0102"]]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("unloaded", "bl load SOURCE"),
        ("missing", "nowhere.yaml"),
        ("over a fifo", "name it alone: bl UART.RX"),
        ("sequential", "note is sequential"),
        ("bad symbol", 'No symbol "nothing"'),
        ("misspelt", "did you mean 'UART.CR'"),
        ("read-only", "read-only"),
        ("too large", "MODE"),
        ("many", "name one"),
        ("no such field", "did you mean 'MODE'"),
        ("find nothing", "no name or description"),
        ("would pop", "reading changes it"),
        ("would pop another", "reading changes it"),
        ("would wipe", "any write clears it"),
        ("negative count", "at least 1, not -3"),
        ("bad label", "did you mean 'FAST'"),
        ("comma", "1,000"),
    ],
)
def test_a_refusal_touches_nothing(steps, step, words):
    _, error, accesses = steps[step]
    assert (words in error, accesses) == (True, [])


def test_one_field(steps):
    assert steps["field"] == ["UART.CR.MODE = IDLE 0\n", None, [["read", 0, 4]]]
    assert steps["field of a pattern"][1:] == [None, []]
    assert steps["set field"][2][1] == ["write", 0, "0d000080"]
    assert steps["set field with ="][2][1] == ["write", 0, "0b000080"]


def test_find(steps):
    assert (rows_of(steps["find"][0])["MORE.GAIN.DB"][0], steps["find"][2]) == ("field", [])


def test_a_fifo_whose_fields_are_all_given_is_not_read(steps):
    assert steps["all of a fifo"][2] == [["write", 12, "41"]]


def test_expressions_as_values(steps):
    assert steps["expressions"][2][1] == ["write", 0, "0e000080"]
    halves = [["read", 24, 4], ["read", 28, 4], ["write", 24, "fa000000"], ["write", 28, "00" * 4]]
    assert steps["signed"][2] == halves
    assert steps["top bit"][2] == [["write", 0, "01010080"]]


def test_memory_that_is_not_there(steps):
    assert "Cannot access memory at address 0x80000100" in steps["top bit address"][1]
    assert "Cannot access memory at address 0x8" in steps["bad address"][1]


def test_completion(steps):
    assert {
        name[9:]: step[0].splitlines() for name, step in steps.items() if "complete" in name
    } == {
        "dotted": ["bl UART.CR.MODE"],
        "command": ["bl changed"],
        "peripheral": ["bl LONE.RX"],
        "register": ["bl set UART.COUNT", "bl set UART.CR"],
        "field": ["bl set UART.CR UE=1 DONE="],
        "label": ["bl set UART.CR MODE=FAST"],
        "symbol": ["bl job newest_job"],
        "file": ["bl load program"],
    }


def test_the_script_suits_an_old_python_with_no_packages():
    tree = ast.parse((files("bitlayout.gdb") / "script.py").read_text(), feature_version=(3, 6))
    imports = [node for node in ast.walk(tree) if isinstance(node, (ast.Import, ast.ImportFrom))]
    names = {getattr(node, "module", None) or node.names[0].name for node in imports}
    assert names == {"gdb", "json", "os", "subprocess", "typing"}
