"""AWS publishes its images' ids as SSM parameters, which the CDK's machine images read. MiniStack has two of them.

A name is known by its form, since the CDK builds hundreds from their parts. Its image is listed once it has been read.
"""

import hashlib
import re
from types import ModuleType
from typing import Any

from patching import after_import

_CPU = "(x86_64|arm64)"
_KERNEL = r"kernel-(default|\d+\.\d+)"
IMAGE_PARAMETER = re.compile(
    "/aws/service/({})".format(
        "|".join(
            [
                rf"ami-amazon-linux-latest/amzn2?-ami(-minimal)?(-{_KERNEL})?-(hvm|pv)-{_CPU}-(ebs|gp2|s3)",
                rf"ami-amazon-linux-latest/al202[23]-ami(-minimal)?-{_KERNEL}-{_CPU}",
                r"ami-windows-latest/[\w.-]*(Windows_Server-|amzn2-ami-)[\w.-]+(/image_id)?",
                r"ecs/optimized-ami/amazon-linux(-2|-2023)?(/(arm64|gpu|inf|neuron))?/recommended/image_id",
                r"eks/optimized-ami/\d+\.\d+/amazon-linux-[\w/-]+/recommended/image_id",
                rf"bottlerocket/aws-(ecs|k8s)-[\w.-]+/{_CPU}/latest/image_id",
                r"canonical/ubuntu/server[\w-]*/[\w.]+/stable/current/(amd64|arm64)/hvm/ebs-gp[23]/ami-id",
            ]
        )
    )
)
# FireLens reads the address of its container image in the same way.
FLUENT_BIT_PARAMETER = re.compile(r"/aws/service/aws-for-fluent-bit/([\w.-]+)")

AMAZON = ("137112412989", "amazon")
# The CDK's first NAT instance provider looks its image up by name.
NAT_IMAGE = "amzn-ami-vpc-nat-2018.03.0.20230807.0-x86_64-ebs"


def install() -> None:
    after_import("ministack.services.ssm", _add_parameters)
    after_import("ministack.services.ec2", _add_images)


def _add_parameters(ssm: ModuleType) -> None:
    known_parameter = ssm._public_parameter

    def public_parameter(name: str) -> Any:
        if name not in ssm._PUBLIC_AMI_PARAMETERS and (value := _value_of(name or "")):
            ssm._PUBLIC_AMI_PARAMETERS[name] = value
        return known_parameter(name)

    vars(ssm)["_public_parameter"] = public_parameter


def _value_of(name: str) -> str | None:
    if fluent_bit := FLUENT_BIT_PARAMETER.fullmatch(name):
        return f"public.ecr.aws/aws-observability/aws-for-fluent-bit:{fluent_bit[1]}"
    if not IMAGE_PARAMETER.fullmatch(name):
        return None
    from ministack.services import ec2

    return _list_image(ec2, re.sub(r"^/aws/service/(ami-[\w-]+/)?|/(image_id|ami-id)$", "", name))


def _list_image(ec2: ModuleType, name: str) -> str:
    image_id = f"ami-{hashlib.sha256(name.encode()).hexdigest()[:17]}"
    platform, root_device = ("windows", "/dev/sda1") if "Windows" in name else ("", "/dev/xvda")
    image = (image_id, name, name, platform, root_device, *AMAZON)
    if image not in ec2._STUB_AMIS:
        ec2._STUB_AMIS.append(image)
    return image_id


def _add_images(ec2: ModuleType) -> None:
    view_of = ec2._stub_image_view

    def view_with_architecture(*image: Any) -> dict[str, Any]:
        view: dict[str, Any] = view_of(*image)
        return {**view, "Architecture": "arm64"} if "arm64" in view["Name"] else view

    vars(ec2)["_stub_image_view"] = view_with_architecture
    _list_image(ec2, NAT_IMAGE)
