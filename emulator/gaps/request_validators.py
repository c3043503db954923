"""MiniStack's API Gateway has no request validators. These are kept and listed, and validate nothing."""

import json
import re
from secrets import token_hex
from types import ModuleType
from typing import Any

from patching import after_import

_PATH = re.compile(r"/restapis/([^/]+)/requestvalidators(?:/([^/]+))?/?")
_SWITCHES = ("validateRequestBody", "validateRequestParameters")


def install() -> None:
    after_import("ministack.services.apigateway_v1", _add_validators)


def _add_validators(service: ModuleType) -> None:
    from ministack.core.responses import AccountRegionScopedDict, json_response

    by_api = AccountRegionScopedDict()
    others, reset_others = service.handle_request, service.reset

    async def handle_request(method: str, path: str, headers: Any, body: bytes, query: Any) -> Any:
        if not (match := _PATH.fullmatch(path)):
            return await others(method, path, headers, body, query)
        api_id, validator_id = match.groups()
        validators, asked = by_api.setdefault(api_id, {}), json.loads(body or b"{}")
        if api_id not in service._rest_apis or (validator_id and validator_id not in validators):
            return service._v1_error("NotFoundException", "Invalid API or Request Validator identifier specified", 404)
        if method == "POST":
            made = {"id": token_hex(3), **dict.fromkeys(_SWITCHES, False), **asked}
            validators[made["id"]] = made
            return json_response(made, 201)
        if validator_id is None:
            return json_response({"item": list(validators.values())})
        if method == "DELETE":
            del validators[validator_id]
            return 202, {}, b""
        for change in asked.get("patchOperations", []):
            name = change["path"].removeprefix("/")
            validators[validator_id][name] = change["value"] == "true" if name in _SWITCHES else change["value"]
        return json_response(validators[validator_id])

    def reset() -> None:
        by_api.clear()
        reset_others()

    vars(service).update(handle_request=handle_request, reset=reset)
