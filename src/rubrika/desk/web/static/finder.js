// A box that searches the rubrics as one types. Picking one sends the event "picked", with the rubric as its detail.
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

async function ask(address) {
  try {
    const reply = await fetch(address);
    if (reply.status === 401) return { trouble: "You have been signed out. Type the rubric’s whole name, and save." };
    return reply.ok ? { rubrics: await reply.json() } : { trouble: "The desk could not search. Try again." };
  } catch {
    return { trouble: "The desk does not answer. Check the connection, and try again." };
  }
}

export function watchFinder(finder, number) {
  const input = finder.querySelector("input");
  const list = element("ul", { id: `found-${number}`, role: "listbox", ariaLabel: "Rubrics", hidden: true });
  const message = element("p", { ariaLive: "polite" });
  let found = [];
  let selected = 0;
  let searching = Promise.resolve();

  function select(position) {
    selected = Math.max(0, Math.min(position, found.length - 1));
    [...list.children].forEach((item, at) => (item.ariaSelected = at === selected));
    input.setAttribute("aria-activedescendant", list.children[selected]?.id ?? "");
    list.children[selected]?.scrollIntoView({ block: "nearest" });
  }

  function option(rubric, position) {
    const item = element("li", { id: `${list.id}-${position}`, role: "option" });
    const details = [rubric.synonym && `also “${rubric.synonym}”`, rubric.notation, rubric.path.join(" › "), rubric.scope_note];
    item.append(rubric.name, element("small", { textContent: details.filter(Boolean).join(" · ") }));
    item.addEventListener("click", () => take(rubric));
    return item;
  }

  function show(rubrics = [], words = "") {
    found = rubrics;
    list.replaceChildren(...found.map(option));
    list.hidden = !found.length;
    input.ariaExpanded = !list.hidden;
    message.textContent = words;
    if (found.length || words) (words ? message : list).scrollIntoView({ block: "nearest" });
    select(0);
  }

  function take(rubric) {
    input.value = "fills" in finder.dataset ? rubric.id : "";
    show();
    finder.dispatchEvent(new CustomEvent("picked", { detail: rubric, bubbles: true }));
  }

  async function search() {
    const typed = input.value;
    if (!typed.trim()) return show();
    const address = new URL(finder.dataset.source, location.href);
    address.searchParams.set("q", typed);
    const { rubrics, trouble } = await ask(address);
    if (typed !== input.value || document.activeElement !== input) return;
    show(rubrics, trouble ?? (rubrics.length ? "" : "No such rubric"));
  }

  async function pressKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || (!step && event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    if (step) return select(selected + step);
    if (event.key === "Escape") input.value = "";
    if (!input.value) return input.blur();
    await searching; // a quick typist presses Enter before the answer is in
    if (!found.length) await search();
    if (found[selected]) take(found[selected]);
  }

  finder.append(list, message);
  Object.assign(input, { role: "combobox", ariaExpanded: false, ariaAutoComplete: "list" });
  input.setAttribute("aria-controls", list.id);
  for (const type of ["input", "focus"]) input.addEventListener(type, () => (searching = search()));
  input.addEventListener("keydown", pressKey);
  // What was typed stays, and is sent with the form.
  input.addEventListener("blur", () => show());
  list.addEventListener("mousedown", (event) => event.preventDefault());
}
