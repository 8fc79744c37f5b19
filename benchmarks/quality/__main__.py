"""Prints the model card's tables as Markdown. Only report from it: choose between models on `dev`."""

import argparse
from collections import Counter
from random import Random

import numpy as np

from benchmarks.quality import disguises, metrics, peers
from benchmarks.quality.scored import Model, Scored

NEWS = "authorship/news-comments.test"
UNSEEN = [f"authorship/{n}.unseen" for n in ("maide-up", "hc3-paraphrase", "detector-bias", "disinfo-news")]
PEER_ROWS_A_CLASS = 150
RANKINGS = [
    (NEWS, "AUROC", metrics.auroc, 0.98),
    (NEWS, "caught at 1% false positives", metrics.caught_at_one_percent, 0.80),
    *((source, "AUROC", metrics.auroc, 0.90) for source in UNSEEN),
    ("sentiment/tweeteval.test", "macro-recall", metrics.macro_recall, 0.72),
    ("sentiment/yelp-paraphrase.test", "accuracy with 14% flagged", metrics.accuracy_after_flagging, 0.92),
    ("emotion/goemotions.test", "macro-F1", metrics.macro_f1, 0.62),
    ("emotion/goodnewseveryone.test", "micro-F1", metrics.accuracy, 0.40),
    ("toxicity/civil-comments-mini.test", "AUROC", metrics.auroc, 0.93),
    ("toxicity/hatecheck.test", "AUROC", metrics.auroc, 0.80),
]


def table(header, lines):
    print()
    for line in (header, ["---"] * len(header), *lines):
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in line), "|")


def short(source):
    return f"`{source.split('/')[1].split('.')[0]}`"


def at_least(what, value, target):
    return what, float(value), f"≥ {target:.2f}", "yes" if value >= target else "**no**"


def at_most(what, value, target):
    return what, float(value), f"≤ {target:.2f}", "yes" if value <= target else "**no**"


def pooled(model, sources):
    first, *others = map(model.on, sources)
    return sum(others, first)


def people(model):
    learners = model.on("authorship/detector-bias.unseen").where(
        lambda r: r["non_native"] and r["label"] == "human"
    )
    return [
        ("`nyt-threads`", model.on("authorship/nyt-threads.unseen"), 0.01),
        ("`detector-bias`, non-native", learners, 0.02),
        ("`cefr-asag`, non-native", model.on("authorship/cefr-asag.*"), 0.02),
    ]


def harmless_mentions(model):
    return model.on("toxicity/hatecheck.test").where(lambda row: row["category"].startswith("ident_"))


def targets(model):
    for source, name, metric, target in RANKINGS:
        scored = model.on(source)
        yield at_least(f"{short(source)}: {name}", metric(scored.gold, scored.scores), target)
    mean = np.mean([metrics.auroc(model.on(source).gold, model.on(source).scores) for source in UNSEEN])
    yield at_least("the four unseen sources: mean AUROC", mean, 0.96)
    for name, scored, target in people(model):
        yield at_most(f"{name}: called `machine` (of {len(scored.rows)})", scored.called("machine"), target)
    yield at_most(
        "`hatecheck`: harmless mentions called `toxic`", harmless_mentions(model).called("toxic"), 0.05
    )
    plain = model.score("authorship", model.on(NEWS).rows[::4])
    for disguise in disguises.ALL:
        changed = model.score("authorship", disguises.disguised(plain.rows, disguise)).lean != plain.lean
        yield at_most(f"leans changed by {disguise.__name__.replace('_', ' ')}", changed.mean(), 0.02)
    for task in ("authorship", "sentiment", "emotion", "toxicity"):
        for sources in dict.fromkeys(
            tuple(UNSEEN) if source in UNSEEN else (source,)
            for source, *_ in RANKINGS
            if source.startswith(task)
        ):
            scored = pooled(model, sources)
            where = short(sources[0]) if len(sources) == 1 else "the four unseen sources"
            yield at_most(f"{where}: ECE of {task}", metrics.ece(scored.gold, scored.scores), 0.05)
    stream = model.on("stream/nyt-2015-threads")
    waiting = [bool(one.tasks["authorship"].review or one.tasks["toxicity"].review) for one in stream.labels]
    yield at_most("`nyt-2015-threads`: sent to review for authorship or toxicity", np.mean(waiting), 0.10)
    # The newspaper's moderators let all of these through, so few can be toxic.
    toxic = Scored("toxicity", stream.rows, stream.labels).called("toxic")
    yield "`nyt-2015-threads`: called `toxic`", float(toxic), "none", ""


def sample(scored):
    """The peers are slow, so all are compared on a seeded sample of each class."""
    shuffled = Random(0).sample(scored.rows, len(scored.rows))
    seen = Counter()
    chosen = set()
    for row in shuffled:
        seen[row["label"]] += 1
        if seen[row["label"]] <= PEER_ROWS_A_CLASS:
            chosen.add(row["id"])
    return scored.where(lambda row: row["id"] in chosen)


def beside_peers(model):
    lean = metrics.leaning_to_the_last_class
    comparisons = [
        *((f"{short(source)}: {name}", model.on(source), metric) for source, name, metric, _ in RANKINGS),
        *((f"{name}: leaning to `machine`", scored, lean) for name, scored, _ in people(model)),
        ("`hatecheck`: harmless mentions leaning to `toxic`", harmless_mentions(model), lean),
    ]
    for what, whole, metric in comparisons:
        scored = sample(whole) if whole.task in ("authorship", "toxicity") else whole
        texts = [row["text"] for row in scored.rows]
        peer = "none"
        if scored.task in peers.NAMES:
            peer = (
                f"{metric(scored.gold, peers.peer_scores(scored.task, texts)):.3f} {peers.NAMES[scored.task]}"
            )
        ours, ngrams = (
            metric(scored.gold, s) for s in (scored.scores, peers.ngram_scores(scored.task, texts))
        )
        yield what, len(texts), float(ours), peer, float(ngrams)


def by_length(model):
    for name, scored in (("`news-comments`", model.on(NEWS)), ("unseen", pooled(model, UNSEEN))):
        for low, high in ((20, 49), (50, 99), (100, np.inf)):
            part = scored.where(lambda row, low=low, high=high: low <= len(row["text"].split()) <= high)
            humans, machines = (part.where(lambda r, c=c: r["label"] == c) for c in ("human", "machine"))
            words = f"{low} to {high}" if high < np.inf else f"{low} or more"
            rates = machines.called("machine"), humans.called("machine")
            yield name, words, len(part.rows), metrics.auroc(part.gold, part.scores), *map(float, rates)


def by_generator(model):
    machines = pooled(model, [NEWS, *UNSEEN]).where(lambda row: row["label"] == "machine")
    parts = {
        name: machines.where(lambda row, name=name: row["generator"] == name)
        for name in sorted({row["generator"] for row in machines.rows})
    }
    parts["people's texts, polished by a model"] = model.on("authorship/detector-bias.unseen", True)
    for name, part in parts.items():
        yield name, len(part.rows), *(float(part.called(label)) for label in ("machine", None, "human"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    model = Model(arguments.model)
    print(model.labeller.plan.model())
    table(["what", "measured", "target", "met"], targets(model))
    table(["source", "words", "texts", "AUROC", "machine texts caught", "people accused"], by_length(model))
    table(["generator", "texts", "called `machine`", "abstained", "called `human`"], by_generator(model))
    if not arguments.no_peers:
        table(["what", "rows", "Tamis", "peer", "word n-grams"], beside_peers(model))


main()
