"""Objects of any colour, each named by a point on it. Patch features say what a region is, and pixels where."""
