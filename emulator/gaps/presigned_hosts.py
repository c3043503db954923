"""Accepts a presigned URL that was signed for a function's own endpoint, such as the proxy of `local start --via`.

The CDK's custom resource handlers drop the port of the URL that they answer to, and MiniStack's Node runtime puts
its own in its place. The upload then arrives under another host than the one that was signed.
"""

import sys
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from patching import after_import


def _endpoints_of_functions() -> set[str]:
    service = sys.modules.get("ministack.services.lambda_svc")
    environments = (
        [each["config"].get("Environment") or {} for each in service._functions.all_values()] if service else []
    )
    return {urlsplit(each.get("Variables", {}).get("AWS_ENDPOINT_URL", "")).netloc for each in environments} - {""}


def _patch(s3: ModuleType) -> None:
    refusal_of = s3._verify_presigned_sigv4

    def verify(method: str, path: str, headers: dict[str, str], query: dict[str, Any]) -> object:
        refusal = refusal_of(method, path, headers, query)
        hosts = _endpoints_of_functions() if refusal else set()
        if any(refusal_of(method, path, {**headers, "host": host}, query) is None for host in hosts):
            return None
        return refusal

    vars(s3).update(_verify_presigned_sigv4=verify)


def install() -> None:
    after_import("ministack.services.s3", _patch)
