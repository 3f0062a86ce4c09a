"""Hearts in words: the rules, what a seat knows, and the move that a reply names."""
