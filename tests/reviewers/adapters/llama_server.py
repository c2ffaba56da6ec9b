"""A real llama.cpp server, with a tiny chat model converted from the hub's safetensors."""

import json
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  Teaches numpy the bfloat16 of the weights.
from filelock import FileLock
from huggingface_hub import hf_hub_download
from platformdirs import user_cache_path
from safetensors.numpy import load_file

from tests.support.servers import Process, TemporaryServer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 4096


class LlamaServer(TemporaryServer):
    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}/v1"
        command = ["llama-server", "--model", converted_model(), "--host", "127.0.0.1", "--port", self.port]
        command += ["--ctx-size", CONTEXT, "--parallel", 1, "--threads", 1, "--seed", 1]
        # Half-precision attention is slow on many CPUs.
        command += ["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"]
        Process.__init__(self, command, self.folder / "log", ready="listening on")


def converted_model():
    path = user_cache_path("reviewhub-tests", ensure_exists=True) / "smollm2-135m-q8.gguf"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            _convert(path.with_suffix(".draft"))
            path.with_suffix(".draft").rename(path)
    return path


def _document(name):
    return json.loads(Path(hf_hub_download(MODEL, name)).read_bytes())


def _convert(path):
    config = _document("config.json")
    writer = gguf.GGUFWriter(path, "llama")
    for add, key in [
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_bos_token_id, "bos_token_id"),
        (writer.add_eos_token_id, "eos_token_id"),
    ]:
        add(config[key])
    _add_tokenizer(writer)
    _add_weights(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer):
    bpe = gguf.SpecialVocab(Path(hf_hub_download(MODEL, "tokenizer.json")).parent, load_merges=True)
    tokenizer = _document("tokenizer.json")
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = dict.fromkeys(sorted(tokens), gguf.TokenType.NORMAL)
    kinds |= {added["id"]: gguf.TokenType.CONTROL for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens[number] for number in kinds])
    writer.add_token_types(list(kinds.values()))
    writer.add_token_merges(bpe.merges)
    writer.add_chat_template(_document("tokenizer_config.json")["chat_template"])


def _add_weights(writer, config):
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, stored in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        weight = stored.astype("float32")
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # The hub keeps the two halves of each head's rotation apart, and llama.cpp wants them in pairs.
            weight = weight.reshape(-1, 2, half_head, weight.shape[1]).transpose(0, 2, 1, 3).reshape(weight.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weight, kind), raw_dtype=kind)
