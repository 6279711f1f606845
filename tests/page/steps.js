// Takes steps through the page's own controls, and returns what it shows after each. One call does
// them all, since a call from Python costs more than a hundred steps.
async (steps) => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const rows = () => all("tr[data-field]:not(.nested)");
  const bitButton = (number) => document.querySelector(`[data-bit="${number}"]`);
  const type = (control, text) => {
    control.value = text;
    for (const kind of ["input", "change"]) control.dispatchEvent(new Event(kind));
  };

  const actions = {
    async open(fragment) {
      const shown = new Promise((done) => addEventListener("hashchange", done, { once: true }));
      location.hash = fragment;
      await shown;
    },
    bytes: (text) => type(document.getElementById("bytes"), text),
    value: (text) => type(document.getElementById("value"), text),
    field(path, text) {
      type(
        rows()
          .find((row) => row.dataset.field === path)
          .querySelector(".value"),
        text,
      );
    },
    flip(number) {
      const { title } = bitButton(number);
      bitButton(number).click();
      return title;
    },
  };

  const fieldOf = (row) => ({
    text: row.querySelector(".value").value,
    label: row.querySelector("select")?.selectedOptions[0].text,
    isRefused: row.querySelector("[aria-invalid=true]") !== null,
    isChanged: row.classList.contains("changed"),
  });
  const errorOf = (row) => [row.dataset.field, row.querySelector(".error").textContent];

  const screens = [];
  for (const [action, ...details] of steps) {
    const result = await actions[action](...details);
    for (let more; (more = document.querySelector(".more-row button"));) more.click();
    screens.push({
      result,
      bytes: document.getElementById("bytes").value,
      value: document.getElementById("value").value,
      fields: Object.fromEntries(rows().map((row) => [row.dataset.field, fieldOf(row)])),
      breaches: all(".breach").map((line) => line.textContent),
      errors: Object.fromEntries(all("tr.faulty").map(errorOf)),
    });
  }
  return JSON.stringify(screens);
};
