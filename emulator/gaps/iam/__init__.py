"""Makes the emulator's IAM checks, which `local start --enforce-iam` turns on, decide as AWS does."""

from ministack import app
from patching import after_import

from . import actions, context, denials, machines, resources, statements


def install() -> None:
    if not app.AUTH:
        return
    # The first module decides, and the second works out what a call asks for.
    evaluator, calls = "ministack.core.iam_evaluator", "ministack.core.iam_actions"
    after_import(evaluator, context.patch_evaluator)
    after_import(evaluator, statements.patch)
    after_import(evaluator, denials.patch_evaluator)
    after_import(calls, context.patch_calls)
    after_import(calls, actions.patch)
    after_import(calls, resources.patch)
    after_import(calls, denials.patch_responses)
    after_import("ministack.services.stepfunctions", machines.patch)
