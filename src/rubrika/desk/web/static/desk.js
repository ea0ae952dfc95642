// The pages work without scripts. These add keys, highlighting, dropping and live progress.
// Text from the server is only ever set as textContent.
import { watchChoices } from "./choices.js";
import { keepClearOf, watchBatch, watchFiling } from "./filing.js";
import { watchFinder } from "./finder.js";
import { pressControl } from "./keys.js";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const POLL_MILLISECONDS = 700;

function sendText({ key, target, ctrlKey, metaKey }) {
  if (key === "Enter" && (ctrlKey || metaKey) && target.matches("textarea")) target.form.requestSubmit();
}

// The text lives in the browser's history alone. That also lets Back show a page without sending its form again.
function remember(field) {
  field.value ||= history.state?.text ?? "";
  const keep = () => history.replaceState({ text: field.value }, "", location.href);
  field.form.addEventListener("submit", keep);
  field.addEventListener("change", keep);
  keep();
}

// A page that the browser has kept whole may show ticks and a document that no longer stand.
function comeBack({ persisted }) {
  if (persisted && document.querySelector("#decision, #batch")) location.replace(location.href.split("#")[0]);
  for (const form of all("[aria-busy]")) form.removeAttribute("aria-busy");
}

function sendOnce(event) {
  const form = event.target;
  if (form.getAttribute("method") !== "post" || "download" in form.dataset) return;
  if (form.hasAttribute("aria-busy")) event.preventDefault();
  form.setAttribute("aria-busy", "true");
}

function acceptDrops(input) {
  const { form } = input;
  const chosen = () => "sendOnFile" in form.dataset && form.requestSubmit();
  input.addEventListener("change", chosen);
  const zone = all("input[type=file]", form).length > 1 ? input.closest(".drop") : form;
  for (const type of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("dragged-over", type === "dragover");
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

for (const listener of [sendText, pressControl]) document.addEventListener("keydown", listener);
document.addEventListener("submit", sendOnce);
addEventListener("pageshow", comeBack);
all("input[type=file]").forEach(acceptDrops);
all("[data-remembered]").forEach(remember);
all(".finder").forEach(watchFinder);
all("[data-send-on-pick]").forEach((form) => form.addEventListener("picked", () => form.requestSubmit()));
all("#decision:has(.bar)").forEach(watchFiling);
all("#batch").forEach(watchBatch);
all(".bar").forEach(keepClearOf);
if (matchMedia("(max-width: 52rem)").matches) all("[data-folded-on-phone]").forEach((each) => (each.open = false));
for (const link of all(".top nav [aria-current]")) link.parentElement.scrollLeft = link.offsetLeft - innerWidth / 2;
watchChoices();
showLocalTimes();
followJobs();
