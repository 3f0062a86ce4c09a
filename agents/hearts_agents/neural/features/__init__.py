"""The numbers that the built-in network derives from a table, as compiled kernels.

Stored weights depend on every one of them. A change needs a new checkpoint format, with this one kept beside it.
"""
