"""Exact answers from a transition table."""
