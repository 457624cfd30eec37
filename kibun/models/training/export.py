"""Writing a network as ONNX, and reading a fast one back to train it further."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from kibun.errors import KibunError
from kibun.models.runtime import NETWORK_FILE
from kibun.models.training.network import MAIN, Network
from kibun.models.training.recurrent import RecurrentEncoder
from kibun.models.vocabulary import Vocabulary

_HALVED_FROM = 10_000
_PREFIX = "network."


class _Served(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.network(ids, mask).sigmoid()


def export(network: Network, vocabulary: Vocabulary, folder: Path) -> None:
    """Write what `Runtime` and `Vocabulary.load` read."""
    # Unfolded weights keep their names and shapes for `restore`. ONNX Runtime folds them as it loads.
    model = to_onnx(network, vocabulary, fold=False)
    _halve(model.graph)
    onnx.save(model, folder / NETWORK_FILE)
    vocabulary.save(folder)


def to_onnx(network: Network, vocabulary: Vocabulary, *, fold: bool) -> onnx.ModelProto:
    """Trace the main task, through a sigmoid."""
    network.cpu()
    example = network.tensors([vocabulary.frame([1] * 5), vocabulary.frame([1] * 2)])
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter warns of itself, but it alone keeps an LSTM as one operator of any length.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Served(network).eval(),
            example,
            buffer,
            input_names=["ids", "mask"],
            output_names=["values"],
            dynamic_axes={"ids": {0: "texts", 1: "tokens"}, "mask": {0: "texts", 1: "tokens"}, "values": {0: "texts"}},
            opset_version=17,
            do_constant_folding=fold,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = network.heads[MAIN].out_features
    for node in model.graph.node:
        # It holds paths of the machine that traced it.
        node.doc_string = ""
    return model


def restore(folder: Path) -> Network:
    """Rebuild the network of a bundle that holds one recurrent encoder."""
    graph = onnx.load(folder / NETWORK_FILE, load_external_data=False).graph
    weights = {
        each.name.removeprefix(_PREFIX): torch.from_numpy(numpy_helper.to_array(each).astype(np.float32))
        for each in graph.initializer
    }
    if "shared.pieces.weight" not in weights or any(name.startswith("private.") for name in weights):
        raise KibunError(
            "The active model was not distilled to a fast encoder, so it cannot be trained further. "
            "Train its recipe again with a [student], or run `kibun models use starter`."
        )
    pieces = nn.Embedding.from_pretrained(weights["shared.pieces.weight"], freeze=False, sparse=True)
    encoder = RecurrentEncoder(pieces, weights["shared.onward.weight_hh_l0"].shape[1])
    network = Network(encoder, {MAIN: len(weights[f"heads.{MAIN}.bias"])})
    network.load_state_dict(weights)
    return network


def _halve(graph: onnx.GraphProto) -> None:
    """Store large weights in 16 bits. A table that is only looked up in stays so in memory too."""
    first_casts = []
    lookups: set[str] = set()
    for weight in graph.initializer:
        if weight.data_type != onnx.TensorProto.FLOAT or np.prod(weight.dims) < _HALVED_FROM:
            continue
        weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight).astype(np.float16), weight.name))
        readers = [node for node in graph.node if weight.name in node.input]
        if all(node.op_type == "Gather" for node in readers):
            lookups.update(node.output[0] for node in readers)
            continue
        first_casts.append(_cast(weight.name, f"{weight.name}.float"))
        for node in readers:
            node.input[:] = [f"{name}.float" if name == weight.name else name for name in node.input]
    nodes = first_casts
    for node in graph.node:
        nodes.append(node)
        if (output := node.output[0]) in lookups:
            node.output[0] = f"{output}.half"
            nodes.append(_cast(node.output[0], output))
    ordered = helper.make_graph(nodes, "", [], [])
    del graph.node[:]
    graph.node.extend(ordered.node)


def _cast(source: str, target: str) -> onnx.NodeProto:
    return helper.make_node("Cast", [source], [target], to=onnx.TensorProto.FLOAT)
