"""Takes every type that the emulator's Cloud Control makes through its life, and prints the faults as JSON.

Usage: sweep.py URL [PATTERN]. It acts only through the API. Properties are generated from the registry's schemas, and
sweep-samples.yaml has those that a schema does not tell.
"""

import json
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from itertools import count
from pathlib import Path
from typing import Any

import boto3
import yaml
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding

Document = dict[str, Any]

HERE = Path(__file__).parent
RECIPES = HERE.parent.parent / "emulator" / "gaps" / "cloud_control" / "types"
SAMPLES = yaml.safe_load((HERE / "sweep-samples.yaml").read_bytes())
ACCESS = {"endpoint_url": sys.argv[1], "aws_access_key_id": "test", "aws_secret_access_key": "test"}
control = boto3.client("cloudcontrol", region_name="us-east-1", **ACCESS)
registry = boto3.client("cloudformation", region_name="us-east-1", **ACCESS)
serial = count()


def pems() -> dict[str, str]:
    """A signing request and an authority's certificate, for IoT."""
    key, now = rsa.generate_private_key(65537, 2048), datetime.now(timezone.utc)
    name = x509.Name.from_rfc4514_string("CN=sweep")
    request = x509.CertificateSigningRequestBuilder(name)
    authority = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
    authority = authority.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
    return {
        "$request": request.sign(key, SHA256()).public_bytes(Encoding.PEM).decode(),
        "$authority": authority.sign(key, SHA256()).public_bytes(Encoding.PEM).decode(),
    }


PEMS = pems()


def finished(answer: Document) -> str:
    event = answer["ProgressEvent"]
    while event["OperationStatus"] == "IN_PROGRESS":
        time.sleep(0.05)
        event = control.get_resource_request_status(RequestToken=event["RequestToken"])["ProgressEvent"]
    assert event["OperationStatus"] == "SUCCESS", f"{event['Operation']}: {event['StatusMessage']}"
    return str(event["Identifier"])


class Life:
    """One resource, and the resources that it needs."""

    def __init__(self, name: str, made: dict[str, "Life"]) -> None:
        self.type, self.made = f"AWS::{name}", made
        self.sample = SAMPLES["types"].get(name, {})
        self.schema = json.loads(registry.describe_type(Type="RESOURCE", TypeName=self.type)["Schema"])
        self.properties = self.generated("", self.schema) | self.filled(self.sample.get("with", {}))
        # cdkwave tags whatever it can.
        if self.schema.get("tagging", {}).get("tagOnCreate") and "Tags" in self.schema["properties"]:
            self.properties.setdefault("Tags", self.tags())
        desired = json.dumps(self.properties)
        self.identifier = finished(control.create_resource(TypeName=self.type, DesiredState=desired))

    def read(self) -> Document:
        found = control.get_resource(TypeName=self.type, Identifier=self.identifier)
        return dict(json.loads(found["ResourceDescription"]["Properties"]))

    def tags(self) -> Any:
        node = self.schema["properties"]["Tags"]
        node = self.schema["definitions"][node["$ref"].split("/")[-1]] if "$ref" in node else node
        return [{"Key": "made", "Value": "here"}] if node.get("type") == "array" else {"made": "here"}

    def names(self, key: str) -> list[str]:
        return [each.split("/")[2] for each in self.schema.get(key, []) if each.count("/") == 2]

    def generated(self, name: str, node: Document) -> Any:
        while "$ref" in node:
            node = self.schema["definitions"][node["$ref"].split("/")[-1]]
        if name in SAMPLES["properties"]:
            return self.filled(SAMPLES["properties"][name])
        kind = node.get("type", "object")
        kind = kind if isinstance(kind, str) else kind[0]
        if "enum" in node:
            return node["enum"][0]
        if kind == "object":
            keys = [key for key in node.get("required", []) if name or key not in self.sample.get("with", {})]
            return {key: self.generated(key, node["properties"][key]) for key in keys}
        if kind == "array":
            return [self.generated(f"{name}[]", node.get("items", {}))]
        return {"string": f"sweep{next(serial)}", "boolean": True}.get(kind, max(1, node.get("minimum", 1)))

    def filled(self, value: Any) -> Any:
        """`$Service::Type.Name` is a value of a resource that is made for the purpose, and `$name` a new name."""
        if isinstance(value, dict):
            return {key: self.filled(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.filled(item) for item in value]
        if not isinstance(value, str):
            return value
        if value in PEMS:
            return PEMS[value]
        if not (match := re.fullmatch(r"\$(\w+::\w+)\.(\w+)", value)):
            return value.replace("$name", f"sweep{next(serial)}")
        if match[1] not in self.made:
            self.made[match[1]] = Life(match[1], self.made)
        return self.made[match[1]].read()[match[2]]

    def change(self) -> Document:
        fixed = [*self.names("createOnlyProperties"), *self.names("writeOnlyProperties")]
        if "change" in self.sample or "update" not in self.schema["handlers"]:
            return dict(self.filled(self.sample.get("change", {})))
        for name in ("Description", "Tags"):
            if name in self.schema["properties"] and name not in fixed:
                return {name: self.generated(name, self.schema["properties"][name])}
        return {}


def faults_of(name: str) -> list[str]:
    try:
        life = Life(name, {})
        model = life.read()
        faults = []
        parts = [str(model.get(part)) for part in life.names("primaryIdentifier")]
        if life.identifier != "|".join(parts) or "" in parts:
            faults.append(f"its identifier is {life.identifier}, and the parts are {parts}")
        attributes = [each for each in life.names("readOnlyProperties") if each not in life.sample.get("lacks", [])]
        faults += [f"it lacks {each}" for each in attributes if each not in model]
        arns = {key: model[key] for key in attributes if model.get(key) and key.lower().endswith("arn")}
        faults += [f"{key} is {value}" for key, value in arns.items() if not value.startswith("arn:aws:")]
        faults += [f"it shows {each}" for each in life.names("writeOnlyProperties") if each in model]

        if change := life.change():
            hidden = [key for key in life.names("writeOnlyProperties") if key not in life.names("createOnlyProperties")]
            values = {key: life.properties[key] for key in hidden if key in life.properties} | change
            patch = json.dumps([{"op": "add", "path": f"/{key}", "value": value} for key, value in values.items()])
            finished(control.update_resource(TypeName=life.type, Identifier=life.identifier, PatchDocument=patch))
            faults += [f"{key} did not change" for key, value in change.items() if life.read().get(key) != value]

        finished(control.delete_resource(TypeName=life.type, Identifier=life.identifier))
        try:
            # Cloud Control has forgotten it by now, and asks the service.
            life.read()
        except control.exceptions.ResourceNotFoundException:
            return faults
        return faults if life.sample.get("stays") else [*faults, "it is still there after its delete"]
    except Exception as error:
        return [repr(error)[:300]]


if __name__ == "__main__":
    every = [name for file in sorted(RECIPES.glob("*.yaml")) for name in yaml.safe_load(file.read_bytes())]
    chosen = [name for name in every if re.search("".join(sys.argv[2:]), name)]
    with ThreadPoolExecutor(4) as pool:
        print(json.dumps(dict(zip(chosen, pool.map(faults_of, chosen), strict=True))))
