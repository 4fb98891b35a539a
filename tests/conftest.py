"""Seeds the property tests, and shares the slow fixtures. KNN_EXAMPLES sets how many examples run."""

import os

import pytest
from helpers import output
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("KNN_EXAMPLES", 150)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def suites(tmp_path_factory):
    """A folder that holds a suite for closest and one for classify."""
    folder = tmp_path_factory.mktemp("suites")
    for command in ("closest", "classify"):
        output("makedata", command, "--suite", folder / command, "--seed", 1)
    return folder
