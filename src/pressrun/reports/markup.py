"""Makes what a template gave ready to print: assets resolved, headings and links marked."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pressrun.document.parts import LINK_PREFIX, Heading
from pressrun.errors import ReportError
from pressrun.reports.assets import SENT_FILES, Assets, Used, locate
from pressrun.reports.page import Page

_USER_TEXT = ".pressrun-user-text"
_RASTER_DATA = re.compile(r"data:image/(?:png|jpe?g|gif|webp|avif|bmp);base64,(.{0,24})", re.IGNORECASE)
_RASTER_CONTENT = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|....ftypavi|BM", re.DOTALL)
_WEB_LINK = re.compile(r"\s*(https?|mailto|tel):", re.IGNORECASE)
_SRCSET_URL = re.compile(r"(?P<url>[^\s,]\S*[^\s,]|[^\s,])(?P<rest>[^,]*)")
_PLACEHOLDER_STYLE = "display:inline-block;padding:.4em .8em;border:1px dashed #999;color:#666;font-size:.9em"
_LOADS_NOTHING_PRINTED = 'base, meta[http-equiv], meta[charset], link:not([rel~="stylesheet" i])'
_DOCTYPE = re.compile(r"(?:\s|<!--.*?-->|<\?[^>]*>)*+(<!doctype[^<>]*>)", re.IGNORECASE | re.DOTALL)
_CONNECTING_TAG = re.compile(
    r'<(?=(?:meta|i?frame|object|embed|link(?! rel="(?:alternate )?stylesheet"))[\s/])', re.IGNORECASE
)


@dataclass(frozen=True)
class PreparedPage:
    page: Page
    headings: list[Heading] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def prepare_page(
    html: str, assets: Assets, *, locale: str, scripts: bool = False, outline: int = 0
) -> PreparedPage:
    tree, used = LexborHTMLParser(html), Used()
    if frame := tree.css_first("iframe, frame, object, embed"):
        raise ReportError(f"<{frame.tag}> cannot be printed: use <img>, or a section with `pdf`")
    for node in tree.css(_LOADS_NOTHING_PRINTED + ("" if scripts else ", script, noscript, meta")):
        node.decompose(recursive=False)
    if tree.root and "lang" not in tree.root.attrs:
        tree.root.attrs["lang"] = locale
    # A parser drops the first line break of these, and this is not the last parser.
    for node in tree.css("pre, textarea"):
        if (text := node.first_child) and (text.text_content or "").startswith("\n"):
            text.insert_before("\n")
    warnings = _replace_unusable_user_images(tree, assets)
    _inline_sprites(tree, assets)
    _link_assets(tree, assets, used)
    headings = _headings(tree, outline)
    _mark_links(tree)
    _list_background_images(tree, used)
    _limit_link_relations(tree)
    script_files = assets.for_scripts(html) if scripts else {}
    page = Page(_serialised(tree, html, scripts), used.assets, sorted(used.web_fonts), scripts, script_files)
    return PreparedPage(page, headings, warnings)


def _serialised(tree: LexborHTMLParser, source: str, scripts: bool) -> str:
    # Engines put their policy first in the head, so no comment may come before it and pose as one.
    while tree.head and (comment := tree.head.prev):
        comment.decompose()
    html = (tree.root and tree.root.html) or ""
    if not scripts:
        # No policy stops a refresh or a preconnect. These tags are left only where our parser saw text or
        # a <template>, and the browser's may yet act on them.
        html = _CONNECTING_TAG.sub("&lt;", html)
    # The parser shortens an old doctype, which would take the page out of quirks mode.
    doctype = _DOCTYPE.match(source)
    return (doctype[1] if doctype else "") + html


def _list_background_images(tree: LexborHTMLParser, used: Used) -> None:
    """Only an `<img>` tells whether its file is damaged, so the others are listed for engines to try."""
    images = [url for url, asset in used.assets.items() if asset.media_type.startswith("image/")]
    shown = {image.attrs.get("src") for image in tree.css("img")} if images else set()
    for url in images:
        if url not in shown and tree.head:
            link = tree.create_node("link")
            link.attrs["data-pressrun-image"] = url
            link.attrs["data-pressrun-source"] = unquote(url[1:].partition("?")[0])
            tree.head.insert_child(link)


def _limit_link_relations(tree: LexborHTMLParser) -> None:
    """Each link is a stylesheet and nothing else, and says so first, where `_CONNECTING_TAG` looks."""
    for link in tree.css("link"):
        attributes = link.attributes
        for name in attributes:
            del link.attrs[name]
        is_alternate = "alternate" in (attributes.pop("rel", None) or "").lower().split()
        link.attrs["rel"] = "alternate stylesheet" if is_alternate else "stylesheet"
        for name, value in attributes.items():
            link.attrs[name] = value or ""


def _href_name(node: LexborNode) -> str:
    return "href" if "href" in node.attrs else "xlink:href"


def _replace_unusable_user_images(tree: LexborHTMLParser, assets: Assets) -> list[str]:
    warnings = []
    for image in tree.css(f"{_USER_TEXT} img"):
        source, description = image.attrs.get("src") or "", image.attrs.get("alt")
        if not _is_usable(source, assets):
            placeholder = tree.create_node("span")
            placeholder.attrs["class"] = "pressrun-placeholder"
            placeholder.attrs["style"] = _PLACEHOLDER_STYLE
            placeholder.insert_child(f"[{description or 'image'}]")
            image.replace_with(placeholder)
            name = source[:80] or description or "with no usable address"
            warnings.append(
                f"the image {name} was left out: only files/ and raster data: images can be shown"
            )
    return warnings


def _is_usable(source: str, assets: Assets) -> bool:
    try:
        if opening := _RASTER_DATA.match(source):
            return bool(_RASTER_CONTENT.match(base64.b64decode(opening[1])))
        path, _ = locate(source)
        return (
            path.startswith(SENT_FILES)
            and (path.lower().endswith(".svg") or bool(_RASTER_CONTENT.match(assets.read(path))))
            and bool(assets.read(path))
        )
    except (ReportError, ValueError):
        return False


def _inline_sprites(tree: LexborHTMLParser, assets: Assets) -> None:
    """Chromium will not `<use>` an element from a `data:` URL, so the file is copied into the page."""
    copied = set()
    for use in tree.css('use[href]:not([href^="#"])'):
        path, fragment = locate(use.attrs[_href_name(use)] or "")
        if path not in copied and (sprite := LexborHTMLParser(assets.read(path)).css_first("svg")):
            copied.add(path)
            content = sprite.html if sprite.id == fragment else sprite.inner_html
            use.insert_before(LexborHTMLParser(f"<svg><defs>{content}</defs></svg>").css("defs")[0])
        use.attrs[_href_name(use)] = f"#{fragment}"


def _link_assets(tree: LexborHTMLParser, assets: Assets, used: Used) -> None:
    for node in tree.css('[src], [srcset], [poster], [background], [href]:not(a, area), [style*="("]'):
        attributes, source = node.attrs, node.attrs.get("src")
        for name, value in node.attributes.items():
            if not value:
                continue
            if name == "style":
                attributes[name] = assets.link_css(value, used)
            elif name == "srcset":
                attributes[name] = _SRCSET_URL.sub(lambda m: assets.link(m["url"], used) + m["rest"], value)
            elif name in ("src", "poster", "background") or (name.endswith("href") and node.tag != "a"):
                attributes[name] = assets.link(value, used, stylesheet=node.tag == "link")
        if node.tag == "img" and source and not source.startswith("data:"):
            # For the error, should the file turn out to be damaged.
            attributes["data-pressrun-source"] = source
        # Rewriting a stylesheet changes its hash, and a lazy image far down the page would never load.
        for name in ("integrity", "loading"):
            if name in attributes:
                del attributes[name]
    for style in tree.css("style"):
        if (text := style.first_child) and text.text_content:
            text.replace_with(assets.link_css(text.text_content, used))


def _headings(tree: LexborHTMLParser, outline: int) -> list[Heading]:
    if outline < 2:
        return []
    headings: list[Heading] = []
    in_user_text = {node.mem_id for node in tree.css(f"{_USER_TEXT} h2, {_USER_TEXT} h3")}
    first_with_id = {node.id: node.mem_id for node in reversed(tree.css("[id]"))}
    for node in tree.css("h2, h3" if outline > 2 else "h2"):
        title = _visible_text(node)
        if node.mem_id in in_user_text or not title:
            continue
        if not node.id or first_with_id[node.id] != node.mem_id:
            node.attrs["id"] = f"pressrun-heading-{len(headings)}"
        headings.append(Heading(2 if node.tag == "h2" else 3, title, node.id or ""))
    return headings


def _visible_text(heading: LexborNode) -> str:
    unseen = {
        node.mem_id
        for holder in heading.css("svg, style, script, [hidden]")
        for node in holder.traverse(include_text=True)
    }
    pieces = [
        " " if node.tag == "br" else node.text_content or ""
        for node in heading.traverse(include_text=True)
        if node.mem_id not in unseen
    ]
    return " ".join("".join(pieces).split())


def _mark_links(tree: LexborHTMLParser) -> None:
    links = tree.css("a[href], area[href]")
    targets = {node.id or node.attrs.get("name") for node in tree.css("[id], a[name]")} if links else set()
    for link in links:
        attribute = _href_name(link)
        href = (link.attrs[attribute] or "").strip()
        if href.startswith("#") and len(href) > 1:
            target = href[1:] if href[1:] in targets else unquote(href[1:])
            if target not in targets:
                link.attrs[attribute] = LINK_PREFIX + quote(target, safe="")
        elif not _WEB_LINK.match(href):
            # It would lead to a file or a script, from a reader's machine.
            del link.attrs[attribute]
