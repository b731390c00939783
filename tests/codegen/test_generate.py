"""Whole runs of the generator. Each costs seconds, so each applies many changes at once."""

import pytest

from codegen import pipeline
from codegen.changes import BREAKING
from codegen.problems import SpecError
from tests.codegen.projects import SPECS, SpecCopy, build_sdk

MINIMUM_TAKE = "components: {parameters: {Take: {schema: {minimum: 10}}}}"
RENAMES = """
components:
  parameters: {SignatureHeader: {name: Pagr-Signature}}
  schemas: {ServiceVersion: {properties: {version: null, build: {type: string}}}}
actions:
  - {target: "$.paths['/v1/render/jobs/{jobId}'].get", update: {operationId: getJob}}
  - {target: "$..RenderJobState.enum[?@ == 'completed']", update: succeeded}
  - {target: "$..RenderJobState['x-ends-job']", update: {succeeded: true}}
  - {target: "$..RenderOutcome.enum[?@ == 'insufficient_credit']", update: no_credit}
  - {target: "$..code.examples[?@ == 'QueueFull']", update: Busy}
  - {target: "$.paths['/v1/documents'].get['x-filters']['template.guid']", remove: true}
"""


@pytest.mark.slow
def test_generate_with_additions_gives_a_working_sdk_and_a_report(project):
    (project.root / "pagr/_generated/api/stale.py").touch()
    project.write_spec(SpecCopy(SPECS / "additions.yaml", MINIMUM_TAKE))
    result = pipeline.generate_sdk(project.root)

    changes = result.report.changes
    assert {f"{change.group}: {change}" for change in changes} >= {
        "Added: `get_stamp`",
        "Added: `iter_stamps`",
        "Added: `Stamp`",
        "Added: `RenderJobState.RUNNING`",
        "Added: `RenderEnvelope.credit_used`",
        "Added: `get_documents(archived)`",
        "Added: `render option dpi`",
        "Added: `webhook event stamp.worn`",
        "Added: `get_documents filter stampName startsWith`",
        "Deprecated: `get_fonts`",
        "Deprecated: `Template.updated_by`",
    }
    assert {change.attribute for change in changes if change.group == BREAKING} == {"minimum"}
    assert "`GET /v1/stamps/{stampId}`" in result.report.unserved
    assert "`stampName` of `get_documents filter stampName startsWith`" in result.report.unserved
    assert "`GET /v1/fonts`" not in result.report.unserved

    notes = "\n".join(result.notes)
    assert "HEAD /v1/stamps is skipped" in notes
    assert "create_stamp is a POST that may charge" in notes
    assert "upload_font" not in notes
    assert "get_stamp_feed seems to return one page of a list (cursor, next_cursor)" in notes
    assert "get_stamp_feed is named after its route" in notes
    assert "get_stamps has no sortBy" in notes

    reference = (project.root / "docs/reference.md").read_text()
    assert "#### get_stamp\n" in reference
    assert "### StampConflict\n" in reference
    assert "### RenderResult\n" in reference
    assert "### RenderEnvelope\n" not in reference
    assert "<script>" not in reference

    assert not (project.root / "pagr/_generated/api/stale.py").exists()
    project.run_pytest("tests/codegen/check_additions.py")
    lint = project.run_module("ruff", "check", "--no-cache", "pagr/_generated", "pagr/_client.py")
    assert lint.returncode == 0, lint.stdout


def test_generate_with_renamed_wire_names_fails_at_each_use_and_changes_nothing(project):
    before = project.read_files()
    project.write_spec(SpecCopy(RENAMES))
    with pytest.raises(SpecError) as caught:
        pipeline.generate_sdk(project.root)
    for path, name in [
        ("pagr/_mixins/jobs.py", "COMPLETED"),
        ("pagr/_mixins/outcome.py", "INSUFFICIENT_CREDIT"),
        ("pagr/_operations/webhooks.py", "X_PAGR_SIGNATURE"),
        ("pagr/_operations/service.py", "version"),
        ("pagr/_operations/jobs.py", "get_job_status"),
        ("pagr/_http/", "QUEUE_FULL"),
        ("pagr/_pay_once/", "template_guid_eq"),
    ]:
        caught.match(rf"{path}\S*:\d+: error: .*{name}")
    caught.match("`ServiceVersion.version`: removed")
    assert project.read_files() == before


def test_build_request_follows_filter_keys_that_have_an_x_name():
    spec = SpecCopy("""
components:
  parameters: {DocumentFilters: {name: where, x-name: filters}}
  schemas: {Filters: {items: {properties: {op: null, operator: {type: string, x-name: op}}}}}
""")
    module = {}
    exec(
        build_sdk(spec.build_document()).render_files()["pagr/_generated/api/get_documents.py"],
        module,
    )
    call = module["build_request"](filters=[{"field": "language", "op": "neq", "value": "nl"}])
    assert "&where%5B0%5D.operator=neq&" in call.query


@pytest.mark.slow
def test_generate_after_reverting_the_spec_restores_every_file(project):
    project.write_spec(SpecCopy())
    pipeline.generate_sdk(project.root)
    before = project.read_files()
    project.write_spec(SpecCopy(SPECS / "additions.yaml"))
    pipeline.generate_sdk(project.root)
    project.write_spec(SpecCopy())
    assert "- `get_stamp`: removed" in str(pipeline.generate_sdk(project.root).report)
    assert project.read_files() == before


def test_check_lists_stale_edited_and_extra_files(project):
    project.write_spec(SpecCopy("components: {schemas: {Template: {properties: {x: {}}}}}"))
    with (project.root / "pagr_async/__init__.py").open("a") as file:
        file.write("# An edit.\n")
    (project.root / "pagr/_generated/api/stale.py").touch()
    process = project.run_module("codegen", "--check")
    assert process.returncode == 1
    assert set(process.stderr.split()) >= {
        "codegen/snapshot.json",
        "docs/reference.md",
        "pagr/_generated/api/stale.py",
        "pagr/_generated/models.py",
        "pagr/_generated/wire.py",
        "pagr_async/__init__.py",
    }
    assert "pagr/_generated/__init__.py" not in process.stderr


def test_generate_with_malformed_yaml_names_the_line(project):
    (project.root / "openapi.yaml").write_text("openapi: 3.1.0\npaths: [\n")
    with pytest.raises(SpecError, match=r"^openapi\.yaml cannot be read: .*line 3"):
        pipeline.generate_sdk(project.root)
