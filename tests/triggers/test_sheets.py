"""Files as people save them give the inputs of a clean one, or a message with row and column."""

import csv
import io
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from agentrun_web.refusals import Invalid
from agentrun_web.triggers.rows import Reading, Rows
from tests.support.invoices import INVOICE

CLEAN = (
    "supplier,number,amount,due,urgent\nMüller,007,1234.5,2026-01-31,true\nB Ltd,8,-2,2026-02-01,\n"
)
INPUTS = [
    {"supplier": "Müller", "number": "007", "amount": 1234.5, "due": "2026-01-31", "urgent": True},
    {"supplier": "B Ltd", "number": "8", "amount": -2, "due": "2026-02-01"},
]
HEADING = "supplier,number,amount,due,urgent\n"


def inputs(content, schema=INVOICE, **reading):
    rows = Rows(
        content.encode() if isinstance(content, str) else content, schema, Reading(**reading)
    )
    rows.require_columns()
    return [rows.input_of(number) for number in rows.table.rows]


def refusal(content, schema=INVOICE, **reading):
    with pytest.raises(Invalid) as refused:
        inputs(content, schema, **reading)
    return refused.value.issues[0]


def workbook(*sheets, change=lambda sheet: None):
    book = Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    change(sheet)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SAVED = {
    "clean": CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "German": "Supplier;Number;Amount;Due;Urgent\n"
    "Müller;007;1.234,50 €;31.01.2026;WAHR\nB Ltd;8;-2,00 €;01.02.2026;\n",
    "American": HEADING + 'Müller,="007","$1,234.50",1/31/2026,Yes\nB Ltd,8,(2.00),2/1/2026,\n',
    "British": HEADING + "Müller,007,1 234.5,31/01/2026,y\nB Ltd,8,−2,1 Feb 2026,\n",
    "titled": "Invoices, January\nSupplier:,all\n,,,,\n\n" + CLEAN.replace("\nB", "\n,,,,\nB"),
    "spaced": CLEAN.replace(",", " , ").replace("supplier", " SUPPLIER"),
    "headed by titles": CLEAN.replace("number", "Invoice  Number"),
    "padded": CLEAN.replace("\n", ",,\n") + ",,,,,,\n",
    "two pages": CLEAN.replace("\nB", f"\n{HEADING}B"),
    "with a column more": "".join(f"note,{line}\n" for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_saved_another_way_gives_the_same_inputs(way):
    assert inputs(SAVED[way]) == INPUTS


@pytest.mark.parametrize(
    ("rows", "row", "column", "cause"),
    [
        ("A,1,5\nA,2,ten", 3, "amount", '"ten" is not a number'),
        ("\n\nA,,5", 4, "number", "needed"),
        ('A,1,"1,234"', 2, "amount", "could be 1.234 or 1234"),
        ("A,1,$5\nA,2,€5", 3, "amount", "other rows are in $"),
        ("A,1,5%", 2, "amount", "not a number"),
        ("A,1,5,01/02/2026", 2, "due", "day or the month"),
        ("A,1,5,2026-02-30", 2, "due", "not a date"),
        ("A,1,5,,perhaps", 2, "urgent", "not yes or no"),
        ("A,1.23457E+11,5", 2, "number", "shortened"),
        ("A, Ltd,1,5,2026-01-01,no", 2, "F", "more cells"),
        ("B,1,5,,\nA, Ltd,1,5,,", 3, "F", "more cells"),
        ("Total,1,5\nA,1,5\nTotal,,10", 4, "supplier", "total"),
        ('A,1,5\n"B,2,5\nC,3,5', 3, None, "quotation mark"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_by_row_and_column(rows, row, column, cause):
    problem = refusal(HEADING + rows)
    assert (problem["row"], problem["column"]) == (row, column)
    assert problem["message"].startswith(f"Row {row}") and cause in problem["message"]


def test_a_doubt_is_settled_by_other_cells_or_by_an_option():
    doubtful = "supplier;number;amount;due\nA;1;1.234;01/02/2026\n"
    assert refusal(doubtful)["column"] == "amount"
    for settled in (
        inputs(doubtful + "A;2;0,5;13/02/2026\n"),
        inputs(doubtful, decimal="comma", dates="day"),
    ):
        assert (settled[0]["amount"], settled[0]["due"]) == (1234, "2026-02-01")
    assert inputs(HEADING + "A,1,1.234")[0]["amount"] == 1.234


def test_another_encoding_is_never_guessed():
    problem = refusal(CLEAN.encode("cp1252"))
    assert (problem["row"], problem["column"]) == (2, "supplier")
    assert inputs(CLEAN.encode("cp1252"), encoding="cp1252") == INPUTS


def test_columns_must_be_there_once_and_can_be_chosen():
    assert 'Did you mean "amuont"' in refusal("supplier,number,amuont\nA,1,5")["message"]
    assert "C and D" in refusal("supplier,number,amount,amount\nA,1,5,6")["message"]
    chosen = {"supplier": "Lieferant", "number": 1, "amount": "betrag"}
    assert inputs("Lieferant;Nr;Betrag\nA;01;5,5", columns=chosen) == [
        {"supplier": "A", "number": "01", "amount": 5.5}
    ]


def test_a_single_column_is_not_split_at_its_commas():
    schema = {"properties": {"request": {"type": "string"}}}
    assert inputs("Request\nHello, world\nPlain", schema)[0] == {"request": "Hello, world"}


def test_nested_fields_lists_choices_and_defaults_follow_the_schema():
    schema = {
        "properties": {
            "to": {"$ref": "#/definitions/Person"},
            "sizes": {"type": "array", "items": {"type": "integer"}},
            "kind": {"enum": ["credit_note", "bill"]},
            "currency": {"type": "string", "default": "EUR"},
            "note": {"type": ["string", "null"]},
        },
        "required": ["note"],
        "definitions": {"Person": {"type": "object", "properties": {"zip": {"type": "string"}}}},
    }
    assert inputs("To zip,sizes,kind\n01069,1; 2,Credit Note", schema) == [
        {"to": {"zip": "01069"}, "sizes": [1, 2], "kind": "credit_note"}
        | {"currency": "EUR", "note": None}
    ]


def test_a_workbook_is_read_as_it_is_shown_from_the_sheet_that_fits():
    rows = [
        ["Invoices"],
        [],
        [None, *HEADING.strip().split(",")],
        [None, "Müller", 7, 1234.5, datetime(2026, 1, 31), True],
        [None, "B Ltd", 8.0, -2, datetime(2026, 2, 1)],
    ]

    def show_zeros(sheet):
        sheet["C4"].number_format = "000"

    assert inputs(workbook([["Read me"], ["first"]], rows, change=show_zeros)) == INPUTS


@pytest.mark.parametrize(
    ("number", "cause"), [("#REF!", "the error"), ("=1+1", "never calculated"), (1e17, "shortened")]
)
def test_a_workbooks_cell_that_has_lost_its_value_is_refused(number, cause):
    problem = refusal(workbook([["supplier", "number", "amount"], ["A", number, 5]]))
    assert (problem["row"], problem["column"]) == (2, "number") and cause in problem["message"]


_WORDS = st.text("abé ,;\t|\"\n'0", min_size=1).map(lambda text: f"x{text}x")


@given(
    st.lists(st.tuples(_WORDS, st.integers(0, 999), st.integers(0, 10**9)), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.booleans(),
)
def test_any_rows_come_back_whatever_the_separator_and_decimal_mark(rows, separator, has_commas):
    marks = str.maketrans(".,", ",.") if has_commas else {}
    lines = [(name, f"{n:04}", f"{cents / 100:,.2f}".translate(marks)) for name, n, cents in rows]
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    writer.writerows([("supplier", "number", "amount"), *lines])
    assert inputs(text.getvalue()) == [
        {"supplier": name, "number": f"{n:04}", "amount": cents / 100} for name, n, cents in rows
    ]


@settings(max_examples=200)
@given(st.sampled_from([b"", HEADING.encode(), b"PK\x03\x04", b"\xff\xfe"]), st.binary(max_size=60))
def test_any_bytes_give_inputs_or_a_refusal(start, rest):
    try:
        assert all(one.keys() >= set(INVOICE["required"]) for one in inputs(start + rest))
    except Invalid as refused:
        assert refused.message.encode()
