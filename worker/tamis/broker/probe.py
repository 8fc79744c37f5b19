"""Tells a broker that is down from one that refuses the settings. The clients report both alike."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiokafka import errors
from aiokafka.conn import AIOKafkaConnection, get_ip_port_afi
from aiokafka.protocol.admin import SaslHandShakeRequest
from aiokafka.protocol.metadata import MetadataRequest

from tamis.broker.errors import BrokerMisconfigured, BrokerUnavailable
from tamis.broker.settings import KafkaSettings
from tamis.errors import TamisError
from tamis.logs import explain

_LONGEST_WAIT_SECONDS = 10
_ALERT_SECONDS = 2
_FAULTS = (OSError, EOFError, errors.KafkaError)


async def probe(settings: KafkaSettings) -> None:
    """Return once any server answers. Otherwise raise `BrokerMisconfigured` or `BrokerUnavailable`."""
    attempts = [asyncio.create_task(_Server(address, settings).fault()) for address in settings.servers]
    faults = []
    try:
        for attempt in asyncio.as_completed(attempts):
            if (fault := await attempt) is None:
                return
            faults.append(fault)
    finally:
        for task in attempts:
            task.cancel()
    raise next((fault for fault in faults if isinstance(fault, BrokerMisconfigured)), faults[0])


async def offers_tls(host: str, port: int, timeout_seconds: float) -> bool:
    # A context that trusts nobody: being shown a certificate at all is the answer.
    distrustful = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        async with asyncio.timeout(timeout_seconds):
            await asyncio.open_connection(host, port, ssl=distrustful)
    except OSError as error:
        return isinstance(error, ssl.SSLCertVerificationError)
    return True


def tls_refusal(error: BaseException | None, variables: str) -> str | None:
    """What is wrong and how to mend it, if TLS was refused. `variables` is how their names start."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"has a certificate that is not trusted ({error.verify_message}). Set {variables}_CA_FILE to "
            "the authority that signed it, and use a host name that it lists"
        )
    if isinstance(error, ssl.SSLError) and "ALERT" in str(error.reason):
        return (
            f"refuses the TLS handshake ({error.reason}). Set {variables}_CERT_FILE and "
            f"{variables}_KEY_FILE to a client certificate that it trusts"
        )
    return None


async def hidden_tls_refusal(host: str, port: int, context: ssl.SSLContext, variables: str) -> str | None:
    """In TLS 1.3 a refusal follows the handshake, and a client that writes at once may see only a reset."""
    try:
        async with asyncio.timeout(_ALERT_SECONDS):
            reader, writer = await asyncio.open_connection(host, port, ssl=context)
            try:
                await reader.read(1)
            finally:
                writer.transport.abort()
    except OSError as error:
        return tls_refusal(error, variables)
    return None


class _Server:
    def __init__(self, address: str, settings: KafkaSettings) -> None:
        self._address = address
        self._host, self._port, _ = get_ip_port_afi(address)
        self._settings = settings
        self._timeout = min(settings.kafka_timeout_seconds, _LONGEST_WAIT_SECONDS)
        self._options = settings.aiokafka()
        del self._options["bootstrap_servers"]

    async def fault(self) -> TamisError | None:
        try:
            async with self._connection(**self._options) as connection:
                await connection.send(MetadataRequest([]))
        except _FAULTS as error:
            if refusal := self._stated_refusal(error) or await self._other_protocol(error):
                return BrokerMisconfigured(f"Kafka at {self._address} {refusal}")
            return BrokerUnavailable(
                f"Kafka at {self._address} does not answer ({explain(error)}). "
                "Start it, or set TAMIS_KAFKA_SERVERS to where it listens"
            )
        return None

    def _stated_refusal(self, error: BaseException) -> str | None:
        if isinstance(error, errors.SaslAuthenticationFailed):
            return "refuses the login. Check TAMIS_KAFKA_USERNAME and TAMIS_KAFKA_PASSWORD"
        if isinstance(error, errors.UnsupportedSaslMechanismError | errors.IllegalSaslStateError):
            return (
                f"does not offer {self._settings.kafka_sasl_mechanism} on this port. "
                "Check TAMIS_KAFKA_SASL_MECHANISM, and the port in TAMIS_KAFKA_SERVERS"
            )
        return tls_refusal(error.__cause__ or error, "TAMIS_KAFKA")

    async def _other_protocol(self, error: BaseException) -> str | None:
        """A broker that expects another protocol hangs up, as a dying one does. No login is sent here."""
        if isinstance(error, ConnectionRefusedError | TimeoutError):
            return None
        if self._settings.tls:
            context = self._options["ssl_context"]
            if refusal := await hidden_tls_refusal(self._host, self._port, context, "TAMIS_KAFKA"):
                return refusal
            with suppress(*_FAULTS):
                async with self._connection():
                    return "does not use TLS on this port. Name its TLS port in TAMIS_KAFKA_SERVERS"
        elif await offers_tls(self._host, self._port, self._timeout):
            return "expects TLS. Set TAMIS_KAFKA_TLS=true"
        if self._settings.kafka_sasl_mechanism is None:
            with suppress(*_FAULTS):
                async with self._connection(**self._options) as connection:
                    answer = await connection.send(SaslHandShakeRequest("PLAIN"))
                if answer.enabled_mechanisms:
                    return (
                        f"expects a login ({', '.join(answer.enabled_mechanisms)}). Set "
                        "TAMIS_KAFKA_SASL_MECHANISM, TAMIS_KAFKA_USERNAME and TAMIS_KAFKA_PASSWORD"
                    )
        return None

    @asynccontextmanager
    async def _connection(self, **options: Any) -> AsyncIterator[AIOKafkaConnection]:
        connection = AIOKafkaConnection(self._host, self._port, client_id="tamis", **options)
        try:
            async with asyncio.timeout(self._timeout):
                await connection.connect()
                yield connection
        finally:
            connection.close()
