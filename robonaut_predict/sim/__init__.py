"""The simulated operator and tabletop."""
