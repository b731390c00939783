# Generated from openapi.yaml by `make generate`. Do not edit.
"""One module per operation, which builds its request and decodes its response, without I/O."""

lazy import pagr._generated.api.download_document as download_document
lazy import pagr._generated.api.enqueue_render as enqueue_render
lazy import pagr._generated.api.enqueue_render_version as enqueue_render_version
lazy import pagr._generated.api.get_document as get_document
lazy import pagr._generated.api.get_documents as get_documents
lazy import pagr._generated.api.get_fonts as get_fonts
lazy import pagr._generated.api.get_job_status as get_job_status
lazy import pagr._generated.api.get_numbered_template_version as get_numbered_template_version
lazy import pagr._generated.api.get_org_stats as get_org_stats
lazy import pagr._generated.api.get_preview_image as get_preview_image
lazy import pagr._generated.api.get_project_templates as get_project_templates
lazy import pagr._generated.api.get_status as get_status
lazy import pagr._generated.api.get_template as get_template
lazy import pagr._generated.api.get_template_version as get_template_version
lazy import pagr._generated.api.get_template_versions as get_template_versions
lazy import pagr._generated.api.get_templates as get_templates
lazy import pagr._generated.api.get_version as get_version
lazy import pagr._generated.api.render as render
lazy import pagr._generated.api.render_version as render_version
lazy import pagr._generated.api.update_document_name_template as update_document_name_template
lazy import pagr._generated.api.validate as validate
lazy import pagr._generated.api.validate_version as validate_version

__all__ = [
    "DEFAULT_BASE_URL",
    "download_document",
    "enqueue_render",
    "enqueue_render_version",
    "get_document",
    "get_documents",
    "get_fonts",
    "get_job_status",
    "get_numbered_template_version",
    "get_org_stats",
    "get_preview_image",
    "get_project_templates",
    "get_status",
    "get_template",
    "get_template_version",
    "get_template_versions",
    "get_templates",
    "get_version",
    "render",
    "render_version",
    "update_document_name_template",
    "validate",
    "validate_version",
]

DEFAULT_BASE_URL = "https://api.pagr.eu"
