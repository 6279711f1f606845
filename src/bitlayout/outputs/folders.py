"""An output folder that appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from bitlayout.errors import LayoutError
from bitlayout.outputs.files import keep_owner_and_mode, naming, partial_name, status_of
from bitlayout.wording import listed


@contextmanager
def output_folder(path: Path) -> Iterator[Path]:
    """An empty folder to fill with files, which becomes `path` if the block ends well.

    `path` must be new or empty, so nothing is replaced, and no file is left from an earlier run.
    """
    with naming(path):
        existing, target = status_of(path), Path(os.path.realpath(path))
        if existing and (held := sorted(entry.name for entry in islice(target.iterdir(), 3))):
            raise LayoutError(
                f"{path} is not empty, as it holds {listed(held, 'and')}; "
                "empty it, or choose another folder"
            )
    # A mount point can't be replaced, and the shell would be left in a folder that is gone.
    must_stay = existing is not None and (os.path.ismount(target) or target == Path.cwd())
    partial = (target if must_stay else target.parent) / partial_name(target)
    try:
        with naming(path):
            partial.mkdir(0o700 if existing else 0o777)
        yield partial
        with naming(path):
            _write_to_disk(partial)
            if must_stay:
                _move_files(partial, target)
                return
            if existing:
                keep_owner_and_mode(partial, existing)
            partial.replace(target)
    except OSError as error:
        if isinstance(error.filename, str) and Path(error.filename).is_relative_to(partial):
            error.filename = str(path / Path(error.filename).relative_to(partial))
        raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _write_to_disk(folder: Path) -> None:
    for path in filter(Path.is_file, folder.iterdir()):
        with path.open("ab") as file:
            os.fsync(file.fileno())


def _move_files(source: Path, target: Path) -> None:
    names = [path.name for path in source.iterdir()]
    try:
        for name in names:
            (source / name).replace(target / name)
    except BaseException:
        for name in names:
            (target / name).unlink(missing_ok=True)
        raise
