"""Runs one peer in its own environment: it takes a line of texts, and scores them at the next line."""

import asyncio
import json
import os
import shutil
import sys
import time
from pathlib import Path

import torch

STOCK = "sentence-transformers/all-MiniLM-L6-v2"
USUAL_STACK = (
    "openai-community/roberta-base-openai-detector",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "unitary/toxic-bert",
)
DEVICE = "cuda" if os.environ.get("PEER_DEVICE") == "cuda" else "cpu"


def usual_stack(precision, threads):
    from transformers import pipeline

    pipelines = [
        pipeline("text-classification", name, dtype=getattr(torch, precision), device=DEVICE)
        for name in USUAL_STACK
    ]
    best = {}

    def run(texts, batch):
        """Each pipeline keeps the best batch size that it has been tried with."""
        texts = sorted(texts, key=len)
        for index, classify in enumerate(pipelines):
            started = time.perf_counter()
            classify(texts, batch_size=batch or best[index][1], truncation=True, max_length=512)
            if batch:
                trial = ((time.perf_counter() - started) / len(texts), batch)
                best[index] = min(best.get(index, trial), trial)

    return run


def transformers_sorted(precision, threads):
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(STOCK)
    model = AutoModel.from_pretrained(STOCK, dtype=getattr(torch, precision)).to(DEVICE).eval()

    @torch.inference_mode()
    def run(texts, batch):
        windows = sorted(tokenizer(texts, truncation=True).input_ids, key=len)
        pooled = []
        for start in range(0, len(windows), batch):
            inputs = tokenizer.pad({"input_ids": windows[start : start + batch]}, return_tensors="pt").to(
                DEVICE
            )
            mask = inputs.attention_mask[..., None]
            pooled.append((model(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1))
        torch.cat(pooled).cpu()

    return run


def sentence_transformers(precision, threads):
    from sentence_transformers import SentenceTransformer

    if precision == "int8":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        arguments = {"file_name": "model_quantized.onnx", "session_options": options}
        model = SentenceTransformer(_stock_in_int8(), backend="onnx", device="cpu", model_kwargs=arguments)
    else:
        model = SentenceTransformer(STOCK, device=DEVICE).to(getattr(torch, precision))
    return lambda texts, batch: model.encode(texts, batch_size=batch)


def infinity(precision, threads):
    from infinity_emb import AsyncEmbeddingEngine, EngineArgs

    loop = asyncio.new_event_loop()
    engines = {}
    if precision == "int8":
        os.chdir(_stock_in_int8())  # it finds an ONNX file only by a relative path

    def run(texts, batch):
        if batch not in engines:
            kind = (
                {"model_name_or_path": ".", "engine": "optimum", "onnx_disable_optimize": True}
                if precision == "int8"
                else {"model_name_or_path": STOCK, "engine": "torch", "dtype": precision}
            )
            arguments = EngineArgs(
                **kind, batch_size=batch, device="cpu", model_warmup=False, bettertransformer=False
            )
            engines[batch] = AsyncEmbeddingEngine.from_args(arguments)
            loop.run_until_complete(engines[batch].astart())
        loop.run_until_complete(engines[batch].embed(texts))

    return run


def tamis(precision, threads):
    """Not a peer, but served as they are where several processes share a card."""
    sys.path.append(str(Path(__file__).parents[2]))
    from benchmarks.scoring import BUNDLE, finished_scores
    from tamis.engines.in_process import InProcessEngine
    from tamis.engines.settings import EngineSettings

    engine = InProcessEngine(BUNDLE, EngineSettings(engine="torch", threads=threads))

    def run(texts, batch):
        # It starts each job knowing no word, as the peers do.
        engine._runtime.cutter.tokenizer.forget()
        asyncio.run(finished_scores(engine, texts, batch))

    return run


def _stock_in_int8():
    """The stock model's folder, with its published int8 ONNX export."""
    from huggingface_hub import hf_hub_download
    from sentence_transformers import SentenceTransformer

    folder = Path(sys.prefix) / "stock-int8"
    weights = folder / "model_quantized.onnx"
    if not weights.exists():
        SentenceTransformer(STOCK, device="cpu").save(str(folder))
        shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"), weights)
    return str(folder)


def main():
    name, precision, threads = sys.argv[1], sys.argv[2], int(sys.argv[3])
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    torch.set_num_threads(threads)
    # cuDNN's attention builds a plan for each new shape, which sorted batches would pay for again and again.
    torch.backends.cuda.enable_cudnn_sdp(False)
    run = globals()[name](precision, threads)
    for line in sys.stdin:
        job = json.loads(line)
        print("ready", file=answers)
        next(sys.stdin)
        run(*job)
        print("done", file=answers)
        torch.cuda.empty_cache()  # the card has no room for all contestants' scratch memory
    os._exit(0)  # infinity's threads would keep the process alive


main()
