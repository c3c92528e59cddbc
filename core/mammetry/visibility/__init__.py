"""How plainly a detail shows: the film's noise, a model observer, and the quality index."""
