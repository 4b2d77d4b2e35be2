"""`train --watch`, and the time-lapse in its report."""

import json
import re

import pytest
from selenium.webdriver import Keys

SIZE = ("--layers", 2, "--heads", 2, "--width", 16, "--steps", 40, "--dropout", 0.1)


def frames_in(report):
    return json.loads(re.search(r'id="data">(.*?)</script>', report.read_text(), re.S)[1])["watch"]["frames"]


@pytest.mark.parametrize(
    ("kind", "corpus", "text"),
    [
        ("gpt", "stories", "Once upon </script><b>"),
        ("t5", "translate-test", "my black cat"),
        ("bert", "sentences-test", "time flies"),
        ("classifier", "reviews-test", "not bad"),
        ("tagger", "names-test", "Anna lives in Paris"),
        ("embedder", "reviews-test", "not bad"),
    ],
)
def test_watching_changes_no_weight(heed, browser, tmp_path, kind, corpus, text):
    for out, flags in (("watched", ["--watch", text]), ("plain", [])):
        heed("train", kind, f"toy:{corpus}", "--out", tmp_path / out, *SIZE, *flags)
    watched, plain = ((tmp_path / out / "metrics.jsonl").read_bytes() for out in ("watched", "plain"))
    assert watched == plain
    frames = frames_in(tmp_path / "watched" / "report.html")
    assert (frames[0]["step"], frames[-1]["step"]) == (0, 40)
    browser.open(tmp_path / "watched" / "report.html")
    assert browser.one(".moment").text.startswith("Step 40 · loss")
    browser.all(".heads-now button")[-1].click()
    browser.one(".lapse input").send_keys(Keys.HOME)
    assert browser.one(".moment").text == "Step 0"
    shown = [int(cell.text.replace("·", "0")) for cell in browser.all(".lapse td")]
    assert shown == frames[0]["maps"][-1]["weights"][len(shown) :]


def test_the_last_frame_is_the_saved_models_attention(heed, browser, tmp_path):
    run = tmp_path / "run"
    assert heed.json("train", "gpt", "toy:stories", "--out", run, *SIZE, "--watch", "Once upon a")["best_step"] == 40
    heed("explain", run, "Once upon a", "--out", tmp_path / "page.html")
    weights = browser.open(tmp_path / "page.html").execute_script("return [...ATTENTIONS[1].node.value.numbers(0)]")
    last = frames_in(run / "report.html")[-1]
    assert last["maps"][1]["weights"][: len(weights)] == pytest.approx([100 * weight for weight in weights], abs=0.51)


def test_a_text_that_cannot_be_watched_is_refused_before_training(heed, tmp_path):
    message = heed.error("train", "gpt", "toy:stories", "--out", tmp_path / "run", "--watch", "a b " * 40)
    assert "--watch" in message
    assert not (tmp_path / "run").exists()
