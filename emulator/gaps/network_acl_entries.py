"""MiniStack drops the ports and ICMP codes of a network ACL's entries, and takes two entries of one number."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from patching import after_import

Params = dict[str, Any]

# Each element of an entry's XML, with its fields and the request's parameter for each.
DETAILS = {
    "portRange": {"from": "PortRange.From", "to": "PortRange.To"},
    "icmpTypeCode": {"code": "Icmp.Code", "type": "Icmp.Type"},
}
ELEMENT_OF_PROTOCOL = {"6": "portRange", "17": "portRange", "1": "icmpTypeCode", "58": "icmpTypeCode"}


def install() -> None:
    after_import("ministack.services.ec2", _keep_details)


def _keep_details(ec2: ModuleType) -> None:
    def entry_in(params: Params) -> Params | None:
        entries = ec2._network_acls.get(ec2._p(params, "NetworkAclId"), {}).get("Entries", [])
        key = (ec2._p(params, "RuleNumber"), ec2._p(params, "Egress") == "true")
        return next((entry for entry in entries if (str(entry["RuleNumber"]), entry["Egress"]) == key), None)

    def keeping(write: Callable[[Params], Any], is_create: bool) -> Callable[[Params], Any]:
        def handle(params: Params) -> Any:
            if is_create and entry_in(params):
                message = f"The network acl entry identified by {ec2._p(params, 'RuleNumber')} already exists."
                return ec2._error("NetworkAclEntryAlreadyExists", message, 400)
            response = write(params)
            entry, element = entry_in(params), ELEMENT_OF_PROTOCOL.get(ec2._p(params, "Protocol"))
            if entry and element:
                given = {field: ec2._p(params, name) for field, name in DETAILS[element].items()}
                entry["Details"] = {element: {field: int(value) for field, value in given.items() if value}}
            return response

        return handle

    for action in ("CreateNetworkAclEntry", "ReplaceNetworkAclEntry"):
        ec2._ACTION_MAP[action] = keeping(ec2._ACTION_MAP[action], action.startswith("Create"))

    plain_xml = ec2._network_acl_entry_xml

    def entry_xml(entry: Params) -> str:
        xml: str = plain_xml(entry)
        for element, fields in entry.get("Details", {}).items():
            inner = "".join(f"<{field}>{value}</{field}>" for field, value in fields.items())
            xml = xml.replace("</item>", f"<{element}>{inner}</{element}></item>")
        return xml

    vars(ec2)["_network_acl_entry_xml"] = entry_xml
