"""Finds the URLs in CSS and replaces them."""

import re
from collections.abc import Callable
from typing import Any

import tinycss2
from tinycss2.ast import URLToken
from tinycss2.serializer import serialize_string_value

from pressrun.errors import ReportError

# Takes a URL and whether it is a stylesheet's; gives the URL to use, or raises ReportError.
Link = Callable[[str, bool], str]
Tokens = list[Any]

_MAY_LOAD = re.compile(r"url\(|@import|image-set\(|\\", re.IGNORECASE)
_UNREAD_FONT_FORMAT = re.compile(r"""format\(\s*["']?(svg|embedded-opentype)""", re.IGNORECASE)


def rewrite_css(css: str, link: Link, found_web_font: Callable[[str], None]) -> str:
    if not _MAY_LOAD.search(css):
        return css
    tokens = _Rewriter(link, found_web_font).rewrite(tinycss2.parse_component_value_list(css, True))
    # An escaped `</style>` comes back unescaped.
    return str(tinycss2.serialize(tokens)).replace("</", "<\\/")


class _Rewriter:
    def __init__(self, link: Link, found_web_font: Callable[[str], None]) -> None:
        self._link = link
        self._found_web_font = found_web_font

    def rewrite(self, tokens: Tokens, strings_are_urls: bool = False) -> Tokens:
        rewritten, at_rule = [], None
        for token in tokens:
            url = _url_in(token, strings_are_urls or at_rule == "import")
            if token.type == "error" and token.kind not in ("bad-url", "bad-string", ")", "]", "}"):
                continue
            if url is not None and at_rule != "namespace":
                target = self._link(url, at_rule == "import")
                token = URLToken(0, 0, target, f'url("{serialize_string_value(target)}")')
            elif token.type == "{} block" and at_rule == "font-face":
                token.content = self._font_face(token.content)
            elif token.type == "function":
                token.arguments = self.rewrite(token.arguments, token.lower_name.endswith("image-set"))
            elif token.type.endswith("block"):
                token.content = self.rewrite(token.content)
            if token.type != "whitespace":
                at_rule = token.lower_value if token.type == "at-keyword" else None
            rewritten.append(token)
        return rewritten

    def _font_face(self, tokens: Tokens) -> Tokens:
        declarations = [node for node in tinycss2.parse_blocks_contents(tokens) if node.type == "declaration"]
        last = {declaration.lower_name: declaration for declaration in declarations}
        if "src" not in last or "font-family" not in last:
            return []
        sources = self._font_sources(last["src"].value)
        last["src"].value = tinycss2.parse_component_value_list(",".join(sources))
        if any("url(" in source for source in sources):
            words = [token.value for token in last["font-family"].value if token.type in ("ident", "string")]
            self._found_web_font(" ".join(words))
        text = ";".join(declaration.serialize() for declaration in last.values())
        return list(tinycss2.parse_component_value_list(text))

    def _font_sources(self, tokens: Tokens) -> list[str]:
        """Font kits list formats that they do not always ship, so one source that exists is enough."""
        choices: list[Tokens] = [[]]
        for token in tokens:
            if token == ",":
                choices.append([])
            else:
                choices[-1].append(token)
        sources, missing = [], []
        for choice in choices:
            if _UNREAD_FONT_FORMAT.search(tinycss2.serialize(choice)):
                continue
            try:
                sources.append(tinycss2.serialize(self.rewrite(choice)))
            except ReportError as error:
                missing.append(error)
        if missing and not any("url(" in source for source in sources):
            raise missing[0]
        return sources


def _url_in(token: Any, string_is_url: bool) -> str | None:
    if token.type == "url" or (token.type == "string" and string_is_url):
        return str(token.value)
    if token.type == "function" and token.lower_name == "url":
        return next((str(part.value) for part in token.arguments if part.type == "string"), None)
    return None
