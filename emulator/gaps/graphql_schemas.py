"""MiniStack takes any text for a GraphQL schema. AppSync reports one that does not compile, and keeps the earlier."""

from types import ModuleType
from typing import Any

from patching import after_import


def install() -> None:
    after_import("ministack.services.appsync", _compile_schemas)


def _problem_in(sdl: str) -> str | None:
    from graphql import GraphQLError, build_schema
    from ministack.core.appsync_graphql import APPSYNC_PRELUDE

    try:
        # As when MiniStack runs a query, so that this refuses nothing that it could have served.
        build_schema(APPSYNC_PRELUDE + sdl, assume_valid_sdl=True)
    except (GraphQLError, TypeError) as error:
        return error.message if isinstance(error, GraphQLError) else str(error)
    return None


def _compile_schemas(appsync: ModuleType) -> None:
    start = appsync._start_schema_creation

    def start_if_valid(api_id: str, body: dict[str, Any]) -> Any:
        earlier = appsync._schemas.get(api_id, {"definition": ""})
        response = start(api_id, body)
        problem = _problem_in(appsync._schemas[api_id]["definition"]) if response[0] == 200 else None
        if problem:
            appsync._schemas[api_id] = {**earlier, "status": "FAILED", "details": problem}
        return response

    vars(appsync)["_start_schema_creation"] = start_if_valid
