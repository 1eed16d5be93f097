"""Footage of any length to episodes of a few keyframes, in one pass and in bounded memory.

`frames.py` says which frames to look at and how much two differ, `moments.py` joins the frames that show the same,
`cuts.py` and `episodes.py` find where episodes begin and end, and `keyframes.py` chooses among an episode's moments.
"""
