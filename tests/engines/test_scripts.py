import pytest

from pressrun.errors import ReportError

WRITE = "document.body.textContent = 'After'"


def page(script):
    return f"<!DOCTYPE html><body>Before<script>{script}</script>"


async def test_scripts_are_off_by_default(printed_text):
    html = f"""{page(WRITE)}<svg onload="{WRITE}"><script>{WRITE}</script></svg>
        <img src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>" onload="{WRITE}">"""

    assert await printed_text(html) == "Before"


@pytest.mark.parametrize(
    "script",
    [
        WRITE,
        f"window.pressrunReady = true; {WRITE}",
        f"window.pressrunReady = new Promise(done => setTimeout(done, 300)).then(() => {WRITE})",
        f"window.pressrunReady = false; setTimeout(() => {{ {WRITE}; pressrunReady = true }}, 300)",
        f"window.pressrunReady = new Promise(requestAnimationFrame).then(() => {WRITE})",
        f"alert('Look'); confirm('Sure?'); {WRITE}",
    ],
    ids=["not defined", "true", "promise", "late true", "animation frame", "dialogs"],
)
async def test_printing_waits_until_the_page_is_ready(printed_text, script):
    assert await printed_text(page(script), scripts=True) == "After"


@pytest.mark.parametrize("kind", ["", "defer", "type=module"])
async def test_a_script_from_the_report(printed_text, kind):
    html = f"<!DOCTYPE html><body>Before<script {kind} src='assets/js/main.js'></script>"

    assert await printed_text(html, {"assets/js/main.js": WRITE}, scripts=True) == "After"


async def test_a_script_loads_the_reports_files_on_chromium_only(engine, printed_text):
    html = page(
        "window.pressrunReady = fetch('a/b.txt').then(r => r.text()).then(t => document.body.append(t))"
    )
    printing = printed_text(html, {"a/b.txt": " and after"}, scripts=True)

    if engine.name == "chromium":
        assert await printing == "Before and after"
    else:
        with pytest.raises(ReportError, match="a script may not load"):
            await printing


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("throw new Error('no rows')", "a script failed: .*no rows"),
        ("let = = 1", "a script failed: .*SyntaxError"),
        ("Promise.reject(new Error('no rows'))", "a script failed: .*no rows"),
        ("window.pressrunReady = Promise.reject(new Error('no rows'))", "no rows"),
        ("window.pressrunReady = false; setTimeout(() => drawChart())", "drawChart is not defined"),
    ],
)
async def test_a_failing_script_fails_the_print(printed_text, script, message):
    with pytest.raises(ReportError, match=message):
        await printed_text(page(script), scripts=True)


@pytest.mark.parametrize("script", ["while (true) {}", "window.pressrunReady = new Promise(() => {})"])
async def test_an_endless_script_fails_and_leaves_the_engine_healthy(
    engine, printed_text, monkeypatch, script
):
    with monkeypatch.context() as impatient:
        impatient.setattr(engine, "_print_timeout", 1)
        with pytest.raises(ReportError, match=r"after 1 s \(PRESSRUN_PRINT_TIMEOUT\): a script never ended"):
            await printed_text(page(script), scripts=True)

    assert await printed_text(page(WRITE), scripts=True) == "After"
    assert await printed_text("<p>Plain") == "Plain"


async def test_a_page_sees_nothing_that_another_left(printed_text):
    html = page("""
        const attempt = (action) => { try { return action() } catch { return null } };
        const seen = [window.left, window.name, attempt(() => document.cookie),
          attempt(() => localStorage.left), attempt(() => sessionStorage.left)];
        document.body.textContent = `Saw [${seen.join("")}]`;
        window.left = window.name = "secret";
        attempt(() => (document.cookie = "left=secret"));
        attempt(() => (localStorage.left = sessionStorage.left = "secret"));
    """)

    assert [await printed_text(html, scripts=True) for _ in range(2)] == ["Saw []", "Saw []"]
