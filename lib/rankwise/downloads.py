"""Find a data file on this machine, or download it whole into the cache."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rankwise.files import cache_folder, shipped
from rankwise.runs import progress

TIMEOUT = 30.0  # seconds of silence after which a connection counts as stalled
RETRIES = 3
BUSY = (403, 408, 429, 500, 502, 503, 504)  # GEO answers 403 when it is busy
BLOCK = 65_536
MAX_BYTES = 2_000_000_000  # files are read into memory whole


class DownloadError(FileNotFoundError):
    """A file is not on this machine, and could not be downloaded."""


class NotOnServer(DownloadError):
    """The server answered that it has no such file."""


def data_folders() -> list[Path]:
    """The folders that are searched for data, in order. Users are told to put files in the first."""
    folders = os.environ.get("RANKWISE_DATA"), cache_folder() / "data", shipped("data")
    return [Path(folder).expanduser() for folder in folders if folder]


def find(*patterns: str) -> Path | None:
    """The first file in the data folders that matches one of the patterns."""
    matches = (
        path for folder in data_folders() for pattern in patterns for path in sorted(folder.glob(pattern))
    )
    return next(filter(Path.is_file, matches), None)


def is_cached(path: Path) -> bool:
    """Whether a file is one of our downloads, which may be replaced if it is damaged."""
    return path.is_relative_to(cache_folder() / "data")


def request(url: str) -> Any:
    """The server's response, with its body still unread. urllib3 tries again if the server is busy."""
    import requests  # slow to import
    from urllib3 import Retry

    # A failure of TLS counts as "other", and waiting does not cure it.
    retry = Retry(
        RETRIES, other=0, status_forcelist=BUSY, backoff_factor=2, retry_after_max=60, raise_on_status=False
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
    try:
        response = session.get(url, stream=True, timeout=TIMEOUT)
    except requests.exceptions.SSLError as error:
        raise DownloadError(
            f"The server's certificate could not be verified ({error}). If your network inspects secure "
            "connections, set the environment variable REQUESTS_CA_BUNDLE to the file of its certificates."
        ) from None
    except requests.RequestException as error:
        raise DownloadError(
            f"The server could not be reached, or did not answer ({type(error).__name__})."
        ) from None
    if not response.ok:
        failure = NotOnServer if response.status_code == 404 else DownloadError
        raise failure(f"The server answered {response.status_code} {response.reason}.")
    return response


def download(url: str, name: str, sha256: str | None = None, check: Callable | None = None) -> Path:
    """Save `url` as `name` in the cache, unless it is there already with this checksum.

    pooch tries again if the file arrives cut, if its checksum is wrong, or if `check` raises ValueError on
    it. It renames a finished draft, so another process never meets half a file.
    """
    import pooch  # slow to import
    import requests

    def stream(url: str, draft: str, _: object) -> None:
        # pooch's own downloader takes no retry settings, and leaves its progress bar open after a fault.
        with request(url) as response, Path(draft).open("wb") as file:
            size = int(response.headers.get("Content-Length", 0))
            _check_size(size)
            if "gzip" in response.headers.get("Transfer-Encoding", ""):  # requests unpacks only the other
                response.raw.headers.setdefault("Content-Encoding", "gzip")
            for block in progress(response.iter_content(BLOCK), f"Downloading {name}", size // BLOCK or None):
                _check_size(file.tell())
                file.write(block)
        if check:
            check(Path(draft))

    pooch.get_logger().setLevel("WARNING")
    cache = pooch.Pooch(cache_folder() / "data", "", {name: sha256}, {name: url}, retry_if_failed=RETRIES)
    failure = DownloadError
    try:
        return Path(cache.fetch(name, downloader=stream))
    except DownloadError as error:
        failure, reason = type(error), str(error)
    except requests.RequestException:
        reason = "The connection stalled or was cut."
    except ValueError as error:
        reason = f"What arrived is not the expected file ({error})."
    folder = (data_folders()[0] / name).parent
    raise failure(f"Could not download {url}. {reason} You can download it yourself and put it in {folder}.")


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DownloadError("It is larger than the limit of 2 GB.")
