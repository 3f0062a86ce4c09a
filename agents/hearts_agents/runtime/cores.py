"""How many cores this process may use."""

import joblib


def cores() -> int:
    """Within its affinity, and its container's quota."""
    return joblib.cpu_count()
