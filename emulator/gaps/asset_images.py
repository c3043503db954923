"""MiniStack describes a missing image as an empty list, and has no repository for the CDK's image assets.

Those are never pushed to the emulator, so each of them counts as published, unless someone makes that repository.
"""

import re
from types import ModuleType
from typing import Any

from patching import after_import

ASSET_REPOSITORY = re.compile(r"cdk-[a-z0-9]+-container-assets-\d{12}-[a-z0-9-]+")


def install() -> None:
    after_import("ministack.services.ecr", _describe_strictly)


def _describe_strictly(ecr: ModuleType) -> None:
    describe = ecr._describe_images

    def strictly(data: dict[str, Any]) -> Any:
        name, wanted = data.get("repositoryName", ""), data.get("imageIds") or []
        if name in ecr._repositories:
            if missing := [each for each in wanted if not ecr._find_image(name, each)]:
                message = f"The image with imageId {missing[0]} does not exist within the repository with name '{name}'"
                return ecr.error_response_json("ImageNotFoundException", message, 400)
        elif wanted and ASSET_REPOSITORY.fullmatch(name):
            details = [
                {"repositoryName": name, "imageTags": [each["imageTag"]]} for each in wanted if "imageTag" in each
            ]
            return ecr.json_response({"imageDetails": details})
        return describe(data)

    vars(ecr)["_describe_images"] = strictly
