// The bytes of a text field as one line that can be edited. A byte that is not part of a visible
// character is `\xNN`, and a backslash is `\\`.

import { bytesText } from "./bits.js";
import { bytesOfText, charactersOf } from "./charsets.js";

const INVISIBLE = /[\p{C}\p{Zl}\p{Zp}]/u;

export function escapedText(bytes, charset) {
  const spelt = ([character, own]) => {
    const isVisible = character !== null && !INVISIBLE.test(character);
    return isVisible ? character.replace("\\", "\\\\") : `\\x${bytesText(own, "\\x")}`;
  };
  return Array.from(charactersOf(bytes, charset), spelt).join("");
}

export function parseEscaped(text, charset) {
  const bytesOf = (part, index) => {
    // Splitting at a group puts what the group matched at the odd places.
    if (index % 2 === 0) return bytesOfText(part, charset);
    return part === "\\\\" ? bytesOfText("\\", charset) : [parseInt(part.slice(2), 16)];
  };
  return Uint8Array.from(text.split(/(\\\\|\\x[0-9a-fA-F]{2})/).flatMap(bytesOf));
}
