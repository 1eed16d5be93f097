"""Skills from keyframe demonstrations (Akgun and Thomaz)."""
