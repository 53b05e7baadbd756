// Adding and removing the rows of a list, in a form made from a schema.
let made = 0;

document.addEventListener("click", ({ target }) => {
  target.closest("[data-remove-row]")?.closest(".list-row").remove();
  const list = target.closest("[data-add-row]")?.closest("fieldset");
  if (!list) return;
  const template = list.querySelector(":scope > template");
  const rows = list.querySelector(":scope > .list-rows");
  const token = `new${Date.now()}x${made++}`;
  rows.insertAdjacentHTML("beforeend", template.innerHTML.replaceAll(template.dataset.token, token));
  rows.lastElementChild.querySelector("input:not([type=hidden]), textarea, select")?.focus();
});
