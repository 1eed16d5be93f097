"""From demonstrations to a skill."""
