import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_links_to_lines_start_at_the_code_that_their_title_quotes():
    links = re.findall(r'\]\(([\w/.]+)#L(\d+)-L\d+ "([^"]+)"\)', README)
    assert len(links) == README.count("#L") > 0
    for path, first, quote in links:
        lines = (ROOT / path).read_text(encoding="utf-8").splitlines()
        found = [number for number, line in enumerate(lines, 1) if quote in line]
        assert int(first) in found, f"{path}: {quote} is on the lines {found}"


def test_the_quoted_attention_is_the_real_one():
    quoted = README.split("```cpp\n")[1].split("```")[0]
    source = (ROOT / "nn/attention.cpp").read_text(encoding="utf-8")
    assert quoted in re.sub(r"(?m)^ +", "", source)
