"""Writes a DeBERTa-v3 classifier as an ONNX graph, straight from its safetensors. The usual exporters need torch."""

import json
import math
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from reviewers.exchange import CallFailed, Failure

WEIGHTS_FILE = "weights.bin"
# The runtime maps a tensor from its file only at an offset that suits every platform's pages.
ALIGNMENT = 65_536
LABELS = ("entailment", "contradiction")
ARCHITECTURE = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "type_vocab_size": 0,
    "max_relative_positions": -1,
    "conv_kernel_size": None,
}

Config = dict[str, Any]


def build(config_file: Path, weights_file: Path, graph_file: Path) -> None:
    """Raise `store.GRAPH_VERSION` with any change to what this writes, so that cached graphs are built again."""
    config = json.loads(config_file.read_bytes())
    if unlike := [key for key, value in ARCHITECTURE.items() if config.get(key) != value]:
        raise CallFailed(Failure.NOT_READY, f"only DeBERTa-v3 models can be run, and this one's {unlike[0]} differs")
    labels = {label.lower(): int(index) for index, label in config.get("id2label", {}).items()}
    if not labels.keys() >= set(LABELS):
        raise CallFailed(Failure.NOT_READY, "the model needs the labels entailment and contradiction")
    with safe_open(weights_file, "numpy") as weights, graph_file.with_name(WEIGHTS_FILE).open("wb") as data:
        graph = Graph(data)
        scores = Deberta(graph, config, weights).classify([labels[label] for label in LABELS])
        data.flush()
        os.fsync(data.fileno())
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, shape)
        for name, shape in (("tokens", ["n"]), ("buckets", ["used"]), ("bucket_of_pair", ["n", "n"]))
    ]
    output = helper.make_tensor_value_info(scores, TensorProto.FLOAT, [1, len(LABELS)])
    whole = helper.make_graph(graph.nodes, "entailment", inputs, [output], graph.constants)
    model = helper.make_model(whole, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    graph_file.write_bytes(model.SerializeToString())


class Graph:
    """Nodes and constants, each known by the name of its value. Large constants go to disk as they come."""

    def __init__(self, data: BinaryIO) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._data = data

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        if array.nbytes < ALIGNMENT:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        offset = self._data.seek(-self._data.tell() % ALIGNMENT, os.SEEK_CUR)
        self._data.write(np.ascontiguousarray(array).data)
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        for key, value in (("location", WEIGHTS_FILE), ("offset", offset), ("length", array.nbytes)):
            tensor.external_data.add(key=key, value=str(value))
        self.constants.append(tensor)
        return name


class Deberta:
    """The forward pass for one sequence, so there is no batch, padding or mask."""

    def __init__(self, graph: Graph, config: Config, weights: Any) -> None:
        self._node = graph.node
        self._config = config
        self._weights = weights
        self._heads = config["num_attention_heads"]
        self._head_size = config["hidden_size"] // self._heads

    def classify(self, labels: list[int]) -> str:
        node = self._node
        table = self._weights.get_tensor("deberta.embeddings.word_embeddings.weight")
        embedded = node("Cast", node("Gather", table, "tokens"), to=TensorProto.FLOAT)
        hidden = self._normalize(embedded, "deberta.embeddings.LayerNorm")
        positions = self._position_embeddings()
        pairs = node("Expand", "bucket_of_pair", np.array([self._heads, 1, 1], np.int64))
        for index in range(self._config["num_hidden_layers"]):
            layer = f"deberta.encoder.layer.{index}"
            attended = self._attend(hidden, positions, pairs, f"{layer}.attention.self")
            hidden = self._add_and_normalize(attended, hidden, f"{layer}.attention.output")
            widened = node("Gelu", self._linear(hidden, f"{layer}.intermediate.dense"))
            hidden = self._add_and_normalize(widened, hidden, f"{layer}.output")
        pooled = node("Gelu", self._linear(node("Gather", hidden, np.array([0], np.int64)), "pooler.dense"))
        shares = node("Softmax", self._linear(pooled, "classifier"))
        return node("Gather", shares, np.array(labels, np.int64), axis=1)

    def _attend(self, hidden: str, positions: NDArray[Any], pairs: str, name: str) -> str:
        """Disentangled attention: content to content, content to position, and position to content."""
        node = self._node
        query, key, value = (self._by_head(hidden, f"{name}.{part}_proj") for part in ("query", "key", "value"))
        to_content = node("MatMul", query, self._flip(key))
        to_position = self._against_positions(query, positions, pairs, f"{name}.key_proj")
        from_position = self._flip(self._against_positions(key, positions, self._flip(pairs), f"{name}.query_proj"))
        scale = np.array(1 / math.sqrt(3 * self._head_size), np.float32)
        attention = node("Softmax", node("Mul", node("Sum", to_content, to_position, from_position), scale))
        by_token = node("Transpose", node("MatMul", attention, value), perm=[1, 0, 2])
        return node("Reshape", by_token, np.array([0, -1], np.int64))

    def _against_positions(self, content: str, positions: NDArray[Any], pairs: str, projection: str) -> str:
        # Positions do not depend on the text, so they are projected here and not on every run.
        projected = positions @ self._weight(f"{projection}.weight").T + self._weight(f"{projection}.bias")
        by_head = projected.reshape(-1, self._heads, self._head_size).swapaxes(0, 1)
        used = self._flip(self._node("Gather", by_head, "buckets", axis=1))
        return self._node("GatherElements", self._node("MatMul", content, used), pairs, axis=2)

    def _position_embeddings(self) -> NDArray[Any]:
        table = self._weight("deberta.encoder.rel_embeddings.weight")
        spread = np.sqrt(table.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        scale, shift = (self._weight(f"deberta.encoder.LayerNorm.{part}") for part in ("weight", "bias"))
        return np.asarray((table - table.mean(axis=1, keepdims=True)) / spread * scale + shift)

    def _by_head(self, hidden: str, name: str) -> str:
        split = self._node("Reshape", self._linear(hidden, name), np.array([0, self._heads, -1], np.int64))
        return self._node("Transpose", split, perm=[1, 0, 2])

    def _flip(self, value: str) -> str:
        return self._node("Transpose", value, perm=[0, 2, 1])

    def _add_and_normalize(self, value: str, residual: str, name: str) -> str:
        return self._normalize(self._node("Add", self._linear(value, f"{name}.dense"), residual), f"{name}.LayerNorm")

    def _linear(self, value: str, name: str) -> str:
        return self._node("Gemm", value, self._weight(f"{name}.weight").T, self._weight(f"{name}.bias"))

    def _normalize(self, value: str, name: str) -> str:
        scale, shift = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._node("LayerNormalization", value, scale, shift, epsilon=self._config["layer_norm_eps"])

    def _weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(name), np.float32)
