import sys
from pathlib import Path

import pytest

sys.path[:0] = [str(Path(__file__).parent), str(Path(__file__).parents[2] / "deploy" / "python")]

from receivers import HttpReceiver, PullReceiver  # noqa: E402


@pytest.fixture
def pull():
    with PullReceiver() as receiver:
        yield receiver


@pytest.fixture
def web():
    with HttpReceiver() as receiver:
        yield receiver
