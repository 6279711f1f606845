// The search box with its results, and the tree. On a narrow screen they fold away.

import { clipped, counted } from "../runtime/wording.js";
import { breakable, element, fillInSteps } from "./dom.js";
import { fragmentOf } from "./links.js";
import { Search, excerptOf } from "./search.js";
import { Tree } from "./tree.js";

const RESULTS_STEP = 100;
const LONGEST_EXCERPT = 120;

const byId = (id) => document.getElementById(id);

export class Sidebar {
  constructor(directory, content) {
    this.directory = directory;
    this.tree = new Tree(directory, byId("tree"));
    this.search = null;
    this.box = byId("search");
    this.box.addEventListener("input", () => this.#showResults());
    byId("browse").addEventListener("click", () => {
      this.#setUnfolded(!byId("sidebar").classList.contains("unfolded"));
    });
    byId("sidebar").addEventListener("keydown", (event) => this.#onKey(event));
    byId("sidebar").addEventListener("click", ({ target, detail: clicks }) => {
      const link = target.closest("a");
      if (!link) return;
      this.#setUnfolded(false);
      // From the keyboard, the rest of the list would lie between a register and its fields.
      const isGroup = link.matches(".toggle + a");
      if (!link.offsetParent || (clicks === 0 && !isGroup)) content.focus({ preventScroll: true });
    });
    addEventListener("keydown", (event) => {
      const isTyping = event.target.matches?.("#search, [data-takes-slash]");
      if (event.key !== "/" || isTyping || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.box.select();
      this.box.focus();
    });
  }

  showCurrent(item) {
    this.#setUnfolded(false);
    this.tree.reveal(item);
  }

  #setUnfolded(isUnfolded) {
    byId("sidebar").classList.toggle("unfolded", isUnfolded);
    byId("browse").setAttribute("aria-expanded", String(isUnfolded));
    if (isUnfolded) this.tree.scrollToCurrent();
  }

  #showResults() {
    const query = this.box.value.trim();
    byId("results").hidden = !query;
    byId("tree").hidden = Boolean(query);
    byId("listing").scrollTop = 0;
    if (!query) return this.tree.scrollToCurrent();
    this.#setUnfolded(true);
    this.search ??= new Search(this.directory);
    const hits = this.search.find(query);
    byId("results").replaceChildren(
      element("p", { role: "status" }, counted(hits.length, "result")),
      fillInSteps(element("ul"), hits, (hit) => this.#result(hit), RESULTS_STEP),
    );
  }

  #result(hit) {
    const { item, part } = hit;
    const excerpt = excerptOf(hit);
    const fieldName = part && element("b", {}, breakable(`.${part.path}`));
    const link = element(
      "a",
      { href: fragmentOf(item, part ? { field: part.path } : {}) },
      element("span", { class: "name" }, breakable(item.name), fieldName),
      element("span", { class: "address" }, this.directory.addressText(item)),
      excerpt && element("span", { class: "excerpt" }, clipped(excerpt, LONGEST_EXCERPT)),
    );
    return element("li", {}, link);
  }

  #onKey(event) {
    const { key, target } = event;
    const shown = () =>
      [...byId("listing").querySelectorAll("a, .more")].filter((a) => a.offsetParent);
    if (key === "ArrowDown" || key === "ArrowUp") {
      this.#setUnfolded(true);
      const stops = [this.box, ...shown()];
      const current = target === this.box && stops.find((stop) => stop.ariaCurrent);
      (current || stops[stops.indexOf(target) + (key === "ArrowDown" ? 1 : -1)])?.focus();
    } else if (key === "Enter" && target === this.box && this.box.value.trim()) {
      byId("results").querySelector("a")?.click();
    } else if (key === "Escape") {
      this.box.value = "";
      this.#showResults();
      this.#setUnfolded(false);
      this.box.focus();
    } else {
      return;
    }
    event.preventDefault();
  }
}
