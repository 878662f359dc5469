"""Where rankwise keeps things, and how it writes a file without putting another at risk."""

import hashlib
import os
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


def free_path(path: Path) -> Path:
    """`path` if nothing is there, else the first free one of `name-2.csv`, `name-3.csv` and so on."""
    numbered = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(candidate for candidate in numbered if not os.path.lexists(candidate))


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
