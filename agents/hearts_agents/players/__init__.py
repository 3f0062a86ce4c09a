"""What a player is, and the players that are made of others."""
