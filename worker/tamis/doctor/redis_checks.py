"""Redis answers, can be written to, and will keep what it is given."""

import asyncio
import ssl
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from redis import exceptions

from tamis.broker.probe import hidden_tls_refusal, offers_tls, tls_refusal
from tamis.doctor.finding import Finding
from tamis.logs import explain
from tamis.state.connection import RedisSettings

_OLDEST_MAJOR_VERSION = 7
_NEARLY_FULL = 0.9


async def check_redis(settings: RedisSettings) -> list[Finding]:
    server = f"Redis at {settings.address}"
    try:
        async with settings.connect() as client:
            await client.ping()
            try:
                facts = await client.info()
            except exceptions.ResponseError:
                mend = "Allow this login INFO, or see for yourself that maxmemory-policy is noeviction"
                return [Finding("redis", "warning", f"{server} will not say whether it evicts keys", mend)]
    except (exceptions.RedisError, OSError) as error:
        if refusal := _stated_refusal(error) or await _other_protocol(settings):
            return [Finding("redis", "misconfigured", f"{server} {refusal}")]
        mend = "Start it, or set TAMIS_REDIS_URL to where it listens"
        return [Finding("redis", "down", f"{server} does not answer ({explain(error)})", mend)]
    return [Finding("redis", "ok", f"Redis answers at {settings.address}"), *_judge(facts)]


def _judge(facts: dict[str, Any]) -> Iterator[Finding]:
    version = str(facts.get("redis_version", _OLDEST_MAJOR_VERSION))
    if int(version.partition(".")[0]) < _OLDEST_MAJOR_VERSION:
        yield Finding(
            "redis", "misconfigured", f"Redis {version} is too old", "Use Redis 7 or later, or Valkey"
        )
    if facts.get("cluster_enabled"):
        yield Finding(
            "redis", "misconfigured", "This is a Redis Cluster", "Use a server outside cluster mode"
        )
    if facts.get("role") == "slave":
        yield Finding("redis", "down", "This Redis is a replica", "Set TAMIS_REDIS_URL to the primary")
    yield _eviction(facts.get("maxmemory_policy"), facts.get("maxmemory"))
    if (limit := facts.get("maxmemory")) and facts.get("used_memory", 0) > _NEARLY_FULL * limit:
        yield Finding(
            "redis", "warning", "Redis is nearly full, and workers wait once it is", "Raise maxmemory"
        )
    if not facts.get("aof_enabled"):
        message = "Redis keeps no append-only file, so a crash loses recent review items and verdicts"
        yield Finding(
            "redis", "warning", message, "Set `appendonly yes` and `appendfsync always` in redis.conf"
        )


def _eviction(policy: str | None, limit: int | None) -> Finding:
    mend = "Set `maxmemory-policy noeviction` in redis.conf"
    if policy == "noeviction":
        return Finding("redis", "ok", "Redis will not evict keys")
    if policy is None:
        return Finding("redis", "warning", "Redis does not say whether it evicts keys", mend)
    if limit == 0:
        return Finding("redis", "warning", f"Redis will evict keys ({policy}) if maxmemory is ever set", mend)
    # The volatile policies are no safer: every key of ours has a lifetime.
    return Finding("redis", "misconfigured", f"Redis evicts keys when full ({policy}), queues included", mend)


def _stated_refusal(error: Exception) -> str | None:
    if isinstance(error, exceptions.AuthenticationError | exceptions.NoPermissionError):
        return "refuses the login. Check TAMIS_REDIS_PASSWORD and TAMIS_REDIS_USERNAME"
    if isinstance(error, exceptions.ResponseError) and "DB index" in str(error):
        return "has no such database. Check the number at the end of TAMIS_REDIS_URL"
    cause = error.__cause__ or error.__context__
    if isinstance(cause, ssl.SSLError) and (cause.library == "X509" or "PEM lib" in str(cause)):
        return (
            "cannot be reached with these TAMIS_REDIS_*_FILE files: expected PEM, and a key with no password"
        )
    return tls_refusal(cause, "TAMIS_REDIS")


async def _other_protocol(settings: RedisSettings) -> str | None:
    """A server that expects another protocol hangs up or stays silent, as a dying one does."""
    url = urlsplit(settings.address)
    if url.hostname is None:
        return None
    host, port, timeout = url.hostname, url.port or 6379, settings.redis_timeout_seconds
    if not settings.tls:
        uses_tls = await offers_tls(host, port, timeout)
        return "expects TLS. Start TAMIS_REDIS_URL with rediss://" if uses_tls else None
    try:
        context = ssl.create_default_context(cafile=settings.redis_ca_file)
        if settings.redis_cert_file:
            # With no password at all, OpenSSL would wait for one on the terminal.
            context.load_cert_chain(settings.redis_cert_file, settings.redis_key_file, "")
        if refusal := await hidden_tls_refusal(host, port, context, "TAMIS_REDIS"):
            return refusal
        async with asyncio.timeout(timeout):
            reader, writer = await asyncio.open_connection(host, port)
            try:
                writer.write(b"PING\r\n")
                answer = await reader.read(1)
            finally:
                writer.close()
    except OSError:
        return None
    return "does not use TLS on this port. Check TAMIS_REDIS_URL" if answer in (b"+", b"-") else None
