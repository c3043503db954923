"""MiniStack's DescribeAddresses ignores its filters, so a search for one elastic IP finds them all."""

from types import ModuleType
from typing import Any

from patching import after_import

FIELDS = {"allocation-id": "AllocationId", "public-ip": "PublicIp"}


def install() -> None:
    after_import("ministack.services.ec2", _filter_addresses)


def _filter_addresses(ec2: ModuleType) -> None:
    describe = ec2._ACTION_MAP["DescribeAddresses"]

    def describe_addresses(params: dict[str, Any]) -> Any:
        filters = {FIELDS[name]: values for name, values in ec2._parse_filters(params).items() if name in FIELDS}
        if not filters:
            return describe(params)
        found = [each for each in ec2._addresses.values() if all(each[key] in filters[key] for key in filters)]
        ids = [each["AllocationId"] for each in found] or ["none"]
        return describe({f"AllocationId.{place}": [each] for place, each in enumerate(ids, 1)})

    ec2._ACTION_MAP["DescribeAddresses"] = describe_addresses
