"""Finding a phantom on a film: its pose, and the search for it."""
