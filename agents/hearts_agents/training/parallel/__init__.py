"""Several cores, as worker processes."""
