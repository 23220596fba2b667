"""All that mcdist knows of Numba: kernels, their cache, and users' code inside them."""
