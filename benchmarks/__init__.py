"""Measurements that are too long or too noisy for tests. `./dev bench` runs them."""
