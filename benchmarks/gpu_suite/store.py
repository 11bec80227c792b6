"""Keeps on disk what is slow to make, under a hash of all that it depends on."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tile.files import write_file

DEFAULT_FOLDER = Path(__file__).parents[2] / ".cache/gpu-benchmark"


def source_of(*modules: str) -> list[str]:
    """The text of modules of this package, as "kernels/norms"."""
    return [(Path(__file__).parent / f"{module}.py").read_text() for module in modules]


@dataclass(frozen=True)
class Store:
    folder: Path

    def remember(self, key: object, make: Callable[[], Any]) -> Any:
        """Both the key and what is made must be JSON."""
        path = self.folder / hashlib.sha256(json.dumps(key).encode()).hexdigest()
        if not path.exists():
            write_file(path, json.dumps(make()))
        return json.loads(path.read_text())
