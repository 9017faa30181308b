"""Checks that something can be read at desktop and phone width, in the light and the dark theme."""

import itertools

from playwright.sync_api import expect

SCREENS = {"phone": {"width": 360, "height": 740}, "desktop": {"width": 1280, "height": 800}}

# Each piece of text must lie inside the screen and inside every box that would clip it, and have
# the contrast that WCAG AA asks for.
_FAULTS = """(elements) => {
  const faults = [];
  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push("The page scrolls sideways.");
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (pixel.fillStyle of layers) pixel.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data]
      .map((x) => (x <= 10 ? x / 255 / 12.92 : ((x / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  for (const element of elements) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    for (let text; (text = walker.nextNode()); ) {
      const range = new Range();
      range.selectNode(text);
      const { left, right, width } = range.getBoundingClientRect();
      if (!width || !text.data.trim()) continue;
      const boxes = [];
      for (let box = text.parentElement; box; box = box.parentElement) boxes.unshift(box);
      const clips = (box) => box === page || getComputedStyle(box).overflowX !== "visible";
      for (const box of boxes.filter(clips)) {
        const edges = box.getBoundingClientRect();
        if (left < edges.left - 1 || right > edges.right + 1) faults.push(`Cut off: ${text.data}`);
      }
      const behind = boxes.map((box) => getComputedStyle(box).backgroundColor);
      const { color } = getComputedStyle(text.parentElement);
      const ratio = luminance(behind) / luminance([...behind, color]);
      if (Math.max(ratio, 1 / ratio) < 4.5) faults.push(`Faint: ${text.data}`);
    }
  }
  return faults;
}"""

_BROKEN_WORDS = r"""(elements) => elements.flatMap((element) => {
  const broken = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let text; (text = walker.nextNode()); ) {
    for (const word of text.data.matchAll(/[\w.]+/g)) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
})"""


def broken_words(target):
    """The words that are split across lines."""
    return target.evaluate_all(_BROKEN_WORDS)


def assert_legible(target):
    expect(target.first).to_be_visible()
    for screen, theme in itertools.product(SCREENS, ("dark", "light")):
        target.page.set_viewport_size(SCREENS[screen])
        target.page.emulate_media(color_scheme=theme)
        faults = target.evaluate_all(_FAULTS)
        assert not faults, (screen, theme, faults)
