// A list of choices: ticking by keyboard, and lighting up each one's evidence in the text.
import { keyOf } from "./keys.js";

export const choices = (root = document) => [...root.querySelectorAll("[data-choice]")];
export const box = (choice) => choice.querySelector("input");
let current = null;

function light(choice) {
  current = choice;
  const ticked = choices()
    .filter((each) => box(each)?.checked ?? each.classList.contains("assigned"))
    .map((each) => each.dataset.choice);
  for (const each of choices()) each.classList.toggle("current", each === choice);
  for (const mark of document.querySelectorAll(".sheet mark")) {
    const owners = mark.dataset.for.split(" ");
    mark.classList.toggle("ticked", owners.some((owner) => ticked.includes(owner)));
    mark.classList.toggle("current", owners.includes(choice?.dataset.choice));
  }
}

// Only the text moves, so the rubrics stay where the eye left them.
function scrollToEvidence() {
  const text = document.querySelector(".sheet .text");
  const marks = [...(text?.querySelectorAll("mark.current") ?? [])].map((mark) => mark.getBoundingClientRect());
  if (!marks.length) return;
  const { top, bottom, height } = text.getBoundingClientRect();
  if (!marks.some((mark) => mark.top >= top && mark.bottom <= Math.min(bottom, innerHeight))) text.scrollTop += marks[0].top - top - height / 3;
}

function go(choice) {
  light(choice);
  (box(choice) ?? choice).focus({ preventScroll: true });
  choice.scrollIntoView({ block: "nearest" });
  scrollToEvidence();
}

function pressKey(event) {
  const key = keyOf(event);
  const listed = choices();
  const arrows = event.target.closest("[data-choice]") ? { arrowdown: 1, arrowup: -1 } : {};
  const step = { j: 1, k: -1, ...arrows }[key];
  const scheme = current?.closest("[data-scheme]") ?? document;
  const schemes = [...document.querySelectorAll("[data-scheme]:has([data-choice])")];
  const beside = schemes[schemes.indexOf(scheme) + { l: 1, h: -1 }[key]];
  const reached = step ? (listed[listed.indexOf(current) + step] ?? current) : beside && choices(beside)[0];
  const ticked = key === " " ? event.target === document.body && current : /^[1-9]$/.test(key) && choices(scheme)[key - 1];
  if (!reached && !(ticked && box(ticked))) return;
  event.preventDefault();
  go(reached || ticked);
  if (ticked) box(ticked).click();
}

export function watchChoices() {
  // Opening a reason moves the rows, so a pointer opens it only once its click has landed.
  let pointing = false;
  const follow = ({ target, type }) => {
    const choice = target.closest?.("[data-choice]");
    if (type === "click" && choice && !target.closest("a")) return go(choice);
    if (type === "change" || (choice && !pointing)) light(choice ?? current);
  };
  document.addEventListener("pointerdown", () => (pointing = true));
  for (const type of ["click", "keydown"]) document.addEventListener(type, () => (pointing = false), true);
  for (const type of ["focusin", "click", "change"]) document.addEventListener(type, follow);
  document.addEventListener("keydown", pressKey);
  // The first thing that the person is asked about, or else the first at all.
  light(document.querySelector("[data-waits] [data-grows] [data-choice]") ?? choices().find((each) => each.dataset.choice === "0"));
}
