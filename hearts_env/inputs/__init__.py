"""Checking what a caller gives, before it reaches the kernels."""
