// Reads as many pages of a listing as the user has asked for.

import { hurry } from "./polling.js";

const LONGEST_PAGE = 200;

export class Pager {
  #pages = 1;
  #changes = 0;
  #more;
  #firstLimit;

  /** The button `more` follows the list, and asks for one more page. Each is twice as long as the last. */
  constructor(more, firstLimit) {
    this.#more = more;
    this.#firstLimit = firstLimit;
    more.addEventListener("click", () => {
      more.previousElementSibling.lastElementChild?.focus();
      this.#want(this.#pages + 1);
    });
  }

  /** Goes back to the first page, as what is looked for has changed. */
  restart() {
    this.#want(1);
  }

  /** Drops any read that is under way, and has the pages read again. */
  outdate() {
    this.#changes += 1;
    hurry();
  }

  /** The elements of all the pages, or null if they were outdated while `readPage(limit, cursor)` gave them. */
  async read(readPage) {
    const changes = this.#changes;
    const found = [];
    let cursor;
    for (let page = 0; page < this.#pages && cursor !== null; page++) {
      const { items, nextCursor } = await readPage(Math.min(this.#firstLimit * 2 ** page, LONGEST_PAGE), cursor);
      if (changes !== this.#changes) return null;
      found.push(...items);
      cursor = nextCursor;
    }
    this.#more.hidden = !cursor;
    return found;
  }

  #want(pages) {
    this.#pages = pages;
    this.outdate();
  }
}
