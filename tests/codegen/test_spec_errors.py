"""A spec that cannot be generated fails the run, and one run names every location."""

import pytest

from codegen.problems import SpecError
from tests.codegen.projects import SpecCopy, build_sdk

STRING = "{type: string}"
OBJECT = "{properties: {a: {type: string}}}"


def change_schema(name, text):
    return f"components: {{schemas: {{{name}: {text}}}}}"


def change_field(name, text, owner="Template"):
    return change_schema(owner, f"{{properties: {{{name}: {text}}}}}")


def add_operation(name, text, method="get", response="{description: x}"):
    return f"paths: {{/v1/{name}: {{{method}: {{{text}, responses: {{'200': {response}}}}}}}}}"


def add_parameter(path, method, text):
    return f"paths: {{'{path}': {{{method}: {{parameters: [{text}]}}}}}}"


def add_action(target, text):
    return f'actions: [{{target: "{target}", {text}}}]'


def assert_problems(cases):
    """Each case is a change, followed by the texts that one line of the error must contain."""
    spec = SpecCopy(*(change for change, *_ in cases))
    with pytest.raises(SpecError) as caught:
        build_sdk(spec.build_document(validate=True))
    lines = str(caught.value).splitlines()
    for _, *texts in cases:
        assert any(all(text in line for text in texts) for line in lines), (texts, lines)
    return lines


def test_build_sdk_lists_every_unsupported_construct():
    region = f"{{name: region, in: query, required: true, schema: {STRING}}}"
    cases = [
        (change_schema("RenderJobState", "{enum: [running]}"), "RenderJobState", "`running` ends"),
        (change_field("failureReason", "null", "RenderJobStatus"), "RenderJobStatus", "jobs.py:"),
        (change_field("done", "{type: boolean}", "RenderJobStatus"), "> done", "_mixins/jobs.py:"),
        (change_field("ok", "{type: boolean}", "PdfOutcome"), "> ok", "pagr/_results/renders.py:"),
        (change_field("strict", STRING, "ValidationRequest"), "validate > post", "pass `strict`"),
        (
            change_schema("RenderIssue", f"{{required: [code], properties: {{code: {STRING}}}}}"),
            "schemas > RenderIssue",
            "fallback for the required `code`",
        ),
        (
            add_parameter("/v1/render/{templateId}", "post", region),
            "/v1/render/{templateId} > post",
            "cannot pass `region`",
        ),
        (
            add_parameter("/v1/fonts", "get", f"{{name: c, in: cookie, schema: {STRING}}}"),
            "/v1/fonts > get > parameters > c",
            "`in: cookie` is not supported",
        ),
        (add_operation("a", "operationId: renderOnce"), "/v1/a > get", "pagr/_pay_once/"),
        (add_operation("b", "operationId: get_fonts"), "/v1/b > get", "that of GET /v1/fonts"),
        (add_operation("c", "operationId: c", "head"), "/v1/c > head", "HEAD is not supported"),
        (
            add_operation("d", "requestBody: {content: {multipart/form-data: {}}}", "post"),
            "/v1/d > post > requestBody",
            "object with properties",
        ),
        (
            add_operation("e", "tags: []", response="{description: x, content: {text/html: {}}}"),
            "/v1/e > get",
            "HTML",
        ),
        (add_operation("f", "operationId: withOptions"), "/v1/f > get", "client.py.jinja"),
        (change_field("x", f"{{not: {STRING}}}"), "Template > properties > x", "`not`"),
        (
            change_field("z", "{discriminator: {propertyName: t}, oneOf: [{type: object}]}"),
            "Template > properties > z",
            "values of `t`",
        ),
        (
            change_field("version", OBJECT),
            "the class name TemplateVersion is also that of",
            "Give one of them an x-name",
        ),
        (
            add_action("$.components.schemas.OrgStats", "update: {x-name: BatchItem}"),
            "schemas > OrgStats",
            "pagr/_public.py",
        ),
        (
            "components: {parameters: {TemplateVersionSortBy: {schema: {enum: null}}}}",
            "/versions > get",
            "paging needs an enum",
        ),
        (
            change_field("renderedAt", "{nullable: true}", "DocumentFields"),
            "/v1/documents > get",
            "paging needs `renderedAt`",
        ),
        (
            "components: {parameters: {EventHeader: {schema: {enum: [render.paused]}}}}",
            "webhooks > ",
            "render.paused",
        ),
    ]
    locations = {line.partition(": ")[0] for line in assert_problems(cases)}
    assert len(locations) == len(cases)


def test_build_sdk_rejects_renamed_filter_key():
    change = f"{{items: {{properties: {{op: null, operator: {STRING}}}}}}}"
    assert_problems([(change_schema("Filters", change), "Filters > items", "operator", "x-name")])


def test_build_sdk_rejects_renamed_webhook_event():
    change = add_action("$..EventHeader.schema.enum[?@ == 'render.failed']", "update: render.error")
    assert_problems([(change, "renderCompletion", "x-events names render.failed")])


def test_build_sdk_rejects_openapi_3_2_features():
    stream = "{content: {application/jsonl: {itemSchema: {}}}}"
    query_string = "{name: q, in: querystring, content: {text/plain: {}}}"
    assert_problems(
        [
            ("openapi: 3.2.0",),
            (add_operation("a", "operationId: a", "query"), "/v1/a > query", "QUERY is not"),
            (add_operation("b", "operationId: b", response=stream), "/v1/b", "`itemSchema` is not"),
            (add_parameter("/v1/fonts", "get", query_string), "/v1/fonts", "querystring` is not"),
        ]
    )


def test_apply_overlay_lists_every_action_without_a_match():
    assert_problems(
        [
            ("paths: {/v1/fonts: null}", "overlay.yaml, action", "/v1/fonts", "matches nothing"),
            (change_schema("RenderIssue", "null"), "schemas.RenderIssue matches nothing"),
        ]
    )


def test_validate_lists_every_bad_reference_and_empty_enum():
    assert_problems(
        [
            (change_field("x", "{$ref: '#/components/schemas/Gone'}"), "> x", "to nothing"),
            (change_field("y", "{$ref: 'other.yaml'}"), "properties > y", "another file"),
            (change_field("z", "{enum: []}"), "properties > z", "`enum` is empty. Add its values"),
        ]
    )


def test_validate_rejects_invalid_openapi():
    assert_problems([("info: null", "the root", "'info'")])
