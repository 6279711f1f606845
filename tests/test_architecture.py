"""Which parts of the package may know of which."""

import ast
import re
from graphlib import TopologicalSorter

import pytest
from support import ROOT

PACKAGE = ROOT / "src/bitlayout"
# Each may import only those before it.
LAYERS = """
    wording errors extras migrations numeric checksums schema compiler readers importers diagrams exporters
    inspection engines columns sequences sampling adapters codec outputs dumps rows captures streams can devices dask
    gdb cli
""".split()  # noqa: SIM905
# A catalog hands out streams, which are made of codecs. It imports them on first use.
BACKWARDS = {("codec/catalog.py", "streams")}


def modules_of(layer):
    paths = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    return {
        path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
        for path in paths
    }


def imported_names(tree):
    """Dotted names, from statements and from the calls that import on first use."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("require", "import_module"):
            yield from re.findall(r"bitlayout[.\w]+", ast.unparse(node))


def test_every_way_to_import_is_seen():
    source = "import bitlayout.a\nfrom bitlayout import b\nrequire('bitlayout.c.d', 'x', 'y')"
    assert list(imported_names(ast.parse(source))) == ["bitlayout.a", "bitlayout.b", "bitlayout.c.d"]  # fmt: skip


def test_every_part_has_a_layer():
    parts = {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")}  # fmt: skip
    assert parts - {"__init__", "__main__", "layouts"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way_and_take_no_private_name(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for module, tree in modules_of(layer).items():
        for name in imported_names(tree):
            package, *steps = name.split(".")
            if package == "bitlayout" and steps and steps[0] != layer:
                assert steps[0] in allowed or (module, steps[0]) in BACKWARDS, (module, name)
                assert not any(step.startswith("_") for step in steps), (module, name)


def at_run_time(tree):
    def is_for_types(node):
        return isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"

    return ast.Module([node for node in tree.body if not is_for_types(node)], [])


def test_no_modules_import_each_other():
    trees = {
        "bitlayout."
        + path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): at_run_time(tree)
        for layer in LAYERS
        for path, tree in modules_of(layer).items()
    }
    imports = {
        module: {
            name if name in trees else name.rpartition(".")[0] for name in imported_names(tree)
        }
        for module, tree in trees.items()
    }
    order = list(TopologicalSorter(imports).static_order())  # A CycleError names the modules.
    assert order.index("bitlayout.errors") < order.index("bitlayout.cli.app")
