// One field's row: what the source says of it, and the controls that change it.

import { hexText } from "../runtime/bits.js";
import { withBits, withField } from "../runtime/edits.js";
import { decode, encode } from "../runtime/forms.js";
import { briefText, integerText, parseRaw, parseValue, valueText } from "../runtime/spelling.js";
import { slotBitsText } from "./bit_numbers.js";
import { tintOf } from "./diagram_row.js";
import { button, element } from "./dom.js";
import { Editor, textBox } from "./editor.js";
import { linkTo } from "./links.js";
import { meaningList } from "./tables.js";

const MOST_LABELS_LISTED = 32;
const WIDEST_SHORT_FIELD = 32;
const ACCESS_WORDS = {
  rw: "read and write",
  ro: "read only",
  wo: "write only",
  wc: "any write clears",
  ws: "any write sets",
  rs: "reading sets",
  unknown: "not known",
  w1c: "writing 1 clears",
  w1s: "writing 1 sets",
  w1t: "writing 1 toggles",
  w0c: "writing 0 clears",
  w0s: "writing 0 sets",
  w0t: "writing 0 toggles",
  rc: "reading clears",
};

function labelsText(field) {
  // No line may break between a number and its label.
  const textOf = ([label, number]) => `${integerText(field, number)}\u00a0=\u00a0${label}`;
  const texts = field.labels.slice(0, MOST_LABELS_LISTED).map(textOf);
  return (field.labels.length > texts.length ? [...texts, "…"] : texts).join(", ");
}

/** An array's elements after the first don't repeat what it says. */
function aboutField({ field, element: index }) {
  if (index > 0) return [];
  const facts = [
    field.inner?.item ? linkTo(field.inner.item) : field.caption !== "uint" && field.caption,
    field.arm,
    ...field.notes,
    field.labels && labelsText(field),
  ].filter(Boolean);
  return [
    field.description && element("p", { class: "description" }, field.description),
    facts.length > 0 &&
      element(
        "ul",
        { class: "facts" },
        facts.map((fact) => element("li", {}, fact)),
      ),
    meaningList(field.meanings),
  ];
}

/** The cells that need no record, which the fields of absent arms have too. */
export function describingCells(sheet, slot) {
  const [access] = slot.field.access.split(",");
  return [
    element("td", { class: "numbers" }, slotBitsText(sheet.root, slot)),
    element(
      "th",
      { scope: "row" },
      element("code", { class: "name" }, slot.path),
      aboutField(slot),
    ),
    element(
      "td",
      { class: "access" },
      element("abbr", { title: ACCESS_WORDS[access] }, slot.field.access),
    ),
  ];
}

export class FieldRow {
  constructor(sheet, slot) {
    Object.assign(this, { sheet, slot });
    this.editors = [];
    this.checkbox = null;
    this.error = element("p", { id: `error${slot.key}`, class: "error", role: "alert" });
    this.baseline = element("td", { class: "baseline", "data-heading": sheet.baselineName });
    const controls = element("div", { class: "controls" }, this.#controls());
    controls.classList.toggle("stacked", slot.field.width > WIDEST_SHORT_FIELD);
    this.node = element(
      "tr",
      { class: slot.inner ? "nested" : tintOf(slot), "data-field": slot.path },
      describingCells(sheet, slot),
      this.baseline,
      element("td", { class: "entry" }, controls, this.error),
    );
    this.node.style.setProperty("--depth", slot.chain.length - 1);
  }

  refresh(changedBy) {
    const { slot, sheet } = this;
    const atBaseline = slot.read(sheet.baseline);
    this.raw = slot.read(sheet.bytes);
    this.node.classList.toggle("changed", this.raw !== atBaseline);
    this.baseline.textContent = briefText(slot.field, atBaseline);
    if (this.checkbox) this.checkbox.checked = this.raw !== 0n;
    for (const editor of this.editors) editor.refresh(changedBy);
    this.#report();
  }

  focus() {
    this.editors[0].control.focus({ preventScroll: true });
    this.node.scrollIntoView({ block: "center" });
  }

  /** The value in the field's own terms, and beside it another way to set the same bits. */
  #controls() {
    const { field, path } = this.slot;
    const isBlob = field.form?.size !== undefined;
    const value = this.#editor(
      textBox("input", { class: "value", "aria-label": path }),
      () => valueText(field, this.raw),
      (text) => parseValue(field, text),
    );
    const unit = field.unit && element("span", { class: "unit" }, field.unit);
    if (field.labels) return [value, unit, this.#labelList()];
    if (field.width === 1 && !field.inner) return [value, unit, this.#checkbox(value)];
    if (isBlob || field.inner) return [value, unit];
    const raw = this.#editor(
      textBox("input", {
        class: "raw",
        "aria-label": `Raw bits of ${path}`,
        title: "The raw bits",
      }),
      () => hexText(this.raw, field.width),
      (text) => parseRaw(field.width, text),
    );
    return [value, unit, raw];
  }

  #editor(control, text, parse) {
    const edit = (typed, bytes) => withField(this.sheet.root, bytes, this.slot, parse(typed));
    control.setAttribute("aria-describedby", this.error.id);
    this.editors.push(
      new Editor(this.sheet, control, { text, edit, report: () => this.#report() }),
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
  #checkbox(valueBox) {
    const oninput = () => {
      valueBox.value = valueText(this.slot.field, this.checkbox.checked ? 1n : 0n);
      for (const type of ["input", "change"]) valueBox.dispatchEvent(new Event(type));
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
    if (fault?.wanted === undefined) return;
    const onclick = () => {
      sheet.set(withBits(sheet.root, sheet.bytes, slot, fault.wanted));
      this.editors[0].control.focus();
    };
    this.error.append(" ", button({ onclick }, "Correct it"));
  }
}
