import re
import subprocess
import sys

import pytest
from support import ROOT, written


@pytest.mark.parametrize(
    "checker",
    [["mypy", "--strict", "--follow-imports=silent"], ["pyright", "--pythonpath", sys.executable]],
)
@pytest.mark.slow
def test_a_checker_sees_the_fields_with_no_plug_in(checker, tmp_path, source_on_the_path):
    text = (ROOT / "tests/samples/typed.py").read_text()
    command = [sys.executable, "-m", *checker, written(tmp_path, "typed.py", text)]
    output = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path).stdout
    wanted = {
        number for number, line in enumerate(text.splitlines(), 1) if line.endswith("# wrong")
    }
    assert set(map(int, re.findall(r"typed\.py:(\d+):.* error", output))) == wanted, output
