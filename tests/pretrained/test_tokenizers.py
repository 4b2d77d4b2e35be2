"""The real tokenizers. HEED_TEXTS names a folder of UTF-8 files, every line of which is compared too."""

import os
import shutil
import subprocess
import unicodedata
from pathlib import Path

import pytest
from transformers import AutoTokenizer, PreTrainedTokenizerFast

NAMES = [
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "sentence-transformers/all-MiniLM-L6-v2",
    "dslim/bert-base-NER",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "openai-community/gpt2",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "facebook/bart-large-cnn",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "answerdotai/ModernBERT-base",
    "sentence-transformers/all-mpnet-base-v2",
]
VIETNAMESE = "Trăm năm trong cõi người ta, chữ tài chữ mệnh khéo là ghét nhau. ĐƯỜNG Ở ẤP ẵm quỹ"
SPACES = "\t\x0b\x0c\x1c\x85\xa0\u1680\u180e\u2003\u2009\u200b\u200d\u2028\u2029\u202f\u2060\u3000\ufeff\u2581"
HARD_LINES = [
    VIETNAMESE,
    unicodedata.normalize("NFD", VIETNAMESE),
    "tiê\u0301ng Viê\u0323t nga\u0340y e\u0302\u0323 \u0301 \u0301a",
    "",
    " ",
    "🙂🙂 👩‍👩‍👧 🇻🇳 ❤️ 👍🏽 1️⃣ ©️ a🙂b",
    "中文 日本語かな ｶﾞｷﾞ 한국어 हिन्दी العربية ไทย İstanbul ΟΔΟΣ Straße ﬁn ½ ™ … ①",
    unicodedata.normalize("NFD", "한국어 한\u0301 が"),
    "I'm sure they'll say it's Tom's, we've said. DON'T  $3.50--ok?!  ",
    "a  <mask> b[MASK] </s><s> <pad>c <unk> [UNK] <extra_id_0> d<extra_id_99> <|endoftext|> [CLS",
    "x" * 101 + " " + "ab" * 300 + " \x01\x7f\xad\ufffd\ue000",
    *(f"{space}a{space}b {space} c{space}{space}d{space}" for space in SPACES),
]


def reference(folder):
    """Version 5 of AutoTokenizer drops the stage Digits, which SmolLM2 was trained with."""
    has_digits = "SmolLM2" in str(folder)
    return (PreTrainedTokenizerFast if has_digits else AutoTokenizer).from_pretrained(folder)


def differences(heed, folder, tokenizer, lines, file):
    file.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    ours = [row["ids"] for row in heed.json_lines("tokenize", folder, "--file", file)]
    theirs = tokenizer([unicodedata.normalize("NFC", line) for line in lines]).input_ids  # heed composes its input
    return [line for line, *ids in zip(lines, ours, theirs, strict=True) if ids[0] != ids[1]]


@pytest.mark.parametrize("name", NAMES)
def test_decomposed_text_gives_the_ids_of_composed_text(heed, snapshot, name):
    file = Path(__file__).parents[1] / "cases" / "decomposed.txt"
    first, second = heed.json_lines("tokenize", snapshot(name), "--file", file)
    assert first == second


@pytest.mark.parametrize("name", NAMES)
def test_hard_lines(heed, snapshot, tmp_path, name):
    folder = snapshot(name)
    assert differences(heed, folder, reference(folder), HARD_LINES, tmp_path / "lines") == []


@pytest.mark.skipif("HEED_TEXTS" not in os.environ, reason="HEED_TEXTS names no folder of texts")
@pytest.mark.parametrize("name", NAMES)
def test_every_line_of_the_texts(heed, snapshot, tmp_path, name):
    folder = snapshot(name)
    tokenizer = reference(folder)
    files = sorted(path for path in Path(os.environ["HEED_TEXTS"]).rglob("*") if path.is_file())
    assert files
    for path in files:
        lines = path.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
        assert differences(heed, folder, tokenizer, lines, tmp_path / "lines")[:5] == [], path


@pytest.mark.parametrize("name", NAMES)
def test_saved_files_give_the_same_tokenizer(heed, snapshot, tmp_path, name):
    folder = snapshot(name)
    subprocess.run([heed.binary.with_name("save_tokenizer"), folder, tmp_path], check=True)
    shutil.copy(folder / "config.json", tmp_path)
    saved, original = AutoTokenizer.from_pretrained(tmp_path), reference(folder)
    assert saved.special_tokens_map == original.special_tokens_map
    assert len(saved) == len(original)
    options = {"return_offsets_mapping": True, "return_token_type_ids": True}
    expected = original(HARD_LINES, HARD_LINES[::-1], **options)
    assert dict(saved(HARD_LINES, HARD_LINES[::-1], **options)) == dict(expected)
    assert saved.batch_decode(expected.input_ids) == original.batch_decode(expected.input_ids)
    assert differences(heed, tmp_path, original, HARD_LINES, tmp_path / "lines") == []
