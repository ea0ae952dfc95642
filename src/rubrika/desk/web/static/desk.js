// The pages work without scripts. These add keys, highlighting, dropping and live progress.
// Text from the server is only ever set as textContent.
import { addChoice, watchChoices } from "./choices.js";
import { watchFinder } from "./finder.js";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const POLL_MILLISECONDS = 700;

function pressKey(event) {
  const { target, key } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
    target.form.requestSubmit();
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
  if (target.matches("textarea, select, input:not([type=checkbox])")) return;
  if (key === "Enter" && target.matches("a, button, summary")) return;
  const control = all("[data-key]").find((each) => each.dataset.key.toLowerCase() === key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else if (!event.repeat) control.click(); // a key held down must not decide one document after another
}

function sendOnce(event) {
  const form = event.target;
  if (form.method !== "post" || "download" in form.dataset) return;
  if (form.hasAttribute("aria-busy")) event.preventDefault();
  form.setAttribute("aria-busy", "true");
}

function acceptDrops(input) {
  const { form } = input;
  const chosen = () => "sendOnFile" in form.dataset && form.requestSubmit();
  input.addEventListener("change", chosen);
  for (const type of ["dragover", "dragleave", "drop"]) {
    form.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dragged-over", type === "dragover");
      if (type !== "drop") return;
      input.files = event.dataTransfer.files;
      chosen();
    });
  }
}

function showLocalTimes() {
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  for (const time of all("time")) time.textContent = format.format(new Date(time.dateTime));
}

async function followJobs() {
  const shown = new Map();
  while (document.querySelector("[data-running]")) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    const html = await fetch(location.href).then((reply) => reply.text(), () => "");
    for (const part of all("[data-live]", new DOMParser().parseFromString(html, "text/html"))) {
      if (shown.get(part.id) === part.innerHTML) continue;
      shown.set(part.id, part.innerHTML);
      document.getElementById(part.id)?.replaceWith(part);
    }
    showLocalTimes();
  }
}

document.addEventListener("keydown", pressKey);
document.addEventListener("submit", sendOnce);
addEventListener("pageshow", () => all("[aria-busy]").forEach((form) => form.removeAttribute("aria-busy")));
all("input[type=file]").forEach(acceptDrops);
all(".finder").forEach(watchFinder);
document.getElementById("decision")?.addEventListener("picked", (event) => addChoice(event.detail));
if (matchMedia("(max-width: 52rem)").matches) all("[data-folded-on-phone]").forEach((each) => (each.open = false));
watchChoices();
showLocalTimes();
followJobs();
