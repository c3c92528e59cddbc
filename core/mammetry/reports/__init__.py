"""Pictures, tables and documents made from results."""
