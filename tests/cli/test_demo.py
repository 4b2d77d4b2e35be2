import re
import signal


def stop_once_training(heed, *args, **options):
    """Interrupts a demo at its first heading, and gives what it has printed."""
    with heed.start("demo", *args, **options) as process:
        opening = b"".join(process.stdout.readline() for _ in range(4)).decode()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    return opening


def test_the_four_models_learn_and_a_second_demo_replaces_the_first(heed, tmp_path):
    stop_once_training(heed, cwd=tmp_path)
    (tmp_path / "runs/demo/notes.txt").write_text("mine")
    gpt, bert, classifier, t5 = results = heed.json_lines("demo", cwd=tmp_path)
    assert (tmp_path / "runs/demo/notes.txt").read_text() == "mine"
    assert all((tmp_path / result["folder"] / "report.html").exists() for result in results)

    def outputs(result):
        return [sample["output"] for sample in result["samples"]]

    assert gpt["perplexity"] < 2.5
    written = heed.json_lines("generate", tmp_path / gpt["folder"], stdin="Once upon a time\n" * 100)
    stories = [story["text"].split("\n\n")[0] for story in written]
    names = [re.findall(r"Mia|Lily|Rosa|Nora|Tom|Ben|Leo|Sam", story) for story in stories]
    assert sum(found[0] == found[-1] for found in names) >= 90
    assert sum(len(set(re.findall(r"\b(red|blue|green|yellow|white)\b", story))) == 1 for story in stories) >= 85
    right = [{"arrow"}, {"banana", "peach"}, {"money", "coins", "savings"}, {"boat"}, {"cat"}, {"mat"}]
    assert all(word in words for word, words in zip(outputs(bert), right, strict=True)), outputs(bert)
    assert outputs(classifier) == ["positive", "negative", "positive", "negative", "positive"]
    assert outputs(t5)[1] == "con mèo đen của tôi ở đâu?"
    assert classifier["accuracy"] > 0.95
    assert t5["exact_match"] > 0.9

    again = heed("generate", tmp_path / t5["folder"], t5["samples"][0]["input"])
    assert again.stdout == outputs(t5)[0] + "\n"


def test_it_speaks_vietnamese(heed, tmp_path):
    assert "1. GPT biết viết" in stop_once_training(heed, "--lang", "vi", cwd=tmp_path)
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["demo-vi"]


def test_a_folder_of_the_users_own_is_left_alone(heed, tmp_path):
    (tmp_path / "runs/demo/gpt").mkdir(parents=True)
    assert "no demo made" in heed.error("demo", cwd=tmp_path)
    assert [path.name for path in (tmp_path / "runs").rglob("*")] == ["demo", "gpt"]
    (tmp_path / "file").touch()
    assert "--out" in heed.error("demo", "--out", tmp_path / "file")
