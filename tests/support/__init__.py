"""What several test files share."""

import csv
import os
import subprocess
from functools import cache
from pathlib import Path

import pytest
import typer.testing
from typer.testing import CliRunner

import bitlayout as bl
from bitlayout.cli.app import make_app
from bitlayout.engines.storage import native

ROOT = Path(__file__).parents[2]
CATALOGS = sorted(path.stem for path in (ROOT / "layouts").glob("*.yaml"))
ENGINES = ["native", "python"] if native else ["python"]
needs = pytest.mark.needs
needs_native = pytest.mark.skipif(native is None, reason="installed without a C compiler")


# The runner would build every command anew for each call, which takes longer than most commands.
typer.testing._get_command = cache(typer.testing._get_command)


def draws(most):
    """How many random cases to try: all under the sanitizers, and otherwise a third."""
    return most if os.environ.get("BITLAYOUT_BUILD") == "sanitize" else most // 3


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def problems(source, **options):
    """What is wrong with a document, a file or a single layout."""
    is_layout = isinstance(source, dict) and "layouts" not in source
    with pytest.raises(bl.SchemaError) as caught:
        bl.Codec(source) if is_layout else bl.load(source, **options)
    return caught.value.problems


def both_ways(codec, data, values):
    """`data` reads as `values` by every route, and `values` write as `data`."""
    data = bytes.fromhex(data) if isinstance(data, str) else data
    assert codec.unpack_dict(data) == values
    assert codec.pack(values) == codec.pack(**values) == data
    assert codec.pack_tuple(codec.unpack_tuple(data)) == data
    assert bytes(codec.unpack(data)) == data


def run(*arguments, stdin=None, env=None):
    """The command, in this process. The result has `exit_code`, `stdout` and `stderr`."""
    arguments = [str(argument) for argument in arguments]
    env = {"COLUMNS": None, **(env or {})}
    return CliRunner().invoke(make_app(), arguments, input=stdin, env=env, catch_exceptions=False)


def succeeds(*command, **options):
    """Another program's output."""
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, (result.stdout + result.stderr)[-4000:]
    return result.stdout


def written(folder, name, content):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def warned(catalog, *words):
    return any(all(word in str(warning) for word in words) for warning in catalog.warnings)


def rows_of(output):
    """A printed table's rows as lists of words, by their first word."""
    return {words[0]: words[1:] for words in map(str.split, output.splitlines()) if words}
