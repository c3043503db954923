"""MiniStack's listeners have only a default certificate. This adds the list of further ones."""

from html import escape
from types import ModuleType
from typing import Any

from patching import after_import

Params = dict[str, Any]

# The key of a listener's record under which the list is kept, so that it goes when the listener does.
LIST = "CertificateList"


def install() -> None:
    after_import("ministack.services.alb", _add_actions)


def _add_actions(alb: ModuleType) -> None:
    def members(arns: list[str], is_default: bool) -> str:
        flag = f"<IsDefault>{str(is_default).lower()}</IsDefault>"
        return "".join(f"<member><CertificateArn>{escape(arn)}</CertificateArn>{flag}</member>" for arn in arns)

    def add(listener: Params, arns: list[str]) -> Any:
        if listener["Protocol"] not in ("HTTPS", "TLS"):
            return alb._error("ValidationError", "Only an HTTPS or TLS listener takes certificates.")
        listener[LIST] = list(dict.fromkeys([*listener.get(LIST, []), *arns]))
        return alb._xml(200, "AddListenerCertificates", f"<Certificates>{members(arns, False)}</Certificates>")

    def remove(listener: Params, arns: list[str]) -> Any:
        listed = listener.get(LIST, [])
        if any(arn in listener.get("Certificates", []) and arn not in listed for arn in arns):
            return alb._error("OperationNotPermitted", "The default certificate cannot be removed.")
        listener[LIST] = [arn for arn in listed if arn not in arns]
        return alb._empty("RemoveListenerCertificates")

    def describe(listener: Params, _arns: list[str]) -> Any:
        shown = members(listener.get("Certificates", []), True) + members(listener.get(LIST, []), False)
        return alb._xml(200, "DescribeListenerCertificates", f"<Certificates>{shown}</Certificates>")

    actions = {
        "AddListenerCertificates": add,
        "RemoveListenerCertificates": remove,
        "DescribeListenerCertificates": describe,
    }

    def handle(params: Params) -> Any:
        arn = alb._p(params, "ListenerArn")
        if arn not in alb._listeners:
            return alb._error("ListenerNotFound", f"Listener '{arn}' not found.")
        return actions[alb._p(params, "Action")](alb._listeners[arn], alb._parse_certificate_arns(params))

    alb._ACTION_MAP.update(dict.fromkeys(actions, handle))
