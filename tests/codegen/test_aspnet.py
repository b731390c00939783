"""A spec in ASP.NET's style gives the same SDK as the frozen one."""

import pytest

from codegen import pipeline
from codegen.problems import SpecError
from tests.codegen.projects import SpecCopy, build_sdk, compare_documents

NEW_FIELDS = r"""
components:
  schemas:
    TemplateDto: {properties: {category: {type: string, nullable: true}}}
    RenderRequestDto: {properties: {dpi: {format: int32, pattern: '^-?\d+$', nullable: true}}}
"""


@pytest.fixture
def aspnet_spec():
    spec = SpecCopy()
    spec.switch_to_aspnet()
    return spec


def test_aspnet_spec_changes_nothing_in_the_sdk(aspnet_spec):
    frozen, aspnet = SpecCopy().build_document(), aspnet_spec.build_document(validate=True)
    assert [str(change) for change in compare_documents(frozen, aspnet).changes] == []
    assert build_sdk(aspnet).api.list_constants() == build_sdk(frozen).api.list_constants()


def test_aspnet_spec_with_new_fields_needs_no_overlay_change(aspnet_spec):
    previous = aspnet_spec.build_document()
    aspnet_spec.apply_change(NEW_FIELDS)
    report = compare_documents(previous, aspnet_spec.build_document())
    assert {change.subject for change in report.changes} == {
        "RenderRequest.dpi",
        "Template.category",
        "render option dpi",
    }


def test_aspnet_spec_without_sort_enums_is_rejected(aspnet_spec):
    actions = aspnet_spec.overlay["actions"]
    actions[:] = [action for action in actions if "sortBy" not in action["target"]]
    with pytest.raises(SpecError, match="/v1/documents > get: paging needs"):
        build_sdk(aspnet_spec.build_document())


@pytest.mark.slow
def test_sdk_from_aspnet_spec_works_against_the_sandbox(project, aspnet_spec):
    project.write_spec(aspnet_spec)
    assert pipeline.generate_sdk(project.root).report.version_bump == "none"
    paths = ["tests/serialization/test_decoding.py", "tests/operations", "tests/results"]
    # The deselected test validates against openapi.yaml without the overlay's corrections.
    project.run_pytest(*paths, "-m", "not slow", "-k", "not match_the_spec")
