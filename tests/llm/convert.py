"""convert.py MODEL OUT.gguf: downloads a SmolLM2 model, and saves it as GGUF.

llama.cpp's own converter needs PyTorch, which is several times the size of the model.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy
from huggingface_hub import snapshot_download

FILES = ["config.json", "tokenizer.json", "model.safetensors"]


def tensors(path):
    """Each tensor of a safetensors file in bfloat16, as float32."""
    data = numpy.memmap(path, mode="r")
    size = int.from_bytes(data[:8], "little")
    for name, about in json.loads(bytes(data[8 : 8 + size])).items():
        if name != "__metadata__":
            assert about["dtype"] == "BF16", about
            start, end = (8 + size + offset for offset in about["data_offsets"])
            wide = data[start:end].view("<u2").astype("<u4") << 16
            yield name, wide.view("<f4").reshape(about["shape"])


def main():
    folder = Path(snapshot_download(sys.argv[1], allow_patterns=FILES))
    config, tokenizer = (json.loads((folder / name).read_text()) for name in FILES[:2])
    heads = {"q": config["num_attention_heads"], "k": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(sys.argv[2], "llama", use_temp_file=True)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q"])
    out.add_head_count_kv(heads["k"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types(
        [kinds.CONTROL if t in special else kinds.NORMAL for t in tokens]
    )
    merges = tokenizer["model"]["merges"]
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in tensors(folder / FILES[2]):
        for kind, count in heads.items():
            if name.endswith(f"{kind}_proj.weight"):
                # llama.cpp rotates neighbouring rows, where transformers rotates halves.
                halves = tensor.reshape(count, 2, -1, tensor.shape[1])
                tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        own, kind = names.get_name(name, try_suffixes=[".weight"]), None
        if tensor.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
            tensor = gguf.quantize(tensor, kind)
        out.add_tensor(own, tensor, raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main()
