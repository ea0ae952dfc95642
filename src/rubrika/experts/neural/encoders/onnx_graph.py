"""An encoder that was exported to ONNX. It needs no PyTorch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers

from rubrika.experts.neural.encoders.backend import Backend, EncoderSettings, Role
from rubrika.kernels.arrays import Array

_INPUT_TYPES = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}


class OnnxGraph(Backend):
    """It starts no threads of its own: the executor runs blocks side by side."""

    def __init__(self, settings: EncoderSettings, files: Sequence[Path], checksum: str) -> None:
        self.settings, self.checksum = settings, checksum
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._tokenizer = tokenizers.Tokenizer.from_file(str(files[0]))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(settings.tokens)
        self._session = onnxruntime.InferenceSession(str(files[1]), options, ["CPUExecutionProvider"])
        self._inputs = {each.name: _INPUT_TYPES[each.type] for each in self._session.get_inputs()}
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        # A text of the full length shows now, not halfway through a corpus, that `tokens` is too many.
        self._vector("a b " * min(settings.tokens, 8192))

    def vectors(self, texts: list[str], role: Role) -> Array:
        # One text at a time wastes no padding, and a quantised graph's result does not depend on its company.
        return np.stack([self._vector(text) for text in texts])

    def _vector(self, text: str) -> Array:
        ids = np.array([self._tokenizer.encode(self.settings.prefix + text).ids or [0]])
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        inputs = {name: given[name].astype(kind) for name, kind in self._inputs.items()}
        states = self._session.run([self._output], inputs)[0][0].astype(np.float32)
        if states.ndim == 2:
            states = states.mean(0) if self.settings.pooling == "mean" else states[0]
        return states
