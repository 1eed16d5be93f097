"""The paper's perception: objects are patches of a hue."""
