"""What the monitor judges a keyframe by, and the paper's study of it."""
