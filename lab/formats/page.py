"""Opens the page in Chromium, from a file."""

from pathlib import Path
from typing import Any

from samples import MARKUP, Sample, expect

VIEWS = {"light": ("light", 1200), "dark": ("dark", 1200), "narrow": ("light", 360)}

# The lowest contrast of any text against what lies behind it, by WCAG's formula.
LOWEST_CONTRAST = """() => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((value) => value / 255)
    .map((value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
    .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return Math.min(...[...document.querySelectorAll("body *")].filter(hasText).map((element) => {
    const pair = [getComputedStyle(element).color, behind(element)].map(luminance);
    return Math.max(...pair) / Math.min(...pair);
  }));
}"""
BACKGROUND = "getComputedStyle(document.body).backgroundColor"
UNFOLD = "document.querySelectorAll('details').forEach((details) => details.open = true)"


def check_page(sample: Sample, browser: Any, folder: Path) -> None:
    file = folder / f"{sample.name}.html"
    file.write_text(sample.report("html"))
    # Without the page's policy, so that markup which slipped through would run and be seen.
    with browser.new_context(bypass_csp=True, offline=True) as context:
        page = context.new_page()
        requests: list[str] = []
        page.on("request", lambda request: requests.append(request.url))
        backgrounds = {view: check_view(page, file, view) for view in VIEWS}
        expect(backgrounds["light"] != backgrounds["dark"], "the page ignores the preference for dark")
        expect(set(requests) == {file.as_uri()}, f"the page asks for {set(requests)}")
        expect(not page.locator("img, script").count() and page.title() != "1", "the input became elements")
        expect(MARKUP in page.inner_text("main") or not sample.has_markup, "the markup is not shown as written")
        page.reload()
        check_keyboard(page, backgrounds["dark"])


def check_view(page: Any, file: Path, view: str) -> str:
    scheme, width = VIEWS[view]
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(file.as_uri())
    if file.stem in ("why", "check", "fleet"):
        page.screenshot(path=file.with_name(f"{file.stem}-{view}.png"), full_page=True)
    page.evaluate(UNFOLD)
    expect(page.evaluate("document.documentElement.scrollWidth") <= width, f"{view}: the page scrolls sideways")
    contrast = page.evaluate(LOWEST_CONTRAST)
    expect(contrast >= 4.5, f"{view}: some text has a contrast of {contrast:.1f}")
    return str(page.evaluate(BACKGROUND))


def check_keyboard(page: Any, dark: str) -> None:
    for key in ("Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.evaluate(BACKGROUND) == dark, "the keyboard cannot choose dark")
    for _ in range(page.locator("nav a").count() + 1):
        page.keyboard.press("Tab")
    is_open = "document.activeElement.parentElement.open"
    before = page.evaluate(is_open)
    page.keyboard.press("Enter")
    expect(page.evaluate(is_open) != before, "the keyboard cannot fold the first detail")
    expect(page.evaluate("getComputedStyle(document.activeElement).outlineStyle") != "none", "the focus is unseen")
