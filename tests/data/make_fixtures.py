"""Writes fixtures/ with the `tokenizers` library: tokenizers trained on sample.txt, and the ids that they give.

Run: python tests/data/make_fixtures.py
"""

import json
import unicodedata
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

FIXTURES = Path(__file__).parent / "fixtures"
END = "<|endoftext|>"
BPE_SIZE = 400

TEXTS = [
    "",
    "The cat sat on the mat because it was tired.",
    "má mà mạ",
    "Tiếng Việt có sáu thanh điệu.",
    unicodedata.normalize("NFD", "Tiếng Việt có sáu thanh điệu."),
    "I'm sure they'll say it's Tom's, we've said. DON'T 'tis ''s 'd'd",
    "  two  spaces   three\t\ttabs \n\n  indented\r\nlast  ",
    " ",
    "a\u00a0b \u00a0c\u2003\u2003d\u3000e\u0085f\u2028g\u200bh\u001c\u001ci\ufeff\x0b\x0cj",
    "1234 5.6 ½ Ⅷ ٣ a1b2 --- ?!... $_$",
    "🙂 👩‍👩‍👧 🇻🇳 ❤️ 中文 한국어 हिन्दी",
    "aaaaaaa aaaa aaa thethethe",
    "\u0301 q\u0323\u0301 \u212b \x00\x7f",
    f"one{END}two {END}{END} <unk> <|endoftext",
    f"{END}\u0338",
]


def train_bpe(sample: str) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=BPE_SIZE - 1, min_frequency=2, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([sample], trainer)
    tokenizer.add_special_tokens([END])
    return tokenizer


def train_characters(sample: str) -> Tokenizer:
    vocabulary = {token: index for index, token in enumerate([*sorted(set(sample)), "<unk>", END])}
    tokenizer = Tokenizer(models.BPE(vocabulary, [], unk_token="<unk>"))
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.decoder = decoders.Fuse()
    tokenizer.add_special_tokens(["<unk>", END])
    return tokenizer


def with_added_words(sample: str) -> Tokenizer:
    tokenizer = train_bpe(sample)
    tokenizer.add_tokens(["the mat", "the m", "Việt", "endof"])
    return tokenizer


def case(tokenizer: Tokenizer, text: str) -> dict[str, object]:
    tokenizer.encode_special_tokens = True
    plain = tokenizer.encode(text).ids
    tokenizer.encode_special_tokens = False
    parsed = tokenizer.encode(text).ids
    return {"text": text, "plain": plain, "parsed": parsed, "decoded": tokenizer.decode(parsed, False)}


def main() -> None:
    sample = (FIXTURES / "sample.txt").read_text(encoding="utf-8")
    words = pre_tokenizers.ByteLevel(add_prefix_space=False)
    lines = [{"text": text, "words": [word for word, _ in words.pre_tokenize_str(text)]} for text in TEXTS]
    (FIXTURES / "words.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    for name, train in {"bpe": train_bpe, "characters": train_characters, "added": with_added_words}.items():
        tokenizer = train(sample)
        folder = FIXTURES / name
        folder.mkdir(exist_ok=True)
        tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        (folder / "cases.jsonl").write_text("".join(json.dumps(case(tokenizer, text)) + "\n" for text in TEXTS))


if __name__ == "__main__":
    main()
