// The table of fields. It has a row for each element of each field that the record holds, and lists
// the fields of other arms below.

import { Slot } from "../runtime/record.js";
import { counted } from "../runtime/wording.js";
import { button, element, fillInSteps, headingRow, keepChildren } from "./dom.js";
import { describingCells } from "./field_cells.js";
import { FieldRow } from "./field_row.js";
import { pointAt } from "./tables.js";

const ROWS_STEP = 400;
const ELEMENTS_STEP = 32;
const AFTER_A_NAME = /^(?:\[(\d+)\])?(?:\.(.+))?$/s;

/** The slot that a path such as `points[2].x` names. An array's own name gives its first element. */
export function slotNamed(scope, path) {
  for (const field of scope.layout.fields.filter(({ name }) => path.startsWith(name))) {
    const [matches, index = 0, rest] = AFTER_A_NAME.exec(path.slice(field.name.length)) ?? [];
    if (matches === undefined || Number(index) >= (field.count ?? 1)) continue;
    const slot = new Slot(scope, field, Number(index));
    const found = rest === undefined ? slot : slot.inner && slotNamed(slot.inner, rest);
    if (found) return found;
  }
  return null;
}

export class FieldTable {
  /** `spotlight(slot)` runs for the row that the pointer or the focus is on, and with null after. */
  constructor(sheet, spotlight) {
    Object.assign(this, { sheet, spotlight });
    this.rows = new Map();
    this.mostRows = ROWS_STEP;
    // For long arrays, by the key of the first element: how many are shown, if more were asked for.
    this.mostElements = new Map();
    // The slots that were asked for by name, which are shown whatever those limits are.
    this.pinned = [];
    this.body = element("tbody");
    this.absent = element("details", { class: "absent" });
    const headings = ["Bits", "Field", "Access", sheet.baselineName, "Value"];
    const table = element("table", { class: "fields" }, headingRow(headings), this.body);
    this.node = element("section", {}, table, this.absent);
    sheet.follow((cause) => this.#refresh(cause));
  }

  /** Puts the focus on a slot's row, which may be among those of other arms. */
  open(slot) {
    if (!this.rows.has(slot.key)) {
      this.pinned = slot.chain;
      this.#refresh({});
    }
    if (this.rows.has(slot.key)) return this.rows.get(slot.key).focus();
    this.absent.open = true;
    const place = this.absentSlots.findIndex((absent) =>
      slot.chain.some((step) => absent.isOfField(step)),
    );
    const body = this.absent.querySelector("tbody");
    while (place >= body.rows.length - 1 && body.querySelector(".more"))
      body.querySelector(".more").click();
    if (place >= 0) pointAt(body.rows[place]);
  }

  #refresh(cause) {
    const listing = { nodes: [], rows: new Map(), absent: [], isCut: false };
    this.#list(this.sheet.root, listing);
    if (listing.isCut)
      listing.nodes.push(this.#moreRow("fields", () => (this.mostRows += ROWS_STEP)));
    this.rows = listing.rows;
    for (const row of this.rows.values()) row.refresh(cause);
    for (const editor of this.sheet.refused) {
      if (editor.slot && !this.rows.has(editor.slot.key)) this.sheet.refused.delete(editor);
    }
    keepChildren(this.body, listing.nodes);
    this.#showAbsent(listing.absent);
  }

  #list(scope, listing) {
    const pinnedHere = this.pinned.find((slot) => slot.scope.holder?.key === scope.holder?.key);
    for (const field of scope.layout.fields) {
      const first = new Slot(scope, field, 0);
      if (!scope.has(field, this.sheet.bytes)) {
        listing.absent.push(first);
        continue;
      }
      const count = field.count ?? 1;
      const most = this.mostElements.get(first.key) ?? ELEMENTS_STEP;
      let shown = 0;
      while (shown < Math.min(count, most) && listing.rows.size < this.mostRows) {
        this.#add(new Slot(scope, field, shown++), listing);
      }
      if (pinnedHere?.field === field && pinnedHere.element >= shown) {
        this.#add(new Slot(scope, field, pinnedHere.element), listing);
      }
      if (shown < Math.min(count, most)) {
        listing.isCut = true;
      } else if (shown < count) {
        const what = `of the ${counted(count, "element")} of ${field.name}`;
        listing.nodes.push(this.#moreRow(what, () => this.#widen(first.key, most)));
      }
    }
  }

  #widen(key, most) {
    this.mostElements.set(key, 2 * most);
    this.mostRows += most;
  }

  #add(slot, listing) {
    const row = this.rows.get(slot.key) ?? this.#newRow(slot);
    listing.rows.set(slot.key, row);
    listing.nodes.push(row.node);
    if (slot.inner) this.#list(slot.inner, listing);
  }

  #newRow(slot) {
    const row = new FieldRow(this.sheet, slot);
    const litBy = { pointerenter: slot, focusin: slot, pointerleave: null, focusout: null };
    for (const [type, lit] of Object.entries(litBy)) {
      row.node.addEventListener(type, () => this.spotlight(lit));
    }
    return row;
  }

  #moreRow(what, widen) {
    const onclick = () => {
      const place = row.sectionRowIndex;
      widen();
      this.#refresh({});
      this.body.rows[place].querySelector(".value")?.focus();
    };
    const more = button({ class: "more", onclick }, `Show more ${what}`);
    const row = element("tr", { class: "more-row" }, element("td", { colspan: 5 }, more));
    return row;
  }

  #showAbsent(slots) {
    this.absentSlots = slots;
    const keys = slots.map(({ key }) => key).join();
    if (keys === this.absentKeys) return;
    this.absentKeys = keys;
    const rowOf = (slot) => element("tr", {}, describingCells(this.sheet, slot));
    const body = fillInSteps(element("tbody"), slots, rowOf, ROWS_STEP);
    this.absent.hidden = slots.length === 0;
    this.absent.replaceChildren(
      element("summary", {}, `${counted(slots.length, "field")} that this value does not have`),
      element("table", { class: "fields" }, headingRow(["Bits", "Field", "Access"]), body),
    );
  }
}
