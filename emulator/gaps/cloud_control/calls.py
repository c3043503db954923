"""Calls to the emulator's services, made inside its process. botocore's models give the shapes of their requests."""

import json
import re
from functools import cache
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import botocore.session
from botocore.awsrequest import HeadersDict, create_request_object, prepare_request_dict
from botocore.parsers import PROTOCOL_PARSERS
from botocore.serialize import create_serializer
from ministack import app
from ministack.core.responses import get_account_id, get_region

from .schema import Document

_ABSENT = re.compile(r"not ?found|NoSuch|NonExistent|does ?not ?exist", re.IGNORECASE)
_S3_CONTROL = {
    "mrap": "handle_mrap_control",
    "accesspoint": "handle_access_point_control",
    "accesspointforobjectlambda": "handle_object_lambda_control",
}


class ServiceError(ValueError):
    def __init__(self, operation: str, status: int, code: str, message: str) -> None:
        super().__init__(f"{message} ({operation}: {code})")
        self.is_absence = status == 404 or bool(_ABSENT.search(f"{code} {message}"))


@cache
def _service(name: str) -> Any:
    return botocore.session.get_session().get_service_model(name)


def model_of(operation: str) -> Any:
    """`operation` is botocore's name of a service, a dot, and the API's name of an operation."""
    service, name = operation.split(".")
    return _service(service).operation_model(name)


def call(operation: str, arguments: Document) -> Document:
    """Acts in the account and region of the request at hand, past IAM. Arguments that it does not take are left out."""
    model = model_of(operation)
    service = model.service_model
    protocol = service.resolved_protocol
    parts = create_serializer(protocol, False).serialize_to_request(_fitted(arguments, model.input_shape), model)
    prepare_request_dict(parts, "http://localhost")
    request = create_request_object(parts).prepare()
    url = urlsplit(request.url)
    headers = {key.lower(): str(value) for key, value in request.headers.items()}
    # The emulator tells the service by the signature's scope.
    scope = f"{get_account_id()}/20000101/{get_region()}/{service.signing_name}/aws4_request"
    headers.update(host=url.netloc, authorization=f"AWS4-HMAC-SHA256 Credential={scope}")
    body = request.body.read() if hasattr(request.body, "read") else request.body or b""
    status, answer_headers, answer = app.call_service_handler_sync(
        _dispatch,
        request.method,
        unquote(url.path),
        headers,
        _bytes(body),
        parse_qs(url.query, keep_blank_values=True),
    )
    response = {"status_code": status, "headers": HeadersDict(answer_headers), "body": _bytes(answer)}
    # Provisioners store as plain text some values that the API has in base64, so those are left as they come.
    parsed: Document = PROTOCOL_PARSERS[protocol](blob_parser=str).parse(response, model.output_shape)
    if status >= 300:
        error = parsed.get("Error", {})
        raise ServiceError(operation, status, error.get("Code", ""), error.get("Message", ""))
    return parsed


async def _dispatch(method: str, path: str, headers: dict[str, str], body: bytes, query: Document) -> Any:
    # The front door of these judges the caller itself, so they are reached behind it.
    if path.startswith(app._SES_V2_PREFIX):
        return await app._get_module("ses_v2").handle_request(method, path, headers, body, query)
    if path.startswith(app._S3_CONTROL_PREFIX):
        return getattr(app._get_module("s3"), _S3_CONTROL[path.split("/")[2]])(method, path, headers, body, query)
    service = app.detect_service(method, path, headers, app._routing_params(method, path, headers, body, query))
    return await app.SERVICE_HANDLERS[service](method, path, headers, body, query)


def _bytes(body: str | bytes) -> bytes:
    return body.encode() if isinstance(body, str) else bytes(body)


def _fitted(value: Any, shape: Any) -> Any:
    """A template's value as the API takes it. The two mostly differ in the case of names, and in the form of tags."""
    kind = shape.type_name
    if kind == "structure" and not shape.is_document_type:
        given = {key.lower(): inner for key, inner in (json.loads(value) if isinstance(value, str) else value).items()}
        members = ((name, given.get(name.lower()), member) for name, member in shape.members.items())
        return {name: _fitted(inner, member) for name, inner, member in members if inner is not None}
    if kind == "list":
        items = [{"Key": key, "Value": inner} for key, inner in value.items()] if isinstance(value, dict) else value
        return [_fitted(item, shape.member) for item in (items if isinstance(items, list) else [items])]
    if kind == "map":
        entries = {tag["Key"]: tag.get("Value", "") for tag in value} if isinstance(value, list) else value
        return {key: _fitted(inner, shape.value) for key, inner in entries.items()}
    if kind == "string":
        return value if isinstance(value, str) else json.dumps(value)
    if kind == "boolean":
        return str(value).lower() == "true"
    return int(value) if kind in ("integer", "long") else value
