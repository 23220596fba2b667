"""The model contract, the built-in models, and the ways to load one."""
