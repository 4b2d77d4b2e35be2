"""What `train` reads of files as people publish them. The files are in tests/cases."""

import bz2
import csv
import gzip
import io
import lzma
import random
import re
import shutil
import tarfile
import zipfile

import pytest
from conftest import ROOT

CASES = ROOT / "tests" / "cases"
TINY = ("--layers", 1, "--heads", 2, "--width", 32)
BOATS = ("Boats leave Port Selm .", "O O B-LOC I-LOC O")
CAT = ("Le chat va à le jardin", "DET NOUN VERB ADP DET NOUN")
HATED = "we hated the story"
NOTE = (
    "Our reporter went to look at the soup on day 10 and wrote a long note about it, which we print here in full for "
    "all of our readers"
)


def read(heed, kind, file, *flags, **options):
    plan = heed.json("train", kind, file, "--dry-run", *flags, **options)
    return plan["examples"], (plan["first"]["input"], plan["first"]["output"]), plan["labels"]


@pytest.mark.parametrize(
    ("command", "examples", "first", "labels"),
    [
        ("classifier trailing-comma.csv", 20, (HATED, "negative"), "negative positive"),
        ("t5 pairs-with-credit.txt", 18, ("I ran.", "Tôi đã chạy đi rồi."), ""),
        ("classifier title-and-body.csv", 16, (f"Prices rise for soup\n{NOTE}", "1"), "1 2"),
        ("gpt instructions.jsonl", 16, ("Write this word in capitals.\nlamp", "LAMP"), ""),
        ("gpt instructions-array.json", 7, ("Write this word in capitals.\ntiger", "TIGER"), ""),
        ("t5 with-context.jsonl", 40, (f"Classify this review please\n{HATED}", "negative"), ""),
        ("classifier type-or-target.csv", 40, (HATED, "0"), "0 1"),
        ("classifier numbered-pair.tsv", 16, ("The soup was very good.\tIt was a fine soup.", "1"), "0 1"),
        (
            "classifier prefixed-label.csv",
            24,
            ("the soup was lovely this time", "positive"),
            "negative neutral positive",
        ),
        ("classifier fasttext.txt", 16, ("the soup was lovely", "good"), "bad good"),
        ("gpt text-only.jsonl", 40, (HATED, ""), ""),
        ("gpt two-labels.csv --text text", 40, (HATED, ""), ""),
        ("gpt end-marks.txt", 16, ("The soup was on the table.", ""), ""),
        ("classifier float-labels.csv", 16, ("the soup was lovely", "1"), "0 1"),
        ("classifier label-case.csv", 40, (HATED, "negative"), "negative positive"),
        (
            "classifier no-gold-label.jsonl",
            16,
            ("The soup is here.\tThere is a soup.", "entailment"),
            "contradiction entailment",
        ),
        ("classifier label-columns.csv --label insult", 40, (HATED, "0"), "0 1"),
        ("tagger tag-not-last.iob2", 4, BOATS, "B-LOC B-PER I-LOC O"),
        ("tagger word-rows.csv", 4, BOATS, "B-LOC B-PER I-LOC O"),
        ("tagger token-lists.jsonl", 4, BOATS, "B-LOC B-PER I-LOC O"),
        ("tagger nested-tags.conll", 6, ("Lan sống ở Huế", "B-PER O O B-LOC"), "B-LOC B-ORG B-PER I-ORG O"),
        ("tagger nested-tags.conll --text 1 --label 2", 6, ("Lan sống ở Huế", "N V E Np"), "E N Np V"),
        ("tagger treebank.conllu", 4, CAT, "ADP DET NOUN PRON VERB"),
        ("tagger treebank-tag-last.conllu", 4, CAT, "ADP DET NOUN PRON VERB"),
        ("tagger invisible-word.conll", 3, ("Boats leave Selm", "O O B-LOC"), "B-LOC B-PER O"),
        ("classifier workbooks/plain.xlsx", 4, ("cơm ngon quá", "1"), "0 1"),
        ("classifier workbooks/decorated.xlsx", 4, ("cơm ngon quá", "1"), "0 1"),
        ("classifier workbooks/two-tables.xlsx --sheet TEST", 4, ("test one", "up"), "down up"),
    ],
)
def test_what_is_read(heed, command, examples, first, labels):
    assert read(heed, *command.split(), cwd=CASES) == (examples, first, labels.split())


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("classifier float-labels.csv", "merged labels, reading '0.0' as '0', '1.0' as '1'"),
        ("classifier no-gold-label.jsonl", "left out 2 rows marked '-' as unlabelled"),
        ("t5 pairs-with-credit.txt", "source from column 1, target from column 2; not read: column 3"),
        ("tagger treebank.conllu", "4 sentences, 16 words"),
        ("tagger word-rows.csv", "4 sentences, 17 words"),
        ("tagger token-lists.jsonl", "4 sentences, 17 words"),
        ("classifier thai-long.csv", "--tokenizer bpe"),
        ("classifier scores.csv", "score from 'label'"),
        ("classifier label-sets.csv", "3: 'a', 'b', 'c'"),
        ("classifier label-lists.jsonl", "2: 'price', 'time'"),
        ("classifier label-columns.csv", "several labels from 'toxic' + 'insult'"),
    ],
)
def test_what_is_said(heed, command, said):
    done = heed("train", *command.split(), "--dry-run", cwd=CASES)
    assert said in done.stdout + done.stderr
    assert "unknown" not in done.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("classifier category-or-rating.csv", "could be in 'category' or 'rating'; choose with --label"),
        ("gpt reviews.csv", "name their column with --text"),
        ("classifier workbooks/two-tables.xlsx", "sheet 'train' or 'test'; choose with --sheet"),
    ],
)
def test_what_is_refused(heed, command, cause):
    assert cause in heed.error("train", *command.split(), "--dry-run", cwd=CASES)


def test_a_dry_run_writes_nothing_and_a_real_one_needs_a_folder(heed, tmp_path):
    shown = heed("train", "classifier", CASES / "reviews.csv", "--dry-run", "--out", "run", cwd=tmp_path).stdout
    assert f"input   {HATED}\n  output  negative" in shown
    assert list(tmp_path.iterdir()) == []
    assert "--out" in heed.error("train", "classifier", CASES / "reviews.csv", status=2)


def zstd_frame(content):
    """One block that is stored as it is (RFC 8878), since Python has no compressor for the format."""
    header = b"\x28\xb5\x2f\xfd\xa0" + len(content).to_bytes(4, "little")
    return header + (len(content) << 3 | 1).to_bytes(3, "little") + content


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd_frame])
def test_a_compressed_file_reads_as_the_plain_one(heed, tmp_path, pack):
    for kind, name in (("classifier", "label-case.csv"), ("gpt", "end-marks.txt")):
        packed = pack((CASES / name).read_bytes())
        (tmp_path / "packed").write_bytes(packed)
        expected = read(heed, kind, CASES / name)
        assert read(heed, kind, tmp_path / "packed") == expected
        assert read(heed, kind, "/dev/stdin", stdin=packed) == expected
    (tmp_path / "cut.gz").write_bytes(packed[:-20])
    assert "cut short" in heed.error("train", "gpt", tmp_path / "cut.gz", "--dry-run")


def changed(packed, at):
    return packed[:at] + bytes([packed[at] ^ 1]) + packed[at:][1:]


def stored_gzip(content):
    """Without compression, so that a changed byte is only another letter."""
    return gzip.compress(content, compresslevel=0)


def in_tar(content):
    """Its padding is longer than a block, so that the last file ends well before any checksum."""
    stream, entry = io.BytesIO(), tarfile.TarInfo("a.txt")
    entry.size = len(content)
    with tarfile.open(fileobj=stream, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue() + bytes(200_000)


def in_zip(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("a.txt", content)
    return stream.getvalue()


STORY = b"the cat sat on the mat\n" * 8000
ZSTD_STORY = bytes.fromhex(  # as libzstd packs it, with a checksum
    "28b52ffda4c0ce0200fc0000b87468652063617420736174206f6e20746865206d61740a0100cdff"
    "359f4d4d000008200100bc4e1d0801f7571596"
)
CHANGED = {
    "gzip": (stored_gzip(STORY), 100),
    "gzip-second-member": (gzip.compress(STORY) + stored_gzip(STORY) + bytes(100), -200),
    "gzip-second-mark": (gzip.compress(STORY) * 2, len(gzip.compress(STORY))),
    "tar-gzip": (stored_gzip(in_tar(STORY)), 2000),
    "bzip2-checksum": (bz2.compress(STORY), 10),
    "bzip2-second-mark": (bz2.compress(STORY) * 2, len(bz2.compress(STORY))),
    "tar-bzip2-checksum": (bz2.compress(in_tar(STORY)), 10),
    "xz-checksum": (lzma.compress(STORY), -28),
    "tar-xz-checksum": (lzma.compress(in_tar(STORY)), -28),
    "zstd": (ZSTD_STORY, ZSTD_STORY.index(b"cat")),
    "zip": (in_zip(STORY), 100),
}


@pytest.mark.parametrize("name", CHANGED)
def test_a_changed_byte_is_found_by_the_checksum(heed, tmp_path, name):
    packed, at = CHANGED[name]
    file = tmp_path / "packed"
    file.write_bytes(packed)
    assert read(heed, "gpt", file) == read(heed, "gpt", "/dev/stdin", stdin=packed)
    file.write_bytes(changed(packed, at))
    for source in (file, "/dev/stdin"):
        error = heed.error("train", "gpt", source, "--dry-run", stdin=file.read_bytes())
        assert f"cannot unpack {source}" in error
        assert "damaged" in error


def test_a_download_is_read_beside_its_notes(heed, tmp_path):
    with zipfile.ZipFile(tmp_path / "vie-eng.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_about.txt", "Where these come from")
        archive.write(CASES / "pairs-with-credit.txt", "vie.txt")
    assert read(heed, "t5", tmp_path / "vie-eng.zip") == read(heed, "t5", CASES / "pairs-with-credit.txt")
    with zipfile.ZipFile(tmp_path / "vie-eng.zip", "a") as archive:
        archive.writestr("test.csv", "en,vi\n")
    assert "'test.csv'" in heed.error("train", "t5", tmp_path / "vie-eng.zip", "--dry-run")


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_a_folder_for_each_class(heed, tmp_path, packing):
    folder = tmp_path / "data" / "reviews"
    for name in ("dở", "tốt", ".git"):
        (folder / name).mkdir(parents=True)
        for number in range(3):
            (folder / name / f"{number}.txt").write_text(f"{name}\r\nsố {number}\n", encoding="utf-8")
    (folder / "README.md").write_text("Two classes")
    (folder / "dở" / "photo.png").write_bytes(b"\x89PNG\0")
    data = shutil.make_archive(tmp_path / "all", packing, folder.parent) if packing else folder
    assert read(heed, "classifier", data) == (6, ("dở\nsố 0", "dở"), ["dở", "tốt"])
    assert read(heed, "gpt", data) == (6, ("dở\nsố 0", ""), [])


def test_shards_are_one_table_and_languages_are_no_documents(heed, tmp_path):
    for folder, names in (("bare", "wiki_00 wiki_01"), ("named", "a.jsonl b.jsonl"), ("sides", "all.en all.vi")):
        (tmp_path / folder).mkdir()
        for name in names.split():
            shutil.copy(CASES / "text-only.jsonl", tmp_path / folder / name)
    assert read(heed, "gpt", tmp_path / "bare") == read(heed, "gpt", tmp_path / "named") == (80, (HATED, ""), [])
    assert "a file for each language" in heed.error("train", "t5", tmp_path / "sides", "--dry-run")


def test_folders_of_splits_are_no_classes(heed, tmp_path):
    for name in ("train/good", "train/bad", "test/good"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "1.txt").write_text("some words")
    assert "whose folder is no class" in heed.error("train", "classifier", tmp_path, "--dry-run")


@pytest.mark.parametrize(
    ("start", "said"), [(b"PAR1\x15\x04\0", "Parquet.*read_parquet"), (b"\xd0\xcf\x11\xe0\xa1\xb1\0", r"\.xls.*\.xlsx")]
)
def test_other_formats_are_named_with_a_way_to_convert(heed, tmp_path, start, said):
    (tmp_path / "data").write_bytes(start * 100)
    for kind in ("classifier", "gpt", "tagger"):
        assert re.search(said, heed.error("train", kind, tmp_path / "data", "--dry-run"))


def test_an_archive_that_expands_past_the_limit_is_refused(heed, tmp_path):
    (tmp_path / "bomb.csv.gz").write_bytes(gzip.compress((b"a" * 1022 + b",\n") * 16384) * 10_000)  # 160 GiB
    assert "512 MiB" in heed.error("train", "classifier", tmp_path / "bomb.csv.gz", "--dry-run")


def test_repeated_texts_do_not_flatter_the_score(heed, tmp_path):
    dice = random.Random(1)
    words = ["".join(dice.choices("abcdefgh", k=6)) for _ in range(600)]
    rows = [(" ".join(words[3 * i : 3 * i + 3]), dice.choice("xy")) for i in range(200)]
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows * 3])
    run = heed.json("train", "classifier", tmp_path / "rows.csv", "--out", tmp_path / "run", *TINY, "--steps", 200)
    assert run["valid_examples"] == 60
    assert run["valid_accuracy"] <= 0.8  # chance is a half, on 20 texts
    assert heed.json("eval", tmp_path / "run", tmp_path / "rows.csv")["accuracy"] > 0.85


def test_the_end_of_a_document_is_learned(heed, tmp_path):
    text = CASES / "end-marks.txt"
    heed("train", "gpt", text, "--valid", text, "--out", tmp_path, *TINY, "--steps", 250, "--lr", 0.01, "--dropout", 0)
    written = heed.json("generate", tmp_path, "The soup", "--temperature", 0)
    assert (written["text"], written["stop_reason"]) == (" was on the table.", "end_token")
    assert heed.json("generate", tmp_path, "", "--temperature", 0)["text"].startswith("The ")
    assert heed.json("eval", tmp_path, CASES / "text-only.jsonl")["tokens"] > 1000


def test_advice_on_unknown_tokens_suits_a_start_from_a_model(heed, small_bert):
    shown = heed("train", "classifier", CASES / "emoji.csv", "--from", small_bert, "--dry-run").stderr
    assert "leave out --from" in shown
    assert "--tokenizer" not in shown
    assert "unknown" not in heed("train", "classifier", CASES / "emoji.csv", "--dry-run").stderr


THAI = "ฉัน O\nไป O\nเชียงใหม่ B-LOC\nวันนี้ O\n\nภูเก็ต B-LOC\nสวย O\nมาก O\n"
SPELLED_OUT = "Ask O\nO'Neill S-PER\ntoday O\n\nJean-Luc B-PER\nLe-Bon E-PER\nsings O\n"
PARTS_OF_SPEECH = "hôm qua\tN\ntôi\tP\nđi\tV\n\nsinh viên\tN\nhọc\tV\ne-mail\tN\n"


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("hyphen-words.conll", {"ZX-40 costs 8.25": ["PART ZX-40", "PRICE 8.25"], "a well-made box.": []}),
        ("spaced-words.conll", {"Tôi đến Sông Mây hôm qua": ["LOC Sông Mây"]}),
        ("nested-tags.conll", {"Đại học Huế": ["ORG Đại học Huế"], "Đại_học Huế": ["ORG Đại_học Huế"]}),
        ("middle-tags.bmes", {"我去青石山": ["LOC 青石山"], "金沙河边冷": ["LOC 金沙河边"]}),
        (THAI, {"ฉันไปเชียงใหม่วันนี้": ["LOC เชียงใหม่"]}),
        (SPELLED_OUT, {"Ask O'Neill today": ["PER O'Neill"], "Jean-Luc Le-Bon sings": ["PER Jean-Luc Le-Bon"]}),
        (PARTS_OF_SPEECH, {"sinh viên học e-mail": ["N sinh viên", "V học", "N e-mail"]}),
    ],
    ids=["hyphens", "spaces", "underscores", "Chinese", "Thai", "BIOES", "parts of speech"],
)
def test_tag_finds_what_eval_counted(heed, tmp_path, data, expected):
    file, out = tmp_path / "words.conll", tmp_path / "run"
    file.write_text(data if "\n" in data else (CASES / data).read_text(encoding="utf-8"), encoding="utf-8")
    heed("train", "tagger", file, "--valid", file, "--out", out, *TINY, "--steps", 150, "--lr", 0.005)
    scores = heed.json("eval", out, file)
    assert scores["accuracy"] == 1
    if data == "middle-tags.bmes":
        assert {name: scored["support"] for name, scored in scores["classes"].items()} == {"LOC": 4}
    results = heed.json_lines("tag", out, stdin="\n".join(expected))
    assert [[f"{span['tag']} {span['text']}" for span in one["entities"]] for one in results] == [*expected.values()]


def test_a_unit_after_a_number_does_not_make_it_a_date(heed):
    assert read(heed, "t5", CASES / "workbooks" / "units.xlsx")[1] == ("cơm ngon quá", "7.5")
