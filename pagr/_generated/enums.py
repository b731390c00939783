# Generated from openapi.yaml by `make generate`. Do not edit.
"""The API's enums. Each also accepts values that this version of the SDK does not know."""

from pagr._mixins.severity import SeverityMethods
from pagr._serialization import model as _model


class DocumentType(str, _model.OpenEnum):
    """The type of a document. The service has others too."""

    TEMPLATE = "Template"
    INVOICE = "Invoice"


class RenderEnvironment(str, _model.OpenEnum):
    """The environment of an API key."""

    TEST = "test"
    PRODUCTION = "production"


class RenderIssueSeverity(SeverityMethods, str, _model.OpenEnum):
    """The severity of an issue, in ascending order. Production keys are blocked by a warning or
    worse, test keys only by an error.
    """

    INFORMATION = "Information"
    WARNING = "Warning"
    ERROR = "Error"


class RenderIssueType(str, _model.OpenEnum):
    """The type of an issue. Usually the first five are errors, the last two are
    information and the rest are warnings, but only `severity` decides.
    """

    INVALID_JSON = "InvalidJson"
    SCHEMA_INVALID = "SchemaInvalid"
    DANGEROUS_CONTENT = "DangerousContent"
    INVALID_PAGE_BACKGROUND = "InvalidPageBackground"
    RENDER_TIMEOUT = "RenderTimeout"
    MISSING_BINDING = "MissingBinding"
    UNRESOLVED_IMAGE = "UnresolvedImage"
    UNRESOLVED_FONT = "UnresolvedFont"
    INVALID_COLOR = "InvalidColor"
    INVALID_CONDITION = "InvalidCondition"
    DATA_SOURCE_NOT_ENUMERABLE = "DataSourceNotEnumerable"
    INVALID_CHART_CONFIG = "InvalidChartConfig"
    BINDING_FAILED_AT_RENDER = "BindingFailedAtRender"
    RENDER_LAYOUT_DEGRADED = "RenderLayoutDegraded"
    UNFORMATTED_VALUE = "UnformattedValue"
    INVALID_LAYOUT = "InvalidLayout"


class RenderJobState(str, _model.OpenEnum):
    """The state of a job. A job that is `queued` or `pending` has not ended."""

    QUEUED = "queued"
    PENDING = "pending"
    COMPLETED = "completed"
    FAILED = "failed"

    @property
    def ends_job(self) -> bool | None:
        """Whether a job in this state has ended. None for a state that this SDK does not know."""
        return {"queued": False, "pending": False, "completed": True, "failed": True}.get(
            self.value
        )


class RenderOutcome(str, _model.OpenEnum):
    """The outcome of a render."""

    OK = "ok"
    PARTIAL = "partial"
    FAILED = "failed"
    INSUFFICIENT_CREDIT = "insufficient_credit"
