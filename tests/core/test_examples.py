import math

import pytest

import mcdist


def test_inventory(examples):
    model = f"{examples}/inventory.py:Inventory"
    assert mcdist.check(model).problems == []
    learned = mcdist.control(model, episodes=1e5, half_width=1, seed=1)
    rule = f"{examples}/inventory.py:top_up"
    assert mcdist.predict(model, learned, versus=rule, episodes=2000, seed=1).difference.low > 20


def test_corridor(examples):
    model = f"{examples}/corridor.py:Corridor"
    assert mcdist.check(model).problems == []
    policy = mcdist.control(model, episodes=2e4, half_width=0.1, seed=1).policy
    assert (policy[0], policy[7]) == (1, 0)


def test_machine(examples):
    result = mcdist.solve(examples / "machine.csv", gamma=0.9)
    assert [each.value for each in result.states.values()] == pytest.approx(
        [-17.431193, -25.688073]
    )


@pytest.mark.parametrize(("name", "reach", "truth"), [("bell", 5, math.pi), ("ball", 1, math.pi)])
def test_integrands(examples, near, name, reach, truth):
    bounds = [(-reach, reach)] * 2
    near(mcdist.integrate(f"{examples}/integrand.py:{name}", bounds, seed=1).estimate, truth)


def test_sepsis(examples, near):
    model = f"{examples}/sepsis.py:sepsis"
    result = mcdist.predict(model, f"{examples}/sepsis.py:clinicians", episodes=2e5, seed=1)
    assert result.exact == pytest.approx(0.781845, abs=1e-6)
    near(result.estimate, 0.781845)
    assert mcdist.solve(model).exact == pytest.approx(0.875142, abs=1e-6)
