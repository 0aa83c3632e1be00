"""The daemon beside real neighbours. `./dev interop` installs them, and puts tests/e2e on the path."""

import contextlib

import pytest

from fixtures import *  # noqa: F401, F403
from apache_kafka import ApacheKafka


@pytest.fixture(scope="session")
def running_kafka(tmp_path_factory):
    with contextlib.closing(ApacheKafka(tmp_path_factory.mktemp("kafka"))) as cluster:
        cluster.start()
        yield cluster


@pytest.fixture
def cluster(running_kafka):
    """With every broker up, whatever the test before did."""
    running_kafka.revive()
    return running_kafka
