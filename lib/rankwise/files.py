"""Where rankwise keeps things, and how it writes a file without putting another at risk."""

import hashlib
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

PathLike = str | os.PathLike[str]


def shipped(name: str) -> Path:
    """The folder `data` or `notebooks`: inside the package in a wheel, beside `lib` in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parents[1] / name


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


def write_whole(path: PathLike, content: str | bytes, overwrite: bool = False) -> None:
    """Write all of a file or none of it, so that a full disk or a kill leaves the old one whole."""
    path = Path(path)
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists; choose another name, or pass overwrite=True")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path.name}: there is no folder {path.parent}")
    with TemporaryDirectory(dir=path.parent, prefix=".rankwise-") as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
