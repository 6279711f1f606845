// Under a field's value: what the value to write does with that field.

import { hexText } from "../runtime/bits.js";
import { behaviourOf, idleBits } from "../runtime/writing.js";
import { button, element } from "./dom.js";
import { ACCESS_WORDS } from "./field_cells.js";

/** Some words, and whether the field can be `chosen` to be written although it was not edited. */
function noteOn(slot, { bytes, state, write }) {
  const { isReadOnly, onWrite, writeBack, harm } = behaviourOf(slot);
  const isWritten = write.slots.some(({ key }) => key === slot.key);
  const raw = slot.read(bytes);
  if (isReadOnly) return { words: isWritten && "Read-only: no write can change it." };
  if (isWritten && raw === idleBits(slot)) {
    return { words: `Writing this does nothing: ${ACCESS_WORDS[onWrite]}.` };
  }
  if (isWritten) {
    const words =
      onWrite && onWrite !== "unknown" && `It is written, and ${ACCESS_WORDS[onWrite]}.`;
    return { words, isChoice: state.chosen.includes(slot.key) };
  }
  if (harm) return { words: `No write leaves it alone: ${harm}.`, isChoice: true };
  const written = write.bytes && slot.read(write.bytes);
  if (!writeBack || written === undefined || written === raw) return {};
  const words = `Written as ${hexText(written)}${writeBack === "reset" ? "" : ", to leave it alone"}.`;
  return { words, isChoice: writeBack !== "relabelled" };
}

export class WriteNote {
  constructor(sheet, slot) {
    Object.assign(this, { sheet, slot });
    this.words = element("span");
    this.button = button({ onclick: () => this.#toggle() });
    this.node = element("p", { class: "note" }, this.words, " ", this.button);
  }

  refresh() {
    const { sheet, slot } = this;
    const { words, isChoice } = sheet.write && !slot.inner ? noteOn(slot, sheet) : {};
    this.node.hidden = !words && !isChoice;
    if (this.node.hidden) return;
    this.words.textContent = words || "";
    this.button.hidden = !isChoice;
    const isChosen = sheet.state.chosen.includes(slot.key);
    this.button.textContent = isChosen ? "Don't write it" : "Write it as shown";
  }

  #toggle() {
    const { state } = this.sheet;
    const others = state.chosen.filter((key) => key !== this.slot.key);
    const chosen = others.length < state.chosen.length ? others : [...others, this.slot.key];
    this.sheet.show({ ...state, chosen });
  }
}
