"""Pretrained patch features, which describe things of any colour."""
