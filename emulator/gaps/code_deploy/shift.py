"""One deployment of a Lambda alias. It runs in a thread of its own, and each of its minutes lasts a second."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from threading import Thread
from typing import Any

from ministack.core.responses import new_uuid, now_epoch

from gaps.cloud_control.calls import ServiceError, call

Document = dict[str, Any]

_HOOK_MINUTES = 60
_LOOK_EVERY_SECONDS = 0.1


class _Ended(Exception):
    def __init__(self, status: str, code: str, message: str, *, roll_back: bool) -> None:
        self.status, self.roll_back = status, roll_back
        self.information = {"code": code, "message": message}


class Shift:
    def __init__(self, info: Document, group: Document, steps: list[tuple[int, int]]) -> None:
        app_spec = json.loads(info["revision"]["appSpecContent"]["content"])
        [resource] = app_spec["Resources"][0].values()
        alias = resource["Properties"]
        self._alias = {"FunctionName": alias["Name"], "Name": alias["Alias"]}
        self._old, self._new = alias["CurrentVersion"], alias["TargetVersion"]
        self._hooks = {event: name for hook in app_spec.get("Hooks", []) for event, name in hook.items()}
        self._group, self._steps = group, steps
        #: The lifecycle event of each hook that has been invoked, by its execution's id.
        self._executions: dict[str, Document] = {}
        self._stopping: _Ended | None = None
        self.info: Document = {**info, "status": "InProgress", "computePlatform": "Lambda"}
        self.target: Document = {
            "targetId": f"{alias['Name']}:{alias['Alias']}",
            "lifecycleEvents": [],
            "lambdaFunctionInfo": {"currentVersion": self._old, "targetVersion": self._new, "targetVersionWeight": 0},
        }

    @property
    def is_running(self) -> bool:
        return bool(self.info["status"] == "InProgress")

    def start(self) -> None:
        # The context holds the request's account and region.
        Thread(target=copy_context().run, args=[self._run], daemon=True).start()

    def stop(self, *, roll_back: bool) -> None:
        self._stopping = _Ended("Stopped", "MANUAL_STOP", "The deployment was stopped by a user.", roll_back=roll_back)

    def report(self, execution_id: str, status: str) -> bool:
        """Takes a hook's verdict. False if none is expected under that id."""
        event = self._executions.pop(execution_id, None)
        if event:
            event["status"] = status
        return event is not None

    def _run(self) -> None:
        try:
            self._shift()
            self.info.update(status="Succeeded", completeTime=now_epoch())
        except _Ended as ended:
            if ended.roll_back:
                with suppress(ServiceError):
                    self._route(0)
            self.info.update(status=ended.status, errorInformation=ended.information, completeTime=now_epoch())

    def _shift(self) -> None:
        try:
            if call("lambda.GetAlias", self._alias)["FunctionVersion"] != self._old:
                message = f"The alias does not point to version {self._old}."
                raise _Ended("Failed", "INVALID_LAMBDA_CONFIGURATION", message, roll_back=False)
            self._run_hook("BeforeAllowTraffic")
            for percent, minutes in [*self._steps, (100, 0)]:
                self._check()
                self._route(percent)
                self._wait(minutes)
            self._run_hook("AfterAllowTraffic")
        except ServiceError as error:
            raise self._failure("INVALID_LAMBDA_FUNCTION", str(error)) from error

    def _route(self, percent: int) -> None:
        weights = {self._new: percent / 100} if 0 < percent < 100 else {}
        version = self._new if percent == 100 else self._old
        routing = {"FunctionVersion": version, "RoutingConfig": {"AdditionalVersionWeights": weights}}
        call("lambda.UpdateAlias", {**self._alias, **routing})
        self.target["lambdaFunctionInfo"]["targetVersionWeight"] = percent / 100

    def _run_hook(self, name: str) -> None:
        if name not in self._hooks:
            return
        execution_id, event = new_uuid(), {"lifecycleEventName": name, "status": "InProgress"}
        self.target["lifecycleEvents"].append(event)
        self._executions[execution_id] = event
        payload = json.dumps({"DeploymentId": self.info["deploymentId"], "LifecycleEventHookExecutionId": execution_id})
        call("lambda.Invoke", {"FunctionName": self._hooks[name], "InvocationType": "Event", "Payload": payload})
        self._wait(_HOOK_MINUTES, until=lambda: event["status"] != "InProgress")
        if event["status"] != "Succeeded":
            why = "reported a failure" if event["status"] == "Failed" else "reported no status in time"
            event["status"] = "Failed"
            raise self._failure("HOOK_EXECUTION_FAILURE", f"The hook's function {why}.")

    def _wait(self, minutes: int, until: Callable[[], bool] = lambda: False) -> None:
        end = time.monotonic() + minutes
        while time.monotonic() < end and not until():
            self._check()
            time.sleep(_LOOK_EVERY_SECONDS)

    def _check(self) -> None:
        if self._stopping:
            raise self._stopping
        watched = self._group.get("alarmConfiguration", {})
        names = [alarm["name"] for alarm in watched.get("alarms", [])] if watched.get("enabled") else []
        if not names:
            return
        found = call(
            "cloudwatch.DescribeAlarms", {"AlarmNames": names, "AlarmTypes": ["MetricAlarm", "CompositeAlarm"]}
        )
        alarms = [*found.get("MetricAlarms", []), *found.get("CompositeAlarms", [])]
        if active := [alarm["AlarmName"] for alarm in alarms if alarm.get("StateValue") == "ALARM"]:
            roll_back = self._rolls_back_on("DEPLOYMENT_STOP_ON_ALARM")
            raise _Ended("Stopped", "ALARM_ACTIVE", f"Activated alarms: <{', '.join(active)}>", roll_back=roll_back)

    def _failure(self, code: str, message: str) -> _Ended:
        return _Ended("Failed", code, message, roll_back=self._rolls_back_on("DEPLOYMENT_FAILURE"))

    def _rolls_back_on(self, event: str) -> bool:
        rollback = self._group.get("autoRollbackConfiguration", {})
        return bool(rollback.get("enabled")) and event in rollback.get("events", [])
