"""What only some programs need is loaded on first use."""

import subprocess
import sys

import pytest

import bitlayout as bl

NOT_FOR_A_REGISTER = (
    "bitlayout.cli.encode",
    "bitlayout.compiler.expressions.checking",
    "bitlayout.compiler.sequences.layouts",
    "bitlayout.exporters",
    "bitlayout.sampling",
    "bitlayout.sequences.engine",
    "bitlayout.streams.framer",
    "numpy",
)


def test_decoding_a_register_loads_only_what_it_needs(tmp_path):
    source = tmp_path / "chip.yaml"
    source.write_text("layouts: {status: {width: 8, fields: {ready: {at: 4}}}}")
    code = (
        "import atexit, sys, bitlayout.cli\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
        "bitlayout.cli.main()"
    )
    command = [sys.executable, "-c", code, "decode", str(source), "0x10"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = set(result.stderr.split())
    assert "bitlayout.cli.decode" in loaded
    assert not loaded & set(NOT_FOR_A_REGISTER)


def test_names_that_load_late_are_like_the_rest():
    assert set(bl.__all__) <= set(dir(bl))
    assert bl.Stream.__name__ == "Stream"
    with pytest.raises(AttributeError, match="has no attribute 'Steam'"):
        _ = bl.Steam
