"""`POST /v1/label`, for a site that checks a comment before publishing it."""

from fastapi import APIRouter, Request, Response

from tamis.core.decode import parse_json, to_item
from tamis.core.records import Item, Label
from tamis.server.access import identify_often
from tamis.server.faults import Fault
from tamis.server.services import services_of

router = APIRouter(tags=["label"])

PATH = "/v1/label"
_DOCUMENTED = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": Item.model_json_schema() | {"required": ["text"]}}},
    },
    "parameters": [
        {
            "name": "pipeline",
            "in": "query",
            "schema": {"type": "string"},
            "description": "By default, the server's first pipeline of the item's kind.",
        }
    ],
}


# The request is read by hand, so that a large body is taken only from a known caller.
@router.post(PATH, response_model=Label, openapi_extra=_DOCUMENTED)
async def label(request: Request) -> Response:
    """Nothing is stored, queued or published. An unsure task abstains, and its `review` is null."""
    services = await services_of(request)
    await identify_often(request, services)
    row, kind = parse_json(await request.body()), "comment"
    if isinstance(row, dict):
        kind = str(row.get("kind") or kind).strip().lower()
        if row.get("id") is None:
            row["id"] = "draft"
    asked = request.scope["query_string"] and request.query_params.get("pipeline")
    name = asked or services.labeller_for(kind).pipeline.name
    if name not in services.batchers:
        raise Fault(422, "invalid", f"pipeline: this server has {', '.join(services.batchers)}")
    answer = await services.batchers[name].label(to_item(row, services.unmapped[name]))
    answer.status = "final"
    for result in answer.tasks.values():
        if result.review:
            result.review = None
    return Response(answer.as_json(), media_type="application/json")
