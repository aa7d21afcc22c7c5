import re

import pytest

from pressrun.errors import ReportError
from tests.support.reports import one_section

EACH = 'each = "rows"'


def test_a_repeated_section_sees_its_item_and_not_the_list(rendered):
    data = {"bank": "B", "rows": ["x", "y"]}

    assert rendered("{{ data.bank }} {{ index }} {{ item }}", data, keys=EACH) == ["B 1 x", "B 2 y"]
    with pytest.raises(ReportError, match=r"cannot read data\.rows: use `item`"):
        rendered("{{ data.rows | length }}", data, keys=EACH)


def test_data_is_escaped_and_none_prints_as_nothing(rendered):
    assert rendered("{{ data.a }}{{ data.b }}", {"a": "<b>{{ 1 }}</b>", "b": None}) == ["<b>{{ 1 }}</b>"]


def test_joined_text_is_escaped_once(rendered):
    assert rendered("{{ data.a ~ ('<b>!</b>' | safe) }}", {"a": "<i>&"}) == ["<i>&!"]


def test_data_keys_win_over_methods(rendered):
    html = (
        "{{ data.items | sum }} {{ data.keys }} {% for k, v in data.sub.items() %}{{ k }}{{ v }}{% endfor %}"
    )

    assert rendered(html, {"items": [1, 2], "keys": "K", "sub": {"a": 1}}) == ["3 K a1"]


@pytest.mark.parametrize(
    "html",
    ["{{ data.items }}", "{% if data.items %}A{% endif %}", "{% for a in data['items'] %}{% endfor %}"],
)
def test_a_method_does_not_stand_in_for_a_missing_key(rendered, html):
    with pytest.raises(ReportError, match="the data has no key 'items'"):
        rendered(html)


def test_a_key_named_like_a_method_can_be_optional(rendered):
    assert rendered("{{ data.values is defined }} {{ data.items | default('none') }}") == ["False none"]


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("data.a + data.b", "0.3"),
        ("data.price", "19.90"),
        ("data.price * 0.19", "3.7810"),
        ("0.1 + 0.2", "0.3"),
        ("data.big", "12345678901234567890.12"),
        ("data.small", "0.0000001"),
        ("[data.a, data.b] | sum", "0.3"),
        ("data.a * (1 / 2)", "0.05"),
        ("7 / 10 >= 0.7", "True"),
        ("[1 / 2, 0.5, '0.1' | float, 2 ** -1] | sum", "1.6"),
        ("(10 / 0.25) ~ none ~ data.small", "400.0000001"),
        ("1250 | round(-2)", "1300"),
        ("2.665 | round(2)", "2.67"),
        ("(5 / 2) | round", "3"),
        ("1.005 | money('USD')", "$1.01"),
        ("[data.price] | tojson", "[19.90]"),
    ],
)
def test_decimals_are_exact(rendered, expression, text):
    data = b'{"a": 0.1, "b": 0.2, "price": 19.90, "big": 12345678901234567890.12, "small": 1e-7}'

    assert rendered(f"{{{{ {expression} }}}}", data) == [text]


@pytest.mark.parametrize(
    ("html", "message"),
    [
        ("\n\n{{ item.name }}", "(item 2): page.html, line 3: the data has no key 'name'"),
        ("{{ nothing }}", "(item 1): page.html, line 1: 'nothing' is undefined"),
        ("\n{% if %}", "(item 1): page.html, line 2: Expected an expression"),
        ("{% include 'part.html' %}", "(item 2): part.html, line 2: the data has no key 'name'"),
        ("\n{% include 'gone.html' %}", "(item 1): page.html, line 2: there is no template gone.html"),
        ("{{ item.name ~ '' }}", "(item 2): page.html, line 1: the data has no key 'name'"),
        ("{{ 1 / 0 }}", "(item 1): page.html, line 1: division by zero"),
        ("{{ item.name | number }}", "(item 1): page.html, line 1: expected a number, not 'A'"),
        ("{{ [item.name] }}", "(item 2): page.html, line 1: the data has no key 'name'"),
        ("{{ item.name | tojson }}", "(item 2): page.html, line 1: the data has no key 'name'"),
        ("{% include 'page.html' %}", "(item 1): page.html, line 1: it includes or calls itself without end"),
    ],
)
def test_an_error_names_the_section_item_template_and_line(rendered, html, message):
    with pytest.raises(ReportError, match=re.escape(f'section "Only" {message}')):
        rendered(html, {"rows": [{"name": "A"}, {}]}, keys=EACH, assets={"part.html": "\n{{ item.name }}"})


@pytest.mark.parametrize(
    "expression",
    [
        "''.__class__.__mro__",
        "data.__class__",
        "data['__class__']",
        "data.items.__self__",
        "lipsum.__globals__",
        "cycler.__init__.__globals__",
        "self._TemplateReference__context",
        "data | attr('__class__')",
        "'{0.__class__}'.format(data)",
        "('{0.__class__}' | attr('format'))(data)",
        "dict.mro()",
        "([1] | map('abs')).gi_frame",
    ],
)
def test_python_is_out_of_reach(rendered, expression):
    with pytest.raises(ReportError, match=r"unsafe|has no"):
        rendered(f"{{{{ {expression} }}}}")


@pytest.mark.parametrize(
    "change",
    ["data.seen.append(item)", "(data.seen | attr('append'))(item)", "dict.update(data, seen=[item])"],
)
def test_a_section_cannot_change_the_data_of_the_next(rendered, change):
    html = f"{{% do {change} %}}{{{{ data.seen | join }}}}"
    before = "{{ data.seen | join }}"

    assert rendered(before + html, {"seen": [], "rows": ["a", "b"]}, keys=EACH) == ["a", "b"]


def test_an_imported_template_keeps_nothing_between_sections_or_exports(rendered):
    parts = """{% set state = namespace(seen="") %}
        {% macro add(name) %}{% set state.seen = state.seen ~ name %}{{ state.seen }}{% endmacro %}"""
    html = "{% from 'parts.html' import add %}{{ add(item) }} {{ add('!') }}"

    for rows in (["a", "b"], ["c"]):
        texts = rendered(html, {"rows": rows}, keys=EACH, assets={"parts.html": parts})
        assert texts == [f"{row} {row}!" for row in rows]


def test_a_section_that_is_too_large_fails(rendered):
    with pytest.raises(ReportError, match=r"more than 1000 characters \(PRESSRUN_MAX_SECTION_SIZE\)"):
        rendered("{% for _ in range(999) %}text{% endfor %}", section_bytes=1000)


@pytest.mark.parametrize(
    "html",
    ["{% for _ in range(99999) %}{% for _ in range(99999) %}{% endfor %}{% endfor %}", "{{ 9 ** (9 ** 9) }}"],
)
def test_an_endless_template_is_stopped(rendered, html):
    with pytest.raises(ReportError, match=r"line 1: still running after 0.2 s \(PRESSRUN_TEMPLATE_TIMEOUT\)"):
        rendered(html, template_seconds=0.2)


def test_control_characters_do_not_reach_a_chart(rendered):
    keys = 'charts.a = { spec = "a.json", data = "data.rows" }'
    spec = r'{"title": "T\u001B", "mark": "text", "encoding": {"text": {"field": "name"}}}'
    data = {"rows": [{"name": "a\x1b\0\b\uffff\\b"}]}

    assert rendered("{{ charts.a }}", data, keys=keys, assets={"a.json": spec}) == ["a\\bT"]


async def test_a_greedy_template_fails_and_leaves_the_worker_healthy(deployment, folder):
    one_section(folder, "{{ ('x' * data.size) | length }}")

    status = await deployment.failure(folder, {"size": 4 * 2**30})

    assert status.reason == 'section "Only": page.html: it needs too much memory (PRESSRUN_MAX_MEMORY)'
    assert (await deployment.export(folder, {"size": 4}))[0].pages == 1


def test_null_is_nothing_in_any_text(rendered):
    filters = "upper lower title capitalize trim string safe e forceescape striptags urlize urlencode"
    nothing = [f"n | {name}" for name in f"{filters} center(0) indent truncate wordwrap join format".split()]
    nothing += ["n | replace('o', 'x')", "'a' | replace('a', n)", "[n] | map('upper') | join", "none ~ none"]
    nothing += ["[n, n] | join(n)", "[data] | join(attribute='n')", "''.join([n])", "('' | safe).join([n])"]
    nothing += ["'%s' | format(n)", "'%(a)s' | format(a=n)", "'%s' % n", "'%s%s' % (n, n)", "'%(n)s' % data"]
    nothing += ["'{}{a}'.format(n, a=n)", "'{0.n}'.format(data)", "'{n}'.format_map(data)"]
    nothing += ["('a' | safe).replace('a', n)", "('{}' | safe).format(n)", "{'a': n} | xmlattr"]
    expected = dict.fromkeys(nothing, "") | {
        "['a', n, 'b'] | join(',')": "a,,b",
        "'ab' | replace(n, 'x')": "ab",
        "[n, {'a': (n, 0.5)}]": "['', {'a': ('', 0.5)}]",
        "data.values() | string": "['']",
        "{'a': n} | urlencode": "a=",
        "n | wordcount": "0",
        "'a b'.split(n) | length": "2",
        "[n] | tojson": "[null]",
        "n | int": "0",
        "n | default('d') is none": "True",
        "['<i>', '<b>b</b>' | safe] | join": "<i>b",
    }
    html = "{% set n = data.n %}" + "".join(f"¦{{{{ {expression} }}}}" for expression in expected)

    assert dict(zip(expected, rendered(html, {"n": None})[0].split("¦")[1:], strict=True)) == expected


def test_a_decimal_has_no_exponent_in_any_text(rendered):
    html = """{% set n = 10 / 0.25 %}{{ n | string }} {{ [n] | join }} {{ '%s %.1f' % (n, n) }}
        {{- ' {} {:,} {:.1e}'.format(n, n * 100, n) }} {{ [n] }} {{ n | markdown }}"""

    assert rendered(html) == ["40 40 40 40.0 40 4,000 4.0e+1 [40] 40"]


@pytest.mark.parametrize("later", ["", "{# A note #}"])
def test_css_that_starts_a_comment_is_explained(rendered, later):
    with pytest.raises(ReportError, match=r"page.html, line 2: `\{#` starts a template comment.*put a space"):
        rendered(f"\n<style>@media print{{#total{{color:red}}}}</style>\nText{later}")


def test_comments_and_raw_css_are_left_alone(rendered):
    html = "<style>{#h1{color:red}#}{% raw %}@media print{#a{color:red}}{% endraw %}</style>{#note#}Text"

    assert rendered(html) == ["Text"]
