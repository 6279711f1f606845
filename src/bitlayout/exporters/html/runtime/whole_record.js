// A whole record as text: its integer, its bytes, or its 32-bit words.

import { bytesText, hexText, toBytes, toInteger } from "./bits.js";
import { WORD_BYTES, looksLikeWords, parseBytes, parseWords, wordOrder } from "./literals.js";
import { parseRaw } from "./spelling.js";
import { Refusal, counted } from "./wording.js";

/** Without its padding, as `int(record)` gives it. */
export function recordInteger({ order, pad, width }, bytes) {
  return BigInt.asUintN(width, toInteger(order, bytes) >> BigInt(pad));
}

export function ofRecordSize(layout, bytes) {
  if (bytes.length === layout.size) return bytes;
  throw new Refusal(`takes ${counted(layout.size, "byte")}, but found ${bytes.length}`);
}

export const AS_VALUE = {
  text: (layout, bytes) => hexText(recordInteger(layout, bytes), layout.width),
  parse: ({ order, pad, width, size }, text) => {
    return toBytes(order, parseRaw(width, text) << BigInt(pad), size);
  },
};

export const AS_BYTES = {
  text: (_, bytes) => bytesText(bytes),
  parse(layout, text) {
    if (!layout.bigEndian && looksLikeWords(text)) {
      throw new Refusal("these may be 32-bit words; paste them as words, or set the bytes apart");
    }
    return ofRecordSize(layout, parseBytes(text));
  },
};

export const AS_WORDS = {
  suits: ({ size }) => size > WORD_BYTES && size % WORD_BYTES === 0,
  text(layout, bytes) {
    const wordAt = (_, index) => {
      const word = bytes.subarray(WORD_BYTES * index, WORD_BYTES * (index + 1));
      return toInteger(wordOrder(layout), word)
        .toString(16)
        .padStart(2 * WORD_BYTES, "0");
    };
    return Array.from({ length: layout.size / WORD_BYTES }, wordAt).join(" ");
  },
  parse: (layout, text) => ofRecordSize(layout, parseWords(text, wordOrder(layout))),
};
