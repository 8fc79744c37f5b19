"""A Hugging Face sequence classifier on torch, with its labels merged into a task's classes."""

import math
import threading
from collections.abc import Sequence

import numpy as np
import torch
import transformers
from torch.nn.functional import logsigmoid

from tamis.core.bundle import Bundle
from tamis.core.engine import Windows
from tamis.core.huggingface import ClassifierOptions
from tamis.engines.network import batches_by_length, best_device, pad
from tamis.engines.windows import Cutter
from tamis.errors import TamisError

_TOKENS_A_BATCH = {"cuda": 16_384, "cpu": 1_024}
# Stands for the logarithm of zero: the score of a class that the model lacks rounds to 0.
_IMPOSSIBLE = math.log(1e-9)


class HuggingFaceRuntime:
    def __init__(self, bundle: Bundle, threads: int) -> None:
        torch.set_num_threads(threads)
        transformers.logging.disable_progress_bar()
        self._options = options = ClassifierOptions.model_validate(bundle.manifest.options)
        source = options.model or str(bundle.path)
        try:
            self._model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
                source,
                revision=options.commit or "main",
                trust_remote_code=False,
                dtype=torch.float32,
                output_loading_info=True,
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                source, revision=options.commit or "main", trust_remote_code=False
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise TamisError(f"{source} does not load: {error}") from None
        if missing := loading["missing_keys"]:
            raise TamisError(f"{source} has no weights for {min(missing)}, so its scores would be random")
        if not tokenizer.is_fast:
            raise TamisError(f"{source} has no tokenizer that the `tokenizers` library can run")
        window = min(bundle.manifest.window_tokens, tokenizer.model_max_length)
        self._cutter = Cutter(tokenizer.backend_tokenizer, window, bundle.manifest.max_windows)
        self._device = best_device()
        self._model.eval().to(self._device)
        self._turn = threading.Lock()

    @torch.inference_mode()
    def run(self, texts: Sequence[str]) -> Windows:
        cut = self._cutter.cut(texts)
        # Decoders find a text's end by the padding token, so those without one read texts singly.
        padding = getattr(self._model.config, "pad_token_id", None)
        budget = 1 if padding is None else _TOKENS_A_BATCH[self._device.type]
        windows = [ids if len(ids) else np.array([padding or 0]) for ids in cut.ids]
        logits = np.empty((len(windows), len(self._options.outputs)), np.float32)
        for batch in batches_by_length([len(ids) for ids in windows], budget):
            ids, mask = pad([windows[index] for index in batch], self._device)
            with self._turn:
                answer = self._model(input_ids=ids.where(mask, padding or 0), attention_mask=mask.long())
            logits[batch] = merge_labels(answer.logits, self._options).cpu().numpy()
        return cut.scored(logits)


def merge_labels(logits: torch.Tensor, options: ClassifierOptions) -> torch.Tensor:
    """Each class's log score: the sum of its labels' if they exclude each other, and else the highest."""
    mapped = [output for own in options.outputs for output in own]
    if options.multi_label:
        scores = logsigmoid(logits)
        rest = logsigmoid(-logits[:, mapped].amax(dim=1))
    else:
        scores = logits.log_softmax(dim=1)
        rest = scores[:, [output for output in range(logits.shape[1]) if output not in mapped]].logsumexp(1)
    merge = torch.amax if options.multi_label else torch.logsumexp
    never = torch.full_like(rest, _IMPOSSIBLE)
    columns = [merge(scores[:, own], 1) if own else never for own in options.outputs]
    if options.remainder is not None:
        columns[options.remainder] = rest.maximum(never)
    return torch.stack(columns, dim=1)
