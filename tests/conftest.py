import pytest

from edge_spec.whisper.row_cost import RowCost


@pytest.fixture(autouse=True)
def _untimed_drafts(request, monkeypatch):
    """Tests count passes, and those must not depend on how busy the machine is."""
    if request.path.name != "test_row_cost.py":
        monkeypatch.setattr(RowCost, "measured", property(lambda self: self.usual))
