"""From specs to players, and from players to their seats in a batch."""
