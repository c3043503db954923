"""The IAM action that a call needs, where that is not the one the emulator takes it for."""

import re
from typing import Any

# Calls that IAM has no action of that name for.
AUTHORIZED_AS = {
    "sqs:SendMessageBatch": "sqs:SendMessage",
    "sqs:DeleteMessageBatch": "sqs:DeleteMessage",
    "sqs:ChangeMessageVisibilityBatch": "sqs:ChangeMessageVisibility",
    "sns:PublishBatch": "sns:Publish",
    "lambda:Invoke": "lambda:InvokeFunction",
    "lambda:InvokeWithResponseStream": "lambda:InvokeFunction",
    "lambda:GetLayerVersionByArn": "lambda:GetLayerVersion",
    "bedrock:Converse": "bedrock:InvokeModel",
    "bedrock:ConverseStream": "bedrock:InvokeModelWithResponseStream",
    "kms:ReEncrypt": "kms:ReEncryptFrom",
}

PARTIQL = {"dynamodb:ExecuteStatement", "dynamodb:BatchExecuteStatement", "dynamodb:ExecuteTransaction"}


def _partiql_action(body: bytes) -> str:
    """By the first statement's verb."""
    verb = re.search(rb'"Statement" *: *"(?:\\[nt]| )*(\w+)', body)
    return "dynamodb:PartiQL" + (verb[1].decode().capitalize() if verb else "Select")


def patch(module: Any) -> None:
    original = module.extract_iam_action
    module._BOTOCORE_SERVICE_MAP["lambda"] = ["lambda"]

    def extract(service: str, method: str, path: str, headers: Any, body: bytes, query: Any) -> str | None:
        # The emulator's own table for Lambda takes some reads for writes. Its routes from botocore do not.
        operation = service == "lambda" and module._match_rest_action(service, method, path, query)
        action: str | None = (
            f"lambda:{operation}" if operation else original(service, method, path, headers, body, query)
        )
        return _partiql_action(body) if action in PARTIQL else action and AUTHORIZED_AS.get(action, action)

    module.extract_iam_action = extract
