"""Who drives the arm, and the guard on what is commanded."""
