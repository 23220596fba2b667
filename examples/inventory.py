"""A shop orders stock each morning: `mcdist control examples/inventory.py:Inventory`."""

import mcdist


class Inventory(mcdist.Model):
    capacity: int = 20
    demand: float = 4.0

    actions = 11  # order 0 to 10 items
    default_gamma = 0.95

    def reset(self, rng):
        return 0

    def legal(self, stock, order):
        return stock + order <= self.capacity

    def step(self, stock, order, rng):
        sold = min(stock + order, rng.poisson(self.demand))
        left = stock + order - sold
        delivery = 6.0 + 2.0 * order if order else 0.0
        return left, 5.0 * sold - delivery - 0.25 * left, False


def top_up(stock):
    """A rule of thumb to compare with: refill to 8 every day."""
    return max(8 - stock, 0)
