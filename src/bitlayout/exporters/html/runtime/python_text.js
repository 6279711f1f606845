// Values as Python writes them, so that a broken `requires` reads as it does in the library.

import { absolute, bitLength, hexText } from "./bits.js";
import { floatText } from "./wording.js";

const MOST_SHOWN = 80;
const WIDEST_IN_DECIMAL = 128;
const SHORT_ESCAPES = { "\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\", "'": "\\'" };

function floatLiteral(value) {
  const size = Math.abs(value);
  const isPlain = !size || !Number.isFinite(size) || (1e-4 <= size && size < 1e16);
  return isPlain ? floatText(value) : value.toExponential().replace(/(?<=e.)\d$/, "0$&");
}

function escapeOf(character) {
  const code = character.codePointAt(0);
  const [letter, digits] = code < 0x100 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
  return SHORT_ESCAPES[character] ?? `\\${letter}${code.toString(16).padStart(digits, "0")}`;
}

function stringLiteral(text, isBytes) {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const unprintable = isBytes ? /\\|[^ -~]/g : /\\|(?! )[\p{C}\p{Z}]/gu;
  const body = text.replace(unprintable, escapeOf).replaceAll(quote, escapeOf);
  return `${isBytes ? "b" : ""}${quote}${body}${quote}`;
}

function literalOf(value, type) {
  if (type === "bool") return value ? "True" : "False";
  if (typeof value === "number") return floatLiteral(value);
  if (typeof value === "string") return stringLiteral(value, type === "bytes");
  return bitLength(absolute(value)) > WIDEST_IN_DECIMAL ? hexText(value) : String(value);
}

export function shown(value, type = "integer") {
  const text = literalOf(value, type);
  return text.length <= MOST_SHOWN ? text : `${text.slice(0, MOST_SHOWN)}...`;
}
