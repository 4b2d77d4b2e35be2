"""--precision i16 and int8."""

import pytest

LINE = "time flies like an arrow"


@pytest.mark.parametrize("precision", ["i16", "int8"])
def test_a_model_recites_in_integers(heed, char_model, precision):
    flags = ("--temperature", 0, "--max-tokens", 14, "--precision", precision)
    assert heed("generate", char_model, "time flies", *flags).stdout.strip() == LINE


def test_vectors_in_8_bits_are_near_the_exact_ones(heed, small_bert):
    exact, rounded = (heed.json("embed", small_bert, "the cat", "--precision", p)["vector"] for p in ("f32", "int8"))
    assert rounded != exact
    assert rounded == pytest.approx(exact, abs=0.02)


def test_only_frozen_weights_train_in_8_bits_and_they_are_saved_whole(heed, small_bert, tmp_path):
    command = ("train", "classifier", "toy:reviews", "--from", small_bert, "--steps", 3, "--out", tmp_path / "run")
    assert "--freeze" in heed.error(*command, "--precision", "int8", status=2)
    heed(*command, "--precision", "int8", "--freeze")
    before, after = (
        heed.json("embed", folder, "the cat", "--precision", "f32") for folder in (small_bert, tmp_path / "run")
    )
    assert after["vector"] == before["vector"]


def test_stepping_stays_exact(heed, char_model):
    assert len({heed("step", char_model, LINE, "--json", "--precision", p).stdout for p in ("f32", "i16", "int8")}) == 1


def test_a_run_that_diverges_in_i16_names_the_place(heed, tmp_path):
    flags = ("--optimizer", "sgd", "--lr", 1e30, "--steps", 20, "--precision", "i16")
    message = heed.error("train", "gpt", "toy:stories", "--layers", 1, "--width", 32, *flags, "--out", tmp_path)
    assert "NaN or an infinity, first in" in message
