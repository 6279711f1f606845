import json
import random

import pytest
from support import CATALOGS, written
from support.awkward import AWKWARD
from support.random_layouts import random_layout

import bitlayout as bl

SVD_FILES = ["ATSAMD21G18A", "esp32c3", "k210", "psoc63", "rp2040"]


@pytest.fixture(scope="session")
def random_layouts():
    return {f"r{seed}": random_layout(random.Random(seed), constraints=True) for seed in range(40)}


@pytest.fixture(params=[*CATALOGS, *SVD_FILES, "awkward", "random"])
def source(request, tmp_path, random_layouts):
    """Every built-in catalog, every vendor's SVD, and two made-up files."""
    if request.param in SVD_FILES:
        return request.getfixturevalue("corpus") / f"svd/{request.param}.svd"
    if request.param in CATALOGS:
        return request.param
    document = AWKWARD if request.param == "awkward" else {"layouts": random_layouts}
    return written(
        tmp_path, f"{request.param}.json", json.dumps(bl.DocumentSchema(**document).model_dump())
    )
