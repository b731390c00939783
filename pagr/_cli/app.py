"""The commands and their arguments. Each command's module is imported when it is invoked."""

import contextlib
import os
import re
from collections.abc import Sequence
from typing import Annotated, Literal
from uuid import UUID

import attrs
import typer

import pagr
from pagr._cli.output import (
    API_KEY_PATTERN,
    CommandError,
    ExitCode,
    Output,
    get_argument_values,
    redact_secrets,
    translate_stdout_errors,
)
from pagr._cli.signals import SignalHandler
lazy import pagr._cli.check as check
lazy import pagr._cli.journal as journal_commands
lazy import pagr._cli.render as render
lazy import pagr._cli.rows as rows
lazy import pagr._cli.run as run
lazy import pagr._cli.template as template_commands

_NON_SECRET_ARGUMENT = re.compile(r"[\w./-]*")

app = typer.Typer(
    help="Render PDFs with Pagr.\n\nThe API key comes from PAGR_API_KEY. The server comes from "
    "PAGR_BASE_URL, and defaults to the hosted API.",
    epilog="Exit codes: 0 ok, 1 an outcome that is not ok, 2 a usage error, 3 a protocol failure, "
    "129 SIGHUP, 130 SIGINT, 143 SIGTERM.",
    add_completion=False,
    # Typer's Rich help shows each flag as if it took a value: `--dry-run <bool>`.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
template_app = typer.Typer(help="List, export or set up templates.")
journal_app = typer.Typer(help="List, settle, audit or copy a journal's keys.")
app.add_typer(template_app, name="template")
app.add_typer(journal_app, name="journal")

_JOURNAL_HELP = "The path of a SQLite file, or a postgresql:// URL."
TemplateId = Annotated[
    UUID, typer.Argument(metavar="TEMPLATE", help="The template's id. See `pagr template list`.")
]
TemplateVersion = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Default: the newest published version.")
]
Language = Annotated[str | None, typer.Option(metavar="CODE", help="The language, such as de.")]
Journal = Annotated[str, typer.Argument(metavar="JOURNAL", help=_JOURNAL_HELP)]
# `Output` reads this flag from the arguments, so that it also applies to a usage error.
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object, also for an error.")]


@attrs.frozen
class Invocation:
    output: Output
    signals: SignalHandler
    clock: pagr.Clock | None

    def create_client(self) -> pagr.PagrApiClient:
        if not os.environ.get("PAGR_API_KEY", "").strip():
            raise CommandError("PAGR_API_KEY is missing: set it to your API key")
        return pagr.PagrApiClient(clock=self.clock)


def invoke_command(arguments: Sequence[str], invocation: Invocation) -> int:
    """Unlike `app()`, this raises `CommandError` for a usage error, and returns the exit code."""
    values = get_argument_values(arguments)
    if invocation.output.api_key in values:
        raise _build_api_key_error()
    command = typer.main.get_command(app)
    command_line = list(arguments) or ["--help"]
    is_printed_by_typer = not {"-h", "--help", "--version"}.isdisjoint(command_line)
    try:
        with (
            translate_stdout_errors() if is_printed_by_typer else contextlib.nullcontext(),
            command.make_context("pagr", command_line, obj=invocation) as context,
        ):
            return int(command.invoke(context))
    except typer.Exit as exit_request:
        return exit_request.exit_code if arguments else ExitCode.USAGE_ERROR
    except typer.TyperException as error:
        # The parser quotes the argument, which may be part of a URL with a password.
        secrets = [value for value in values if not _NON_SECRET_ARGUMENT.fullmatch(value)]
        message = " ".join(redact_secrets(error.format_message(), secrets).split()).rstrip(".")
        command_path = getattr(getattr(error, "ctx", None), "command_path", "pagr")
        raise CommandError(f"{message}. See `{command_path} --help`") from None


def _build_api_key_error() -> CommandError:
    return CommandError(
        "an API key must not be an argument: set PAGR_API_KEY. "
        "The --key of `pagr run` names a field of the rows, such as Number"
    )


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"pagr-client {pagr.__version__}")
        raise typer.Exit


def _validate_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except LookupError, ValueError:
        raise CommandError(f"--encoding must be a name such as cp1252, got {encoding!r}") from None
    return encoding


@app.callback()
def _parse_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the SDK's version.")
    ] = False,
) -> None:
    pass


@app.command("render")
def _render_document(
    context: typer.Context,
    template: TemplateId,
    data: Annotated[str, typer.Argument(metavar="DATA.json", help="A JSON object. - is stdin.")],
    language: Language = None,
    template_version: TemplateVersion = None,
    out: Annotated[
        str, typer.Option(metavar="PATH", help="A file, a directory or a storage URL. - is stdout.")
    ] = ".",
    as_json: JsonFlag = False,
) -> ExitCode:
    """Render one document, and save its PDF. Each call is charged."""
    options = render.RenderOptions(
        template_id=template, data_path=data, language=language, version=template_version, out=out
    )
    with context.obj.create_client() as client:
        command = render.RenderCommand(client, context.obj.output, context.obj.signals)
        return command.render_document(options)


@app.command("run")
def _run_rows(
    context: typer.Context,
    template: TemplateId,
    rows_path: Annotated[
        str,
        typer.Argument(
            metavar="ROWS", help="A .csv, .tsv, .xlsx, .jsonl or .json file. - is JSON on stdin."
        ),
    ],
    key: Annotated[
        list[str],
        typer.Option(
            metavar="FIELD",
            help="The field that is unique to a document, such as Number. "
            "Repeat it for a compound key.",
        ),
    ],
    journal: Annotated[str, typer.Option("--journal", metavar="JOURNAL", help=_JOURNAL_HELP)],
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="A directory or a storage URL for the PDFs.")
    ] = None,
    report: Annotated[
        str | None, typer.Option(metavar="FILE.csv", help="Write the outcome of each document.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what the run would do and cost. Free.")
    ] = False,
    max_pages: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Limit the pages that this run is charged for."),
    ] = None,
    language: Language = None,
    language_field: Annotated[
        str | None, typer.Option(metavar="FIELD", help="The field with each document's language.")
    ] = None,
    template_version: TemplateVersion = None,
    revision: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=1,
            help="Render every row under a new key, as a correction. Each is charged again.",
        ),
    ] = 1,
    concurrency: Annotated[
        int, typer.Option(metavar="N", min=1, help="The number of requests in flight.")
    ] = 4,
    unique_names: Annotated[
        bool,
        typer.Option(
            "--unique-names",
            help="For a template with no idempotency token: declare that no two of its renders, "
            "previews and corrections included, have the same document name.",
        ),
    ] = False,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of an .xlsx file.")
    ] = None,
    encoding: Annotated[
        str,
        typer.Option(metavar="NAME", callback=_validate_encoding, help="The text file's encoding."),
    ] = "UTF-8",
    decimal_mark: Annotated[
        Literal[".", ","] | None,
        typer.Option(metavar=".|,", help="The decimal mark of a spreadsheet's numbers."),
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None,
        typer.Option(metavar="dmy|mdy", help="The order of a spreadsheet's day and month."),
    ] = None,
    as_json: JsonFlag = False,
) -> ExitCode:
    """Render a file of documents, and pay for each once.

    Ctrl-C or SIGTERM stops after the requests in flight. The same command resumes the run.
    """
    if any(map(API_KEY_PATTERN.search, key)):
        raise _build_api_key_error()
    if journal == "-":
        raise CommandError("--journal must be a file or a postgresql:// URL, got '-'")
    if language is not None and language_field is not None:
        raise CommandError("pass either --language or --language-field")
    input_options = rows.InputOptions(
        path=rows_path,
        key_fields=key,
        revision=revision,
        language_field=language_field,
        sheet_name=sheet,
        encoding=encoding,
        decimal_mark=decimal_mark,
        date_order=date_order,
    )
    options = run.RunOptions(
        template_id=template,
        input=input_options,
        journal=journal,
        output_directory=out,
        report_path=report,
        max_pages=max_pages,
        language=language,
        version=template_version,
        concurrency=concurrency,
        unique_names=unique_names,
    )
    with context.obj.create_client() as client:
        command = run.RunCommand(
            client=client, output=context.obj.output, signals=context.obj.signals, options=options
        )
        return command.plan_rows() if dry_run else command.render_rows()


@app.command("check")
def _check_service(
    context: typer.Context, template: TemplateId, as_json: JsonFlag = False
) -> ExitCode:
    """Test what this SDK assumes about the service. Free.

    A test key renders the template's sample data four times. Any other key only reads.
    """
    with context.obj.create_client() as client:
        return check.check_service(client, context.obj.output, template)


@template_app.command("list")
def _list_templates(context: typer.Context, as_json: JsonFlag = False) -> ExitCode:
    """List each template's id, newest published version and name."""
    with context.obj.create_client() as client:
        return template_commands.list_templates(client, context.obj.output)


@template_app.command("export")
def _export_template(
    context: typer.Context,
    template: TemplateId,
    sample_data: Annotated[
        bool, typer.Option("--sample-data", help="Print only the sample data.")
    ] = False,
    template_version: TemplateVersion = None,
    as_json: JsonFlag = False,
) -> ExitCode:
    """Print the name pattern and sample data as JSON, which the sandbox can load."""
    with context.obj.create_client() as client:
        return template_commands.export_template(
            client,
            context.obj.output,
            template_id=template,
            version_number=template_version,
            sample_data_only=sample_data,
        )


@template_app.command("enable-token")
def _enable_token(
    context: typer.Context,
    template: TemplateId,
    template_version: TemplateVersion = None,
    as_json: JsonFlag = False,
) -> ExitCode:
    """Add the idempotency token to the name pattern, to recover lost responses."""
    with context.obj.create_client() as client:
        return template_commands.enable_token(
            client, context.obj.output, template_id=template, version_number=template_version
        )


@journal_app.command("list")
def _list_keys(
    context: typer.Context,
    journal: Journal,
    status: Annotated[
        Literal["rendered", "waiting", "uncertain", "open"] | None,
        typer.Option("--status", metavar="STATUS", help="rendered, waiting, uncertain or open."),
    ] = None,
    as_json: JsonFlag = False,
) -> ExitCode:
    """List the keys, with the candidate documents of each uncertain one."""
    with context.obj.create_client() as client:
        entries = client.iter_journal(journal, status=status)
        return journal_commands.list_keys(context.obj.output, entries)


@journal_app.command("settle")
def _settle_key(
    context: typer.Context,
    journal: Journal,
    key: Annotated[str, typer.Argument(metavar="KEY", help="The key, as the report shows it.")],
    document: Annotated[
        UUID | None, typer.Option(metavar="ID", help="The id of this key's stored document.")
    ] = None,
    absent: Annotated[
        bool, typer.Option("--absent", help="The key has no document, so a run pays for one.")
    ] = False,
    as_json: JsonFlag = False,
) -> ExitCode:
    """Record the outcome of an uncertain key."""
    if absent == (document is not None):
        raise CommandError("pass either --document ID or --absent")
    with context.obj.create_client() as client:
        return journal_commands.settle_key(
            client, context.obj.output, journal=journal, key=key, document_id=document
        )


@journal_app.command("audit")
def _audit_journal(context: typer.Context, journal: Journal, as_json: JsonFlag = False) -> ExitCode:
    """Compare the journal with the server's list of documents."""
    with context.obj.create_client() as client:
        return journal_commands.audit_journal(client, context.obj.output, journal)


@journal_app.command("copy")
def _copy_journal(
    context: typer.Context,
    source: Annotated[str, typer.Argument(metavar="FROM", help=_JOURNAL_HELP)],
    target: Annotated[str, typer.Argument(metavar="TO", help="The target. Its keys are kept.")],
    as_json: JsonFlag = False,
) -> ExitCode:
    """Copy every key into another journal. First stop every process that uses FROM."""
    return journal_commands.copy_journal(context.obj.output, source, target)
