"""A term's meaning as a vector, by a small English model that runs on this machine.

It needs the `meaning` extra, whose packages are loaded only when an `Encoder` is made.
"""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from crowdsite.files.errors import BadInput

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
"""Fixed, since stored vectors and the thresholds of `likeness` hold for these weights only."""
TOKENIZER, WEIGHTS = "tokenizer.json", "onnx/model_quantized.onnx"
PACKAGES = ("onnxruntime", "tokenizers", "huggingface_hub")
LANGUAGE = "en"
HUB = "hub"
MAX_TOKENS = 128


def is_installed() -> bool:
    return all(map(find_spec, PACKAGES))


def _file(source: str, name: str) -> str:
    if source != HUB:
        if not (path := Path(source, name)).is_file():
            raise BadInput(f"The model’s folder has no {name}.")
        return str(path)
    from huggingface_hub import hf_hub_download

    return str(hf_hub_download(MODEL, name, revision=REVISION, token=False))


class Encoder:
    def __init__(self, source: str = HUB) -> None:
        """From a folder that holds the model's two files, or from the hub, which is asked once."""
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        tokenizer = Tokenizer.from_file(_file(source, TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The other cores serve participants.
        self._session = onnxruntime.InferenceSession(
            _file(source, WEIGHTS), options, providers=["CPUExecutionProvider"]
        )

    def vectors(self, texts: Sequence[str]) -> list[bytes]:
        """A signed byte for each dimension. Only its direction has a meaning.

        One text at a time, since a quantised model's output depends on the rest of its batch.
        """
        return [self._vector(text) for text in texts]

    def _vector(self, text: str) -> bytes:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, {"input_ids": ids, **inputs})[0][0].mean(axis=0)
        return bytes(np.round(127 * mean / np.abs(mean).max()).astype(np.int8).tobytes())
