"""`heuristic-v2`. Its weights were tuned by matches, and are now frozen like any other scripted player's."""
