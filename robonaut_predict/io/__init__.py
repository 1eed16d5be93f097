"""Files and bags."""
