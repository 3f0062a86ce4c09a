"""Networks, what they read, and their checkpoints."""
