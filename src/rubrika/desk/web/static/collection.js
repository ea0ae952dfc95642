// As a form's fields change, the parts of the page that depend on them follow.
const form = document.querySelector("form[data-follow]");
const CHANGING_THE_COLUMNS = ["sheet", "encoding", "input_format", "record_path"];
let latest;

async function follow({ target }) {
  const fields = new URLSearchParams(new FormData(form));
  fields.delete("token");
  if (CHANGING_THE_COLUMNS.includes(target.name)) {
    for (const name of [...fields.keys()]) if (/_column$|^labels_of_/.test(name)) fields.delete(name);
  }
  const address = `${form.dataset.follow || form.action}?${fields}`;
  const asked = (latest = fetch(address).then((reply) => reply.text(), () => ""));
  const page = new DOMParser().parseFromString(await asked, "text/html");
  if (asked !== latest) return;
  const parts = page.querySelectorAll("[data-follows]");
  if (!parts.length) return location.assign(address); // it says what is wrong
  const { name, value, type } = document.activeElement;
  for (const part of parts) {
    const shown = document.getElementById(part.id);
    if (!shown.isEqualNode(part)) shown.replaceChildren(...part.childNodes);
  }
  [...form.elements].find((each) => name && each.name === name && (type !== "checkbox" || each.value === value))?.focus();
  history.replaceState(null, "", address);
}

for (const each of form.querySelectorAll("[data-without-scripts]")) each.hidden = true;
form.addEventListener("change", follow);
