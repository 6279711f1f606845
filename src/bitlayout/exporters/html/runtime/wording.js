// What messages share.

/** Something typed that can't be used. The message is for the person who typed it. */
export class Refusal extends Error {}

/** A value that the bits can't hold. Its field may allow fewer than the message lists. */
export class Unfit extends Refusal {
  constructor(fault, allowed) {
    super(`${fault}; allowed: ${allowed}`);
    this.fault = fault;
  }
}

const LONGEST_SHOWN = 48;

export function clipped(text, most = LONGEST_SHOWN) {
  return text.length <= most ? text : `${text.slice(0, most)}…`;
}

export const quoted = (text) => `“${clipped(text)}”`;

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** The shortest digits that read back as the same float, and never look like an integer. */
export function floatText(value) {
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value < 0 ? "-inf" : "inf";
  const text = Object.is(value, -0) ? "-0" : String(value);
  return /[.e]/.test(text) ? text : `${text}.0`;
}
