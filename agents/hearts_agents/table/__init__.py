"""The card table: a person against agents, and saved games, in the browser or the terminal."""
