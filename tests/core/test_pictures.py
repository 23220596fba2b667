import base64
import re
from html import escape, unescape
from pathlib import Path

import pytest
from PIL import Image

import mcdist
from mcdist.pictures.figure import pictures

LABELS = ["<b>x</b>", "=1+1", "[red]", "$a_b$", "$\\frac$"]


def area():
    Image.linear_gradient("L").save("grey.png")
    return mcdist.area("grey.png", tolerance=99, samples=1e4)


def ope():
    mcdist.record("student", "random", to="log.csv", episodes=100, seed=0)
    return mcdist.ope("log.csv", "random")


@pytest.mark.parametrize(
    ("run", "kinds"),
    [
        (lambda: mcdist.pi(samples=1), "darts convergence"),
        (area, "darts convergence"),
        (lambda: mcdist.control("blackjack", episodes=1e4, seed=0), "chart surfaces learning"),
        (lambda: mcdist.solve("gym:FrozenLake-v1"), "grid"),
        (lambda: mcdist.predict("maze", "optimal", episodes=99), "grid convergence"),
        (lambda: mcdist.search("tic-tac-toe"), "moves"),
        (lambda: mcdist.match("tic-tac-toe", "mcts", "random", games=2), "convergence"),
        (ope, "estimates weights"),
    ],
)
def test_a_saved_run_has_the_same_pictures_and_tables(run, kinds):
    result = run()
    saved = mcdist.show(result.save("run"))
    assert list(pictures(saved)) == list(pictures(result)) == kinds.split()
    assert saved._repr_html_() == result._repr_html_()
    assert len(saved.to_frame()) == len(result.to_frame()) > 0
    saved.plot("picture.png")
    assert Image.open("picture.png").convert("L").getextrema()[0] < 50


def test_labels_stay_text_in_the_report_and_its_pictures():
    rows = [(label, label, "end", 0.5, reward) for label in LABELS for reward in (0, 1)]
    result = mcdist.control(mcdist.Table.from_rows(rows), episodes=1000, seed=0, out="run")
    mcdist.show("run").to_html("report.html")
    page = Path("report.html").read_text("utf-8")
    drawn = "".join(base64.b64decode(each).decode() for each in re.findall('base64,(.*?)"', page))
    for label in LABELS:
        assert f">{escape(label)}<" in page
        assert f">{label}: {label}<" in unescape(drawn)
    assert not re.search("<b>|<script|https?:", page + result._repr_html_())
    assert mcdist.show("run").policy == result.policy


def test_a_picture_that_cannot_be_written_stops_the_run_before_it_starts(command):
    for file, complaint in (("a.jpeg2", "png, svg, pdf"), ("none/a.png", "no folder none")):
        assert complaint in command("pi", "--samples", "1e14", "--plot", file, status=2).stderr
