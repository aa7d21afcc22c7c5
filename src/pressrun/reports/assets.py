"""Resolves what HTML and CSS refer to. This is the boundary: only the report's and the export's files."""

import hashlib
import mimetypes
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from pressrun.errors import InvalidInput, ReportError
from pressrun.reports.page import Asset
from pressrun.reports.snapshot import Snapshot, decode_text, normal_path
from pressrun.reports.stylesheets import rewrite_css

SENT_FILES = "files/"

# Python's own table, not the machine's, so that every worker agrees.
_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".css": "text/css;charset=utf-8",
    ".js": "text/javascript;charset=utf-8",
    ".mjs": "text/javascript;charset=utf-8",
    ".webp": "image/webp",
    ".avif": "image/avif",
}
_MOST_KEPT_BYTES = 64 * 2**20


@dataclass
class Used:
    """What a page or a stylesheet needs."""

    assets: dict[str, Asset] = field(default_factory=dict)
    web_fonts: set[str] = field(default_factory=set)


class Assets:
    def __init__(self, snapshot: Snapshot, sent: Mapping[str, str], load: Callable[[str], bytes]) -> None:
        """`sent` gives the digest of each file that came with the export, which `load` then reads."""
        self._snapshot = snapshot
        self._sent = {SENT_FILES + name: digest for name, digest in sent.items()}
        self._load = load
        self._kept: dict[tuple[str, bool], tuple[str, Used]] = {}
        self._kept_bytes = 0
        self._importing: list[str] = []

    def read(self, path: str) -> bytes:
        path = normal_path(path)
        if path in self._sent:
            return self._load(self._sent[path])
        if path in self._snapshot.files:
            return self._snapshot.files[path]
        if path.startswith(("../", "/")):
            raise ReportError(f"{path} is outside the report's folder")
        where = (
            "was not sent with the export" if path.startswith(SENT_FILES) else "is not in the report's folder"
        )
        raise ReportError(f"missing asset: {path} {where}")

    def link(self, reference: str, used: Used, folder: str = "", stylesheet: bool = False) -> str:
        """The URL to put in place of a reference. Adds what it needs to `used`."""
        reference = reference.strip()
        if not reference or reference.startswith("#") or reference[:5].lower() == "data:":
            return reference
        path, fragment = locate(reference, folder)
        url, needs = self._kept.get((path, stylesheet)) or self._resolve(path, stylesheet)
        used.assets.update(needs.assets)
        used.web_fonts.update(needs.web_fonts)
        return f"{url}#{fragment}" if fragment else url

    def link_css(self, css: str, used: Used, folder: str = "") -> str:
        return rewrite_css(css, lambda url, sheet: self.link(url, used, folder, sheet), used.web_fonts.add)

    def for_scripts(self, html: str) -> dict[str, Asset]:
        """What a page's scripts may load: the report's files, and the sent files that the page names."""
        own = [path for path in self._snapshot.files if not path.endswith((".pdf", ".zip"))]
        named = [path for path in self._sent if path.removeprefix(SENT_FILES) in html]
        return {path: Asset(self.read(path), _media_type(path)) for path in own + named}

    def _resolve(self, path: str, stylesheet: bool) -> tuple[str, Used]:
        needs = Used()
        content = self.read(path)
        if stylesheet:
            content = self._stylesheet(path, content, needs).encode()
        url = f"/{quote(path)}?pressrun={hashlib.sha256(content).hexdigest()[:32]}"
        needs.assets[url] = Asset(content, _media_type(".css" if stylesheet else path))
        self._kept_bytes += len(content)
        if self._kept_bytes > _MOST_KEPT_BYTES:
            self._kept.clear()
            self._kept_bytes = len(content)
        self._kept[path, stylesheet] = url, needs
        return url, needs

    def _stylesheet(self, path: str, content: bytes, needs: Used) -> str:
        if path in self._importing:
            return ""  # Browsers ignore a circular import too.
        self._importing.append(path)
        try:
            return self.link_css(decode_text(content, "it"), needs, posixpath.dirname(path))
        except (ReportError, InvalidInput) as error:
            raise ReportError(f"{path}: {error}") from None
        finally:
            self._importing.pop()


def locate(reference: str, folder: str = "") -> tuple[str, str]:
    """The path in the report that a URL means, and its fragment."""
    try:
        parts = urlsplit(reference)
    except ValueError:
        parts = None
    if parts is None or parts.scheme or parts.netloc:
        raise ReportError(
            f"{reference[:200]} cannot be loaded: "
            "a report reaches only its own folder and the files sent with it"
        )
    return normal_path(posixpath.join(folder, unquote(parts.path)).lstrip("/")), parts.fragment


def _media_type(path: str) -> str:
    return _TYPES.get("." + path.rpartition(".")[2].lower(), "application/octet-stream")
