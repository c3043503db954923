"""MiniStack's CloudFront has no origin access identities, which older sites use to read their bucket."""

import re
from html import escape
from secrets import token_hex
from types import ModuleType
from typing import Any

from patching import after_import

_PATH = re.compile(r"/2020-05-31/origin-access-identity/cloudfront(?:/([^/]+))?(?:/config)?")
_ROOT = "CloudFrontOriginAccessIdentity"


def install() -> None:
    after_import("ministack.services.cloudfront", _add_identities)


def _add_identities(service: ModuleType) -> None:
    from defusedxml.ElementTree import fromstring
    from ministack.core.responses import AccountScopedDict

    identities = AccountScopedDict()
    others, reset_others = service.handle_request, service.reset

    async def handle_request(method: str, path: str, headers: Any, body: bytes, query: Any) -> Any:
        match = _PATH.fullmatch(path)
        if not match or (method == "POST") == bool(match[1]):
            return await others(method, path, headers, body, query)
        identity_id = match[1] or service._dist_id()
        if method == "POST":
            identities[identity_id] = {"user": token_hex(48)}
        elif identity_id not in identities:
            return service._error(f"NoSuch{_ROOT}", "The specified origin access identity does not exist.", 404)
        identity = identities[identity_id]
        if method == "DELETE":
            del identities[identity_id]
            return 204, {}, b""
        if method != "GET":
            given = fromstring(body)
            fields = {name: escape(given.findtext(f"{{*}}{name}", "")) for name in ("CallerReference", "Comment")}
            identity.update(config=_elements(fields), tag=token_hex(7))
        config = {f"{_ROOT}Config": identity["config"]}
        whole = {_ROOT: _elements({"Id": identity_id, "S3CanonicalUserId": identity["user"], **config})}
        answer = _elements(config if method == "GET" and path.endswith("/config") else whole)
        return 201 if method == "POST" else 200, {"Content-Type": "text/xml", "ETag": identity["tag"]}, answer.encode()

    def reset() -> None:
        identities.clear()
        reset_others()

    vars(service).update(handle_request=handle_request, reset=reset)


def _elements(contents: dict[str, str]) -> str:
    return "".join(f"<{name}>{content}</{name}>" for name, content in contents.items())
