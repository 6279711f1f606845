"""Builds the C extension, and ships `layouts/` inside the package."""

import os
import sys
from pathlib import Path

from setuptools import Extension, find_packages, setup

# BITLAYOUT_BUILD=strict makes a warning or a failed compile fatal; =sanitize adds ASan and UBSan.
MODE = os.environ.get("BITLAYOUT_BUILD", "")
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
SANITIZE = SANITIZERS if MODE == "sanitize" else []
NATIVE = "src/bitlayout/native"


def compile_flags() -> list[str]:
    if sys.platform == "win32":
        return ["/std:c11", "/fp:precise"]
    # A fused multiply-add would round differently from the Python engine.
    flags = ["-std=c11", "-O3", "-ffp-contract=off", "-fvisibility=hidden", "-Wall", "-Wextra"]
    # No value changes, but loops that choose between floats can then be vectorised.
    flags.append("-fno-trapping-math")
    # clang warns of each loop that it could not vectorise, as under the sanitizers.
    flags.append("-Wno-pass-failed")
    if sys.platform == "linux":
        flags.append("-fno-plt")
    if SANITIZE:
        flags += [*SANITIZE, "-O1", "-fno-wrapv", "-fno-omit-frame-pointer"]
    if MODE:
        flags.append("-Werror")
    return flags


def native_files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path(NATIVE).rglob(pattern))


setup(
    packages=[*find_packages("src"), "bitlayout.layouts"],
    package_dir={"": "src", "bitlayout.layouts": "layouts"},
    package_data={
        "": ["py.typed", "*.pyi", "*.js", "*.css", "*.html"],
        "bitlayout.layouts": ["*.yaml"],
    },
    include_package_data=False,
    ext_modules=[
        Extension(
            "bitlayout._native",
            sources=native_files("*.c"),
            depends=native_files("*.h"),
            include_dirs=[NATIVE],
            extra_compile_args=compile_flags(),
            extra_link_args=SANITIZE,
            optional=not MODE,
        )
    ],
)
