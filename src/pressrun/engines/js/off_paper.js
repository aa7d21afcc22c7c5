// Finds text and pictures that the paper's edges cut. It reads the layout for paper, in which the pages lie
// one below the other, so it can run only during a print.

const PICTURES = "img, canvas, svg:not(svg *), input, textarea, select";
const DECORATIONS = '[aria-hidden=true], img[alt=""], :is(img, svg):is([role=presentation], [role=none])';
const OFFSETS = ["left", "top", "textIndent", "marginLeft", "marginTop", "marginRight"];
// In CSS pixels. Whatever starts this far out was put there for screen readers alone.
const FAR_OUT = 4000;
// Lettering this large that runs off an edge is a watermark or an ornament.
const DISPLAY_SIZE = 60;
// A document updates every range that was ever made in it, so these two serve all pages.
const [range, probe] = [new Range(), new Range()];

// The first thing that is cut on each page, as `{page, what, belowText}`. With `belowText` it is whole, but
// lies below the last page of the flow, so it is lost only if the PDF turns out to have no such page.
function findOffPaper() {
  const [root, body] = [get(document, "documentElement"), get(document, "body")];
  if (!body || getComputedStyle(body).writingMode !== "horizontal-tb") return [];
  const paper = new Paper(root);
  const found = new Map();
  findCutPictures(paper, found);
  findCutText(body, paper, found);
  // What is fixed repeats on every page, so the next page is no home for it. A deeper search costs too much.
  for (const element of all("body > *, body > * > *")) {
    if (getComputedStyle(element).position === "fixed") findCutText(element, new Paper(root, true), found);
  }
  return [...found.values()];
}

function note(found, finding, describe) {
  const key = finding && `${finding.page} ${finding.belowText}`;
  if (finding && !found.has(key)) found.set(key, { ...finding, what: describe().toWellFormed() });
}

function findCutPictures(paper, found) {
  for (const picture of all(PICTURES)) {
    const source = picture.dataset.pressrunSource;
    const finding = judge(paper, picture, picture.getBoundingClientRect(), 2);
    note(found, finding, () => (source ? `the image ${source}` : `<${picture.localName}>`));
  }
}

function findCutText(holder, paper, found) {
  // One call gives the box around all text, which spares an ordinary page the walk below.
  range.selectNodeContents(holder);
  if (paper.surelyHolds(range.getBoundingClientRect())) return;

  const isNews = (line) => !paper.surelyHolds(line) && !found.has(`${paper.pageAt(line).number} false`);
  const texts = call(document, "createTreeWalker", holder, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    for (const [start, end] of cutWords(text, 0, text.length, isNews)) {
      range.setStart(text, start);
      range.setEnd(text, end);
      const quote = () => `"${text.data.slice(start, start + 200).replace(/\s+/g, " ").slice(0, 30).trim()}"`;
      for (const box of range.getClientRects()) {
        // A line's box is larger than its ink.
        note(found, judge(paper, text.parentElement, box, box.height / 3), quote);
      }
    }
  }
}

// Words and not lines, because spaces may hang over the edge. Halving keeps a long text cheap.
function* cutWords(text, start, end, isCut) {
  probe.setStart(text, start);
  probe.setEnd(text, end);
  if (![...probe.getClientRects()].some(isCut)) return;
  const middle = (start + end) >> 1;
  const space = end - start > 500 ? text.data.slice(middle, end).search(/\s/) : -1;
  if (space >= 0) {
    yield* cutWords(text, start, middle + space, isCut);
    yield* cutWords(text, middle + space, end, isCut);
    return;
  }
  for (const { 0: word, index } of text.data.slice(start, end).matchAll(/\S+/g)) {
    yield [start + index, start + index + word.length];
  }
}

class Paper {
  constructor(root, firstPageOnly = false) {
    const { clientWidth, clientHeight } = get(document, "scrollingElement") ?? root;
    // The root has a box on each page that the flow reaches, which is wider where the page is.
    const boxes = [...root.getClientRects()].slice(0, firstPageOnly ? 1 : undefined);
    const fromRight = getComputedStyle(get(document, "body")).direction === "rtl";
    const right = boxes[0]?.right + parseFloat(getComputedStyle(root).marginRight);
    const left = fromRight ? right - clientWidth : 0;
    this.pages = boxes.map((box, index) => ({
      number: index + 1,
      top: index ? box.top : 0,
      left: left + box.left - boxes[0].left,
      right: left + clientWidth + box.right - boxes[0].right,
    }));
    if (!boxes.length) this.pages.push({ number: 1, top: 0, left: 0, right: clientWidth });
    this.firstPageOnly = firstPageOnly;
    this.height = clientHeight;
    this.last = this.pages.at(-1);
    this.bottom = Math.max(this.last.top + clientHeight, boxes.at(-1)?.bottom ?? 0);
    this.left = Math.max(...this.pages.map((page) => page.left));
    this.right = Math.min(...this.pages.map((page) => page.right));
  }

  surelyHolds({ left, top, right, bottom }) {
    return left >= this.left - 2 && right <= this.right + 2 && top >= -2 && bottom <= this.bottom + 2;
  }

  pageAt({ top, bottom }) {
    const middle = (top + bottom) / 2;
    if (middle <= this.bottom) return this.pages.findLast((page) => page.top <= middle) ?? this.pages[0];
    return { ...this.last, number: this.last.number + Math.ceil((middle - this.bottom) / this.height) };
  }
}

function judge(paper, element, whole, slack) {
  if (!whole.width || !whole.height || paper.surelyHolds(whole)) return null;
  if (!element || call(element, "closest", DECORATIONS)) return null;
  if (!call(element, "checkVisibility", { opacityProperty: true, visibilityProperty: true })) return null;
  const { box, placed } = asStyled(element, whole);
  if (!box) return null;

  const page = paper.pageAt(box);
  if (box.left >= page.left - slack && box.right <= page.right + slack && box.top >= -slack) {
    if (page.number <= paper.last.number) return null;
    return paper.firstPageOnly ? { page: 1, belowText: false } : { page: page.number, belowText: true };
  }
  const partlyOn = box.right > page.left && box.left < page.right && box.bottom > 0;
  const isOrnament =
    call(element, "matches", "img, canvas, svg") ||
    parseFloat(getComputedStyle(element).fontSize) >= DISPLAY_SIZE;
  const bleeds = partlyOn && placed && isOrnament;
  const isFarOut = Math.max(page.left - box.right, box.left - page.right, -box.bottom) > FAR_OUT;
  const isSkipLink = !partlyOn && placed && call(element, "closest", "a[href*='#']");
  return bleeds || isFarOut || isSkipLink ? null : { page: page.number, belowText: false };
}

// What the author's own clipping leaves of a box, if anything, and whether they moved it out of the flow.
function asStyled(element, { left, top, right, bottom }) {
  let placed = false;
  // Neither the window's overflow nor a scroll bar says that something is meant to go unseen.
  for (let at = element; at && !call(at, "matches", "html, body"); at = get(at, "parentElement")) {
    const style = getComputedStyle(at);
    const offsets = OFFSETS.map((name) => style[name]);
    if (style.clip !== "auto" || offsets.includes("-999px")) return {};
    placed ||=
      ["absolute", "fixed"].includes(style.position) ||
      style.transform !== "none" ||
      offsets.some((offset) => parseFloat(offset) < 0);
    const clipsAll = style.clipPath !== "none" || /paint|strict|content/.test(style.contain);
    const edges = call(at, "getBoundingClientRect");
    if (clipsAll || /hidden|clip/.test(style.overflowX)) {
      [left, right] = [Math.max(left, edges.left), Math.min(right, edges.right)];
    }
    if (clipsAll || /hidden|clip/.test(style.overflowY)) {
      [top, bottom] = [Math.max(top, edges.top), Math.min(bottom, edges.bottom)];
    }
  }
  return right - left > 1 && bottom - top > 1 ? { box: { left, top, right, bottom }, placed } : {};
}
