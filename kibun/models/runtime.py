"""Running an exported network with ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnxruntime

from kibun.models.batching import WIDTH_STEP, Inputs, pad, token_batches

NETWORK_FILE = "network.onnx"
# Small enough for a batch's states to stay in the processor's cache.
_TOKENS_A_BATCH = 512


class Runtime:
    """Works on the calling thread alone. Several threads may call it at once, which beats one threaded call."""

    def __init__(self, folder: Path) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Plans would be kept for every shape of batch ever seen.
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        # Given bytes and no path, a graph cannot pull in other files.
        self._session = onnxruntime.InferenceSession(
            (folder / NETWORK_FILE).read_bytes(), options, providers=["CPUExecutionProvider"]
        )
        self.outputs: int = self._session.get_outputs()[0].shape[1]

    def run(self, inputs: Inputs) -> np.ndarray:
        """Return a row of values from 0 to 1 for each framed input."""
        values = np.empty((len(inputs), self.outputs), np.float32)
        for batch in token_batches(inputs, _TOKENS_A_BATCH):
            ids, mask = pad([inputs[position] for position in batch], WIDTH_STEP)
            values[batch] = self._session.run(None, {"ids": ids, "mask": mask})[0]
        return values

    def run_windows(self, windows: list[list[list[int]]]) -> np.ndarray:
        """Return a row for each text's inputs: the highest that any of them reaches, so that no part is drowned."""
        if not windows:
            return self.run([])
        starts = np.cumsum([0, *map(len, windows[:-1])])
        return np.maximum.reduceat(self.run([window for each in windows for window in each]), starts)
