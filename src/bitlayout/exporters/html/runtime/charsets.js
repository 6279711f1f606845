// Between text and its bytes. A charset has a `name`, and is UTF-8, UTF-16 of one byte order, or a
// `table` of each byte's character. Tables come from Python, whose latin-1 is not a browser's.

import { Refusal, quoted } from "./wording.js";

export const UTF8 = { name: "utf-8" };

const strictDecoder = (label) => new TextDecoder(label, { fatal: true, ignoreBOM: true });
const DECODERS = {
  "utf-8": strictDecoder("utf-8"),
  "utf-16-le": strictDecoder("utf-16le"),
  "utf-16-be": strictDecoder("utf-16be"),
};
const LONGEST_CHARACTER = 4;
// Python keeps a byte that is no text as a surrogate, this far above it.
const ESCAPED_BYTES = 0xdc00;

export const unitOf = ({ name }) => (name.startsWith("utf-16") ? 2 : 1);

/** Null if the bytes are no text. */
function decoded(bytes, { name, table }) {
  if (table) return bytes.length === 1 ? table[bytes[0]] : null;
  try {
    return DECODERS[name].decode(bytes);
  } catch {
    return null;
  }
}

/** Each character with its bytes. A code unit that starts no character gives null. */
export function* charactersOf(bytes, charset = UTF8) {
  const unit = unitOf(charset);
  for (let start = 0; start < bytes.length;) {
    let [character, size] = [null, 0];
    while (character === null && size < LONGEST_CHARACTER) {
      size += unit;
      character = decoded(bytes.subarray(start, start + size), charset);
    }
    const end = start + (character === null ? unit : size);
    yield [character, bytes.subarray(start, end)];
    start = end;
  }
}

export function textOf(bytes, charset) {
  const spelt = ([character, [byte]]) => character ?? String.fromCharCode(ESCAPED_BYTES + byte);
  return Array.from(charactersOf(bytes, charset), spelt).join("");
}

export function isText(bytes, charset) {
  return [...charactersOf(bytes, charset)].every(([character]) => character !== null);
}

export function bytesOfText(text, charset = UTF8) {
  const { name, table } = charset;
  if (table) {
    return Array.from(text, (character) => {
      if (table.includes(character)) return table.indexOf(character);
      throw new Refusal(`${quoted(text)} holds ${quoted(character)}, which ${name} can't store`);
    });
  }
  if (unitOf(charset) === 1) return [...new TextEncoder().encode(text)];
  return text.split("").flatMap((unit) => {
    const [high, low] = [unit.charCodeAt(0) >> 8, unit.charCodeAt(0) & 0xff];
    return name.endsWith("be") ? [high, low] : [low, high];
  });
}
