"""Finds a resource by its identifier, through the reads of our Cloud Control where that has one."""

import re
from dataclasses import dataclass

from ministack.core.responses import get_region

from ..cloud_control import resources
from ..cloud_control.calls import ServiceError
from ..cloud_control.recipes import Step, evaluate
from ..cloud_control.schema import Document, ResourceType
from ..registry import schema_of
from .rules import parts_of

_RULE = "ec2.DescribeSecurityGroupRules {SecurityGroupRuleIds:[Id]} -> SecurityGroupRules"

#: For the types that cdkwave makes through their services, and that our Cloud Control only pretends.
READS = {
    "AWS::EC2::EIP": "ec2.DescribeAddresses {AllocationIds:[AllocationId]} -> Addresses",
    "AWS::EC2::NatGateway": "ec2.DescribeNatGateways {NatGatewayIds:[NatGatewayId]} -> NatGateways",
    "AWS::EC2::SecurityGroupEgress": _RULE,
    "AWS::EC2::SecurityGroupIngress": _RULE,
    "AWS::EC2::VPCGatewayAttachment": (
        "ec2.DescribeInternetGateways -> where(InternetGateways[].Attachments[],'VpcId',resource.VpcId)"
    ),
    "AWS::Route53::RecordSet": "route53.ListResourceRecordSets -> where(ResourceRecordSets,'Type',resource.Type)",
    "AWS::SecretsManager::SecretTargetAttachment": "secretsmanager.DescribeSecret {SecretId:Id}",
}

#: JMESPath over the identifier and the attributes, where `Ref` is not the part that the service assigns.
PHYSICAL_IDS = {
    "AWS::EC2::EIP": "PublicIp",
    "AWS::EC2::Route": "join('|',[RouteTableId,CidrBlock])",
    "AWS::EC2::VPCGatewayAttachment": "join('|',[AttachmentType,VpcId])",
    "AWS::Events::Rule": "part(Arn,'/',`-1`)",
    "AWS::Lambda::EventInvokeConfig": "join(':',[FunctionName,Qualifier])",
    "AWS::Route53::RecordSet": "Name",
}


@dataclass(frozen=True)
class Found:
    physical_id: str
    attributes: Document


def find(type_name: str, identifier: dict[str, str]) -> Found | None:
    schema = schema_of(type_name, get_region()) or {}
    shown = _read(type_name, identifier) if type_name in READS else _model(type_name, identifier)
    if shown is None:
        return None
    attributes = {**_flattened(shown), **identifier}
    parts = [name for name in parts_of(type_name) if name in identifier]
    assigned = [name for name in parts if f"/properties/{name}" in schema.get("readOnlyProperties", [])]
    formula = PHYSICAL_IDS.get(type_name)
    return Found(evaluate(formula, attributes) if formula else identifier[(assigned or parts)[-1]], attributes)


def name_of(type_name: str, physical_id: str, attributes: Document) -> str:
    """The name that a resource has, as a provisioner would have drawn it."""
    name = attributes.get(f"{type_name.split('::')[-1]}Name") or attributes.get("Name")
    return str(name or re.split("[:/]", physical_id)[-1]).removesuffix(".fifo")


def _read(type_name: str, identifier: dict[str, str]) -> Document | None:
    if identifier.get("AttachmentType") == "VPN":
        return {}
    try:
        return Step.parse(READS[type_name]).find(dict(identifier))
    except ServiceError:
        return None


def _model(type_name: str, identifier: dict[str, str]) -> Document | None:
    found = resources.find(ResourceType(type_name), "|".join(identifier[name] for name in parts_of(type_name)))
    return None if found is None else found.model()


def _flattened(document: Document, prefix: str = "") -> Document:
    """`Fn::GetAtt` spells a nested attribute as `Endpoint.Port`."""
    flat: Document = {}
    for key, value in document.items():
        flat.update(_flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value})
    return flat
