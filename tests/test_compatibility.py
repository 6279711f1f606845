"""What programs and files rely on."""

import inspect
import re
from importlib import import_module

import typer.main
from pydantic import BaseModel
from support import ROOT

import bitlayout as bl
from bitlayout.cli.app import make_app

MODULES = ("bitlayout", "bitlayout.numeric", "bitlayout.can", "bitlayout.dask")


def signature(function):
    parameters = (
        p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()
    )
    return str(inspect.Signature([p for p in parameters if p.name != "self"]))


def members(cls):
    if issubclass(cls, BaseModel):
        return [
            f"{name} = {'required' if f.is_required() else f.default}"
            for name, f in cls.model_fields.items()
        ]
    own = {
        name
        for base in cls.__mro__
        if base.__module__.startswith("bitlayout")
        for name in vars(base)
    }
    names = sorted(name for name in own | set(inspect.get_annotations(cls)) if name[0] != "_")
    values = ((name, getattr(cls, name, None)) for name in names)
    return [name + (signature(value) if callable(value) else "") for name, value in values]


def public_surface():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            function = value.__init__ if inspect.isclass(value) else value
            shown = inspect.isfunction(function) and function.__module__.startswith("bitlayout")
            yield f"{module.__name__}.{name}{signature(function) if shown else ''}"
            yield from (
                f"  {member}" for member in (members(value) if inspect.isclass(value) else ())
            )
    for name, command in typer.main.get_command(make_app()).commands.items():
        yield f"bitlayout {name} {' '.join('/'.join(parameter.opts) for parameter in command.params)}".strip()


def test_the_public_names_and_signatures():
    assert list(public_surface()) == (ROOT / "tests/public_api.txt").read_text().splitlines()


def test_every_public_name_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    code = " ".join(re.findall(r"`[^`\n]+`", re.sub(r"```.*?```", "", manual, flags=re.DOTALL)))
    names = [
        re.match(r" *(?:[\w.]+[. ](?=\w))?(\w+)", line)[1]
        for line in public_surface()
        if not line.startswith("bitlayout ")
    ]
    flags = re.findall(r"--\w+", " ".join(public_surface()))
    assert [name for name in names + flags if not re.search(rf"(?<!\w){name}\b", code)] == []


def test_a_file_of_format_1_means_the_same_bits(engine):
    codec = bl.load(ROOT / "tests/samples/format_1.yaml", engine=engine)["ALL"]
    assert codec.pack() == bytes.fromhex("c5 fb 1f90 39 0102 c3a900 cafe 33441122 010090")
    assert codec.pack(kind="OFF")[4] == 33
