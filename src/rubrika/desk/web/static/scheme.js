// A rubric that is picked by name opens.
const box = document.getElementById("go-to");
box.addEventListener("picked", ({ detail: { id } }) => location.assign(`${box.dataset.page}?${new URLSearchParams({ id })}`));
