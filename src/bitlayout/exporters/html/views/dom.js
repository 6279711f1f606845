// Makes elements. Text is only ever appended as text, so no name or description can become markup.

import { counted } from "../runtime/wording.js";

/** An attribute or a child that is false, null or undefined is left out. `onclick` is a listener. */
export function element(tag, attributes = {}, ...children) {
  const isGiven = (value) => value !== false && value !== null && value !== undefined;
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (isGiven(value)) node.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat()) if (isGiven(child)) node.append(child);
  return node;
}

export function button(attributes, ...children) {
  return element("button", { type: "button", ...attributes }, ...children);
}

const COPIED_MILLISECONDS = 1500;

/** A page that is served without HTTPS has no clipboard, so there the text is shown to be copied. */
export function copyButton(label, textOf) {
  const onclick = async () => {
    try {
      await navigator.clipboard.writeText(textOf());
    } catch {
      return prompt("Copy this:", textOf());
    }
    node.textContent = "Copied";
    setTimeout(() => (node.textContent = label), COPIED_MILLISECONDS);
  };
  const node = button({ onclick }, label);
  return node;
}

/** A name that breaks after an underscore or a dot, where it has to break. */
export function breakable(name) {
  return name.split(/(?<=[_.])/).flatMap((part) => [part, element("wbr")]);
}

export function headingRow(headings) {
  const cells = headings.map((heading) => element("th", { scope: "col" }, heading));
  return element("thead", {}, element("tr", {}, cells));
}

/** Like `replaceChildren`, but a child that stays is not moved, so it keeps the focus. */
export function keepChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/** Fills a list or a table's body with the first `step` items, and a button that adds more. */
export function fillInSteps(parent, items, nodeOf, step, first = step) {
  const addFrom = (start, count) => {
    const nodes = items.slice(start, start + count).map(nodeOf);
    for (const node of nodes) parent.append(node);
    const left = items.length - start - count;
    if (left > 0) parent.append(moreAfter(start + count, left));
    return nodes;
  };
  const moreAfter = (start, left) => {
    const onclick = () => {
      holder.remove();
      addFrom(start, step)[0].querySelector("a")?.focus();
    };
    const more = button({ class: "more", onclick }, `Show more (${counted(left, "item")} left)`);
    const isTable = parent.tagName === "TBODY";
    const holder = isTable
      ? element("tr", {}, element("td", { colspan: 9 }, more))
      : element("li", {}, more);
    return holder;
  };
  addFrom(0, first);
  return parent;
}
