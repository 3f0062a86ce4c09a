"""Drawing deals that agree with all that a seat knows."""
