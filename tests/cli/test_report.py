"""The charts of report.html, in a browser."""

import pytest

DRAW = "document.querySelector('#loss').replaceChildren(drawChart({ name: '', curves: arguments[0] }))"


@pytest.fixture(scope="module")
def report(heed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    heed("train", "gpt", "toy:sentences", "--layers", 1, "--width", 16, "--heads", 2, "--steps", 5, "--out", folder)
    return folder / "report.html"


def test_a_run_has_its_two_charts_and_is_no_page_to_replace(heed, browser, report):
    browser.open(report)
    assert len(browser.all("#loss .training circle")) == len(browser.all("#rate .training circle")) == 5
    assert len(browser.all("#loss .best circle")) == 1
    assert "no page of" in heed.error("explain", report.parent, "a cat", "--out", report)


def test_points_stand_where_their_values_say(browser, report):
    curves = [{"style": "training", "points": [[1, 5], [4, 0]]}, {"style": "best", "points": [[2, 1]]}]
    browser.open(report).execute_script(DRAW, curves)
    assert browser.one("#loss .training polyline").get_dom_attribute("points") == "25.00,0.00 100.00,100.00"
    assert [browser.one("#loss .best circle").get_dom_attribute(name) for name in ("cx", "cy")] == ["50.00%", "80.00%"]
    assert [label.text for label in browser.all("#loss text")] == [*"012345", *"01234"]


def test_a_run_of_one_step_or_with_nothing_to_draw_has_no_broken_number(browser, report):
    browser.open(report)
    for points in ([[1, 3]], [[1, 0]], []):
        browser.execute_script(DRAW, [{"style": "training", "points": points}])
        drawn = browser.one("#loss").get_attribute("innerHTML")
        assert not any(broken in drawn for broken in ("NaN", "Infinity"))
        assert len(browser.all("#loss line")) >= 2


def test_a_finished_run_trains_on_and_is_compared_with_another(heed, browser, report, tmp_path):
    run = tmp_path / "<b>run"
    train = ("train", "gpt", "toy:sentences", "--layers", 1, "--width", 8, "--heads", 2, "--out", run)
    first = heed.json(*train, "--steps", 4)
    assert "--steps 4, not 3" in heed.error(*train, "--steps", 3, "--resume")
    more = heed.json(*train, "--steps", 9, "--resume")
    assert more["steps"] == 9
    assert more["valid_loss"] < first["valid_loss"]

    heed("report", report.parent, run, "--out", tmp_path / "runs.html")
    browser.open(tmp_path / "runs.html")
    assert [len(browser.all(f"#train_loss .run{i} circle")) for i in (0, 1)] == [5, 9]
    assert browser.all("th.run1")[0].text == str(run)
    rows = [row.text for row in browser.all("tbody tr")]
    assert "--width 16 8" in rows
    assert not any(row.startswith("--layers") for row in rows)
    assert "holds no run" in heed.error("report", tmp_path, "--out", tmp_path / "runs.html")
