"""Writes fixtures/ with the `tokenizers` library: tokenizers trained on sample.txt, and the ids that they give.

Run: python tests/data/make_fixtures.py
"""

import json
import unicodedata
from pathlib import Path

from tokenizers import AddedToken, Encoding, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from tokenizers.processors import TemplateProcessing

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
BERT_SPECIALS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
PAIR_LENGTH = 16
INPUTS = [
    "",
    "The cat's waiting, isn't it? $5+3",
    "má mà mạ",
    unicodedata.normalize("NFD", "Má tôi học tiếng Việt"),
    "the  [MASK] sat[MASK]. </s> <extra_id_1>the",
    " two  spaces\tand\u00a0more ",
    "🙂 👩‍👩‍👧 ❤️ cat🙂",
    "中文cat İt q\u0323\u0301 ca\u200bt\x07\ufffd",
    "cats " + "cat" * 34,
    "##ing #",
    "the dog sat on the step because it was tired",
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


def add_bert_template(tokenizer: Tokenizer) -> Tokenizer:
    tokenizer.post_processor = TemplateProcessing(
        single="[CLS] $A [SEP]", pair="[CLS] $A [SEP] $B:1 [SEP]:1", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    return tokenizer


def word_pieces(sample: str, normalizer: normalizers.Normalizer) -> Tokenizer:
    """The vocabulary is fixed, because the library's WordPiece trainer gives another on each run."""
    letters = sorted(set(normalizer.normalize_str(sample + "#中")) - {" "})
    pieces = ["the", "cat", "wait", "waiti", "sat", "ma", "tiếng", "##ing", "##at", "##cat"]
    tokens = [*BERT_SPECIALS, *letters, *("##" + letter for letter in letters), *pieces]
    tokenizer = Tokenizer(models.WordPiece({token: index for index, token in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizer
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(BERT_SPECIALS)
    return add_bert_template(tokenizer)


def train_sentence_bpe(sample: str, specials: list[AddedToken], size: int) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Strip(" ", 1, 0)])
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=size, min_frequency=2, initial_alphabet=alphabet, special_tokens=specials, show_progress=False
    )
    tokenizer.train_from_iterator(sample.splitlines(), trainer)
    return tokenizer


def with_templates(sample: str) -> dict[str, Tokenizer]:
    t5 = train_sentence_bpe(sample, [AddedToken(token, special=True) for token in ("<pad>", "</s>")], 317)
    t5.add_special_tokens([AddedToken(f"<extra_id_{index}>", special=True, lstrip=True) for index in (2, 1, 0)])
    t5.post_processor = TemplateProcessing(single="$A </s>", pair="$A </s> $B:0 </s>:0", special_tokens=[("</s>", 1)])
    bert_specials = [AddedToken(token, special=True, lstrip=token == "[MASK]") for token in BERT_SPECIALS]
    keep_accents = normalizers.BertNormalizer(strip_accents=False, lowercase=True)
    return {
        "t5": t5,
        "bert_bpe": add_bert_template(train_sentence_bpe(sample, bert_specials, 320)),
        "wordpiece": word_pieces(sample, normalizers.Sequence([normalizers.NFC(), keep_accents])),
        "uncased": word_pieces(sample, normalizers.BertNormalizer()),
    }


def describe(encoding: Encoding) -> list[list[int]]:
    """For each token: id, segment, begin, end, word."""
    columns = zip(encoding.ids, encoding.type_ids, encoding.offsets, encoding.word_ids, strict=True)
    return [[token, segment, *offsets, -1 if word is None else word] for token, segment, offsets, word in columns]


def input_case(tokenizer: Tokenizer, text: str, other: str) -> dict[str, object]:
    single = describe(tokenizer.encode(text))
    words = describe(tokenizer.encode(text.split()[:2], is_pretokenized=True))
    tokenizer.enable_truncation(PAIR_LENGTH)
    pair = describe(tokenizer.encode(text, other))
    tokenizer.no_truncation()
    decoded = tokenizer.decode([row[0] for row in single], skip_special_tokens=True)
    given = {"text": text, "other": other, "split": text.split()[:2]}
    return given | case(tokenizer, text) | {"single": single, "pair": pair, "words": words, "without_specials": decoded}


def case(tokenizer: Tokenizer, text: str) -> dict[str, object]:
    tokenizer.encode_special_tokens = True
    plain = tokenizer.encode(text, add_special_tokens=False).ids
    tokenizer.encode_special_tokens = False
    parsed = tokenizer.encode(text, add_special_tokens=False).ids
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
    for name, tokenizer in with_templates(sample).items():
        folder = FIXTURES / name
        folder.mkdir(exist_ok=True)
        tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        cases = [input_case(tokenizer, text, INPUTS[index - 1]) for index, text in enumerate(INPUTS)]
        (folder / "cases.jsonl").write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in cases))


if __name__ == "__main__":
    main()
