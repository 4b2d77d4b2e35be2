"""`heed search`, against the cosines that `similar` gives."""

import pytest

LINES = ["the cat slept", "", "a dog ran in the park", "the bird sang", "the cat ate"]


def test_the_nearest_lines_come_first_with_their_numbers(heed, small_bert, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(LINES))
    cosines = {line: heed.json("similar", small_bert, "the cat ate", line)["cosine"] for line in LINES if line}
    best = sorted(cosines, key=cosines.get, reverse=True)[:3]
    matches = heed.json("search", small_bert, tmp_path / "a.txt", "the cat ate", "--top-k", 3)["matches"]
    assert [(match["row"], match["text"]) for match in matches] == [(LINES.index(line) + 1, line) for line in best]
    assert [match["cosine"] for match in matches] == pytest.approx([cosines[line] for line in best], abs=1e-3)


def test_a_table_is_searched_by_its_text_and_nothing_is_refused(heed, small_bert, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n7,the bird sang\n8,the cat ate\n")
    assert heed("search", small_bert, tmp_path / "a.csv", "the cat ate").stdout.startswith("1.0000\t2\tthe cat ate\n")
    assert "QUERY" in heed.error("search", small_bert, tmp_path / "a.csv", " ", status=2)
