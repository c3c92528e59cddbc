"""Every feature through every interface, with start-up and refusals."""
