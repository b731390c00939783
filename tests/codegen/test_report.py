"""The report accounts for every difference between two specs."""

import copy
import random

import pytest

from codegen.problems import SpecError
from codegen.sdk import ENVIRONMENT
from codegen.snapshot import strip_prose
from codegen.spec import Spec, iter_nodes
from pagr.testing._routes import list_routes
from tests.codegen.projects import SPECS, SpecCopy, build_sdk, compare_documents

NEW_FIELD = "components: {schemas: {Template: {properties: {category: {type: string}}}}}"
SECOND_RELEASE = """
paths:
  /v1/stamp-archives: null
  /v2/stamp-archives:
    get: {operationId: exportStamps, responses: {"200": {$ref: "#/components/responses/Zip"}}}
  /v1/stamps/{stampId}:
    get: {deprecated: true}
    delete: {parameters: [{name: reason, in: query, required: true, schema: {type: string}}]}
  /v1/stamp-feed:
    get: {parameters: [{name: since, in: query, schema: {type: string}}]}
components:
  parameters:
    Archived: {name: Archived, deprecated: true}
  schemas:
    Seal:
      required: [note, colour]
      properties: {colour: {type: string, writeOnly: true}}
    Charge:
      required: [pages]
    Refund:
      properties: {reasonText: null, reason_text: {type: string}}
    Named:
      properties: {id: {type: integer, multipleOf: 2}}
actions:
  - {target: "$.paths['/v1/documents'].get['x-filters'].language[1]", remove: true}
"""


def report_changes(*changes):
    return compare_documents(SpecCopy().build_document(), SpecCopy(*changes).build_document())


def test_report_is_grouped_and_ends_with_the_version_bump():
    report = report_changes(
        NEW_FIELD,
        "components: {schemas: {Template: {properties: {updatedBy: null, name: {maxLength: 9}}}}}",
        "paths: {/v1/fonts: {get: {deprecated: true}}}",
        "components: {parameters: {Search: {name: q, x-name: search, schema: {minLength: 2}}}}",
    )
    assert (
        str(report)
        == """\
### Breaking changes

- `Template.updated_by`: removed

### Added

- `Template.category`

### Deprecated

- `get_fonts`

### Changed

- `get_documents(search)`: sent as was `query search`, now `query q`
- `get_project_templates(search)`: sent as was `query search`, now `query q`
- `get_template_versions(search)`: sent as was `query search`, now `query q`
- `get_templates(search)`: sent as was `query search`, now `query q`

### Not acted on

- components > parameters > Search > schema > minLength: added `2`
- components > schemas > Template > properties > name > maxLength: added `9`

Version bump: major"""
    )


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (NEW_FIELD, "minor"),
        ("components: {parameters: {DocumentSortBy: {schema: {enum: [language]}}}}", "minor"),
        ("components: {parameters: {Take: {schema: {minimum: 10}}}}", "major"),
        ("components: {schemas: {Template: {properties: {id: {format: null}}}}}", "major"),
        ("components: {parameters: {Skip: {name: Skip}}}", "patch"),
        ("info: {version: '2'}", "none"),
    ],
)
def test_report_gives_the_version_bump(change, expected):
    assert str(report_changes(change)).endswith(f"\nVersion bump: {expected}")


def test_report_shows_wire_renames_that_have_an_x_name_as_changes():
    report = report_changes("""
components:
  parameters: {SignatureHeader: {name: X-Pagr-Sig, x-name: X-Pagr-Signature}}
  schemas: {Filters: {items: {properties: {op: null, operator: {type: string, x-name: op}}}}}
""")
    assert "X_PAGR_SIGNATURE`: name was `X-Pagr-Signature`, now `X-Pagr-Sig`" in str(report)
    assert report.ignored == []


def test_report_ignores_prose_but_not_a_field_named_description():
    prose = "components: {schemas: {Template: {description: New, title: New, example: {}}}}"
    assert str(report_changes(prose)).startswith("The spec is unchanged")
    field = "components: {schemas: {Template: {properties: {description: {type: string}}}}}"
    assert "`Template.description`" in str(report_changes(field))


def test_report_of_openapi_3_2_without_its_features_has_no_changes():
    document = SpecCopy("openapi: 3.2.0").build_document(validate=True)
    report = compare_documents(SpecCopy().build_document(), document)
    assert report.changes == []
    assert [difference.keys for difference in report.ignored] == [("openapi",)]


def test_report_classifies_changes_by_direction():
    spec = SpecCopy(SPECS / "additions.yaml")
    first_release = spec.build_document()
    spec.apply_change(SECOND_RELEASE)
    report = compare_documents(first_release, spec.build_document())
    assert {f"{change.group}: {change}" for change in report.changes} >= {
        "Breaking changes: `Named.id`: type was `str`, now `int`",
        "Breaking changes: `Refund.reason_text`: JSON key was `reasonText`, now `reason_text`",
        "Breaking changes: `SealInput.colour`: added, and required",
        "Breaking changes: `SealInput.note`: required was `False`, now `True`",
        "Breaking changes: `delete_stamp(reason)`: added, and required",
        "Breaking changes: `get_documents filter language neq`: removed",
        "Added: `get_stamp_feed(since)`",
        "Deprecated: `get_stamp`",
        "Deprecated: `get_documents(archived)`",
        "Changed: `Charge.pages`: type was `int | None`, now `int`",
        "Changed: `Seal.note`: type was `str | None`, now `str`",
        "Changed: `get_documents(archived)`: sent as was `query archived`, now `query Archived`",
        "Changed: `export_stamps`: route was `GET /v1/stamp-archives`, "
        "now `GET /v2/stamp-archives`",
    }
    assert [difference.keys[-1] for difference in report.ignored] == ["multipleOf"]


def test_report_names_the_routes_that_the_sandbox_does_not_serve():
    document = SpecCopy().build_document()
    document["paths"] = {"/v2" + path[3:]: item for path, item in document["paths"].items()}
    report = report_changes()
    report.add_unserved(build_sdk(document).api, list_routes(), "")
    assert "`POST /v2/render/{templateId}`" in report.unserved
    assert len(report.unserved) == 22


def mutate_document(document, rng):
    """Rename, retype, remove or constrain one node. Return a description of the mutation."""
    sections = {key: value for key, value in document.items() if key != "info"}
    location, node = rng.choice([(p, n) for p, n in iter_nodes(sections) if p and n])
    key, mutation = rng.choice(list(node)), rng.choice(["rename", "retype", "remove", "constrain"])
    value = node[key]
    if mutation == "constrain" and "type" in node:
        constraints = [("minimum", 10), ("maximum", 50), ("maxLength", 5), ("pattern", "^a")]
        key, value = rng.choice([*constraints, ("format", "decimal"), ("readOnly", True)])
        node[key] = value
    elif mutation == "retype" and "type" in node:
        key = "type"
        node[key] = rng.choice([t for t in ("string", "integer", "object") if t != node[key]])
    elif isinstance(value, list) and value and isinstance(value[0], str):
        index = rng.randrange(len(value))
        value[index : index + 1] = [] if mutation == "remove" else [value[index] + "X"]
    elif mutation == "remove":
        del node[key]
    elif isinstance(value, str):
        node[key] += "X"
    else:
        node[key + "X"] = node.pop(key)
    return f"{mutation} {location}/{key}"


@pytest.fixture
def render_code(monkeypatch):
    """Returns the generated code without its prose, and without constants that mypy checks."""
    monkeypatch.setitem(ENVIRONMENT.filters, "docstring", lambda *_: "")

    def render_files(document):
        files = build_sdk(document).render_files()
        return files | {"pagr/_generated/constants.py": ""}

    return render_files


@pytest.mark.parametrize(
    ("seed", "count"),
    [(0, 12), *(pytest.param(seed, 100, marks=pytest.mark.slow) for seed in range(4))],
)
def test_report_accounts_for_every_mutation(render_code, seed, count):
    """Each mutant also has a new field, so that a change to the SDK cannot hide the mutation."""
    rng, previous = random.Random(seed), SpecCopy().build_document()
    base = strip_prose(SpecCopy(NEW_FIELD, "openapi: 3.2.0").build_document())
    base["info"], previous["openapi"] = previous["info"], base["openapi"]
    base_code, base_changes = render_code(base), compare_documents(previous, base).changes
    outcomes = set()
    for _ in range(count):
        mutant = copy.deepcopy(base)
        mutation = mutate_document(mutant, rng)
        try:
            code, report = render_code(mutant), compare_documents(previous, mutant)
        except SpecError:
            outcomes.add("failed")
            continue
        except Exception:
            # Validation is the slowest step, so it runs only for the mutants that depend on it.
            with pytest.raises(SpecError):
                Spec(mutant).validate()
            continue
        if "category" in mutation or mutant == base:
            continue
        if report.changes == base_changes:
            assert report.ignored, mutation
            assert code == base_code, mutation
        outcomes.add("listed" if report.changes == base_changes else "shown")
    assert outcomes == {"failed", "listed", "shown"}
