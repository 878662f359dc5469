"""Find a data file on this machine, or download it whole into the cache."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from rankwise.files import cache_folder, shipped
from rankwise.runs import progress

TIMEOUT = 30.0  # seconds of silence after which a connection counts as stalled
PAUSES = (1.0, 4.0, 10.0)  # seconds before each further attempt
LONGEST_PAUSE = 60.0
MAX_BYTES = 2 * 2**30
PASSING_FAULTS = {403, 408, 429, 500, 502, 503, 504}  # GEO answers 403 when it is busy


class DownloadError(FileNotFoundError):
    """A file is neither at hand nor to be had. `status` is the server's last answer, if it refused."""

    status: int | None = None


def data_folders() -> list[Path]:
    """Where data is looked for, in order. The first is also where a user is told to put it."""
    own = os.environ.get("RANKWISE_DATA")
    return [*([Path(own).expanduser()] if own else []), cache_folder() / "data", shipped("data")]


def find(*patterns: str) -> Path | None:
    """The first file in the data folders that matches one of the patterns."""
    matches = (
        path for folder in data_folders() for pattern in patterns for path in sorted(folder.glob(pattern))
    )
    return next((path for path in matches if path.is_file()), None)


def is_cached(path: Path) -> bool:
    """Whether a file is a download of ours, which may be replaced if it is damaged."""
    return path.is_relative_to(cache_folder() / "data")


def download(
    url: str, name: str, sha256: str | None = None, check: Callable[[Path], object] | None = None
) -> Path:
    """Save `url` as `name` in the cache, unless its checksum is wrong or `check` raises ValueError on it."""
    target = cache_folder() / "data" / name
    target.parent.mkdir(parents=True, exist_ok=True)
    # Each process has a draft of its own and renames it, so a reader never meets half a file.
    with TemporaryDirectory(dir=target.parent, prefix=".rankwise-") as folder:
        advice = f"Download it yourself and put it in {(data_folders()[0] / name).parent}"
        draft = retrieve(url, Path(folder, target.name), advice, sha256, check)
        with suppress(PermissionError):  # Windows cannot replace a file that another process is reading
            draft.replace(target)
    return target


def retrieve(
    url: str,
    path: Path,
    advice: str,
    sha256: str | None = None,
    check: Callable[[Path], object] | None = None,
) -> Path:
    """Download to `path`, trying again after any fault that may pass."""
    import pooch
    import requests

    def stream(url: str, output: str, _: object) -> None:
        # pooch's own downloader leaves its bar open on a fault and has no limit on size.
        with requests.get(url, stream=True, timeout=TIMEOUT) as response, Path(output).open("wb") as file:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            _check_size(url, size)
            if "gzip" in response.headers.get("Transfer-Encoding", ""):  # requests heeds only the other
                response.raw.headers.setdefault("Content-Encoding", "gzip")
            blocks = response.iter_content(2**16)
            for block in progress(blocks, f"Downloading {path.name}", total=-(-size // 2**16) or None):
                _check_size(url, file.tell())
                file.write(block)

    pooch.get_logger().setLevel("WARNING")
    for pause in (*PAUSES, None):
        status, asked = None, ""
        try:
            pooch.retrieve(url, sha256, path.name, path.parent, downloader=stream)
            if check:
                check(path)
            return path
        except requests.HTTPError as error:
            answer = cast(requests.Response, error.response)
            status, asked = answer.status_code, answer.headers.get("Retry-After", "")
            reason = f"the server answered {status} {answer.reason}"
        except requests.RequestException as error:
            reason = f"the connection failed, stalled or was cut ({type(error).__name__})"
        except ValueError as error:
            reason = f"what arrived is not the expected file ({error})"
        path.unlink(missing_ok=True)
        if pause is None or (status and status not in PASSING_FAULTS):
            break
        time.sleep(min(float(asked), LONGEST_PAUSE) if asked.isdecimal() else pause)
    failure = DownloadError(f"Could not download {url}: {reason}. {advice}.")
    failure.status = status
    raise failure


def _check_size(url: str, size: int) -> None:
    if size > MAX_BYTES:
        raise DownloadError(f"{url} is larger than the limit of {MAX_BYTES / 2**30:g} GB for a download.")
