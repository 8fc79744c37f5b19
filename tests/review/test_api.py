import asyncio

import pytest

from tamis.core.engine import EngineUnavailable
from tamis.core.pipeline import load_pipeline
from tamis.core.records import Item
from tamis.server import batcher
from tests.review.items import labelled
from tests.review.queues import Queues
from tests.review.site import serving, unsure_pipeline
from tests.servers.redis import RedisServer


@pytest.fixture
async def client(site):
    site.client.headers.update(await site.token("ann", "admin"))
    return site.client


async def test_claim_renew_decide_undo_skip_and_history(queues, client):
    assert (await client.post("/v1/claims")).status_code == 204
    await queues.admit(labelled("a/b ü", 0, "I am furious.", toxicity=0.7), labelled("c", 1, sentiment=0.4))
    case = (await client.post("/v1/claims", json={})).json()
    assert (case["text"], case["why"], case["scores"]["toxic"]) == ("I am furious.", "unsure", 0.7)
    assert case["emotion_words"] == [{"word": "furious", "emotions": ["anger"]}]
    claim = f"/v1/claims/{case['id']}"
    assert (await client.post(f"{claim}/renew")).json() == {"lease_seconds": 120}
    assert (await client.post(f"{claim}/verdict", json={"label": "rude"})).status_code == 422
    decided = (await client.post(f"{claim}/verdict", json={"label": "toxic", "next": {}})).json()
    assert decided["next"]["classes"] == ["negative", "neutral", "positive"]
    again = (await client.post(f"{claim}/undo")).json()
    assert (await client.post(f"/v1/claims/{again['id']}/skip")).status_code == 204
    late = await client.post(f"{claim}/verdict", json={"label": "toxic"})
    assert (late.status_code, late.json()["reason"]) == (409, "unknown_claim")

    history = (await client.get("/v1/history", params={"id": "a/b ü"})).json()
    assert [(event["action"], event["version"]) for event in history["events"]] == [
        ("queued", None),
        ("claimed", None),
        ("decided", 1001),
        ("undone", 1002),
        ("skipped", None),
    ]
    assert history["label"] == (await queues.current("a/b ü")).model_dump(mode="json")
    first = (await client.get("/v1/trail", params={"count": 2})).json()
    rest = (await client.get("/v1/trail", params={"before": first["before"]})).json()
    actions = " ".join(event["action"] for event in (first["events"] + rest["events"])[::-1])
    assert actions == "claimed renewed decided claimed released undone skipped"


@pytest.mark.parametrize(
    ("item", "policy"),
    [(labelled("a", toxicity=0.4321), {"hide_scores": True}), (labelled("a"), {"audit_share": 1})],
    ids=["by the queue", "in an audit"],
)
async def test_scores_are_hidden_until_the_verdict(queues, client, item, policy):
    await queues.admit(item, **policy)
    scores = item.label.tasks["toxicity"].scores
    answer = await client.post("/v1/claims")
    assert answer.json()["scores"] is None
    assert "toxicity" not in answer.json()["other_tasks"]
    decided = await client.post(f"/v1/claims/{answer.json()['id']}/verdict", json={"label": "toxic"})
    assert decided.json()["model"]["scores"] == scores


async def test_a_reviewer_sees_only_their_own_figures(queues, site):
    await queues.admit(labelled("a", 0, toxicity=0.5), labelled("b", 1, toxicity=0.5))
    for name in ("ann", "bob"):
        await queues.decide_next(name, "toxic")
    for name, role, seen in [("ann", "reviewer", {"ann"}), ("boss", "admin", {"ann", "bob"})]:
        figures = (await site.client.get("/v1/statistics", headers=await site.token(name, role))).json()
        assert {each["name"] for each in figures["reviewers"]} == seen


async def test_concurrent_calls_share_batches_and_each_gets_the_cores_answer(
    queues, site, client, monkeypatch
):
    labeller = site.services.labellers["comments"]
    items = [Item(id=number, text="Quite " * number + "good.") for number in range(32)]
    expected = await labeller.label(items, [0] * 32)
    label, sizes, gate = labeller.label, [], asyncio.Event()

    async def held_back(batch, versions):
        sizes.append(len(batch))
        await gate.wait()
        return await label(batch, versions)

    monkeypatch.setattr(labeller, "label", held_back)
    monkeypatch.setattr(batcher, "MOST_WAITING", 8)
    calls = [
        asyncio.create_task(client.post("/v1/label", json={"id": it.id, "text": it.text})) for it in items
    ]
    [overflow, *_], _ = await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
    assert (overflow.result().status_code, overflow.result().json()["reason"]) == (503, "busy")
    gate.set()
    answers = [answer.json() for answer in await asyncio.gather(*calls) if answer.status_code == 200]
    assert len(answers) == sum(sizes) > len(sizes)
    for answer in answers:
        toxicity = answer["tasks"]["toxicity"]
        assert toxicity["scores"] == pytest.approx(
            expected[int(answer["id"])].label.tasks["toxicity"].scores, abs=1e-4
        )
        assert (answer["status"], toxicity["abstained"], toxicity["review"]) == ("final", True, None)
    assert await queues.waiting() == 0


async def test_the_kind_or_the_query_picks_the_pipeline(queues):
    async with serving(queues, [unsure_pipeline(), load_pipeline("articles")]) as site:
        site.client.headers.update(await site.token("site", "client"))
        for query, body, kind in [
            ("", {}, "comment"),
            ("", {"kind": "Article"}, "article"),
            ("?pipeline=articles", {}, "article"),
        ]:
            label = (await site.client.post(f"/v1/label{query}", json={"text": "Hello"} | body)).json()
            assert (label["kind"], label["policy"].partition("@")[0]) == (kind, f"{kind}s")


async def test_bad_requests_name_their_fault_and_quote_nothing(client):
    for path, body, status, complaint in [
        ("label", b'{"text": "SECRET', 422, "not_json"),
        ("label", b'{"text": "SECRET\\ud800"}', 422, "not_json"),
        ("label", b"[" * 100_000, 422, "not_json"),
        ("label", b'["SECRET"]', 422, "JSON object"),
        ("label", b'{"text": ["SECRET"]}', 422, "text"),
        ("label", b'{"text": "  "}', 422, "blank"),
        ("label", b'{"text": "x", "kind": {"SECRET": 1}}', 422, "kind"),
        ("label", b'{"text": "%s"}' % (b"SECRET " * 30_000), 413, "200000"),
        ("label", b" " * 4_200_000, 413, "too_large"),
        ("label?pipeline=other", b'{"text": "SECRET"}', 422, "comments"),
        ("session", b'{"name": "ann", "password": ["SECRET"]}', 422, "password"),
        ("session", b'{"name": "\\ud800", "password": "SECRET\\ud800"}', 422, "name"),
        ("session", b"[" * 10_000, 400, "invalid"),
        ("session", b" " * 20_000, 413, "too_large"),
        ("claims", b'{"queue": "SECRET"}', 422, "queue"),
        ("claims/x/verdict", b'{"label": "machine", "cues": ["none", "grammar"]}', 422, "none"),
        ("claims/%00%ff/verdict", b'{"label": "toxic"}', 409, "unknown_claim"),
    ]:
        answer = await client.post(f"/v1/{path}", content=body, headers={"Content-Type": "application/json"})
        assert (answer.status_code, complaint in answer.text, "SECRET" in answer.text) == (
            status,
            True,
            False,
        ), body[:50]
    as_a_form = await client.post("/v1/claims/x/verdict", data={"label": "toxic"})
    assert as_a_form.status_code == 422 and "Content-Type: application/json" in as_a_form.text


async def test_an_outage_is_a_503_and_passes(tmp_path, monkeypatch):
    async def unavailable(texts):
        raise EngineUnavailable("down")

    with RedisServer(tmp_path) as server:
        async with server.settings().connect() as redis, serving(Queues(redis, "t:")) as site:
            site.client.headers.update(await site.token("ann"))
            server.kill()
            statuses = [
                (await site.client.get(path)).status_code for path in ("/healthz", "/readyz", "/v1/queues")
            ]
            assert statuses == [200, 503, 503]
            server.start()
            [engine] = site.services.labellers["comments"].engines.values()
            with monkeypatch.context() as patch:
                patch.setattr(engine, "score", unavailable)
                assert (await site.client.post("/v1/label", json={"text": "Hi"})).status_code == 503
            assert (await site.client.post("/v1/label", json={"text": "Hi"})).status_code == 200
