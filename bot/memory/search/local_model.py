"""An embedding model on this machine. Importing this takes a second: go through `embedding`."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx")
_LISTED = {model["model"].lower() for model in TextEmbedding.list_supported_models()}
_added: dict[str, str] = {}


class LocalModel:
    def __init__(self, name: str) -> None:
        """Downloads it the first time."""
        folder = None if name.lower() in _LISTED else _added.get(name) or _add(name)
        self._model = TextEmbedding(
            name,
            cache_dir=constants.HF_HUB_CACHE,  # Its own default is a temporary folder.
            threads=1,  # The other cores belong to turns and workers.
            specific_model_path=folder,
        )

    def embed(self, texts: Sequence[str], is_query: bool) -> list[list[float]]:
        # One at a time: a batch is padded to its longest text, which takes longer and more memory.
        embed = self._model.query_embed if is_query else self._model.passage_embed
        return [vector.tolist() for vector in embed(texts, batch_size=1)]


def _add(name: str) -> str:
    """Make an ONNX export on Hugging Face known to fastembed, and return its folder."""
    for cached_only in (True, False):
        for weights in _WEIGHTS:
            with suppress(*[LocalEntryNotFoundError] * cached_only):
                wanted = ["config.json", "tokenizer*.json", "special_tokens_map.json", weights]
                folder = snapshot_download(
                    name, allow_patterns=wanted, local_files_only=cached_only
                )
                if Path(folder, weights).exists():
                    TextEmbedding.add_custom_model(
                        name,
                        PoolingType.MEAN,
                        normalization=True,
                        sources=ModelSource(hf=name),
                        dim=0,  # Only descriptive.
                        model_file=weights,
                    )
                    return _added.setdefault(name, folder)
    raise FileNotFoundError(_WEIGHTS[-1])
