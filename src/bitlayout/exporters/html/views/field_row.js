// One field's row, with the controls that change it.

import { hexText } from "../runtime/bits.js";
import { withField } from "../runtime/edits.js";
import { decode, encode } from "../runtime/forms.js";
import { briefText, parseRaw, parseValue, valueText } from "../runtime/spelling.js";
import { tintOf } from "./diagram_row.js";
import { element } from "./dom.js";
import { Editor, textBox } from "./editor.js";
import { describingCells } from "./field_cells.js";
import { correctingButton } from "./readout.js";
import { pointAt } from "./tables.js";
import { WriteNote } from "./write_note.js";

// What a value's box shows in one line, on the narrowest screen.
const CHARACTERS_IN_A_LINE = 28;
const MOST_LINES_OF_A_VALUE = 6;
const WIDEST_ONE_LINE_FIELD = 64;

/** A box that has room for all of a field's value. */
function boxFor({ width, display }, attributes) {
  if (width <= WIDEST_ONE_LINE_FIELD && display !== "binary") return textBox("input", attributes);
  const characters = display === "binary" ? width + "0b".length : (3 * width) / 8;
  const rows = Math.min(Math.ceil(characters / CHARACTERS_IN_A_LINE), MOST_LINES_OF_A_VALUE);
  return textBox("textarea", { ...attributes, rows });
}

/** In any other box, `/` is the key that goes to the search. */
function takesSlash({ form, labels = [] }) {
  return form?.kind === "text" || labels.some(([label]) => label.includes("/"));
}

export class FieldRow {
  constructor(sheet, slot) {
    Object.assign(this, { sheet, slot });
    this.editors = [];
    this.checkbox = null;
    this.error = element("p", { id: `error${slot.key}`, class: "error", role: "alert" });
    this.baseline = element("td", { class: "baseline", "data-heading": sheet.baselineName });
    const controls = element("div", { class: "controls" }, this.#controls());
    const offers = this.editors.map(({ offer }) => offer);
    this.writeNote = new WriteNote(sheet, slot);
    this.node = element(
      "tr",
      { class: slot.inner ? "nested" : tintOf(slot), "data-field": slot.path },
      describingCells(sheet, slot),
      this.baseline,
      element("td", { class: "entry" }, controls, this.error, offers, this.writeNote.node),
    );
    this.node.style.setProperty("--depth", slot.chain.length - 1);
  }

  refresh(cause) {
    const { slot, sheet } = this;
    const atBaseline = slot.read(sheet.baseline);
    this.raw = slot.read(sheet.bytes);
    this.node.classList.toggle("changed", this.raw !== atBaseline);
    this.baseline.textContent = briefText(slot.field, atBaseline);
    if (this.checkbox) this.checkbox.checked = this.raw !== 0n;
    for (const editor of this.editors) editor.refresh(cause);
    this.writeNote.refresh();
    this.#report();
  }

  focus() {
    pointAt(this.node);
    // The next key may well be `/`, which must not end up in a value.
    if (!takesSlash(this.slot.field)) this.editors[0].control.focus({ preventScroll: true });
  }

  /** The value in the field's own terms, and beside it another way to set the same bits. */
  #controls() {
    const { field, path } = this.slot;
    const isBlob = field.form?.size !== undefined;
    const value = this.#editor(
      boxFor(field, { class: "value", "aria-label": path, "data-takes-slash": takesSlash(field) }),
      () => valueText(field, this.raw),
      (text) => parseValue(field, text),
      !field.form || field.form.kind === "integer",
    );
    const unit = field.unit && element("span", { class: "unit" }, field.unit);
    if (field.labels) return [value, unit, this.#labelList()];
    if (field.width === 1 && !field.inner) return [value, unit, this.#checkbox()];
    if (isBlob || field.inner) return [value, unit];
    const raw = this.#editor(
      boxFor(
        { width: field.width },
        {
          class: "raw",
          "aria-label": `Raw bits of ${path}`,
          title: "The raw bits",
        },
      ),
      () => hexText(this.raw, field.width),
      (text) => parseRaw(field.width, text),
      true,
    );
    return [value, unit, raw];
  }

  #editor(control, text, parse, takesInteger = false) {
    const { sheet, slot } = this;
    const edit = (typed, state) => {
      return { ...state, bytes: withField(sheet.root, state.bytes, slot, parse(typed)) };
    };
    control.setAttribute("aria-describedby", this.error.id);
    this.editors.push(
      new Editor(sheet, control, { name: slot.path, slot, takesInteger, text, edit }),
    );
    return control;
  }

  #labelList() {
    const { field, path } = this.slot;
    const options = field.labels.map(([label], index) =>
      element("option", { value: index }, label),
    );
    const unlabelled = element("option", { value: -1, disabled: true, hidden: true }, "(no label)");
    const chosen = () => {
      const value = decode(field.form, this.raw);
      return String(field.labels.findIndex(([, number]) => number === value));
    };
    const list = element("select", { "aria-label": `Label of ${path}` }, unlabelled, options);
    return this.#editor(list, chosen, (index) => encode(field.form, field.labels[index][1]));
  }

  /** It types into the value's box, so that a refusal is shown as any other is. */
  #checkbox() {
    const oninput = () => {
      this.editors[0].enter(valueText(this.slot.field, this.checkbox.checked ? 1n : 0n));
    };
    this.checkbox = element("input", {
      type: "checkbox",
      "aria-label": `Set ${this.slot.path}`,
      oninput,
    });
    return element("label", { class: "switch" }, this.checkbox);
  }

  /** What was just refused comes before what is wrong with the record. */
  #report() {
    const { sheet, slot } = this;
    const refusal = this.editors.find((editor) => editor.refusal !== null)?.refusal;
    const fault = refusal === undefined ? sheet.faults.get(slot.key) : undefined;
    const message = refusal ?? fault?.message ?? "";
    this.node.classList.toggle("faulty", message !== "");
    if (message === "" && !this.error.firstChild) return;
    this.error.textContent = message;
    const correct = fault && correctingButton(sheet, fault, () => this.editors[0].control.focus());
    if (correct) this.error.append(" ", correct);
  }
}
