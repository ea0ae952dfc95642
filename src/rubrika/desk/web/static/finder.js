// A box that searches the rubrics as one types.
export function watchFinder(finder, choose) {
  const input = finder.querySelector("input");
  const list = finder.querySelector("ul");
  let found = [];
  let selected = 0;
  let searching = Promise.resolve();

  function select(position) {
    selected = Math.max(0, Math.min(position, found.length - 1));
    [...list.children].forEach((item, at) => item.setAttribute("aria-selected", at === selected && at < found.length));
    input.setAttribute("aria-activedescendant", `found-${selected}`);
    list.children[selected]?.scrollIntoView({ block: "nearest" });
  }

  function option(rubric, position) {
    const item = Object.assign(document.createElement("li"), { id: `found-${position}`, role: "option" });
    const details = [rubric.synonym && `also “${rubric.synonym}”`, rubric.notation, rubric.path.join(" › "), rubric.scope_note];
    item.append(rubric.name, Object.assign(document.createElement("small"), { textContent: details.filter(Boolean).join(" · ") }));
    item.addEventListener("mousedown", (event) => {
      event.preventDefault();
      take(rubric);
    });
    return item;
  }

  function show(rubrics) {
    found = rubrics;
    list.replaceChildren(...found.map(option));
    if (!found.length) list.append(Object.assign(document.createElement("li"), { textContent: "No such rubric" }));
    list.hidden = !input.value.trim();
    input.setAttribute("aria-expanded", !list.hidden);
    select(0);
  }

  function clear() {
    input.value = "";
    show([]);
  }

  function take(rubric) {
    clear();
    choose(rubric);
  }

  async function search() {
    const typed = input.value;
    const address = `${finder.dataset.source}?${new URLSearchParams({ q: typed })}`;
    const rubrics = await fetch(address).then((reply) => (reply.ok ? reply.json() : []), () => []);
    if (typed === input.value) show(rubrics);
  }

  input.addEventListener("input", () => (searching = search()));
  input.addEventListener("blur", clear);
  input.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    if (step) return select(selected + step);
    if (event.key === "Escape" || !input.value) return input.blur();
    await searching; // a quick typist presses Enter before the answer is in
    if (found[selected]) take(found[selected]);
  });
}
