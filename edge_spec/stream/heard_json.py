"""A listener's result as JSON, for `listen --json` and the listening socket alike."""

import json
from typing import TYPE_CHECKING

from edge_spec.results import as_json

if TYPE_CHECKING:
    from edge_spec.stream.listener import Heard


def json_line(heard: "Heard") -> str:
    """The transcript's fields and the result's own, in one object."""
    fields = as_json(heard)
    line = json.dumps({**fields.pop("transcript"), **fields})
    if "Infinity" in line or "NaN" in line:  # Python's own words, which a browser cannot parse
        return json.dumps(json.loads(line, parse_constant=lambda word: None))
    return line
