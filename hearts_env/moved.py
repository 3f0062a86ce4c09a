"""What stored pickles hold, by today's names."""

from typing import Any

import numpy as np

from hearts_env.kernels.rules.table import TABLE

NAMES = {"luck": "rng", "_luck": "_rng"}


def renamed(pickled: dict[str, Any]) -> dict[str, Any]:
    return {NAMES.get(name, name): value for name, value in pickled.items()}


def migrated_tables(stored: np.ndarray) -> np.ndarray:
    """A field that they lack is zero, so a new field must mean the old play by that."""
    if stored.dtype == TABLE:
        # An unpickled dtype is a new object, which Numba would have to look up slowly and keep for ever.
        return stored.view(TABLE)
    tables = np.zeros(len(stored), TABLE)
    for field, values in renamed({field: stored[field] for field in stored.dtype.names or ()}).items():
        if field in (TABLE.names or ()):
            tables[field] = values
    return tables
