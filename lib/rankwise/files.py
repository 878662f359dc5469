"""Where rankwise keeps things, and how it writes a file without putting another at risk."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime
from itertools import count
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

PathLike = str | os.PathLike[str]


def shipped(name: str) -> Path:
    """The path of a folder that comes with rankwise. `name` is "data" or "notebooks".

    >>> (shipped("data") / "toxpi_example.csv").is_file()
    True
    """
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parents[1] / name  # wheel or checkout


def cache_folder() -> Path:
    """The user's folder for downloads and finished units of long runs."""
    return Path(os.environ.get("RANKWISE_CACHE") or user_cache_path("rankwise"))


def checksum(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def numbered(path: Path) -> Iterator[Path]:
    """`name.csv`, `name-2.csv`, `name-3.csv` and so on. An ending such as `.soft.gz` stays whole."""
    ending = "".join(path.suffixes[-2:]) if path.suffix == ".gz" else path.suffix
    yield path
    for number in count(2):
        yield path.with_name(f"{path.name.removesuffix(ending)}-{number}{ending}")


def free_path(path: Path) -> Path:
    """The first of the `numbered` paths at which nothing is yet."""
    return next(name for name in numbered(path) if not os.path.lexists(name))


def named_files(value: object) -> list[Path]:
    """The files that a setting names: a file, the workbook of `book.xlsx#data`, or those in a folder."""
    if isinstance(value, list | tuple):
        return [file for item in value for file in named_files(item)]
    if not isinstance(value, str | os.PathLike):
        return []
    text = os.path.expanduser(value)  # noqa: PTH111 (Path refuses text such as "~5 mM")
    inside = sorted(Path(text).iterdir()) if os.path.isdir(text) else []  # noqa: PTH112
    return [Path(path) for path in (text, text.rpartition("#")[0], *inside) if os.path.isfile(path)]  # noqa: PTH113


def draft_path(folder: Path) -> Path:
    """A new hidden name in a folder. On Windows, tempfile's folders would make our files private."""
    return folder / f".rankwise-{uuid4().hex[:12]}"


def write_whole(path: PathLike, content: str | bytes, overwrite: bool = False) -> None:
    """Write all of a file or none of it, so that a full disk or a kill leaves the old one whole."""
    path = Path(path).expanduser()
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Choose another name, or set `overwrite`.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{path.name} cannot be written, because there is no folder {path.parent}.")
    draft = draft_path(path.parent)
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def retire(paths: Sequence[Path], then: Sequence[tuple[Path, Path]] = ()) -> None:
    """Move files of one folder to a new folder in its `previous/`, and `then` make some other moves.

    Either all the moves are made or none is. One fails on Windows if its file is open in Excel.
    """
    if paths:
        previous = free_path(paths[0].parent / "previous" / f"{datetime.now():%Y-%m-%d_%H%M%S}")
        previous.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        for source, target in [*((path, previous / path.name) for path in paths), *then]:
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()
