"""From recorded reaches to a model and its threshold."""
