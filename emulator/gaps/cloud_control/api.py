"""Cloud Control's operations. A change is accepted at once, and carried out a moment later."""

import json
import logging
import threading
import time
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from ministack.core.concurrency import run_reentrant
from ministack.core.responses import AccountRegionScopedDict, error_response_json, json_response

from . import resources
from .errors import HandlerError, Refusal, handler_error
from .patches import patched
from .schema import Document, ResourceType

_DELAY_SECONDS = 0.02
_PAGE_SIZE = 100

#: Provisioners are not written to run side by side.
lock = threading.RLock()


@dataclass
class _Request:
    event: Document
    #: What was asked, to tell a repeat from another use of its client token.
    asked: Document


#: By request token.
_requests = AccountRegionScopedDict()


async def handle_request(_method: str, _path: str, headers: dict[str, str], body: bytes, _query: Document) -> Any:
    action = headers.get("x-amz-target", "").rpartition(".")[2]

    def answer() -> Document:
        if action not in _OPERATIONS:
            raise Refusal("UnknownOperationException", f"Cloud Control has no operation {action}.")
        with lock:
            return _OPERATIONS[action](_parsed(body, "The request", dict))

    try:
        return json_response(await run_reentrant(answer))
    except Refusal as refusal:
        return error_response_json(refusal.code, str(refusal), message_key="Message")
    except ValueError as error:
        return error_response_json("GeneralServiceException", str(error), message_key="Message")


def reset() -> None:
    with lock:
        _requests.clear()
        resources.known.clear()


def _create(asked: Document) -> Document:
    resource_type = _type_of(asked)
    properties = _parsed(asked.get("DesiredState"), "DesiredState", dict)
    resource_type.check(properties)
    return _repeated("CREATE", asked) or _start("CREATE", asked, lambda: resources.create(resource_type, properties))


def _update(asked: Document) -> Document:
    if earlier := _repeated("UPDATE", asked):
        return earlier
    resource = _existing(asked)
    properties = patched(resource, _parsed(asked.get("PatchDocument"), "PatchDocument", list))
    return _start("UPDATE", asked, lambda: resources.update(resource, properties))


def _delete(asked: Document) -> Document:
    resource_type = _type_of(asked)

    def work() -> None:
        resource = resources.find(resource_type, _identifier(asked))
        if resource is None:
            raise HandlerError("NotFound", _not_found(asked))
        resources.delete(resource)

    return _repeated("DELETE", asked) or _start("DELETE", asked, work)


def _get(asked: Document) -> Document:
    return {"TypeName": asked.get("TypeName"), "ResourceDescription": _description(_existing(asked))}


def _list(asked: Document) -> Document:
    """Only what Cloud Control has made or changed. `ResourceModel` narrows that to the resources of one parent."""
    resource_type = _type_of(asked)
    wanted = _parsed(asked.get("ResourceModel", "{}"), "ResourceModel", dict)
    found = [resources.find(resource_type, each) for name, each in list(resources.known) if name == resource_type.name]
    fitting = [each for each in found if each and all(each.model().get(key) == wanted[key] for key in wanted)]
    return {"TypeName": resource_type.name, **_page("ResourceDescriptions", list(map(_description, fitting)), asked)}


def _status(asked: Document) -> Document:
    return {"ProgressEvent": dict(_request_of(asked).event)}


def _list_requests(asked: Document) -> Document:
    wanted = asked.get("ResourceRequestStatusFilter", {})

    def fits(event: Document, key: str, among: str) -> bool:
        return not wanted.get(among) or event[key] in wanted[among]

    events = [
        dict(event)
        for event in (request.event for request in _requests.values())
        if fits(event, "Operation", "Operations") and fits(event, "OperationStatus", "OperationStatuses")
    ]
    return _page("ResourceRequestStatusSummaries", events, asked)


def _cancel(asked: Document) -> Document:
    event = _request_of(asked).event
    if event["OperationStatus"] != "IN_PROGRESS":
        raise Refusal("ConcurrentModificationException", f"The request has ended as {event['OperationStatus']}.")
    event.update(OperationStatus="CANCEL_COMPLETE", EventTime=time.time())
    return {"ProgressEvent": dict(event)}


_OPERATIONS: dict[str, Callable[[Document], Document]] = {
    "CreateResource": _create,
    "UpdateResource": _update,
    "DeleteResource": _delete,
    "GetResource": _get,
    "ListResources": _list,
    "GetResourceRequestStatus": _status,
    "ListResourceRequests": _list_requests,
    "CancelResourceRequest": _cancel,
}


def _repeated(operation: str, asked: Document) -> Document | None:
    """The answer to a request whose client token has been seen before."""
    token = asked.get("ClientToken")
    for request in _requests.values():
        if token is not None and request.asked.get("ClientToken") == token:
            if (request.event["Operation"], request.asked) != (operation, asked):
                raise Refusal("ClientTokenConflictException", f"Client token {token} was used for another request.")
            return {"ProgressEvent": dict(request.event)}
    return None


def _start(operation: str, asked: Document, work: Callable[[], str | None]) -> Document:
    """`work` gives the identifier, if it makes a resource."""
    subject = {"TypeName": asked["TypeName"], **({} if operation == "CREATE" else {"Identifier": _identifier(asked)})}
    running = {**subject, "OperationStatus": "IN_PROGRESS"}
    if operation != "CREATE" and any(running.items() <= each.event.items() for each in _requests.values()):
        raise Refusal("ConcurrentOperationException", "Another operation on this resource is in progress.")
    token = str(uuid4())
    event = {**running, "Operation": operation, "RequestToken": token, "EventTime": time.time()}
    _requests[token] = _Request(event, asked)
    threading.Timer(_DELAY_SECONDS, copy_context().run, [_carry_out, event, work]).start()
    return {"ProgressEvent": dict(event)}


def _carry_out(event: Document, work: Callable[[], str | None]) -> None:
    with lock:
        if event["RequestToken"] not in _requests or event["OperationStatus"] != "IN_PROGRESS":
            return
        try:
            event.update(Identifier=work() or event["Identifier"], OperationStatus="SUCCESS")
        except Exception as error:
            failure = handler_error(error)
            if failure.code == "InternalFailure":
                logging.getLogger("cloudcontrol").exception("%s of %s failed", event["Operation"], event["TypeName"])
            event.update(OperationStatus="FAILED", ErrorCode=failure.code, StatusMessage=str(failure))
        event["EventTime"] = time.time()


def _parsed(text: Any, name: str, kind: type) -> Any:
    try:
        value = json.loads(text)
    except (TypeError, ValueError):
        value = None
    if not isinstance(value, kind):
        raise Refusal("ValidationException", f"{name} must be a JSON {'array' if kind is list else 'object'}.")
    return value


def _type_of(asked: Document) -> ResourceType:
    return ResourceType(str(asked.get("TypeName")))


def _identifier(asked: Document) -> str:
    """An identifier may also be given as a JSON object of its parts."""
    text = str(asked.get("Identifier", ""))
    return (text.startswith("{") and _type_of(asked).identifier_in(_parsed(text, "Identifier", dict))) or text


def _not_found(asked: Document) -> str:
    return f"Resource of type '{asked['TypeName']}' with identifier '{_identifier(asked)}' was not found."


def _existing(asked: Document) -> resources.Resource:
    resource = resources.find(_type_of(asked), _identifier(asked))
    if resource is None:
        raise Refusal("ResourceNotFoundException", _not_found(asked))
    return resource


def _request_of(asked: Document) -> _Request:
    request: _Request | None = _requests.get(str(asked.get("RequestToken")))
    if request is None:
        raise Refusal("RequestTokenNotFoundException", f"Request token {asked.get('RequestToken')} was not found.")
    return request


def _description(resource: resources.Resource) -> Document:
    return {"Identifier": resource.type.identifier_in(resource.scope), "Properties": json.dumps(resource.model())}


def _page(key: str, items: list[Document], asked: Document) -> Document:
    start = int(asked.get("NextToken", 0))
    end = start + int(asked.get("MaxResults", _PAGE_SIZE))
    return {key: items[start:end], **({"NextToken": str(end)} if end < len(items) else {})}
