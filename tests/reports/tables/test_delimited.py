from decimal import Decimal

import pytest

from pressrun.errors import InvalidInput
from pressrun.reports.tables.reader import read_table
from pressrun.reports.tables.spec import TableSpec

COLUMNS = {"account": "text", "amount": "decimal"}
CLEAN = [{"account": "007", "amount": Decimal("1.5")}, {"account": "008", "amount": None}]


def read(content, **keys):
    content = content.encode() if isinstance(content, str) else content
    return read_table(content, "data.csv", TableSpec(COLUMNS, **keys), None)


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


def test_a_header_alone_gives_no_rows():
    assert read("account,amount\n") == {"rows": []}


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
        ("account,amount\na,1\n,\nAll in euros,\n", "row 4: .* looks like a note"),
        ("account,amount\n".encode("utf-16-le"), "not text in .* name its encoding"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old XLS workbook or has a password"),
    ],
)
def test_a_wrong_file_is_refused(content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)
