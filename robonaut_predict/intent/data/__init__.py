"""Recorded reaches: what they are, cutting them from a recording, and checking them."""
