// The PDF's pages. Each keeps its element from one export to the next, and with it the scroll position.
// Only those near the window have a picture.

const PIXELS_PER_POINT = 96 / 72;
const SCROLL_STORED_AS = "pressrun.scroll";

const list = document.querySelector("#pages");
const near = new Set();
const wantedUrls = new WeakMap();
let proofId = null;

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target: paper, isIntersecting } of entries) {
      if (isIntersecting && paper.isConnected) near.add(paper);
      else release(paper);
    }
    drawSoon();
  },
  { rootMargin: "50% 0px" },
);

export function showPages({ id, pages }) {
  if (id === proofId) return;
  const isFirst = proofId === null;
  proofId = id;
  const papers = [...list.querySelectorAll(".paper")];
  for (const paper of papers.splice(pages.length)) {
    observer.unobserve(paper);
    release(paper);
    paper.parentElement.remove();
  }
  pages.forEach(([width, height], index) => {
    const paper = papers[index] ?? addPaper(index + 1);
    paper.parentElement.style.width = `${Math.round(width * PIXELS_PER_POINT)}px`;
    paper.style.aspectRatio = `${width} / ${height}`;
  });
  // After a reload, the browser itself gives up on the old position before there are pages to scroll.
  if (isFirst) scrollTo(0, Number(sessionStorage.getItem(SCROLL_STORED_AS)));
  drawNear();
}

function addPaper(number) {
  const page = Object.assign(document.createElement("figure"), { className: "page" });
  const paper = Object.assign(document.createElement("div"), { className: "paper" });
  const caption = Object.assign(document.createElement("figcaption"), { className: "hint", textContent: number });
  paper.dataset.number = number;
  page.append(paper, caption);
  list.append(page);
  observer.observe(paper);
  return paper;
}

function release(paper) {
  near.delete(paper);
  wantedUrls.delete(paper);
  paper.replaceChildren();
}

// Dragging the scroll bar passes hundreds of pages that nobody will look at.
let drawTimer = null;
function drawSoon() {
  drawTimer ??= setTimeout(() => {
    drawTimer = null;
    drawNear();
  }, 80);
}

function drawNear() {
  const distance = (paper) => {
    const { top, bottom } = paper.getBoundingClientRect();
    return Math.abs(top + bottom - innerHeight);
  };
  [...near].sort((one, other) => distance(one) - distance(other)).forEach(draw);
}

async function draw(paper) {
  const { number } = paper.dataset;
  const width = Math.min(Math.max(Math.round(paper.clientWidth * devicePixelRatio), 50), 4000);
  const url = `/pages/${proofId}/${number}?width=${width}`;
  if (wantedUrls.get(paper) === url) return;
  wantedUrls.set(paper, url);
  const picture = Object.assign(new Image(), { src: url, alt: `Page ${number}` });
  // The old picture stays until the new one can be shown, so that nothing flashes.
  const loaded = await picture.decode().then(() => true, () => false);
  if (wantedUrls.get(paper) !== url) return;
  if (loaded) paper.replaceChildren(picture);
  else wantedUrls.delete(paper);
}

addEventListener("resize", drawSoon);
addEventListener("pagehide", () => proofId && sessionStorage.setItem(SCROLL_STORED_AS, scrollY));
