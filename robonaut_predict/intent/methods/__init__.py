"""The ways from poses to evidence for each target: the filter, and the paper's three recalls."""
