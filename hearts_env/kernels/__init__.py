"""The rules, compiled by Numba. Nothing here checks bounds: call it through `Tables`, `Game` or `BatchEnv`."""
