"""Monte Carlo tree search: one tree as arrays, the loop that grows it, and the merging of roots."""
