// On every page Chromium looks at every destination, so one for each row would take quadratic time. Of the
// marks that follow each other on one page, the highest and the lowest are enough to tell where all of them are.
// The highest says so in its id, `pressrun-mark-OWN:FIRST-LAST:LOWEST`, which reports/pages/marks.py reads.

const MARK_ID = "pressrun-mark-";
// Fewer keep their own destinations, so that a link leads to the very spot.
const FEWEST_MARKS_GROUPED = 8;

// It reads the layout for paper, so it can run only during a print.
function linkToFewerMarks() {
  const marks = all(`[id^="${MARK_ID}"]`);
  if (marks.length < FEWEST_MARKS_GROUPED) return;
  if (getComputedStyle(get(document, "body")).writingMode !== "horizontal-tb") return;
  const groups = marksByPage(marks);
  for (const link of all(`head > a[href^="#${MARK_ID}"]`)) link.remove();
  for (const group of groups) {
    // Chromium writes no destination for a point beside the paper.
    const byHeight = group.filter((mark) => mark.isOnPaper).sort((one, other) => one.top - other.top);
    if (group.length < FEWEST_MARKS_GROUPED || byHeight.length < 2) {
      for (const { element, number } of group) nameAndLink(element, number);
      continue;
    }
    const [highest, lowest] = [byHeight[0], byHeight.at(-1)];
    nameAndLink(highest.element, `${highest.number}:${group[0].number}-${group.at(-1).number}:${lowest.number}`);
    nameAndLink(lowest.element, lowest.number);
  }
}

function nameAndLink(element, name) {
  call(element, "setAttribute", "id", MARK_ID + name);
  linkTo(MARK_ID + name);
}

// A mark that is hidden or at the very edge of a page is left in a group by itself.
function marksByPage(elements) {
  const paper = new Paper(get(document, "documentElement"));
  const bottom = get(document, "documentElement").getBoundingClientRect().bottom;
  const marks = elements.map((element) => {
    const { top, left } = call(element, "getBoundingClientRect");
    const page = paper.pageAt({ top: top - 1, bottom: top - 1 });
    const isClear = top > 1 && top < bottom - 1;
    const isInside = isClear && paper.pageAt({ top: top + 1, bottom: top + 1 }).number === page.number;
    const number = parseInt(get(element, "id").slice(MARK_ID.length));
    return { element, number, top, page: isInside && page.number, isOnPaper: left >= page.left && left < page.right - 1 };
  });
  const groups = [];
  for (const mark of marks.sort((one, other) => one.number - other.number)) {
    const previous = groups.at(-1)?.at(-1);
    if (mark.page && mark.page === previous?.page && mark.number === previous.number + 1) groups.at(-1).push(mark);
    else groups.push([mark]);
  }
  return groups;
}
