// One row of the diagram: a button for each bit, over the names of the fields that hold them.

import { bitAt } from "../runtime/bits.js";
import { briefText } from "../runtime/spelling.js";
import { breakable, button, element } from "./dom.js";

const TINTS = 6;
// The advance of one character of a name, and the room that a cell's edges take, in pixels.
const CHARACTER_PIXELS = 7.3;
const EDGE_PIXELS = 5;
const LONGEST_UPRIGHT_NAME = 22;
const SHORTEST_WRAPPED_LINE = 7;
const MOST_LINES = 3;

/** Neighbouring fields get different colours. */
export function tintOf(slot) {
  return `tint${slot.chain.reduce((sum, { field, element }) => sum + field.index + element, 0) % TINTS}`;
}

/** Runs of columns that belong to one slot. */
function spansOf(slotsByColumn) {
  const spans = [];
  const open = new Map();
  slotsByColumn.forEach((slots, column) => {
    for (const slot of slots) {
      if (open.get(slot.key)?.end !== column) {
        open.set(slot.key, { slot, start: column });
        spans.push(open.get(slot.key));
      }
      open.get(slot.key).end = column + 1;
    }
  });
  return spans;
}

/** Fields that share bits lie under each other. Each takes the first lane that has room. */
function withLanes(spans) {
  const taken = [];
  const inDeclaredOrder = (a, b) => a.slot.chain[0].field.index - b.slot.chain[0].field.index;
  return spans.toSorted(inDeclaredOrder).map((span) => {
    const overlaps = (other) => other.start < span.end && span.start < other.end;
    let lane = 0;
    while (taken[lane]?.some(overlaps)) lane += 1;
    (taken[lane] ??= []).push(span);
    return { ...span, lane };
  });
}

/** An edit changes few of several hundred bits, so the rest are left alone. */
function drawBit(bit, slot, digit, isChanged) {
  const { node, number } = bit;
  const state = `${slot?.key} ${digit} ${isChanged}`;
  if (state === bit.drawn) return;
  bit.drawn = state;
  node.textContent = digit;
  node.className = `bit ${slot ? tintOf(slot) : "reserved"}${isChanged ? " changed" : ""}`;
  node.title = `Bit ${number}: ${slot?.path ?? "no field"}`;
  node.setAttribute("aria-label", `Bit ${number}`);
  node.setAttribute("aria-pressed", String(digit === 1));
}

/** A long name loses its middle, end or start: the first that leaves it unlike its neighbours'. */
function shortName({ field, scope, name }) {
  if (field.name.length <= LONGEST_UPRIGHT_NAME) return name;
  const kept = LONGEST_UPRIGHT_NAME - 1;
  for (const head of [Math.floor(kept / 2), kept, 0]) {
    const [start, end] = [
      field.name.slice(0, head),
      field.name.slice(field.name.length - kept + head),
    ];
    const isAlike = (other) =>
      other !== field && other.name.startsWith(start) && other.name.endsWith(end);
    if (!scope.layout.fields.some(isAlike))
      return `${start}…${end}${name.slice(field.name.length)}`;
  }
  return name;
}

/** As much of a slot's path as suits a cell that has room for so many characters in a line. */
function nameWithin(room, slot) {
  if (slot.path.length <= room) return element("span", {}, slot.path);
  const mayWrap = room >= SHORTEST_WRAPPED_LINE && slot.name.length <= room * MOST_LINES;
  if (slot.name.length <= room || mayWrap) return element("span", {}, breakable(slot.name));
  return element("span", { class: "upright" }, shortName(slot));
}

export class DiagramRow {
  /** `numbers` are those of its bits from left to right, after `indent` empty columns. */
  constructor(sheet, numbers, indent, actions) {
    Object.assign(this, { sheet, indent, actions });
    this.bits = numbers.map((number) => {
      const bit = sheet.root.renumbered(number);
      const place = sheet.root.place(bit);
      const node = button({ tabindex: -1, "data-bit": number, onclick: () => actions.flip(bit) });
      return { number, bit, place, node };
    });
    this.bits[0].node.style.gridColumnStart = indent + 1;
    this.names = element("div", { class: "names", "aria-hidden": "true" });
    const buttons = element(
      "div",
      { class: "bits" },
      this.bits.map(({ node }) => node),
    );
    this.node = element("div", { class: "bit-row" }, buttons, this.names);
    this.cells = [];
    this.arrangement = null;
  }

  /** Returns the numbers of the bits that belong to no field, and differ from the baseline. */
  refresh(columnPixels) {
    const { root, bytes, baseline } = this.sheet;
    const slotsByColumn = this.bits.map(({ bit }) => [...root.slotsAt(bit, bytes)]);
    const stray = [];
    this.bits.forEach((bit, column) => {
      const [slot] = slotsByColumn[column];
      const digit = bitAt(bytes, bit.place);
      const isChanged = digit !== bitAt(baseline, bit.place);
      drawBit(bit, slot, digit, isChanged);
      if (isChanged && !slot) stray.push(bit.number);
    });
    this.#arrange(withLanes(spansOf(slotsByColumn)), columnPixels);
    for (const cell of this.cells) this.#refreshCell(cell);
    return stray;
  }

  /** The cells are kept while they can be, so that a click which began on one still ends on it. */
  #arrange(spans, columnPixels) {
    const arrangement = [
      columnPixels,
      ...spans.map(({ slot, start }) => `${slot.key}@${start}`),
    ].join();
    if (arrangement === this.arrangement) return;
    this.arrangement = arrangement;
    this.cells = spans.map((span) => this.#cell(span, columnPixels));
    this.names.replaceChildren(...this.cells.map(({ node }) => node));
  }

  #cell({ slot, start, end, lane }, columnPixels) {
    const room = Math.floor(((end - start) * columnPixels - EDGE_PIXELS) / CHARACTER_PIXELS);
    const value = element("span", { class: "value" });
    const node = element(
      "div",
      { class: `cell ${tintOf(slot)}`, title: slot.path, onclick: () => this.actions.open(slot) },
      nameWithin(room, slot),
      value,
    );
    node.classList.toggle("selects", slot.isSelector);
    node.style.gridArea = `${lane + 1} / ${this.indent + start + 1} / auto / span ${end - start}`;
    return { slot, node, value, room: end - start > 1 ? room : 0 };
  }

  #refreshCell({ slot, node, value, room }) {
    const text = room ? briefText(slot.field, slot.read(this.sheet.bytes)) : "";
    value.textContent = text.length <= room ? text : "";
    node.classList.toggle("faulty", this.sheet.faults.has(slot.key));
  }

  spotlight(lit) {
    for (const { slot, node } of this.cells) {
      node.classList.toggle("lit", lit !== null && slot.isWithin(lit));
    }
  }
}
