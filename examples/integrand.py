"""Functions to integrate: `mcdist integrate examples/integrand.py:bell --bounds -5:5,-5:5`."""

import math


def bell(x, y):
    """Its integral over the plane is π."""
    return math.exp(-x * x - y * y)


def ball(point):
    """True inside the unit ball, in as many dimensions as there are bounds."""
    return sum(point**2) <= 1
