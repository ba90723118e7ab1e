# SPDX-License-Identifier: MIT
"""What every test shares, whichever way pytest was started."""

import os

import pytest

from board import recordings

# With this set nothing is fetched, so no test goes online.
os.environ[recordings.VARIABLE] = str(recordings.cache())

pytest.register_assert_rewrite("tests.bundles", "tests.decoding", "tests.lab", "tests.refereed")


@pytest.fixture(scope="session")
def sampling():
    """For a test that runs a live case here, which Debian forbids to an ordinary user."""
    from tests.harness import on_host

    case = on_host("run", "--only", "unwind_attr").cases["unwind_attr"]
    if case.reason in ("not permitted", "no perf events"):
        pytest.skip(case.details["cause"])


@pytest.fixture
def lab(tmp_path, sampling):
    from tests.lab import Lab  # only now that its assertions will be rewritten

    with Lab(tmp_path) as running:
        yield running
