"""The systems that Kibun is measured beside, each as a function from texts to eight scores."""

import os
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ipadic
import numpy as np
import torch
import transformers
from mlask_official import MLAskOfficial
from onnxruntime.quantization import quantize_dynamic

from kibun.emotions import EMOTIONS
from kibun.models.runtime import NETWORK_FILE, Runtime
from kibun.models.training.export import to_onnx
from kibun.models.training.network import MAIN, Network
from kibun.models.training.transformer import TransformerEncoder, load_vocabulary

Predict = Callable[[Sequence[str]], np.ndarray]
CORES = os.cpu_count() or 1
# ML-Ask has no anticipation or trust; excitement and fondness come nearest.
ML_ASK = {
    "joy": ("yorokobi", "yasu"),
    "sadness": ("aware",),
    "anticipation": ("takaburi",),
    "surprise": ("odoroki",),
    "anger": ("ikari",),
    "fear": ("kowa",),
    "disgust": ("iya", "haji"),
    "trust": ("suki",),
}


def ml_ask() -> Predict:
    analyser = MLAskOfficial(mecab_arg=ipadic.MECAB_ARGS)

    def predict(texts: Sequence[str]) -> np.ndarray:
        found = (each["emotion"] or {} for each in analyser.analyze_batch(list(texts)))
        return np.array(
            [[any(name in each for name in ML_ASK[emotion]) for emotion in EMOTIONS] for each in found], float
        )

    return predict


def bert_pipeline() -> Predict:
    """For speed alone: its head is untrained. Texts are sorted by length, in batches of 32."""
    torch.set_num_threads(CORES)
    name = "google-bert/bert-base-multilingual-cased"
    pipeline = transformers.pipeline(
        "text-classification", name, device="cpu", num_workers=0, model_kwargs={"num_labels": len(EMOTIONS)}
    )
    return lambda texts: np.array(pipeline(sorted(texts, key=len), batch_size=32, truncation=True, top_k=None))


def quantised_minilm() -> Predict:
    """For speed alone. It has dynamic int8 weights, one worker a core, and Kibun's own batching."""
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    vocabulary = load_vocabulary(name, 512)
    with tempfile.TemporaryDirectory() as folder:
        model = to_onnx(Network(TransformerEncoder(name), {MAIN: len(EMOTIONS)}), vocabulary, fold=True)
        quantize_dynamic(model, Path(folder, NETWORK_FILE), op_types_to_quantize=["MatMul"])
        runtime = Runtime(Path(folder))

    def predict(texts: Sequence[str]) -> np.ndarray:
        inputs = list(map(vocabulary.frame, vocabulary.pieces(texts)))
        with ThreadPoolExecutor(CORES) as pool:
            return np.concatenate(list(pool.map(runtime.run, (inputs[core::CORES] for core in range(CORES)))))

    return predict
