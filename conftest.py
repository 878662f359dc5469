"""What the tests and the examples in docstrings share: a cache of their own, and an empty folder."""

import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    os.environ["RANKWISE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def examples_run_in_an_empty_folder_with_no_downloads(request):
    if isinstance(request.node, pytest.DoctestItem):
        folder, monkeypatch = map(request.getfixturevalue, ("tmp_path", "monkeypatch"))
        monkeypatch.chdir(folder)
        monkeypatch.setenv("RANKWISE_DATA", str(folder))
