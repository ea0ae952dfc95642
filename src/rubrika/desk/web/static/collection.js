// As a form's fields change, the parts of the page that depend on them follow.
const form = document.querySelector("form[data-follow]");
let latest;

async function follow() {
  const fields = new URLSearchParams(new FormData(form));
  fields.delete("token");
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
