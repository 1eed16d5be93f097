"""Hidden Markov models: emissions, training and streaming recursions."""
