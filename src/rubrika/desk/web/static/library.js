// The Library: a rubric picked by name filters the list, and Back leaves the box as its page was searched.
document.addEventListener("picked", ({ detail: rubric }) => {
  const address = new URL(location.href);
  address.searchParams.append("rubric", rubric.id);
  address.searchParams.delete("page");
  address.hash = "";
  location.assign(address);
});
addEventListener("pageshow", ({ persisted }) => persisted && document.querySelector(".search").reset());
