"""Every error leaves the API in one shape, which never quotes the request."""

from collections.abc import Mapping

import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from redis import RedisError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tamis.chat import ChatError
from tamis.core.decode import BadRecord
from tamis.core.engine import EngineFailed, EngineUnavailable
from tamis.server.accounts import AccountError
from tamis.state.review.desk import Refused

_OF_THE_REQUEST = (HTTPException, RequestValidationError, ClientDisconnect, BadRecord, Refused, AccountError)
EXPECTED = (*_OF_THE_REQUEST, ChatError, RedisError, EngineUnavailable, EngineFailed)
_SOON = {"Retry-After": "2"}

log = structlog.get_logger()


class Problem(BaseModel):
    reason: str = Field(description="For programs.")
    detail: str = Field(description="For people.")


class Fault(HTTPException):
    def __init__(
        self, status: int, reason: str, detail: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, detail, headers)
        self.reason = reason

    def response(self) -> JSONResponse:
        return JSONResponse({"reason": self.reason, "detail": self.detail}, self.status_code, self.headers)


def busy(detail: str) -> Fault:
    return Fault(503, "busy", detail, _SOON)


def as_fault(error: Exception) -> Fault:
    match error:
        case Fault():
            return error
        case HTTPException():
            return Fault(
                error.status_code,
                "no_such_call" if error.status_code in (404, 405) else "invalid",
                error.detail,
                error.headers,
            )
        case RequestValidationError(body=bytes()):
            return Fault(422, "invalid", "Send the body as JSON, with `Content-Type: application/json`.")
        case RequestValidationError():
            faults = (
                f"{'.'.join(map(str, fault['loc']))[:100]}: {fault['msg']}" for fault in error.errors()[:10]
            )
            return Fault(422, "invalid", "; ".join(faults))
        case ClientDisconnect():
            return Fault(400, "invalid", "The connection closed before the body had come.")
        case BadRecord():
            return Fault(413 if error.cause == "too_large" else 422, error.cause, error.detail)
        case Refused():
            return Fault(
                422 if error.reason in ("unknown_class", "no_cues") else 409, error.reason, str(error)
            )
        case AccountError():
            return Fault(422, "invalid", str(error))
        case ChatError():
            return Fault(502, "chat_failed", str(error))
    dependency = "Redis" if isinstance(error, RedisError) else "The model"
    log.warning("a request failed", error=error)
    return Fault(503, "unavailable", f"{dependency} is not available. Try again shortly.", _SOON)


def handle_faults(app: FastAPI) -> None:
    async def respond(_: Request, error: Exception) -> JSONResponse:
        return as_fault(error).response()

    for kind in EXPECTED:
        app.add_exception_handler(kind, respond)
