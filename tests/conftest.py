import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("RANKWISE_DATA") or ROOT.parent / "shared" / "data").resolve()
if DATA.is_dir():
    os.environ["RANKWISE_DATA"] = str(DATA)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def absent(reason):
    """Skip a test that lacks something, except in CI, which must run them all."""
    (pytest.fail if os.environ.get("RANKWISE_REQUIRE_ALL") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    if not (DATA.parent / "expected").is_dir():
        absent("needs the reference data and results: point RANKWISE_DATA at shared/data")
    return DATA.parent


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or absent("needs chromium on the PATH")


@pytest.fixture(scope="session")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
