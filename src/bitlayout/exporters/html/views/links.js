// The URL's fragment: `#name=UART0.CTRL&value=0x5`. It is only ever compared with names and read
// as a number, whatever it holds.

import { bytesText, hexText } from "../runtime/bits.js";
import { AS_BYTES, AS_VALUE, recordInteger } from "../runtime/whole_record.js";
import { element } from "./dom.js";
import { asRead } from "./sheet.js";

const KEY_OF_KIND = { entry: "name", group: "group", layout: "layout", stream: "stream" };
// Browsers and mail programs cut a longer URL short.
const MOST_LINKED_BYTES = 16384;

/** `name` is null for the first page. A bare `#UART0.CTRL` has no `kind`. */
export function readLink(fragment) {
  const keys = new URLSearchParams(fragment.slice(1));
  const [kind, key] = Object.entries(KEY_OF_KIND).find(([, known]) => keys.has(known)) ?? [];
  const [bareName = null] = keys.keys();
  return {
    kind,
    name: kind ? keys.get(key) : bareName,
    field: keys.get("field"),
    value: keys.get("value"),
    bytes: keys.get("bytes"),
    read: keys.get("read"),
  };
}

export function fragmentOf(item, keys = {}) {
  return `#${new URLSearchParams({ [KEY_OF_KIND[item.kind]]: item.name, ...keys })}`;
}

export function linkTo(item, text = item.name) {
  return element("a", { href: fragmentOf(item) }, text);
}

export const fitsInLink = (layout) => layout.size <= MOST_LINKED_BYTES;

/** Its integer, unless padding bits are set, which only its bytes can tell. */
function recordKeys(layout, bytes) {
  const value = hexText(recordInteger(layout, bytes));
  const isWhole = AS_VALUE.parse(layout, value).every((byte, index) => byte === bytes[index]);
  return isWhole ? { value } : { bytes: bytesText(bytes, "") };
}

/** The value to write depends on what was read before the edits, so a link has that too. */
export function stateKeys({ layout, start, state, write }) {
  const isSame = (first, second) => first.every((byte, index) => byte === second[index]);
  const isEdited = write && !isSame(state.read, state.bytes);
  if (!fitsInLink(layout) || (isSame(state.bytes, start) && !isEdited)) return {};
  const keys = recordKeys(layout, state.bytes);
  return isEdited ? { ...keys, read: hexText(recordInteger(layout, state.read)) } : keys;
}

/** The sheet's state that a link holds, or null. It may throw a `Refusal`. */
export function linkedState(layout, { bytes, value, read }) {
  if (bytes === null && value === null) return null;
  const state = asRead(
    bytes === null ? AS_VALUE.parse(layout, value) : AS_BYTES.parse(layout, bytes),
  );
  return read === null ? state : { ...state, read: AS_VALUE.parse(layout, read) };
}
