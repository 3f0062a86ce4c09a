"""What a seat can deduce of the hidden cards, and deals that fit it."""
