"""These tests hold the built command against `transformers`. Run them with ./run interop."""

import os
import sys
from pathlib import Path

os.environ["HF_HUB_OFFLINE"] = "1"  # every folder is local
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from cli.conftest import heed

__all__ = ["heed"]
