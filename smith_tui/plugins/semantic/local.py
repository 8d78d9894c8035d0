"""A sentence model in ONNX, run on this machine."""

import asyncio
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from smith_tui.api import ToolError
from smith_tui.plugins.semantic.store import Vectors

_TOKENS = 256


class Local:
    """Making one blocks."""

    batch = 8

    def __init__(self, weights: Path, vocabulary: Path, threads: int) -> None:
        # Unless this is set before it is imported, ONNX Runtime sends events to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
        options.log_severity_level = 4  # it would write over the screen
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(vocabulary)
            tokenizer.truncation, tokenizer.padding = Truncation(max_length=_TOKENS), None
            self._tokenizer = tokenizer.compile()
            with weights.open("rb") as file:
                self.identity = hashlib.file_digest(file, "sha256").hexdigest()
        except Exception as error:  # neither library has a common class for its errors
            raise ToolError(f"Cannot load the embedding model {weights} with {vocabulary.name}: {error}") from None
        self._inputs = [each.name for each in self._session.get_inputs()]

    async def embed(self, texts: Sequence[str]) -> Vectors:
        # One at a time: nothing is padded, and a quantised model gives a text the same vector in any company.
        return await asyncio.to_thread(lambda: np.stack([self._vector(text) for text in texts]))

    def _vector(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            states = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        except Exception as error:
            raise ToolError(f"The model does not work as an embedding model: {error}") from None
        return np.asarray(states.mean(axis=0) if states.ndim == 2 else states, np.float32)
