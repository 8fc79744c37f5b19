import asyncio
import dataclasses

import pytest

from tamis.core.bundle import Bundle
from tamis.core.labeller import Labeller
from tamis.core.pipeline import load_pipeline
from tamis.core.shipped import DEFAULT_MODEL
from tamis.doctor.checks import check_engines, check_kafka, check_redis, wait_until_ready
from tamis.engines.pool import EnginePool
from tamis.errors import TamisError
from tests.servers.kafka import KafkaServer
from tests.servers.redis import RedisServer
from tests.servers.triton import TritonServer

PASSWORD = "redis-test-password"


def faults(findings):
    return [(finding.state, str(finding)) for finding in findings if finding.state != "ok"]


def assert_one_fault(findings, state, words):
    ((found, message),) = faults(findings)
    assert found == state, message
    assert words in message
    assert PASSWORD not in message


async def test_missing_and_compacted_topics_are_misconfigured(sandbox):
    pipelines = [load_pipeline(sandbox.pipeline(create_topics=False))]
    sandbox.create_topic(sandbox.topic("comments"), **{"cleanup.policy": "compact"})
    sandbox.create_topic(sandbox.topic("labels-shadow"))
    assert faults(await check_kafka(sandbox.kafka_settings, pipelines, shadow=True)) == []
    assert_one_fault(await check_kafka(sandbox.kafka_settings, pipelines), "misconfigured", "dead-letters")
    sandbox.create_topic(sandbox.topic("dead-letters"))
    sandbox.create_topic(sandbox.topic("labels"), **{"cleanup.policy": "compact,delete"})
    assert_one_fault(await check_kafka(sandbox.kafka_settings, pipelines), "misconfigured", "is compacted")


async def test_a_stopped_broker_is_down_and_one_live_address_is_enough(sandbox, tmp_path):
    pipelines = [load_pipeline(sandbox.pipeline())]
    stopped = KafkaServer(tmp_path / "stopped")
    assert_one_fault(await check_kafka(stopped.settings, pipelines), "down", "TAMIS_KAFKA_SERVERS")
    both = f"{stopped.address},{sandbox.kafka_settings.kafka_servers}"
    assert (
        faults(await check_kafka(stopped.settings.model_copy(update={"kafka_servers": both}), pipelines))
        == []
    )


@pytest.mark.parametrize("valkey", [False, True])
@pytest.mark.parametrize(
    ("options", "state", "words"),
    [
        ({"maxmemory": "64mb", "maxmemory-policy": "volatile-lru"}, "misconfigured", "noeviction"),
        ({"maxmemory": "64mb", "maxmemory-policy": "allkeys-lfu"}, "misconfigured", "noeviction"),
        ({"maxmemory-policy": "allkeys-lru"}, "warning", "if maxmemory is ever set"),
        ({"appendonly": "no"}, "warning", "appendonly yes"),
        ({"maxmemory": "100kb"}, "warning", "nearly full"),
    ],
)
async def test_a_redis_that_could_lose_keys(tmp_path, valkey, options, state, words):
    with RedisServer(tmp_path, valkey=valkey, options=options) as server:
        assert_one_fault(await check_redis(server.settings()), state, words)


async def test_redis_passwords(tmp_path):
    with RedisServer(tmp_path, password=PASSWORD) as server:
        assert faults(await check_redis(server.settings())) == []
        in_url = server.url.replace("//", f"//:{PASSWORD}@")
        findings = await check_redis(server.settings(redis_password=None, redis_url=in_url))
        assert faults(findings) == []
        assert PASSWORD not in str(findings)
        for wrong in (None, PASSWORD + "-not"):
            assert_one_fault(
                await check_redis(server.settings(redis_password=wrong)), "misconfigured", "login"
            )
        no_such = server.settings(redis_url=server.url.removesuffix("/0") + "/99")
        assert_one_fault(await check_redis(no_such), "misconfigured", "no such database")
    assert_one_fault(await check_redis(server.settings()), "down", "TAMIS_REDIS_URL")


async def test_a_missing_client_certificate_is_named_even_if_a_reset_hid_the_alert(
    tmp_path, certificates, monkeypatch
):
    monkeypatch.setattr("tamis.doctor.redis_checks.tls_refusal", lambda *_: None)
    with RedisServer(tmp_path, certificates=certificates, options={"tls-auth-clients": "yes"}) as server:
        for _ in range(20):
            assert_one_fault(await check_redis(server.settings()), "misconfigured", "TAMIS_REDIS_CERT_FILE")


async def test_redis_tls(tmp_path, certificates, redis_server):
    client = {"redis_cert_file": certificates.client_cert, "redis_key_file": certificates.client_key}
    with RedisServer(tmp_path, certificates=certificates, options={"tls-auth-clients": "yes"}) as server:
        assert faults(await check_redis(server.settings(**client))) == []
        plain_url, tls_url = (
            server.url.replace("rediss", "redis"),
            redis_server.url.replace("redis", "rediss"),
        )
        for fields, words in [
            ({}, "TAMIS_REDIS_CERT_FILE"),
            (client | {"redis_ca_file": None}, "TAMIS_REDIS_CA_FILE"),
            (client | {"redis_ca_file": certificates.key}, "expected PEM"),
            (client | {"redis_key_file": certificates.ca}, "expected PEM"),
            ({"redis_url": plain_url, "redis_ca_file": None}, "rediss://"),
            ({"redis_url": tls_url, "redis_timeout_seconds": 2}, "does not use TLS"),
        ]:
            assert_one_fault(await check_redis(server.settings(**fields)), "misconfigured", words)


async def test_triton_is_down_then_right_and_wrong_for_another_model(tmp_path, triton):
    pipeline = load_pipeline("comments")
    default = Bundle.open(DEFAULT_MODEL)
    other = dataclasses.replace(default, manifest=default.manifest.model_copy(update={"max_windows": 3}))

    async def findings(server, bundle):
        async with EnginePool(server.settings()) as engines:
            return await check_engines([Labeller(pipeline, lambda _: engines.get(bundle))])

    assert_one_fault(await findings(TritonServer(tmp_path, repository=tmp_path), default), "down", "Triton")
    assert faults(await findings(triton, default)) == []
    assert_one_fault(await findings(triton, other), "misconfigured", "tamis triton-repository")


async def test_the_start_waits_for_what_is_down_and_ends_for_what_is_misconfigured(sandbox, tmp_path):
    pipeline = load_pipeline(sandbox.pipeline())
    late = RedisServer(tmp_path / "late")
    waited_for = []

    def start_it(findings):
        waited_for.extend(finding.subject for finding in findings)
        late.start()

    async with EnginePool() as engines, asyncio.timeout(120):
        labellers = [Labeller(pipeline, engines.get)]
        try:
            await wait_until_ready(labellers, sandbox.kafka_settings, late.settings(), start_it)
        finally:
            late.kill()
        assert waited_for == ["redis"]
        sandbox.admin.delete_topics([pipeline.topics.labels])
        with pytest.raises(TamisError, match="tamis topics"):
            await wait_until_ready(labellers, sandbox.kafka_settings, late.settings())


def test_doctor_names_every_fault_with_its_mend_and_passes_once_they_are_mended(sandbox, tmp_path):
    sandbox.pipeline(create_topics=False)
    with RedisServer(
        tmp_path / "r", options={"maxmemory": "64mb", "maxmemory-policy": "allkeys-lru"}
    ) as cache:
        done = sandbox.run("doctor", env=cache.env)
    assert done.returncode == 1, done.stderr
    assert "tamis topics" in done.stdout
    assert "maxmemory-policy noeviction" in done.stdout
    sandbox.pipeline()
    done = sandbox.run("doctor")
    assert done.returncode == 0, done.stdout + done.stderr
    assert {tuple(line.split()[:2]) for line in done.stdout.splitlines()} == {
        ("ok", "kafka"),
        ("ok", "redis"),
        ("ok", "engine"),
    }
