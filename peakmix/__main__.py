"""Start the command with Peakmix's own `app` and `worker`, even if the user has some too."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

_PACKAGES = "app", "worker", "models_store"


def main() -> None:
    """The processes that this one spawns inherit its path."""
    home = Path(__file__).parents[1]
    found = (spec and spec.origin for spec in map(find_spec, _PACKAGES))
    if any(not origin or Path(origin).parents[1] != home for origin in found):
        sys.path.insert(0, str(home))
    import_module("app.cli").main()


if __name__ == "__main__":
    main()
