"""A report reaches nothing outside itself. The targets are a listener and files that these tests make."""

import select
import socket
from contextlib import suppress

import pytest

from pressrun.errors import Crashed, ReportError
from pressrun.reports.page import Page
from tests.support import pdfs
from tests.support.images import png

MARKUP = {
    "img": "<img src='URL'>",
    "srcset": "<img srcset='URL 2x'>",
    "stylesheet": "<link rel=stylesheet href='URL'>",
    "import": "<style>@import 'URL';</style>",
    "background": "<p style='background: url(URL)'>Text",
    "escaped url": r"<style>p { background: \75rl(URL) }</style><p>Text",
    "image-set": "<style>p { background: image-set('URL' 1x) }</style><p>Text",
    "variable": "<style>p { --a: 'URL'; background: image-set(var(--a) 1x) }</style><p>Text",
    "font": "<style>@font-face { font-family: A; src: url(URL) } p { font-family: A }</style><p>Text",
    "svg": "<svg><image href='URL'/><use href='URL#a'/></svg>",
    "media": "<video src='URL' poster='URL'></video>",
    "frame": "<iframe src='URL'></iframe><object data='URL'></object>",
    "base": "<base href='URL'><p>Text",
    "refresh": "<meta http-equiv=refresh content='0; URL'><p>Text",
    "hints": "<link rel=prefetch href='URL'><link rel=preconnect href='URL'><link rel=icon href='URL'>",
    "shadow tree": "<div><template shadowrootmode=open><img src='URL'><link rel=preconnect href='URL'>",
    "frame in a shadow tree": "<div><template shadowrootmode=open><iframe src='URL'></iframe>",
    "two relations": "<div><template shadowrootmode=open><link rel='stylesheet preconnect' href='URL'>",
    "hint parsed twice": "<math><mtext><table><mglyph><style><link rel=preconnect href='URL'>",
    "behind a comment": "<!-- <html><head> --><div><template shadowrootmode=open><img src='URL'>",
    "parsed twice": "<math><mtext><table><mglyph><style><meta http-equiv=refresh content='0; URL'>",
}
ADD = "(tag, more) => document.body.append(Object.assign(document.createElement(tag), more))"
LOADS = {
    "fetch": "await fetch('URL', { mode: 'no-cors' })",
    "xhr": "const request = new XMLHttpRequest(); request.open('GET', 'URL', false); request.send()",
    "websocket": "new WebSocket('ws://HOST/')",
    "events": "new EventSource('URL')",
    "beacon": "navigator.sendBeacon('URL', 'data')",
    "image": "new Image().src = 'URL'",
    "import": "await import('URL')",
    "prefetch": f"({ADD})('link', {{ rel: 'prefetch', href: 'URL' }})",
    "worker": "new Worker(WORKER_OF(`fetch('URL'); new WebSocket('ws://HOST/')`))",
    "shared worker": "new SharedWorker(WORKER_OF(`fetch('URL')`))",
    "window": "window.open('URL')",
}
# No policy inside a page forbids these, so on Gotenberg they are for its own settings to stop.
BEYOND_A_POLICY = {
    "navigation": "location = 'URL'",
    # The full browser connects for these two before it consults the policy.
    "frame": f"({ADD})('iframe', {{ src: 'URL' }})",
    "form": f"({ADD})('form', {{ action: 'URL' }}); document.forms[0].submit()",
    "link": f"({ADD})('a', {{ href: 'URL', ping: 'URL', target: '_blank' }}); document.links[0].click()",
    "preconnect": f"({ADD})('link', {{ rel: 'preconnect', href: 'URL' }})",
    "speculation": f"""({ADD})('script', {{ type: 'speculationrules',
        text: JSON.stringify({{ prefetch: [{{ urls: ['URL'] }}], prerender: [{{ urls: ['URL'] }}] }}) }})""",
    "webtransport": "await new WebTransport('https://HOST/').ready",
    "webrtc": """const peer = new RTCPeerConnection({ iceServers: [{ username: 'a', credential: 'b',
        urls: ['stun:HOST', 'turn:HOST', 'turn:HOST?transport=tcp'] }] });
        peer.createDataChannel('data'); await peer.setLocalDescription()""",
}


class Listener:
    """One loopback port, for TCP and UDP. The kernel keeps what arrives, so nothing needs to accept it."""

    def __init__(self, tcp, udp):
        self._sockets = [tcp, udp]
        self.host = f"127.0.0.1:{tcp.getsockname()[1]}"

    def aim(self, text):
        return text.replace("URL", f"http://{self.host}/a").replace("HOST", self.host)

    @property
    def reached(self):
        return bool(select.select(self._sockets, [], [], 0)[0])


@pytest.fixture
def listener():
    while True:
        with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            try:
                udp.bind(tcp.getsockname())
            except OSError:
                continue
            yield Listener(tcp, udp)
            return


def attempting(script):
    """A page that hides the attempt's failure, and gives it time to get through."""
    script = script.replace("WORKER_OF", "((code) => URL.createObjectURL(new Blob([code])))")
    return f"""<!DOCTYPE html><body><script>window.pressrunReady = new Promise(resume => onload = resume)
        .then(() => new Promise(resume => setTimeout(resume))).then(async () => {{ {script} }})
        .catch(() => {{}}).then(() => new Promise(resume => setTimeout(resume, 200)))</script>"""


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_the_listener_notices_a_visit(listener, kind):
    assert not listener.reached
    with socket.socket(type=kind) as visitor:
        visitor.connect(("127.0.0.1", int(listener.host.partition(":")[2])))
        visitor.send(b"hello")
        assert select.select(listener._sockets, [], [], 30)[0]
    assert listener.reached


@pytest.mark.parametrize("way", MARKUP)
async def test_a_template_does_not_reach_the_network(printed_text, listener, way):
    with suppress(ReportError):
        await printed_text(listener.aim(MARKUP[way]))

    assert not listener.reached


async def test_the_engine_holds_even_for_markup_that_was_not_checked(engine, listener):
    ways = ("img", "stylesheet", "import", "background", "font", "svg")
    ways += ("frame",) if engine.name == "chromium" else ()
    html = "<html><head></head>" + "".join(MARKUP[way] for way in ways)

    with pytest.raises(ReportError):
        await engine.print(Page(listener.aim(html)), "test")

    assert not listener.reached


@pytest.mark.parametrize("way", LOADS)
async def test_a_script_does_not_reach_the_network(printed_text, listener, way):
    with suppress(ReportError):
        await printed_text(attempting(listener.aim(LOADS[way])), scripts=True)

    assert not listener.reached


@pytest.mark.parametrize("way", BEYOND_A_POLICY)
async def test_a_local_chromium_also_stops_what_no_policy_can(chromium, page_of, listener, way):
    with suppress(ReportError):
        await chromium.print(page_of(attempting(listener.aim(BEYOND_A_POLICY[way])), scripts=True), "test")

    assert not listener.reached


@pytest.mark.parametrize("target", ["about:blank", "other.html", "/"])
async def test_a_page_that_leaves_fails_instead_of_printing_another(engine, printed_text, target):
    html = f"<script>pressrunReady = false; onload = () => setTimeout(() => location = '{target}')</script>"

    # Gotenberg answers 500 if the page leaves just as it is being asked whether it is ready.
    with pytest.raises(ReportError if engine.name == "chromium" else (ReportError, Crashed)):
        await printed_text(html, {"other.html": "Other"}, scripts=True)


@pytest.mark.parametrize(
    "script",
    [
        "document.body.append(await (await fetch('FILE.txt')).text())",
        "document.body.append(await (await fetch('../outside.txt')).text())",
        f"({ADD})('iframe', {{ src: 'FILE.txt' }})",
        f"({ADD})('img', {{ src: 'FILE.png' }})",
        f"({ADD})('script', {{ src: 'FILE.js' }})",
    ],
)
async def test_a_script_reads_no_file_outside_the_report(engine, page_of, tmp_path, script):
    (tmp_path / "outside.txt").write_text("Secret")
    (tmp_path / "outside.js").write_text("document.body.append('Secret')")
    (tmp_path / "outside.png").write_bytes(png("red"))
    page = page_of(attempting(script.replace("FILE", (tmp_path / "outside").as_uri())), scripts=True)

    try:
        pdf = (await engine.print(page, "test")).pdf
    except ReportError as error:
        assert "Secret" not in str(error)
    else:
        assert pdfs.pdfium_texts(pdf) == [""]
        assert not pdfs.image_objects(pdf)
