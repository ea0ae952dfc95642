// The forms that decide: what is ticked stays in view, beside the button that files it.
import { box, choices } from "./choices.js";

const element = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
const noneBox = (scheme) => scheme.querySelector("[data-none]");

function addChoice(scheme, rubric) {
  let choice = choices(scheme).find((each) => box(each).value === rubric.id);
  if (!choice) {
    choice = scheme.querySelector("template").content.firstElementChild.cloneNode(true);
    const broader = choices(scheme).filter((each) => "broader" in each.dataset && rubric.path.includes(box(each).ariaLabel));
    Object.assign(choice.dataset, { choice: choices().length, above: JSON.stringify(broader.map((each) => box(each).value)) });
    Object.assign(box(choice), { value: rubric.id, ariaLabel: rubric.name });
    choice.querySelector(".name").prepend(rubric.name);
    choice.querySelector("small").textContent = rubric.path.slice(-2).join(" › ");
    scheme.querySelector("[data-grows]").append(choice);
    choices(scheme).forEach((each, at) => (each.querySelector("kbd").textContent = at < 9 ? at + 1 : ""));
  }
  box(choice).focus();
  if (!box(choice).checked) box(choice).click();
}

// A tick replaces the broader rubrics above it and "None applies"; where a document has one rubric, all others.
function makeRoom(scheme, ticked) {
  const above = JSON.parse(ticked.closest("[data-choice]")?.dataset.above ?? "[]");
  const alone = "single" in scheme.dataset || ticked === noneBox(scheme);
  for (const other of [...choices(scheme).map(box), noneBox(scheme)]) {
    if (other !== ticked && (alone || other === noneBox(scheme) || above.includes(other.value))) other.checked = false;
  }
}

// When its last ticked rubric is unticked, a broader one that the model filed stands again.
function stepBack(scheme, unticked) {
  const above = (choice) => JSON.parse(choice?.dataset.above ?? "[]");
  const ticked = choices(scheme).filter((each) => box(each).checked);
  if ("single" in scheme.dataset && ticked.length) return;
  const freed = above(unticked.closest("[data-choice]")).filter((id) => !ticked.flatMap(above).includes(id));
  for (const each of choices(scheme).map(box)) each.checked ||= freed.includes(each.value);
}

function summary(scheme) {
  const line = element("p", "", "");
  const names = choices(scheme).map(box).filter((each) => each.checked).map((each) => element("span", "chip on", each.ariaLabel));
  const typed = scheme.querySelector(".finder input").value.trim();
  if (typed) names.push(element("span", "chip", `“${typed}”`));
  if (scheme.dataset.scheme) line.append(element("b", "", scheme.dataset.scheme));
  line.append(...(names.length ? names : [element("span", "muted", noneBox(scheme).checked ? "None applies" : "Nothing is ticked")]));
  return line;
}

export function watchFiling(form) {
  const schemes = [...form.querySelectorAll("[data-scheme]")];
  const show = () => form.querySelector("#ticked").replaceChildren(...schemes.map(summary));
  for (const scheme of schemes) {
    scheme.addEventListener("picked", (event) => {
      addChoice(scheme, event.detail);
      show();
    });
    scheme.addEventListener("change", ({ target }) => {
      if (target.type === "checkbox") (target.checked ? makeRoom : stepBack)(scheme, target);
    });
  }
  for (const type of ["change", "focusout"]) form.addEventListener(type, show);
  show();
}

export function watchBatch(form) {
  const [all, boxes] = [form.querySelector("#all"), choices(form).map(box)];
  function show() {
    const count = boxes.filter((each) => each.checked).length;
    Object.assign(all, { checked: count === boxes.length, indeterminate: count > 0 && count < boxes.length });
    form.querySelector("#count").textContent = `${count} ticked`;
    for (const button of form.querySelectorAll("[name=answer]")) button.disabled = !count;
  }
  all.addEventListener("change", () => boxes.forEach((each) => (each.checked = all.checked)));
  form.addEventListener("change", show);
  show();
}

// The bar lies over the foot of the page, so the browser must know how far to scroll things clear of it.
export function keepClearOf(bar) {
  const tell = () => document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`);
  new ResizeObserver(tell).observe(bar);
}
