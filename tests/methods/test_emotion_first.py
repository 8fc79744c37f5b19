import json
from random import Random

import pytest
import torch
import transformers
from tokenizers import Tokenizer

from tamis.core.shipped import DEFAULT_MODEL
from tamis.errors import TamisError
from tamis.methods import emotion_first
from tamis.methods.paired_runs import summarise

WORDS = ["the", "council", "road", "plan", "tax", "school", "vote", "river"]


@pytest.fixture
def recipe(jsonl, tmp_path):
    """A tiny encoder, and texts in which a repeated word gives the class away and length does not."""
    tokenizer = Tokenizer.from_file(str(DEFAULT_MODEL / "tokenizer.json"))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(tmp_path / "base")
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 1, "intermediate_size": 16}
    torch.manual_seed(0)
    config = transformers.BertConfig(**shape, vocab_size=tokenizer.get_vocab_size())
    transformers.BertModel(config).save_pretrained(tmp_path / "base")
    random = Random(0)

    def source(name, classes):
        rows = [{"text": " ".join([c] * 8 + random.choices(WORDS, k=14)), "label": c} for c in classes * 30]
        return [{"path": jsonl(f"{name}.jsonl", rows).name}]

    classes = {
        "emotion": ["joy", "fear"],
        "sentiment": ["positive", "negative"],
        "authorship": ["human", "machine"],
    }
    return {
        "name": "trial",
        "base": str(tmp_path / "base"),
        "layers": 1,
        "learning_rate": 5e-3,
        "batch_tokens": 200,
        "stages": [
            {"tokens": 3_000, "tasks": {"emotion": 1, "sentiment": 1}},
            {"tokens": 3_000, "tasks": {"authorship": 1}},
        ],
        "tasks": {
            task: {part: source(f"{task}-{part}", names) for part in ("train", "dev")}
            for task, names in classes.items()
        },
        "tests": {"site": source("test", classes["authorship"])},
    }


def test_arms_differ_only_in_their_first_stage_and_finished_runs_are_kept(
    tamis, recipe, jsonl, tmp_path, monkeypatch
):
    stages, fit = [], emotion_first.fit

    def spy(learner, batches, *rest):
        stages.append((batches, learner.network.heads.weight.tolist()))
        fit(learner, batches, *rest)

    monkeypatch.setattr(emotion_first, "fit", spy)
    command = ["emotion-first", jsonl("recipe.yaml", [recipe]), "--work", tmp_path / "work", "--seeds", 2]
    report = tamis(*command)

    assert list(report["arms"]) == [
        "no first stage",
        "emotion first",
        "sentiment first",
        "shuffled emotion first",
    ]
    assert all(arm["site AUROC"]["mean"] > 0.95 for arm in report["arms"].values())
    assert report["arms"]["emotion first"]["first stage macro-recall"]["mean"] > 0.95
    assert report["length_only"]["site AUROC"] == 0.5
    last = [([batch.digest for batch in own], heads) for own, heads in stages if own[0].task == "authorship"]
    assert last == [last[0]] * 4 + [last[4]] * 4
    assert last[0] != last[4]
    true, shuffled = (
        {
            ids.tobytes(): gold
            for batch in batches
            for ids, gold in zip(batch.windows, batch.targets.argmax(1), strict=True)
        }
        for batches, _ in (stages[1], stages[5])
    )
    assert 0.3 < sum(true[ids] == gold for ids, gold in shuffled.items()) / len(shuffled) < 0.7

    stages.clear()
    assert json.dumps(tamis(*command)) == json.dumps(report)
    assert not stages


def test_a_recipe_without_a_first_stage_is_refused(tamis, recipe, jsonl, tmp_path):
    recipe["stages"].reverse()
    with pytest.raises(TamisError, match="one with emotion and its rivals"):
        tamis("emotion-first", jsonl("recipe.yaml", [recipe]), "--work", tmp_path / "work")


@pytest.mark.parametrize("field", [{"runs": 2}, {"feed_forward": 64}, {"start_share": 0.5}])
def test_a_field_that_would_have_no_effect_is_refused(tamis, recipe, jsonl, tmp_path, field):
    with pytest.raises(TamisError, match=f"{min(field)}: this comparison makes plain runs"):
        tamis("emotion-first", jsonl("recipe.yaml", [recipe | field]), "--work", tmp_path / "work")


def test_gains_are_paired_by_seed():
    runs = {
        "control": [{"f1": 0.5}, {"f1": 0.7}, {"f1": 0.9}],
        "arm": [{"f1": 0.51}, {"f1": 0.72}, {"f1": 0.93}],
    }
    summary = summarise(runs, "control")

    assert summary["control"]["f1"] == {"mean": 0.7, "sd": 0.2}
    assert summary["arm"]["f1"]["gain"] == 0.02
    assert summary["arm"]["f1"]["gain_margin_95"] == round(4.303 * 0.01 / 3**0.5, 4)
