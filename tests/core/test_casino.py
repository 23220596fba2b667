import csv
from collections import Counter
from pathlib import Path

import pytest

import mcdist
from mcdist.compiled.stream import Stream, generator
from mcdist.models.cards import FULL_SHOE, deal
from mcdist.models.casino import Casino


class Stacked:
    """Deals these cards from an infinite deck."""

    def __init__(self, cards):
        self.cards = [{"A": 1, "T": 10}.get(card) or int(card) for card in cards.replace(" ", "")]

    def integers(self, _):
        return self.cards.pop(0) - 1


def play(cards, choices, **rules):
    """The player's two cards come first, then the dealer's. Returns what is won or, if the hand
    goes on, the legal actions."""
    model, rng, won = Casino(decks=float("inf"), **rules), Stacked(cards), 0
    state, done = model.reset(rng), False
    for choice in choices:
        assert not done
        assert model.legal(state, "SHDPR".index(choice))
        state, reward, done = model.step(state, "SHDPR".index(choice), rng)
        won += reward
    assert rng.cards == []
    return won if done else "".join(c for n, c in enumerate("SHDPR") if model.legal(state, n))


@pytest.mark.parametrize(
    ("cards", "choices", "rules", "expected"),
    [
        ("TT T9", "S", {}, 1),
        ("T9 T9", "S", {}, 0),
        ("T2 T6 T", "S", {}, 1),
        ("T6 T6 T", "H", {}, -1),  # the player busts first
        ("T6 T7 5", "H", {}, 1),  # 21 stands by itself
        ("A5 T7 T", "H", {}, "SH"),
        ("AT 65", "S", {}, 1.5),
        ("AT 65", "S", {"payout": 1.2}, 1.2),
        ("AT TA", "S", {}, 0),
        ("65 AT", "", {"surrender": True}, "S"),  # the dealer has peeked
        ("65 AT", "S", {}, -1),
        ("T8 A6", "S", {}, 1),
        ("T8 A6 2", "S", {"h17": True}, -1),
        ("T8 T7", "S", {"h17": True}, 1),
        ("65 T7 2", "D", {}, -2),
        ("65 T7 9", "D", {}, 2),
        ("T6 T7 9", "D", {}, -2),
        ("T6 T7", "", {}, "SHD"),
        ("T6 T7", "R", {"surrender": True}, -0.5),
        ("T3 T7 3", "H", {"surrender": True}, "SH"),
        ("88 T7 T 9", "PSS", {}, 1),
        ("88 T7 3", "P", {"surrender": True}, "SHD"),
        ("88 T7 3", "P", {"das": False}, "SH"),
        ("88 T7 3T 29", "PDD", {}, 4),
        ("88 T6 T 5 T", "PSS", {}, -2),  # both hands meet one dealer's hand
        ("88 T7 8 8", "PP", {}, "SHDP"),
        ("88 T7 8 8 8", "PPP", {}, "SHD"),  # four hands
        ("88 T7 8 8 T T T T", "PPPSSSS", {}, 4),
        ("AA T7 T A", "P", {}, 0),  # one card each, no natural and no resplit
        ("TT T7 A 9", "PS", {}, 2),
    ],
)
def test_scripted_deals(cards, choices, rules, expected):
    assert play(cards, choices, **rules) == pytest.approx(expected)


def test_a_deck_holds_each_card_once():
    rng, shoe, cards = Stream(generator(0)), FULL_SHOE, Counter()
    for _ in range(52):
        card, shoe = deal(shoe, 1.0, rng)
        cards[card] += 1
    assert cards == dict.fromkeys(range(1, 10), 4) | {10: 16}


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    return mcdist.control("casino", episodes=2e7, seed=1, out=tmp_path_factory.mktemp("casino"))


@pytest.fixture
def grid(learned):
    with Path(learned.run.folder, "chart.csv").open() as file:
        return list(csv.reader(file))


def saved(rows, delimiter=","):
    with Path("chart.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return "chart.csv"


def edge(policy, episodes=1e5):
    return mcdist.predict("casino", policy, episodes=episodes, seed=2)


def test_basic_strategy_is_learned(learned, grid, near):
    sections = learned.chart.sections
    assert "".join(sections["pair"]["9"]).upper() == "PPPPPSPPSS"
    assert "".join(sections["hard"]["10"]).upper() == "DDDDDDDDHH"
    assert sections["soft"]["18"][3:5] == ["Ds", "Ds"]
    result = edge(saved(grid), 4e7)
    near(result.house_edge, 0.406)
    assert result.deviation == pytest.approx(1.15, abs=0.01)


def test_a_chart_as_players_write_it(grid):
    expected, rows = edge(saved(grid)).estimate, {row[0]: row[1:] for row in grid}
    head = [*"23456789", "T", "Ace"]
    written = [["Basic strategy"], ["", *head], ["5-7", *rows["hard 5"]]]
    written += [[total, *rows[f"hard {total}"]] for total in range(8, 17)]
    written += [["17+", *rows["hard 17"]], [], ["Soft totals", *head]]
    written += [[f"A,{total - 11}", *rows[f"soft {total}"]] for total in range(13, 20)]
    written += [["Pairs"], *([f"{c}-{c}", *rows[f"pair {c}"]] for c in [*range(2, 11), "A"])]
    assert edge(saved(written, ";")).estimate == expected


@pytest.mark.parametrize(
    ("label", "cell", "complaint"),
    [
        ("hard 12", None, "no row for hard 12"),
        ("pair 8", None, "no row for pair 8"),
        ("soft 18", "X", "row 23: soft 18 v 4 has 'X'"),
        ("hard 9", "", "hard 9 v 4 has nothing"),
        ("hard 9", "P", "hard 9 v 4 has 'P', but is no pair"),
    ],
)
def test_a_faulty_chart_is_refused_by_its_cell(grid, label, cell, complaint):
    rows = [row for row in grid if row[0] != label or cell is not None]
    with pytest.raises(mcdist.InputError, match=complaint):
        edge(saved([[*row[:3], cell, *row[4:]] if row[0] == label else row for row in rows]))


@pytest.mark.parametrize("start", ["10,6 v 10", "hard 16 vs T", "16,10,0"])
def test_a_start_gives_the_worth_of_each_action(learned, start, near):
    rules = {"decks": float("inf")}
    result = mcdist.predict("casino", learned, start=start, params=rules, episodes=1e6, seed=0)
    assert list(result.first_actions) == ["stand", "hit", "double"]
    # Against a 10 that hides no ace, in place of the textbook's that may.
    textbook = mcdist.solve("blackjack").actions[(16, 10, 0), "stick"].value
    near(result.actions[(16, 10, 0, 0, 1), "stand"], (textbook + 1 / 13) * 13 / 12)


@pytest.mark.parametrize("params", [{"decks": 1, "surrender": True, "das": False}, {}])
def test_it_keeps_the_contract(params):
    assert mcdist.check("casino", params=params).problems == []
    assert mcdist.control("casino", params=params, episodes=1e5, seed=0).chart
