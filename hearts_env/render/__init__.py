"""Drawing a `Game`, with every hand open, or a `View`, with only what its seat knows."""
