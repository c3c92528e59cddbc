"""The compiled solver: exact, and shaped to the small regular grid of a signature."""
