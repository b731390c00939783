import csv
import io
import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
import xlsxwriter

from pagr.testing import INVOICE_ID

SAMPLE = {
    "Number": "A-1",
    "DueDate": "2027-01-31",
    "SentAt": "2027-01-31T09:00:00Z",
    "Paid": False,
    "Customer": {"Name": "A", "Id": 1, "Note": None},
    "Lines": [{"Text": "x"}, {"Text": "y", "Amount": 100}],
    "Tags": ["a"],
    "Total": 100,
}
CSV = """\
Number,DueDate,Customer.Name,Lines[].Text,Lines[].Amount
007,2027-01-31,Café,"Work, January",1140.50
8,2027-02-13,B,Refund,-300
007,2027-01-31,Café,Travel,0.3
"""
DOCUMENTS = [
    {
        "Number": "007",
        "DueDate": "2027-01-31",
        "Customer": {"Name": "Café"},
        "Lines": [
            {"Text": "Work, January", "Amount": Decimal("1140.5")},
            {"Text": "Travel", "Amount": Decimal("0.3")},
        ],
    },
    {
        "Number": "8",
        "DueDate": "2027-02-13",
        "Customer": {"Name": "B"},
        "Lines": [{"Text": "Refund", "Amount": -300}],
    },
]
ROWS = list(csv.reader(io.StringIO(CSV)))


@pytest.fixture
def run_file(invoke, sandbox):
    """Runs `pagr run` on a template whose sample data is `SAMPLE`."""
    template_id = sandbox.add_template(name_pattern="x{{IdempotencyToken}}", sample_data=SAMPLE)

    def run_command(path, *options):
        return invoke("run", template_id, path, "--key=Number", "--journal=journal.db", *options)

    return run_command


@pytest.fixture
def read_documents(run_file, sandbox):
    """Returns the documents that a dry run sends for validation."""

    def read_validated_documents(path, *options):
        result = run_file(path, "--dry-run", *options)
        assert result.exit_code == 0, result
        request = [request for request in sandbox.ledger.requests if request.method == "POST"][-1]
        documents = json.loads(request.body, parse_float=Decimal)["documents"]
        for document in documents:
            del document["IdempotencyToken"]
        return documents

    return read_validated_documents


@pytest.fixture
def read_error(run_file, sandbox):
    """Returns the message of a run that must fail before it sends any data."""

    def read_message(path, *options):
        message = run_file(path, *options).usage_error
        assert sandbox.ledger.count("POST") == 0
        return message

    return read_message


def write_csv(content, path="rows.csv"):
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_column(header, cells):
    rows = "".join(f"{number};{cell}\n" for number, cell in enumerate(cells))
    return write_csv(f"Number;{header}\n{rows}")


def write_xlsx(rows, edit=None):
    """A cell is a value or (value, number format). `edit(workbook, worksheet)` runs last."""
    with xlsxwriter.Workbook("rows.xlsx", {"default_date_format": "dd/mm/yyyy"}) as workbook:
        worksheet = workbook.add_worksheet("Data")
        for row_index, row in enumerate(rows):
            for column_index, cell in enumerate(row):
                value, code = cell if isinstance(cell, tuple) else (cell, None)
                cell_format = code and workbook.add_format({"num_format": code})
                worksheet.write(row_index, column_index, value, cell_format)
        if edit:
            edit(workbook, worksheet)
    return "rows.xlsx"


def test_run_charges_once_for_the_same_rows_as_csv_xlsx_and_json(run_file, sandbox):
    assert run_file(write_csv(CSV)).exit_code == 0
    workbook_rows = [
        ROWS[0],
        [(7, "000"), date(2027, 1, 31), "Café", "Work, January", (1140.5, '#,##0.00 "€"')],
        [(8, "0.00"), (46431, "mm/dd/yy"), "B", "Refund", "-300,00"],
        ["007", "31.01.2027", "Café", "Travel", 2.3 - 2],
    ]
    assert run_file(write_xlsx(workbook_rows)).exit_code == 0
    Path("rows.json").write_text(json.dumps(DOCUMENTS, default=float))
    assert run_file("rows.json").exit_code == 0
    assert len(sandbox.ledger.charges) == 2
    charged = {charge.data["Number"]: charge.data["Lines"] for charge in sandbox.ledger.charges}
    assert [str(line["Amount"]) for line in charged["007"]] == ["1140.5", "0.3"]


def test_run_renders_the_example_file_in_its_languages(invoke, sandbox):
    path = Path(__file__).parents[2] / "examples/invoices.csv"
    options = ["--key", "number", "--language-field", "language", "--journal", "journal.db"]
    assert invoke("run", INVOICE_ID, path, *options).exit_code == 0
    assert {d.language for d in sandbox.client().iter_documents()} == {"en", "fr", "de"}


EUROPEAN = CSV.replace(",", ";").replace("; Jan", ", Jan").replace("1140.50", "1.140,50")
CSV_VARIANTS = {
    "byte order mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "semicolons": "sep=;\n" + EUROPEAN.replace("0.3", "0,30"),
    "tabs": EUROPEAN.replace(";", "\t").replace('"', ""),
    "title": 'Invoices, 5" labels\nNumber,3\n\n' + CSV,
    "empty rows": CSV.replace("\n8", "\n\n ,,,,\n \n8") + ",,,,\n",
    "empty column": CSV.replace("\n", ",\n"),
    "header spelling": CSV.replace("Number,DueDate", " number ,due_date").replace("s[].T", "s.t"),
    "decomposed accents": CSV.replace("é", "e\u0301", 1),
    "values only in the first row": CSV.replace("2027-01-31,Café,Travel", ",,Travel"),
    "text formula": CSV.replace("007", '="007"'),
}


@pytest.mark.parametrize("name", CSV_VARIANTS)
def test_run_reads_a_csv_variant_like_the_clean_file(read_documents, name):
    assert read_documents(write_csv(CSV_VARIANTS[name], "rows.CSV")) == DOCUMENTS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_run_needs_the_encoding_of_a_file_that_is_not_utf8(read_documents, read_error, encoding):
    path = write_csv(CSV.encode(encoding))
    assert "--encoding" in read_error(path)
    assert read_documents(path, "--encoding", encoding) == DOCUMENTS


@pytest.mark.parametrize("prefix", ["", "\ufeff"])
def test_run_rejects_another_encoding_for_a_utf8_file(read_error, prefix):
    assert "is UTF-8 text" in read_error(write_csv(prefix + CSV), "--encoding", "cp1252")


def test_run_accepts_any_ascii_compatible_encoding_for_an_ascii_file(read_documents):
    assert read_documents(write_csv("Number\n1"), "--encoding", "cp1252") == [{"Number": "1"}]


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        (
            "Total",
            [],
            {
                **dict.fromkeys(["1140,50", "1,140.5", "1.140,50", "1\xa0140,5"], "1140.5"),
                **dict.fromkeys(["1'140.50", "$1,140.50", "1.140,50 €", "1.1405e3"], "1140.5"),
                **dict.fromkeys(["-5", "−5", "(5.00)", "5,00-", "-$5", "($5)", "$-5"], "-5"),
                **dict.fromkeys(["1.234.567", "1,234,567.0", "12,34,567"], "1234567"),
                **dict.fromkeys(["0,125", ".125", "+0.1250", "125e-3"], "0.125"),
                "1234,567": "1234.567",
                "-0.0": "0",
                "12345678901234567890123456789.01": "12345678901234567890123456789.01",
            },
        ),
        ("Total", ["--decimal-mark", ","], {"1.234": "1234", "1,234": "1.234"}),
        ("Total", ["--decimal-mark", "."], {"1.234": "1.234", "1,234": "1234"}),
        (
            "DueDate",
            [],
            {
                **dict.fromkeys(["31/01/2027", "1/31/2027", "2027/1/31"], "2027-01-31"),
                "2027-01-31 00:00:00": "2027-01-31",
                "2.2.2027": "2027-02-02",
            },
        ),
        ("DueDate", ["--date-order", "dmy"], {"01/02/2027": "2027-02-01"}),
        ("DueDate", ["--date-order", "mdy"], {"01/02/2027": "2027-01-02"}),
        (
            "SentAt",
            [],
            {
                "2027-01-31 24:00": "2027-02-01T00:00:00",
                "31.01.2027 9:05": "2027-01-31T09:05:00",
                "2027-01-31T09:05:00Z": "2027-01-31T09:05:00+00:00",
            },
        ),
        (
            "Paid",
            [],
            {"TRUE": "True", "no": "False", "WAHR": "True", "FAUX": "False", "0": "False"},
        ),
        ("Other", [], {"007": "007", "1,50": "1,50", '""""""': "", '"a\r\nb"': "a\nb"}),
    ],
)
def test_run_parses_a_cell_as_the_type_of_the_sample(read_documents, header, options, expected):
    documents = read_documents(write_column(header, expected), *options)
    assert [str(document[header]) for document in documents] == list(expected.values())


def test_run_builds_lists_and_omits_empty_cells(read_documents):
    path = write_csv(
        "Number,Customer.Id,Paid,Tags,Lines.Amount,Extra[].A,Inv. no.\n"
        "1,05,yes,a,,,7\n1,5,,b,2,x,\n2,,,c,,,\n"
    )
    first, second = read_documents(path)
    assert first == {
        "Number": "1",
        "Customer": {"Id": 5},
        "Paid": True,
        "Tags": ["a", "b"],
        "Lines": [{"Amount": 2}],
        "Extra": [{"A": "x"}],
        "Inv. no.": "7",
    }
    assert second == {"Number": "2", "Tags": ["c"], "Lines": [], "Extra": []}


def test_run_groups_rows_by_a_compound_key(read_documents):
    path = write_csv("Number,Tenant,Tags\n1,a,x\n1,b,y\n1,a,z\n")
    assert [d["Tags"] for d in read_documents(path, "--key", "tenant")] == [["x", "z"], ["y"]]


def test_run_lists_the_columns_that_the_sample_lacks(run_file):
    path = write_csv("Number,customer.Nmae,Customer.Note,Total\n1,a,b,2\n")
    expected = "sent as text: Customer.Nmae, Customer.Note\n"
    assert expected in run_file(path, "--dry-run").stdout
    assert expected in run_file(path).stderr


@pytest.mark.parametrize(
    ("header", "cells", "options", "expected"),
    [
        ("Total", ["1.234", "-1,234", "€1,234"], [], "Pass --decimal-mark"),
        ("Total", ["1.300.50", "12,34,5", "5%", "NaN", "5 kg", "--5", "-", "e5"], [], "a number"),
        ("Total", ["1.5", "1,234.5"], ["--decimal-mark", ","], "Write it like 1234,50"),
        ("Total", ["9" * 5000], [], "at most 100 characters"),
        ("Total", ["1.23457E+11"], [], "scientific notation"),
        ("Customer.Name", ["1,23457E+11"], [], "scientific notation"),
        ("Customer.Name", ["#N/A", "#REF!"], [], "spreadsheet error"),
        ("DueDate", ["01/02/2027", "1.2.2027"], [], "Pass --date-order"),
        ("DueDate", ["31/01/27"], [], "four digits"),
        ("DueDate", ["46418", "31 Jan 2027"], [], "like 2027-01-31"),
        ("DueDate", ["2027-02-30", "13/13/2027"], [], "not a valid date"),
        ("DueDate", ["01/31/2027"], ["--date-order", "dmy"], "with --date-order dmy"),
        ("DueDate", ["2027-01-31 23:00"], [], "time of day"),
        ("Paid", ["maybe"], [], "true or false"),
    ],
)
def test_run_names_an_invalid_cell(read_error, header, cells, options, expected):
    for cell in cells:
        message = read_error(write_column(header, ["", cell]), *options)
        assert f"rows.csv, cell B3 ({header}): " in message
        assert expected in message


INVALID_CSV = {
    "cell C5 (Customer.Name): it differs from an earlier row": CSV + "8,,C,x,1",
    "cell B3 (Total): it differs": "Number,Total\n1,5\n1,6",
    "cell A5 (Number): the key is empty": CSV + ",,Total,,840.8",
    "cell A5 (Number): this row looks like a total": CSV + "007 Total,,,,1140.8",
    "cell E5 (Lines[].Amount): it is the sum of its column": CSV + "Yhteensä,,,,840.8",
    "cell A4 (Number): this row looks like a total": "Number,Total\n1,0.33\n2,0.33\nTotal,0.67",
    "cell B4 (Hours): it is the sum of its column": "Number,Hours\n1,2\n2,3.5\nYhteensä,5.5",
    "cell C5 (Total): it is the sum of its column": (
        "Number,Tags,Total\n1,a,5\n1,b,5\n2,a,7\nYhteensä,,12"
    ),
    "cell A5 (Number): this row has only a key": CSV + "Exported 2027-01-31,,,,",
    "cell A2 (Number): the key looks like a formatted number": "Number\n1001.0",
    "cell A3 (Number): the key looks like a formatted number": 'Number\n2027.001\n"1,001"',
    "row 5: it repeats the header": CSV + CSV,
    "row 1: this row looks like data": "9,2027-01-31,C,x,1\n" + CSV,
    "row 5: it has 6 cell(s), but the header has 5": CSV + "9,2027-01-31,C,x,1,50",
    "row 5: it has 3 cell(s)": CSV + "9,2027-01-31,C",
    "row 5: invalid CSV": CSV + '9,2027-01-31,"C,x,1\n10,2027-01-31,D,x,1\n',
    "row 3: its key differs from that of row 2 only in letter case": (
        "Number\nabcdef00-0000-4000-8000-000000000001\nABCDEF00-0000-4000-8000-000000000001"
    ),
    "cell B2: it has a value, but its column has no header": "Number,,Total\n1,2,3",
    "the header in B1 also sets Total": "Number,Total,total\n1,2,3",
    "the header in B1 also sets x": "Number,X,x\n1,2,3",
    "the header in B1 also sets X": "Number,X[].A,X.B\n1,2,3",
    "such as Customer.Name": "Number,Customer\n1,A",
    "Total is not an object": "Number,Total.Net\n1,2",
    "Total is not a list": "Number,Total[]\n1,2",
    "a list inside a list": "Number,Lines[].Parts[].A\n1,2",
    "must be a field path": "Number,Lines[0].Text\n1,2",
    "a column for --key 'Number'": "No,Total\n1,2",
    "no rows below this header": "Number,Total\n,\n",
    "rows.csv is empty": "\ufeff\n",
}


@pytest.mark.parametrize("expected", INVALID_CSV)
def test_run_rejects_an_invalid_csv_file(read_error, expected):
    assert expected in read_error(write_csv(INVALID_CSV[expected]))


def test_run_accepts_a_key_that_only_contains_a_total_label(read_documents):
    documents = read_documents(write_csv("Number,Total\nTotal Energy,1\nAcme,2"))
    assert [document["Number"] for document in documents] == ["Total Energy", "Acme"]


def test_run_rejects_a_key_inside_a_list(read_error):
    assert "a field of a list" in read_error(write_csv(CSV), "--key", "Lines.Text")


def test_run_rejects_a_fractional_key(read_error):
    path = write_csv("Number,Total\n1,2.5")
    assert "a key must be text or an integer" in read_error(path, "--key", "Total")


@pytest.mark.parametrize(
    ("limit", "path", "expected"),
    [
        ("csv_file.MAX_FILE_BYTES", "rows.csv", "rows.csv is larger than"),
        ("xlsx_file.MAX_UNZIPPED_BYTES", "rows.xlsx", "when unzipped"),
        ("xlsx_file.MAX_CELL_COUNT", "rows.xlsx", "extends to cell E4"),
    ],
)
def test_run_rejects_a_file_past_a_limit(read_error, monkeypatch, limit, path, expected):
    write_csv(CSV)
    write_xlsx(ROWS)
    monkeypatch.setattr(f"pagr._cli.spreadsheet.{limit}", 19)
    assert expected in read_error(path)


def test_run_rejects_a_distant_cell_before_it_loads_the_sheet(read_error):
    """calamine's own limit would give another message, and a nearer cell would take gigabytes."""
    path = write_xlsx(ROWS, lambda workbook, worksheet: worksheet.write("XFD1048576", "x"))
    assert "extends to cell XFD1048576" in read_error(path)


def test_run_ignores_a_distant_cell_that_has_only_a_format(read_documents):
    def format_last_cell(workbook, worksheet):
        worksheet.write_blank("XFD9999", None, workbook.add_format({"bold": True}))

    assert read_documents(write_xlsx(ROWS, format_last_cell)) == DOCUMENTS


def test_run_rejects_a_duration_that_overflows(read_error):
    assert "as a workbook" in read_error(write_xlsx([["Number", "A"], ["1", (1e14, "[h]:mm")]]))


@pytest.mark.parametrize(
    ("path", "expected"),
    [("rows.xlsx", "as a workbook"), ("rows.ods", "save it as .xlsx"), ("no.csv", "No such file")],
)
def test_run_rejects_an_unreadable_file(read_error, path, expected):
    write_csv(CSV, "rows.xlsx")
    assert expected in read_error(path)


def test_run_reads_a_workbook_with_a_title_merged_cells_and_formulas(read_documents):
    def edit_workbook(workbook, worksheet):
        worksheet.merge_range("B1:F1", "Invoices")
        worksheet.merge_range("B4:B5", "007")
        worksheet.merge_range("D4:D5", "Café")
        worksheet.write_formula("F4", "=1000+140.5", None, 1140.5)
        worksheet.set_row(6, options={"hidden": True})
        workbook.add_worksheet("Notes").write("A1", "Checked")
        archive = workbook.add_worksheet("Last month")
        archive.write_row("A1", ROWS[0])
        archive.hide()

    header, first, second, third = ([None, *row] for row in ROWS)
    rows = [[], [], header, first, [None, None, None, None, *third[4:]], second]
    assert read_documents(write_xlsx(rows, edit_workbook)) == DOCUMENTS


def test_run_converts_the_typed_cells_of_a_workbook(read_documents):
    header = ["Number", "Paid", "SentAt", "Customer.Name", "A", "B", "C"]
    row = [1.0, True, datetime(2027, 1, 31, 9, 5), False, 1.5, date(2027, 1, 31), (7, "000")]
    (document,) = read_documents(write_xlsx([header, row]))
    assert document == {
        "Number": "1",
        "Paid": True,
        "SentAt": "2027-01-31T09:05:00",
        "Customer": {"Name": "FALSE"},
        "A": "1.5",
        "B": "2027-01-31",
        "C": "007",
    }


def test_run_needs_the_sheet_if_several_have_rows(read_documents, read_error):
    def add_sheet(workbook, worksheet):
        workbook.add_worksheet("February").write_column("A1", ["Number", "9"])

    path = write_xlsx(ROWS, add_sheet)
    assert "'Data', 'February'. Pass --sheet" in read_error(path)
    assert "Its sheets are 'Data', 'February'" in read_error(path, "--sheet", "March")
    assert read_documents(path, "--sheet", "february") == [{"Number": "9"}]


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("Total", (0.25, "0%"), "a percentage is ambiguous"),
        ("Total", (0.25, 9), "a percentage is ambiguous"),
        ("Total", date(2027, 2, 1), "the cell is a date"),
        ("Total", True, "the field is a number"),
        ("Total", "=1+1", "no calculated value"),
        ("DueDate", 46418, "like 2027-01-31"),
        ("Customer.Name", date(2027, 1, 1), "the field is text"),
        ("Customer.Name", 1.1, "the field is text"),
        ("Customer.Name", (7, '"INV-"0000'), "the field is text"),
        ("Customer.Name", 1234567890123456789, "only 15 digits"),
        ("Other", (timedelta(hours=30), "[h]:mm"), "a duration"),
    ],
)
def test_run_names_an_invalid_cell_of_a_workbook(read_error, header, cell, expected):
    message = read_error(write_xlsx([["Number", header], ["1", cell]]))
    assert f"rows.xlsx, sheet 'Data', cell B2 ({header}): " in message
    assert expected in message


def test_run_rejects_a_date_cell_as_a_key_that_the_sample_lacks(read_error):
    path = write_xlsx([["Number", "Period"], ["1", (date(2027, 1, 1), "yyyy-mm")]])
    assert "cell B2 (Period): the field is text" in read_error(path, "--key", "Period")


INVALID_WORKSHEETS = {
    "row 3: this row is hidden": lambda sheet: sheet.set_row(2, options={"hidden": True}),
    "cell E3 (Lines[].Amount): it is merged, but": lambda sheet: sheet.merge_range("E2:E3", 5),
    "cell C2 (Customer.Name): it is merged across": lambda sheet: sheet.merge_range("C2:D2", "x"),
    "cell E4 (Lines[].Amount): its formula has no": lambda s: s.write_formula("E4", "=1", None, ""),
    "cell D2 (Lines[].Text): its formula": lambda s: s.write_formula("D2", "=X", None, "#N/A"),
}


@pytest.mark.parametrize("expected", INVALID_WORKSHEETS)
def test_run_rejects_an_invalid_worksheet(read_error, expected):
    path = write_xlsx(ROWS, lambda workbook, worksheet: INVALID_WORKSHEETS[expected](worksheet))
    assert expected in read_error(path)
