import json
import shutil
import struct
from pathlib import Path

import pytest

MODEL = Path(__file__).resolve().parents[1] / "fixtures" / "gpt2"


def test_every_operation_passes(heed):
    rows = {row["name"]: row for row in heed.json_lines("gradcheck")}
    assert {"matmul", "softmax", "attention", "LayerNorm", "GPT-2", "BERT", "T5"} <= rows.keys()
    assert all(row["passed"] and row["elements"] > 0 and row["error"] <= 1e-5 for row in rows.values())


def test_a_model_gets_a_row_for_each_parameter(heed):
    rows = heed.json_lines("gradcheck", MODEL, "--elements", 3)
    assert len(rows) == 2 + 2 * 16 + 2
    assert all(row["passed"] and row["elements"] == 3 for row in rows)
    table = heed("gradcheck", MODEL).stdout
    assert all(row["name"] in table for row in rows)
    assert "All 36 agree" in table


@pytest.mark.parametrize(("kind", "tensors"), [("bert", 42), ("classifier", 41), ("tagger", 39), ("t5", 47)])
def test_every_kind_of_model_passes(heed, kind, tensors):
    rows = heed.json_lines("gradcheck", MODEL.parent / kind)
    assert len(rows) == tensors
    assert all(row["passed"] and row["elements"] > 0 for row in rows)


def test_a_failure_shows_the_element_and_exits_with_1(heed, tmp_path):
    folder = shutil.copytree(MODEL, tmp_path / "model")
    weights = bytearray((folder / "model.safetensors").read_bytes())
    (header_size,) = struct.unpack_from("<Q", weights)
    begin, _ = json.loads(weights[8 : 8 + header_size])["transformer.ln_f.bias"]["data_offsets"]
    struct.pack_into("<f", weights, 8 + header_size + begin, float("nan"))
    (folder / "model.safetensors").write_bytes(weights)

    done = heed("gradcheck", folder, status=1)
    assert "FAILED" in done.stdout
    assert "finite differences give" in done.stdout
    assert "gradients differ" in done.stderr


def test_a_missing_model_is_an_error(heed, tmp_path):
    assert "absent" in heed.error("gradcheck", tmp_path / "absent")
