"""What the passes over a page's HTML share."""

from selectolax.lexbor import LexborNode

USER_TEXT = ".pressrun-user-text"


def href_name(node: LexborNode) -> str:
    return "href" if "href" in node.attrs else "xlink:href"
