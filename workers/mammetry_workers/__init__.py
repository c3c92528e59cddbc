"""Jobs: their table, their files, and the processes that run them."""
