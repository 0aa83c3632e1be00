"""Sends a classifier's predictions and outcomes to the recalld monitor."""

from ._producer import Producer
from ._zeromq import Curve

__all__ = ["Curve", "Producer"]
