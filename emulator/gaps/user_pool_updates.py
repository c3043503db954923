"""Cognito clears some settings that an update of a pool or a client leaves out. MiniStack keeps them all."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from patching import after_import

Fields = dict[str, Any]

# The settings that have no default which an update could send.
OF_POOL = ("DeviceConfiguration", "SmsConfiguration")
OF_CLIENT = ("AnalyticsConfiguration", "DefaultRedirectURI", "ReadAttributes", "WriteAttributes")


def install() -> None:
    after_import("ministack.services.cognito", _clear_omitted)


def _clear_omitted(cognito: ModuleType) -> None:
    def clearing(update: Callable[[Fields], Any], names: tuple[str, ...]) -> Callable[[Fields], Any]:
        def handle(request: Fields) -> Any:
            response = update(request)
            if response[0] == 200:
                pool, _ = cognito._resolve_pool(request["UserPoolId"])
                stored = pool["_clients"][request["ClientId"]] if "ClientId" in request else pool
                for name in set(names) - set(request):
                    stored.pop(name, None)
            return response

        return handle

    vars(cognito).update(
        _update_user_pool=clearing(cognito._update_user_pool, OF_POOL),
        _update_user_pool_client=clearing(cognito._update_user_pool_client, OF_CLIENT),
    )
