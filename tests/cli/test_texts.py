"""The texts of the debugger, the page and the lessons say the same in each language."""

import re
import unicodedata
from pathlib import Path

import pytest

TEXTS = Path(__file__).resolve().parents[2] / "apps" / "explain" / "assets" / "texts"
NAMES = sorted({file.name.split(".")[0] for file in TEXTS.glob("*.txt")})


def entries(name, language):
    text = (TEXTS / f"{name}.{language}.txt").read_text(encoding="utf-8")
    assert unicodedata.is_normalized("NFC", text)
    _, *parts = re.split(r"^\[([a-z0-9_.-]+)\]", re.sub(r"(?m)^#.*\n", "", text), flags=re.MULTILINE)
    assert len(set(parts[::2])) == len(parts[::2]), "a key stands twice"
    return dict(zip(parts[::2], parts[1::2], strict=True))


@pytest.mark.parametrize("name", NAMES)
def test_both_languages_have_the_same_keys_and_blanks(name):
    english, vietnamese = entries(name, "en"), entries(name, "vi")
    assert english.keys() == vietnamese.keys() != set()
    for key, text in english.items():
        assert set(re.findall(r"\{\w+\}", text)) == set(re.findall(r"\{\w+\}", vietnamese[key])), key
        if key != "credit":  # it says that the Vietnamese is model-written
            assert bool(text.strip()) == bool(vietnamese[key].strip()), key
