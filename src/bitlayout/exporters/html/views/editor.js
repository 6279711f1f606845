// A control that changes the record as one types.

import { Refusal } from "../runtime/wording.js";
import { button, element } from "./dom.js";

// So many digits are more likely a register's, copied from a log, than a count.
const FEWEST_DIGITS_LIKE_HEX = 8;

export function textBox(tag, attributes) {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return element(tag, { type: tag === "input" && "text", ...plain, ...attributes });
}

/**
 * Every keystroke starts again from the record as it was before the first. So 300 in a field of
 * eight bits leaves the old value, and not the 30 that was typed on the way.
 */
export class Editor {
  /**
   * `text()` gives the control's text for the sheet's record, and `edit(text, state)` gives a new
   * state or throws a `Refusal`. An editor with no `slot` holds the whole record. One that
   * `takesInteger` has an `offer` to read digits as hex.
   */
  constructor(sheet, control, { name, slot, takesInteger, text, edit }) {
    Object.assign(this, { sheet, control, name, slot, takesInteger, text, edit });
    this.before = null;
    this.refusal = null;
    this.offer = element("p", { class: "note offer", hidden: true });
    control.addEventListener("input", () => this.#apply());
    control.addEventListener("change", () => this.#finish());
    control.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /** For the sheet's listener. Refused text stays until it is mended, or its value is replaced. */
  refresh({ editor, slots = [], isWhole }) {
    if (editor === this) return;
    this.before = null;
    const isReplaced = isWhole || slots.some(({ key }) => key === this.slot?.key);
    if (this.refusal !== null && !isReplaced) return;
    this.offer.hidden = true;
    this.#setRefusal(null);
    this.#showValue();
  }

  /** For text that did not come from the keyboard. */
  refuse(text, message) {
    this.control.value = text;
    this.#setRefusal(message);
    this.sheet.show(this.sheet.state, { editor: this });
  }

  /** As if it had been typed. */
  enter(text) {
    this.control.value = text;
    this.#apply();
    this.#finish();
  }

  #showValue() {
    const text = this.text();
    if (this.control.value !== text) this.control.value = text;
    this.control.style.setProperty("--length", text.length);
  }

  #attempt(text) {
    try {
      return { state: this.edit(text, this.before), refusal: null };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { state: this.before, refusal: error.message };
    }
  }

  #apply() {
    this.before ??= this.sheet.state;
    const { state, refusal } = this.#attempt(this.control.value);
    this.#setRefusal(refusal);
    this.#offerHex(this.control.value.trim());
    const isWhole = !this.slot && refusal === null;
    this.sheet.show(state, { editor: this, slots: this.slot && [this.slot], isWhole });
  }

  /** Where digits with no `0x` were refused, or were read as decimal and may not be. */
  #offerHex(digits) {
    const isRead = this.refusal === null;
    const isExpected = this.text().startsWith("0x") || digits.length >= FEWEST_DIGITS_LIKE_HEX;
    const isInDoubt = isRead
      ? isExpected && /^[1-9][\d_]+$/.test(digits)
      : /^[\da-f_]+$/i.test(digits);
    const hex = `0x${digits}`;
    this.offer.hidden = !(this.takesInteger && isInDoubt && this.#attempt(hex).refusal === null);
    if (this.offer.hidden) return;
    const onclick = () => {
      this.control.focus();
      this.enter(hex);
    };
    const take = button({ onclick }, "Take it as hex");
    this.offer.replaceChildren(isRead ? `${digits} was read as decimal. ` : "", take);
  }

  #setRefusal(message) {
    this.refusal = message;
    this.control.setAttribute("aria-invalid", String(message !== null));
    if (message === null) this.sheet.refused.delete(this);
    else this.sheet.refused.add(this);
  }

  /** Shows the value that the bits now have, which may be rounded. Refused text stays to be mended. */
  #finish() {
    if (this.refusal === null) this.before = null;
    // A list can't show a choice that was refused, or it would pass for the field's value.
    if (this.refusal === null || this.control.tagName === "SELECT") this.#showValue();
  }

  #onKey(event) {
    if (event.key === "Escape") {
      this.#setRefusal(null);
      this.sheet.show(this.before ?? this.sheet.state);
    } else if (event.key === "Enter" && this.control.tagName === "TEXTAREA") {
      event.preventDefault();
      this.#finish();
    }
  }
}
