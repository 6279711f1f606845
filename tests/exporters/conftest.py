import json
import math
import random
from pathlib import Path
from typing import NamedTuple

import pytest
from crccheck.crc import ALLCRCCLASSES
from support import CATALOGS, probes, written
from support.awkward import AWKWARD

import bitlayout as bl
from bitlayout.codec.catalog import compiled_of
from bitlayout.exporters.kinds import exported

SVD_FILES = ["k210", "ATSAMD21G18A", "esp32c3", "psoc63", "rp2040"]
CHIPS = [pytest.param(name, marks=pytest.mark.slow) for name in SVD_FILES]
MADE_UP = ["awkward", "edges", "random"]


def edge_cases():
    """Names that generated code uses for itself, and fields at the ends of what a key allows."""
    names = "record value raw k i sum bits self new len next default from_bits to_x_mut seal"
    names += " SIZE Error Option Self Copy u8 a_t a_e a set_a a_of with_a _ __ 1 a[0] é logic abort"
    labels = {name: number for number, name in enumerate(names.split()) if name[0] not in "_1"}
    fields = {
        "one_bit": {"x": {"type": "int"}, "y": {"enum": {"A": 1}}, "z": {"encoding": "gray"}},
        "always": {"on": {"width": 8, "missing": {"min": 0}}, "x": {"when": {"on": {"min": 0}}}},
        "wide_selector": {"on": {"width": 72}, "x": {"when": {"on": 5}}},
        "wide_labels": {
            "x": {"width": 200, "enum": {"TOP": 2**199}},
            "y": {"width": 64, "type": "int", "enum": {"LEAST": -(2**63), "MOST": 2**63 - 1}},
        },
        "factors": {
            "x": {"width": 8, "scale": 2**200},
            "y": {"width": 8, "scale": 1e-300, "offset": math.pi},
        },
        "labels": {"x": {"width": 8, "enum": labels}},
        "members": {name: {"width": 2} for name in names.split()},
        "functions": {name: {"width": 8, "encoding": "bcd"} for name in names.split()},
        **{name: {"x": {"width": 2, "enum": {"A": 1}}} for name in names.split()},
    }
    return {"layouts": {name: {"fields": own} for name, own in fields.items()}}


class Source(NamedTuple):
    """`name` is what a command takes."""

    name: str | Path
    catalog: bl.Catalog

    def exported(self, kind):
        return exported(compiled_of(self.catalog), kind)


@pytest.fixture(scope="session")
def sources():
    """Those loaded so far, since a chip takes seconds to load."""
    return {}


@pytest.fixture(params=[*CATALOGS, *CHIPS, *MADE_UP])
def source(request, sources):
    """Every built-in catalog, every vendor's SVD, and three made-up files."""
    return _source(request, sources)


@pytest.fixture(params=[*CATALOGS, CHIPS[0], *MADE_UP])
def small_source(request, sources):
    """The same with one SVD, for checks that are slow on a whole chip."""
    return _source(request, sources)


def _source(request, sources):
    if request.param not in sources:
        name = _source_name(request)
        sources[request.param] = Source(name, bl.load(name, check="none"))
    return sources[request.param]


def _source_name(request):
    if request.param in SVD_FILES:
        return request.getfixturevalue("corpus") / f"svd/{request.param}.svd"
    if request.param in CATALOGS:
        return request.param
    documents = {"awkward": AWKWARD, "edges": edge_cases(), "random": probes.documents()["drawn"]}
    text = json.dumps(bl.DocumentSchema(**documents[request.param]).model_dump())
    folder = request.getfixturevalue("tmp_path_factory").mktemp("source")
    return written(folder, f"{request.param}.json", text)


class Trial(NamedTuple):
    """A document, and for each of its fixed layouts what exported code must repeat."""

    catalog: bl.Catalog
    fixed: dict
    probes: dict
    sealings: dict

    def exported(self, kind, prefix=None):
        return exported(compiled_of(self.catalog), kind, prefix)


@pytest.fixture(scope="session")
def trials():
    found, rng = {}, random.Random(0)
    for name, source in probes.documents().items():
        catalog = bl.load(source, check="none")
        fixed = {layout: codec for layout, codec in catalog.items() if codec.size is not None}
        found[name] = Trial(
            catalog,
            fixed,
            {layout: list(probes.probes(codec, rng)) for layout, codec in fixed.items()},
            {layout: list(probes.sealings(codec, rng)) for layout, codec in fixed.items()},
        )
    return found


@pytest.fixture
def check_values(tmp_path):
    """A layout `cN` of nine bytes and a checksum for each CRC of the catalogue, and its check."""
    crcs = [crc for crc in ALLCRCCLASSES if crc.width() <= 64]
    layouts = {
        f"c{number}": {
            "fields": {
                "text": {"width": 72, "type": "bytes"},
                "crc": {"width": crc.width(), "checksum": {"algorithm": crc._names[0], "stop": 9}},
            }
        }
        for number, crc in enumerate(crcs)
    }
    source = written(tmp_path, "crcs.json", json.dumps({"layouts": layouts}))
    return source, {name: crc.check_result() for name, crc in zip(layouts, crcs, strict=True)}
