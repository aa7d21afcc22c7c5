"""The filters that were rewritten for speed give what Jinja's own give."""

import random

import pytest
from jinja2 import Environment

from pressrun.reports.templates.sandbox import Sandbox

OURS, JINJAS = Sandbox(lambda _: None, "en-US", html=True), Environment(autoescape=True)
PIECES = ["<b>", "</b>", "<!-- <i> -->", "&amp;", " ", "\n", "(", ").", "www.a.org", "a@b.org", "x" * 210]


@pytest.mark.parametrize("call", ["striptags", "urlize", "safe | urlize(20)", "wordwrap(9)"])
def test_text_filters(call):
    chance = random.Random(call)
    ours, jinjas = (each.from_string(f"{{{{ text | {call} }}}}") for each in (OURS, JINJAS))
    for _ in range(200):
        text = "".join(chance.choices(PIECES, k=8)) + chance.choice(["", "<", "<!--"])
        assert ours.render(text=text) == jinjas.render(text=text), text


def test_sum_joins_lists():
    assert OURS.compile_expression("[[1], [2, 3]] | sum(start=[0])")() == [0, 1, 2, 3]


def test_a_huge_word_is_kept_whole():
    word = "a@)" * 5000

    assert OURS.compile_expression("word | urlize")(word=word) == word
    assert OURS.compile_expression("word | wordwrap(10)")(word=word).split() == [
        word[at : at + 10] for at in range(0, len(word), 10)
    ]
