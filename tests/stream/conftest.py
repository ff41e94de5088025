from types import SimpleNamespace

import pytest

from edge_spec.stream import playback


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """`speaking()` reads the time. Here it stands still, however slow the machine is."""
    clock = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(playback, "time", SimpleNamespace(monotonic=lambda: clock.seconds))
    return clock
