// The list of rubrics beside a document: ticking by keyboard, and lighting up each one's evidence.
const choices = () => [...document.querySelectorAll("[data-choice]")];
const box = (choice) => choice.querySelector("input");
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

function pressKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) return;
  const listed = choices().filter(box);
  const arrows = event.target.closest("[data-choice]") ? { arrowdown: 1, arrowup: -1 } : {};
  const step = { j: 1, k: -1, ...arrows }[event.key.toLowerCase()];
  // By the key's place: a Czech or French keyboard has letters on the row of digits.
  const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
  const ticks = event.key === " " ? event.target === document.body : digit && event.key !== "/";
  const choice = step ? listed[listed.indexOf(current) + step] : ticks && (digit ? listed[digit - 1] : current);
  if (!choice || !box(choice)) return;
  event.preventDefault();
  box(choice).focus();
  if (!step) box(choice).click();
}

export function addChoice(rubric) {
  let choice = choices().find((each) => box(each).value === rubric.id);
  if (!choice) {
    const position = choices().length;
    choice = document.getElementById("choice").content.firstElementChild.cloneNode(true);
    choice.dataset.choice = position;
    box(choice).value = rubric.id;
    choice.querySelector(".name").prepend(rubric.name);
    choice.querySelector("small").textContent = rubric.path.join(" › ");
    choice.querySelector("kbd").textContent = position < 9 ? position + 1 : "";
    document.querySelector(".choices").append(choice);
  }
  box(choice).focus();
  if (!box(choice).checked) box(choice).click();
}

export function watchChoices() {
  // Opening a reason moves the rows, so a pointer opens it only once its click has landed.
  let pointing = false;
  const follow = (event) => {
    const choice = event.target.closest?.("[data-choice]");
    if (choice && !pointing) light(choice);
  };
  document.addEventListener("pointerdown", () => (pointing = true));
  for (const type of ["click", "keydown"]) document.addEventListener(type, () => (pointing = false), true);
  // Where every document has exactly one rubric, ticking another moves the tick.
  document.querySelector("[data-single] .choices")?.addEventListener("change", ({ target }) => {
    for (const each of choices()) box(each).checked &&= box(each) === target;
  });
  for (const type of ["focusin", "click", "change"]) document.addEventListener(type, follow);
  document.addEventListener("keydown", pressKey);
  light(choices().find((each) => each.dataset.choice === "0"));
}
