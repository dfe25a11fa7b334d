"""Models as text and as pictures."""
