// The tree in the sidebar. A group's children are made when it is first opened.

import { button, element, fillInSteps } from "./dom.js";
import { fragmentOf } from "./links.js";

const TREE_STEP = 500;

export class Tree {
  constructor(directory, container) {
    this.directory = directory;
    this.links = new Map();
    // For each group that is drawn, its toggle; and for each list of items, its element.
    this.toggles = new Map();
    this.lists = new Map();
    this.current = null;
    for (const [heading, items] of directory.sections) {
      container.append(element("h2", {}, heading), this.#list(items));
    }
  }

  #list(items) {
    this.lists.set(items, element("ul"));
    return this.#fill(items, TREE_STEP);
  }

  #fill(items, count) {
    this.lists.get(items).replaceChildren();
    return fillInSteps(
      this.lists.get(items),
      items,
      (item) => this.#branch(item),
      TREE_STEP,
      count,
    );
  }

  #branch(item) {
    const link = element(
      "a",
      { href: fragmentOf(item), title: item.description },
      element("span", { class: "name" }, item.label ?? item.name),
      element("span", { class: "address" }, this.directory.addressText(item)),
    );
    this.links.set(item, link);
    if (!item.children) return element("li", {}, element("div", { class: "branch" }, link));
    const isOpen = () => toggle.getAttribute("aria-expanded") === "true";
    const toggle = button({
      class: "toggle",
      tabindex: -1,
      "aria-expanded": "false",
      "aria-label": `Contents of ${item.name}`,
      onclick: () => this.#setOpen(item, !isOpen()),
    });
    this.toggles.set(item, toggle);
    const onkeydown = ({ key }) => {
      if (key === "ArrowRight" || key === "ArrowLeft") this.#setOpen(item, key === "ArrowRight");
    };
    return element("li", {}, element("div", { class: "branch", onkeydown }, toggle, link));
  }

  #setOpen(group, isOpen) {
    const toggle = this.toggles.get(group);
    const branch = toggle.closest("li");
    toggle.setAttribute("aria-expanded", String(isOpen));
    if (isOpen && !branch.querySelector("ul")) branch.append(this.#list(group.children));
    branch.querySelector("ul")?.toggleAttribute("hidden", !isOpen);
  }

  /** Opens the way to an item, and marks it. A placed layout is not in the tree. */
  reveal(item) {
    this.current?.removeAttribute("aria-current");
    this.current = null;
    if (!item) return;
    for (const step of [...this.directory.ancestors(item), item]) {
      if (!this.links.get(step)?.isConnected) {
        const siblings = [...this.lists.keys()].find((items) => items.includes(step));
        if (!siblings) return;
        this.#fill(siblings, siblings.indexOf(step) + TREE_STEP);
      }
      if (step.children) this.#setOpen(step, true);
    }
    this.current = this.links.get(item);
    this.current.setAttribute("aria-current", "page");
    this.scrollToCurrent();
  }

  /** It does nothing while the tree is hidden, so it runs again when that comes back. */
  scrollToCurrent() {
    this.current?.scrollIntoView({ block: "nearest" });
  }
}
