"""What several test files share."""

import csv
import shutil

import pytest

import bitlayout as bl
from bitlayout.engines.storage import native

ENGINES = ["native", "python"] if native else ["python"]
needs_native = pytest.mark.skipif(native is None, reason="installed without a C compiler")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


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
