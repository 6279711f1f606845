"""Kaitai's formats against the Python that its own compiler generates. It needs npm, and the
gallery's png, wav and elf in the folder that BITLAYOUT_CORPUS names."""

import importlib
import json
import os
import struct
import subprocess
import sys
import warnings
import zlib
from pathlib import Path

import yaml
from harness import best_seconds, compare, comparison_table, describe_machine

import bitlayout as bl

BUILD = Path("build/kaitai")
COMPILE = """
const fs = require("fs"), [name, formats] = JSON.parse(fs.readFileSync(0));
const importer = {importYaml: async path => formats[path.split("/").pop()]};
require("kaitai-struct-compiler").compile("python", formats[name], importer, false)
    .then(files => Object.entries(files).forEach(([file, text]) => fs.writeFileSync(file, text)));
"""


def generated(name: str, formats: dict[str, object]) -> type:
    request = json.dumps([name, formats])
    subprocess.run(["node", "-e", COMPILE], input=request, text=True, cwd=BUILD, check=True)
    importlib.invalidate_caches()
    return getattr(importlib.import_module(name), name.title())


def png(chunks: int) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        crc = zlib.crc32(kind + data)
        return struct.pack(">I4s", len(data), kind) + data + struct.pack(">I", crc)

    kinds = [(b"IDAT", bytes(64)), (b"tEXt", b"Title\0A picture"), (b"tIME", b"\7\xe8\1\1\0\0\0")]
    body = b"".join(chunk(*kinds[index % 3]) for index in range(chunks))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 8, 8, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + body + chunk(b"IEND", b"")


def wav(chunks: int) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack("<4sI", kind, len(data)) + data

    kinds = [(b"fmt ", struct.pack("<HHIIHH", 1, 1, 8000, 16000, 2, 16)), (b"data", bytes(64))]
    return chunk(b"RIFF", b"WAVE" + b"".join(chunk(*kinds[index % 2]) for index in range(chunks)))


def main() -> None:
    gallery = Path(os.environ.get("BITLAYOUT_CORPUS", "")) / "kaitai/gallery"
    paths = {path.stem: path for path in gallery.glob("*/*.ksy")}
    if not paths:
        print("Skipped: BITLAYOUT_CORPUS does not name a folder with Kaitai's gallery")
        return
    BUILD.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["npm", "install", "-s", "--prefix", BUILD, "kaitai-struct-compiler"], check=True
    )
    sys.path.insert(0, str(BUILD))
    warnings.simplefilter("ignore")
    formats = {name: yaml.safe_load(path.read_bytes()) for name, path in paths.items()}
    describe_machine()
    comparison_table()
    for name, work, data in (
        ("png", "a PNG of 3,000 chunks", png(3000)),
        ("wav", "a WAV of 1,000 chunks", wav(1000)),
        ("elf", "the tables of `ls`", Path("/bin/ls").read_bytes()),
    ):
        codec, peer = bl.load(paths[name])[name], generated(name, formats)
        ours, theirs = best_seconds(
            lambda codec=codec, data=data: codec.unpack_dict(data),
            # This reads what is found by an offset, and computes no `value` that it doesn't need.
            lambda peer=peer, data=data: peer.from_bytes(data)._fetch_instances(),
            rounds=5,
        )
        compare(f"`unpack_dict` of {work}", ours, "Kaitai's Python", theirs, 5)


if __name__ == "__main__":
    main()
