"""`pagr template`: list, export and enable-token."""

from uuid import UUID

import pagr
from pagr._cli.output import ExitCode, Output


def list_templates(client: pagr.PagrApiClient, output: Output) -> ExitCode:
    templates = sorted(client.iter_templates(), key=lambda template: template.name.casefold())
    entries = [
        {
            "id": str(template.id),
            "name": template.name,
            "version": template.latest_version_number,
            "project": template.project_name,
        }
        for template in templates
    ]
    output.print_result({"ok": True, "templates": entries}, map(_format_template, templates))
    if not templates:
        output.print_note("No templates found.")
    return ExitCode.OK


def _format_template(template: pagr.Template) -> str:
    number = template.latest_version_number
    version = "unpublished" if number is None else f"version {number}"
    project = f"  ({template.project_name})" if template.project_name else ""
    return f"{template.id}  {version:<11}  {template.name}{project}"


def export_template(
    client: pagr.PagrApiClient,
    output: Output,
    *,
    template_id: UUID,
    version_number: int | None,
    sample_data_only: bool,
) -> ExitCode:
    version = client.get_template_version(template_id, version_number)
    if not version.sample_data:
        output.print_note(f"Version {version.version_number} has no valid sample data.")
    if sample_data_only and not output.is_json:
        output.print_json(version.sample_data)
        return ExitCode.OK
    # `Sandbox.load_template` reads these keys.
    export = {
        "id": str(template_id),
        "name": client.get_template(template_id).name,
        "versionNumber": version.version_number,
        "documentNameTemplate": version.document_name_template,
        "sampleData": version.sample_data,
    }
    output.print_json({"ok": True} | export if output.is_json else export)
    return ExitCode.OK


def enable_token(
    client: pagr.PagrApiClient, output: Output, *, template_id: UUID, version_number: int | None
) -> ExitCode:
    version = client.enable_idempotency_token(template_id, version_number)
    number, pattern = version.version_number, version.document_name_template
    output.print_result(
        {"ok": True, "version": number, "name_pattern": pattern},
        [f"The name pattern of version {number} is {pattern}"],
    )
    return ExitCode.OK
