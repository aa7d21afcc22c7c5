from decimal import Decimal

import pytest

from pressrun.errors import InvalidInput
from pressrun.reports.tables.reader import read_table
from pressrun.reports.tables.spec import TableSpec

COLUMNS = {"account": "text", "amount": "decimal"}
CLEAN = [{"account": "007", "amount": Decimal("1.5")}, {"account": "008", "amount": None}]


def read(content, **keys):
    content = content.encode() if isinstance(content, str) else content
    return read_table(content, "data.csv", TableSpec(COLUMNS, **keys), None).as_data()


@pytest.mark.parametrize(
    "text",
    [
        "account,amount\r007,1.5\r008,\r",
        "account|amount\n007|1.5\n008|",
        "sep=:\naccount:amount\n007:1.5\n008:\n",
        '"Q3" report, by account; draft\n\nAMOUNT ;note; Account\n1,5;x;007\n;;\n;y;008\n',
        'account, amount\n007, "1.5"\n008, \n',
        "account,amount\n007,1.5,\n008,,\n",
        "account,amount,\n007,1.5\n008,\n",
        "account,amount\n007,1.5\naccount,amount\n008,\n",
        "account,amount,memo,cheque\n007,1.5,x,\n008,\n",
        '"account"\t,"amount"\n"007"\t,"1.5"\t\n"008" ,""\t',
        'account;amount\r\n\t"007";\t"1.5"  \r\n\t008;\r\n',
        'account\tamount\n"007" \t"1.5"\n"008"\t\n',
        'account,amount\n="007",1.5\n\'008,\n\x1a',
    ],
)
def test_layouts_give_the_clean_result(text):
    assert read(text) == {"rows": CLEAN}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["é", "Müller", "José €5", "ÉÉÉ À€ß", "€€€€ ™™ ‰†‡", "ÿþ×÷¤", "coding: x"])
def test_short_files_are_decoded_rightly(name, encoding):
    assert read(f"account,amount\n{name},1\n".encode(encoding))["rows"][0]["account"] == name


@pytest.mark.parametrize("encoding", ["windows-1250", "utf-16-le", "UTF-8"])
def test_a_stated_encoding_is_used(encoding):
    content = "account,amount\nŁódź,1\n".encode(encoding)
    assert read(content, encoding=encoding)["rows"][0]["account"] == "Łódź"


def test_groups_come_in_order_of_first_appearance():
    groups = read("account,amount\nb,1\na,2\nb,3\n", group_by="account")["groups"]
    assert groups == [
        {"key": "b", "rows": [{"account": "b", "amount": 1}, {"account": "b", "amount": 3}]},
        {"key": "a", "rows": [{"account": "a", "amount": 2}]},
    ]


def test_padding_inside_quotes_is_kept():
    assert read('account,amount\n"a ""b""\t,c"\t,1\n')["rows"][0]["account"] == 'a "b"\t,c'


@pytest.mark.parametrize(
    "text",
    [
        "007,x,1.5\n008,y,\n",
        "007;x, y;1,5\n008;y, z;\n",
        "007\tx\t1.5\t\n008\ty\t\t\n",
        "Amount,Account\n1.5,007\n,008\n",
    ],
)
def test_header_names_the_columns_of_a_file_that_has_none(text):
    assert read(text, header=["Account", "", "amount"]) == {"rows": CLEAN}


def test_header_must_account_for_every_cell():
    with pytest.raises(InvalidInput, match=r'row 1: "007,1,50" has 3 cells where 2 .* add "" for it'):
        read("007,1,50\n008,2,50\n", header=["account", "amount"])


@pytest.mark.parametrize(
    ("locale", "encoding", "name"),
    [("pl-PL", "windows-1250", "Opłata"), ("ru", "windows-1251", "Иван"), ("ja-JP", "cp932", "山田")],
)
def test_a_locale_with_its_own_code_page_needs_unicode_or_an_encoding(locale, encoding, name):
    text, expected = f"account,amount\n{name},1\n", {"rows": [{"account": name, "amount": 1}]}
    with pytest.raises(InvalidInput, match=f'encoding = "{encoding}"'):
        read(text.encode(encoding), locale=locale)
    with pytest.raises(InvalidInput, match=f'encoding = "{encoding}"'):
        read_table(text.encode(encoding), "data.csv", TableSpec(COLUMNS), locale)
    assert read(text.encode(encoding), locale=locale, encoding=encoding) == expected
    for unicode in ("utf-8", "utf-8-sig", "utf-16"):
        assert read(text.encode(unicode), locale=locale) == expected
        assert read(text.encode(unicode), encoding=encoding) == expected


def test_twenty_bad_cells_are_named_at_once_in_the_order_of_the_file():
    with pytest.raises(InvalidInput) as refusal:
        read("account,amount\na,1.234\nb,2.345\n#N/A,x\nc\n" + "d,x\n" * 20)
    lines = str(refusal.value).splitlines()
    assert [line.partition(": ")[0].removeprefix("data.csv, ") for line in lines[:5]] == [
        'row 2, column "amount"',
        'row 4, column "account"',
        'row 4, column "amount"',
        "row 5",
        'row 6, column "amount"',
    ]
    assert lines[20:] == ["data.csv has 4 more after these."]


@pytest.mark.parametrize(
    "text",
    [
        "name,pin\na,4711x\n",
        "name,pin\na,4711,b\n",
        'name,pin\n"a,4711\n',
        "a,4711\n",
        "name,pin\na,1\n\nHer pin is 4711\n",
    ],
)
def test_no_message_quotes_a_secret_column(text):
    spec = TableSpec({"name": "text", "pin": "integer"})
    try:
        table = read_table(text.encode(), "data.csv", spec, None, frozenset({"pin"}))
        table.as_data()
        (message,) = table.warnings
    except InvalidInput as refusal:
        message = str(refusal)
    assert "row " in message
    assert "4711" not in message


def test_the_good_rows_are_read_beside_the_bad_ones():
    table = read_table(b"account,amount\na,x\nb,2\nc,x\n", "data.csv", TableSpec(COLUMNS), None)
    assert [(cell.row, cell.column) for cell in table.bad_cells] == [(2, "amount"), (4, "amount")]
    assert table.rows[table.row_numbers.index(3)] == {"account": "b", "amount": 2}


@pytest.mark.parametrize(
    ("text", "keys", "warning"),
    [
        ("account,amount\n", {}, "data.csv has a header and no rows."),
        (
            "account,amount\na,1\n,2\n,4\n",
            {"group_by": "account"},
            'rows 3, 4: the column "account" is empty',
        ),
        ("account,amount,memo\na,1.50,x\nb,12", {}, 'middle of row 3, so "12" may be cut short'),
        ("account,amount\nŁ,1\n", {"encoding": "windows-1250"}, "was read as UTF-8"),
    ],
)
def test_what_is_odd_but_readable_gives_a_warning(text, keys, warning):
    (given,) = read_table(text.encode(), "data.csv", TableSpec(COLUMNS, **keys), None).warnings
    assert warning in given


def test_a_customer_called_total_is_data():
    assert read("account,amount\nShell,1\nTotal,2\n")["rows"][1] == {"account": "Total", "amount": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "data.csv is empty"),
        ("Title\nAccount,Sum\n", 'no column "amount". The headers found in row 2 are "Account", "Sum"'),
        ("account,amount,Amount\n", '"amount" more than once.*"account", "amount", "Amount"'),
        ("account,amount\n1,2\n3\n", 'row 3: "3" ends before the column "amount"'),
        ("account,amount\n1,2\n3,1,234.50\n", "row 3: .* has 3 cells where 2 are expected. Put quotes"),
        ("account,amount,note\n1,2,\n3,1,234.50,\n", "row 3: .* has 4 cells where 3"),
        ('account,amount\n1,2\n3,"4\n5,6\n', 'row 3, column "amount": .* quote that is not closed'),
        ('account,amount\n"1,2\n"3",4\n', 'row 2, column "account": .* quote that is not closed'),
        ('sep=,\nTitle\n\naccount,amount\n"a\nb",1\n\nc,x\n', 'data.csv, row 6, column "amount": "x"'),
        ("account,amount\na,1\nb,2\nTotal,3\n", 'row 4, column "amount": "3" is the total'),
        ("007,1.5\n008,2\n", r'no header row, .* header = \["account", "amount"]'),
        ("account,amount,note\na,1.50\nb,1,234.50\n", 'row 3, column "amount": "1,234.50" may be one number'),
        ("account,amount\na,Pending\n", r'"Pending" is not a number.* empty = \["Pending"]'),
        ("account,amount\n".encode("utf-16-le"), "not text in .* name its encoding"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old XLS workbook or has a password"),
    ],
)
def test_a_wrong_file_is_refused(content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)
