"""The contract for games, the built-in ones, and the referee who holds them to it."""
