// Finds registers, fields, labels and packets by name, by description and by address.

import { hexText } from "../runtime/bits.js";
import { holdsAddress } from "../runtime/catalog.js";
import { parseInteger } from "../runtime/literals.js";
import { Refusal } from "../runtime/wording.js";

const RANKS = {
  address: 0,
  name: 1,
  lastWords: 2,
  phrase: 3,
  inName: 4,
  phraseInText: 5,
  inText: 6,
  perhapsAddress: 7,
};
// A shorter query, such as `adc` or `d7`, is more likely a name than an address.
const SHORTEST_HEX_WORD = 4;

/** Words in lower case, with one space between: `UART0_CR` is the same as `uart0.cr`. */
function folded(...texts) {
  const words = texts.flat(2).join(" ").toLowerCase();
  return words.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim();
}

function partOf(path, description, labels, meanings = [], others = []) {
  const text = folded(description, labels, meanings, others);
  return { path, description, labels, meanings, name: folded(path), text };
}

/** Each field with its path. Those of a layout that has a page of its own are found there. */
function* fieldsWithin(layout, prefix = "") {
  for (const field of layout.fields) {
    const path = prefix + field.name;
    const labels = field.labels?.map(([label]) => label) ?? [];
    yield partOf(path, field.description, labels, field.meanings);
    if (field.inner && !field.inner.item) {
      yield* fieldsWithin(field.inner, `${path}${field.count ? "[0]" : ""}.`);
    }
  }
}

function partsOfRows(rows) {
  return rows.map(({ path, words, meanings }) => {
    return partOf(path, words.description, [], meanings, [words.values]);
  });
}

/** Bare digits are hex, as the page shows every address. Null if the query is no number. */
function addressIn(query) {
  try {
    return parseInteger(query.replace(/^([0-9a-f_]+)h?$/, "0x$1"));
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}

export class Search {
  constructor(directory) {
    const { entries, named, streams } = directory.catalog;
    // An imported layout is named after a register, and would only be found twice.
    const layouts = named.filter(({ layout }) => !directory.find("entry", layout?.name));
    this.directory = directory;
    this.records = [...directory.groups.values(), ...entries, ...streams, ...layouts].map(
      (item) => ({
        item,
        name: folded(item.name),
        text: folded(item.description, item.interrupts),
      }),
    );
    this.parts = new Map();
  }

  /** Its fields or packets. Those of a placed layout are found at its places. */
  #partsOf({ kind, layout, rows }) {
    const holder = rows ?? layout;
    if (!holder || (kind === "layout" && layout?.entries.length > 0)) return [];
    if (!this.parts.has(holder)) {
      this.parts.set(holder, rows ? partsOfRows(rows) : [...fieldsWithin(layout)]);
    }
    return this.parts.get(holder);
  }

  /** Hits, best first: each an `item`, and perhaps a `part` of it. All words must occur. */
  find(text) {
    const query = folded(text);
    if (!query) return [];
    const words = query.split(" ");
    const ranked = Object.values(RANKS).map(() => ({ items: [], parts: [] }));
    const byAddress = this.#byAddress(text.trim().toLowerCase());
    for (const { item, name, text } of this.records) {
      const { rank, excerpt } = byAddress.get(item) ?? {};
      const best = Math.min(rank ?? Infinity, rankOf(query, words, name, text));
      ranked[best]?.items.push({ item, excerpt: excerpt ?? item.description });
      const unmatched = words.filter((word) => !name.includes(word));
      // A register that matches by itself brings only the fields that match by themselves.
      const wanted = unmatched.length > 0 ? unmatched : words;
      for (const part of this.#partsOf(item)) {
        if (!wanted.every((word) => part.name.includes(word) || part.text.includes(word))) continue;
        const hit = { item, part, wanted };
        ranked[rankOf(query, words, `${name} ${part.name}`, part.text)].parts.push(hit);
      }
    }
    return ranked.flatMap(({ items, parts }) => items.concat(parts));
  }

  /** Entries that start at the address, or else cover it; and those whose hex begins so. */
  #byAddress(query) {
    const { directory } = this;
    const { entries } = directory.catalog;
    const hits = new Map();
    const address = addressIn(query);
    if (address === null) return hits;
    const start = query.replaceAll("_", "");
    for (const entry of entries) {
      const begins = start.startsWith("0x") && directory.addressText(entry).startsWith(start);
      if (begins && !entry.isId) hits.set(entry, { rank: RANKS.perhapsAddress });
    }
    const isWord = /^[a-f]/.test(query) && query.length < SHORTEST_HEX_WORD;
    const rank = isWord ? RANKS.perhapsAddress : RANKS.address;
    const starting = entries.filter((entry) => entry.address === address);
    for (const entry of starting) hits.set(entry, { rank });
    if (starting.length > 0 || isWord) return hits;
    for (const entry of entries.filter((one) => holdsAddress(one, address))) {
      hits.set(entry, { rank, excerpt: `covers ${hexText(address)}` });
    }
    return hits;
  }
}

function rankOf(query, words, name, text) {
  if (name === query) return RANKS.name;
  if (name.endsWith(` ${query}`)) return RANKS.lastWords;
  if (name.includes(query)) return RANKS.phrase;
  if (words.every((word) => name.includes(word))) return RANKS.inName;
  if (text.includes(query)) return RANKS.phraseInText;
  const isInEither = (word) => name.includes(word) || text.includes(word);
  return words.every(isInEither) ? RANKS.inText : Infinity;
}

/** What to show under a hit: the label that matched, if one did, or else a description. */
export function excerptOf({ excerpt, part, wanted }) {
  if (!part) return excerpt;
  const matches = (texts) => wanted.every((word) => folded(texts).includes(word));
  const label = part.meanings.find(matches)?.join(": ") ?? part.labels.find(matches);
  return label ? `label ${label}` : part.description;
}
