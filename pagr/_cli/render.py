"""`pagr render`: one document. An error reports whether it may have been charged."""

import pathlib
import sys
import tempfile
import uuid

import attrs

from pagr import (
    JournalError,
    PagrApiClient,
    PagrError,
    RenderedDocument,
    RenderFailedError,
    RenderIssue,
    UncertainRenderError,
)
from pagr._cli import destinations, json_reader
from pagr._cli.output import CommandError, ExitCode, Output, discard_stream
from pagr._cli.signals import SignalHandler

_IN_DOUBT_ADVICE = "It may have been charged: check your Pagr documents before you render it again"


@attrs.frozen(kw_only=True)
class RenderOptions:
    template_id: uuid.UUID
    data_path: str
    language: str | None
    version: int | None
    out: str = attrs.field(repr=False)


@attrs.frozen
class RenderCommand:
    _client: PagrApiClient
    _output: Output
    _signals: SignalHandler

    def render_document(self, options: RenderOptions) -> ExitCode:
        output = self._output
        data = json_reader.read_single_object(options.data_path)
        self._check_destination(options)
        try:
            document, issues = self._render_once(options, data)
        except RenderFailedError as error:
            reason = f"{error}. {_IN_DOUBT_ADVICE}" if error.may_have_applied else str(error)
            output.print_note(f"pagr: {reason}")
            output.print_result(
                {
                    "ok": False,
                    "reason": reason,
                    "insufficient_credit": error.insufficient_credit,
                    "issues": [issue.to_dict() for issue in error.issues],
                }
            )
            return ExitCode.NOT_OK
        except PagrError as error:
            raise _build_render_error(error) from None
        except KeyboardInterrupt:
            raise self._signals.build_error(_IN_DOUBT_ADVICE, may_have_applied=True) from None

        path = self._save_document(document, options.out)
        for issue in issues:
            output.print_note(str(issue))
        output.print_note(
            f"Rendered document {document.id}: {document.page_count} page(s), "
            f"{document.environment}."
        )
        result = {
            "ok": True,
            "path": path,
            "document_id": document.id and str(document.id),
            "document_name": document.document_name,
            "pages": document.page_count,
            "environment": str(document.environment),
            "issues": [issue.to_dict() for issue in issues],
        }
        output.print_result(result, [] if options.out == "-" else [path])
        return ExitCode.OK

    def _check_destination(self, options: RenderOptions) -> None:
        if options.out == "-":
            if self._output.is_json or sys.stdout is None or sys.stdout.isatty():
                raise CommandError("--out - writes the PDF to stdout: redirect it, and omit --json")
        elif destinations.is_directory("--out", options.out):
            destinations.check_directory("--out", options.out)
        else:
            destinations.check_file("--out", options.out, {"the data": options.data_path})

    def _render_once(
        self, options: RenderOptions, data: str
    ) -> tuple[RenderedDocument, list[RenderIssue]]:
        """A random key makes each call a new document, whose lost response can be recovered."""
        try:
            directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        except OSError as error:
            raise CommandError(f"cannot create a temporary journal: {error}") from None
        with directory:
            try:
                result = self._client.render_once(
                    options.template_id,
                    data,
                    key=f"render-{uuid.uuid4()}",
                    journal=pathlib.Path(directory.name, "journal.db").as_uri(),
                    version=options.version,
                    language=options.language,
                    include_document=True,
                )
            except JournalError as error:
                if error.document is None:
                    raise
                return error.document, []  # Nothing reads the journal again.
        return result.raise_if_failed().documents[0], result.issues

    def _save_document(self, document: RenderedDocument, out: str) -> str:
        client, document_id = self._client, str(document.id)
        try:
            content = _get_inline_pdf(document)
            if out != "-":
                path = document.save(out) if content else client.save_document(document_id, out)
                return str(path)
            sys.stdout.buffer.write(content or client.download_document(document_id))
            sys.stdout.buffer.flush()
            return out
        except PagrError as error:
            problem, exit_code = error.message, ExitCode.FAILURE
        except OSError as error:
            discard_stream(sys.stdout)
            problem, exit_code = f"cannot write to stdout: {error.strerror}", ExitCode.FAILURE
        except KeyboardInterrupt:
            interruption = self._signals.build_error()
            problem, exit_code = str(interruption), interruption.exit_code
        if document.id is None:
            advice = "The server returned no id: find it in your Pagr documents"
        else:
            advice = f"Its id is {document.id}. {_describe_download(document_id)}"
        raise CommandError(
            f"the PDF was rendered but not saved ({problem}). Do not render it again. {advice}",
            exit_code,
            may_have_applied=True,
            document_id=document.id and document_id,
        )


def _build_render_error(error: PagrError) -> CommandError:
    if isinstance(error, UncertainRenderError):
        # Its own message advises `settle`, but the journal was temporary.
        candidates = [str(candidate) for candidate in error.candidates]
        message = f"the response was lost. {_IN_DOUBT_ADVICE}"
        if candidates:
            message += f". It may be {' or '.join(candidates[:5])}. "
            message += _describe_download(candidates[0])
        details = CommandError.from_pagr_error(error, candidates=candidates).details
        return CommandError(message, ExitCode.FAILURE, **details)
    advice = _IN_DOUBT_ADVICE if error.may_have_applied else "Nothing was charged"
    return CommandError.from_pagr_error(error, advice)


def _get_inline_pdf(document: RenderedDocument) -> bytes | None:
    try:
        return document.to_bytes()
    except PagrError:  # It is missing or corrupt, and the stored file is free to download.
        return None


def _describe_download(document_id: str) -> str:
    call = f"pagr.PagrApiClient().save_document('{document_id}', '.')"
    return f'Download it for free with: python -c "import pagr; {call}"'
