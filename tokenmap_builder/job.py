"""The builder as another program's worker: `python -m tokenmap_builder.job`.

Standard input has one JSON object: `corpus` (paths), `output`, `model` and `language`. Standard
output gets one: empty once the map is written, or with the `error` that the user can mend.
"""

import json
import sys
from pathlib import Path

from edge_spec.errors import EdgeSpecError
from tokenmap_builder.build import BuildOptions, build


def main() -> None:
    job = json.load(sys.stdin)
    options = BuildOptions(model=job["model"], language=job["language"])
    try:
        build([Path(path) for path in job["corpus"]], Path(job["output"]), options)
    except EdgeSpecError as error:
        print(json.dumps({"error": str(error)}))
    else:
        print("{}")


if __name__ == "__main__":
    main()
