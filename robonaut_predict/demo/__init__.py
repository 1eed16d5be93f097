"""The whole loop on the simulator, through the real nodes."""
