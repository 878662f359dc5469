"""What the tests and the examples in docstrings share: a cache of their own, and an empty folder."""

import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    """The workers of one run share it, so that a lesson's long trials are made only once."""
    base = tmp_path_factory.getbasetemp()
    os.environ["RANKWISE_CACHE"] = str(
        (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    )


@pytest.fixture(autouse=True)
def examples_run_in_an_empty_folder_with_no_downloads(request):
    if isinstance(request.node, pytest.DoctestItem):
        folder, monkeypatch = map(request.getfixturevalue, ("tmp_path", "monkeypatch"))
        monkeypatch.chdir(folder)
        monkeypatch.setenv("RANKWISE_DATA", str(folder))
