"""Makes a change set expand a template as AWS's would.

MiniStack calls SAM's translator without the parameters' values, hides its reasons for refusing a template, and then
refuses every type that it cannot provision itself, though the change set is made only to be read.
"""

from types import ModuleType
from typing import Any

from patching import after_import

Template = dict[str, Any]

SAM = "AWS::Serverless-2016-10-31"


def install() -> None:
    after_import("ministack.services.cloudformation.changesets", _expand_as_aws_does)


def _expand_as_aws_does(changesets: ModuleType) -> None:
    from ministack.services.cloudformation import engine

    validate = changesets.validate_template_support

    def apply_transforms(template: Template, provided: Any = None, previous: Any = None) -> Any:
        if SAM not in engine.declared_transforms(template):
            return engine._apply_transforms(template, provided, previous)
        expanded = engine._apply_transforms(engine._without_transform(template, SAM), provided, previous)
        if isinstance(expanded, engine._TransformFailed):
            return expanded
        if published := _published_applications(expanded):
            reason = f"{published[0]} comes from the Serverless Application Repository, which the emulator lacks."
            return engine._TransformFailed(template, f"{reason} Leave it out of the app under --local.")
        from samtranslator.model.exceptions import InvalidDocumentException

        try:
            return _translated(expanded, engine._transform_parameters(expanded, provided, previous))
        except InvalidDocumentException as error:
            reasons = " ".join([error.message, *(cause.message for cause in error.causes)])
            return engine._TransformFailed(template, f"Transform {SAM} failed with: {reasons}")

    def validate_with_registry(template: Template, *args: Any, **options: Any) -> Any:
        try:
            return validate(template, *args, **options)
        except ValueError as error:
            if "Unrecognized resource types" not in str(error) or not _has_only_real_types(template):
                raise
            # MiniStack checks no types in a template that has a transform.
            return validate({**template, "Transform": SAM}, *args, **options)

    vars(changesets).update(_apply_transforms=apply_transforms, validate_template_support=validate_with_registry)


def _published_applications(template: Template) -> list[str]:
    """The logical ids of those that name an application of the repository, and not a template's URL."""
    resources = template.get("Resources") or {}
    return [
        name
        for name, resource in resources.items()
        if resource.get("Type") == "AWS::Serverless::Application"
        and isinstance(location := resource.get("Properties", {}).get("Location"), dict)
        and "ApplicationId" in location
    ]


def _has_only_real_types(template: Template) -> bool:
    from .registry import schema_of

    types = {str(resource.get("Type")) for resource in template["Resources"].values()}
    return all(name.startswith("Custom::") or name == "AWS::CDK::Metadata" or schema_of(name) for name in types)


def _translated(template: Template, parameters: dict[str, str]) -> Template:
    from boto3.session import Session
    from ministack.core.responses import get_region
    from samtranslator.parser.parser import Parser
    from samtranslator.translator.translator import Translator

    session = Session(region_name=get_region())
    # With no map of managed policies, the translator uses the one that it ships with.
    translator = Translator(None, Parser(), boto_session=session)
    others = {key: template[key] for key in ["Transform"] if key in template}
    return {**translator.translate(template, parameters), **others}
