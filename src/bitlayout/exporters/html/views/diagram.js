// The diagram: rows of bits that can be clicked, or reached with the arrow keys.

import { withBitFlipped } from "../runtime/edits.js";
import { runsOf, runsText } from "./bit_numbers.js";
import { DiagramRow } from "./diagram_row.js";
import { button, element } from "./dom.js";

const WORD_BITS = 32;
const ROW_LENGTHS = [32, 16, 8];
const NARROWEST_BIT_PIXELS = 19;
// A longer record is shown a part at a time.
const PART_BITS = 512;

const numbersFrom = (start, end) =>
  Array.from({ length: end - start }, (_, index) => start + index);

/** Words go down the page in order. Under lsb0 each has its high bits first, also when it wraps. */
function rowNumbers({ width, msb0 }, first, rowLength) {
  const end = Math.min(first + PART_BITS, width);
  const rows = [];
  for (let word = first; word < end; word += WORD_BITS) {
    const ofWord = [];
    for (let start = word; start < Math.min(word + WORD_BITS, end); start += rowLength) {
      ofWord.push(numbersFrom(start, Math.min(start + rowLength, end)));
    }
    rows.push(...(msb0 ? ofWord : ofWord.map((row) => row.reverse()).reverse()));
  }
  return rows;
}

export class Diagram {
  /** `open(slot)` runs when a field's name is clicked. */
  constructor(sheet, open) {
    const flip = (bit) => {
      const { root, bytes } = sheet;
      sheet.edit(withBitFlipped(root, bytes, bit), { slots: [...root.slotsAt(bit, bytes)] });
    };
    this.sheet = sheet;
    this.actions = { flip, open };
    this.first = 0;
    this.rows = [];
    this.grid = element("div", {
      role: "group",
      "aria-label": "Bits; the arrow keys move and Space flips",
      onkeydown: (event) => this.#onKey(event),
      onfocusin: ({ target }) => this.#makeTabStop(target),
    });
    this.note = element("p", { class: "stray" });
    this.node = element("section", { class: "diagram" }, this.#pager(), this.grid, this.note);
    sheet.follow(() => this.#refresh());
  }

  /** Draws for the width that it has in the document, now and whenever that changes. */
  fit() {
    addEventListener("resize", this.#drawIfResized);
    this.#drawIfResized();
  }

  #drawIfResized = () => {
    if (!this.node.isConnected) return removeEventListener("resize", this.#drawIfResized);
    if (this.node.clientWidth !== this.pixels) this.#draw();
  };

  spotlight(slot) {
    for (const row of this.rows) row.spotlight(slot);
  }

  #pager() {
    const { width } = this.sheet.layout;
    if (width <= PART_BITS) return null;
    const parts = Math.ceil(width / PART_BITS);
    const caption = element("span", { role: "status" });
    const turnTo = (part) => {
      this.first = PART_BITS * ((part + parts) % parts);
      const last = Math.min(this.first + PART_BITS, width) - 1;
      caption.textContent = `Bits ${this.first} to ${last} of ${width}`;
    };
    const turner = (text, step) => {
      const onclick = () => {
        turnTo(this.first / PART_BITS + step);
        this.#draw();
      };
      return button({ onclick }, text);
    };
    turnTo(0);
    return element("div", { class: "pager" }, turner("Previous", -1), turner("Next", 1), caption);
  }

  #draw() {
    const { layout } = this.sheet;
    this.pixels = this.node.clientWidth;
    const fits = (length) => length * NARROWEST_BIT_PIXELS <= this.pixels;
    const rowLength = ROW_LENGTHS.find(fits) ?? ROW_LENGTHS.at(-1);
    this.columns = Math.min(rowLength, layout.width);
    this.grid.style.setProperty("--columns", this.columns);
    this.rows = rowNumbers(layout, this.first, rowLength).map((numbers) => {
      // Under lsb0 a short row is the low end of its word, so it stands to the right.
      const indent = layout.msb0 ? 0 : this.columns - numbers.length;
      return new DiagramRow(this.sheet, numbers, indent, this.actions);
    });
    this.grid.replaceChildren(...this.rows.map(({ node }) => node));
    this.#makeTabStop(this.rows[0].bits[0].node);
    this.columnPixels = this.rows[0].node.clientWidth / this.columns;
    this.#refresh();
  }

  #refresh() {
    const { layout, baselineName } = this.sheet;
    const stray = this.rows.flatMap((row) => row.refresh(this.columnPixels));
    this.note.hidden = stray.length === 0;
    this.note.textContent =
      `In no field, and not as in the ${baselineName.toLowerCase()}: ` +
      `${stray.length === 1 ? "bit" : "bits"} ${runsText(layout, runsOf(stray))}`;
  }

  /** Tab stops at one bit only, or it would take hundreds of presses to pass the diagram. */
  #makeTabStop(bit) {
    if (this.tabStop) this.tabStop.tabIndex = -1;
    this.tabStop = bit;
    bit.tabIndex = 0;
  }

  #onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const bits = [...this.grid.querySelectorAll(".bit")];
    const here = bits.indexOf(event.target);
    const there = {
      ArrowLeft: here - 1,
      ArrowRight: here + 1,
      ArrowUp: here - this.columns,
      ArrowDown: here + this.columns,
      Home: 0,
      End: bits.length - 1,
    }[event.key];
    if (there === undefined) return;
    event.preventDefault();
    bits[Math.min(Math.max(there, 0), bits.length - 1)].focus();
  }
}
