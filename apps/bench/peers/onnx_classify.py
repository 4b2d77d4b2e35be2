"""Times a classifier in ONNX Runtime, fused, in f32 and with int8 weights, and prints one line of JSON.

Tokenizing is within the time. Exporting and loading are not, and the lines are sorted so that little is padded.
"""

import argparse
import json
import tempfile
import timeit
from pathlib import Path

import onnxruntime
import torch
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

LINES_IN_BATCH = 16
INPUTS = ["input_ids", "attention_mask"]
FLOAT = 1  # ONNX's number for the type


def export(name: str, f32: Path, int8: Path) -> None:
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name, attn_implementation="eager").eval()
    ids, mask = torch.ones(2, 4, dtype=torch.int64), torch.tensor([[1, 1, 1, 1], [1, 1, 1, 0]])
    axes = dict.fromkeys(INPUTS, {0: "lines", 1: "tokens"})
    torch.onnx.export(model, (ids, mask), f32, input_names=INPUTS, dynamic_axes=axes, dynamo=False)
    fused = optimize_model(str(f32), "bert", model.config.num_attention_heads, model.config.hidden_size)
    fused.save_model_to_file(str(f32))
    quantize_dynamic(f32, int8, weight_type=QuantType.QInt8, extra_options={"DefaultTensorType": FLOAT})


def measure(file: Path, name: str, lines: list[str], threads: int) -> tuple[float, list[int]]:
    """Lines a second, and the classes."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    lines = sorted(lines, key=lambda line: len(tokenizer(line).input_ids))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options)

    def classify() -> list[int]:
        classes = []
        for first in range(0, len(lines), LINES_IN_BATCH):
            batch = tokenizer(lines[first : first + LINES_IN_BATCH], padding=True, return_tensors="np")
            classes += session.run(None, {key: batch[key] for key in INPUTS})[0].argmax(-1).tolist()
        return classes

    classes = classify()
    return len(lines) / min(timeit.repeat(classify, number=1, repeat=2)), classes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("lines", type=Path)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    args = parser.parse_args()
    lines = args.lines.read_text().splitlines()
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "f32.onnx"), Path(folder, "int8.onnx")
        export(args.model, *files)
        (f32_rate, exact), (int8_rate, rounded) = (measure(file, args.model, lines, args.threads) for file in files)
    agreement = sum(a == b for a, b in zip(exact, rounded, strict=True)) / len(lines)
    rate, precision = max((f32_rate, "f32"), (int8_rate, "int8"))
    print(json.dumps({"rate": rate, "precision": precision, "agreement": agreement}))


if __name__ == "__main__":
    main()
