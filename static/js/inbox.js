// The inbox list: it follows changes, and works from the keyboard.
import { refresh } from "./live-regions.js";

const ticked = () => [...document.querySelectorAll("[name=review]:checked")];
let chosen = new Set();

function showChoice() {
  const bar = document.getElementById("bulk-bar");
  bar.hidden = !ticked().length;
  bar.querySelector("output").textContent = ticked().length;
}

document.addEventListener("inbox-changed", refresh);

document.addEventListener("change", ({ target }) => {
  if (target.id === "tick-all") {
    for (const box of document.querySelectorAll("[name=review]")) box.checked = target.checked;
  }
  chosen = new Set(ticked().map((box) => box.value));
  showChoice();
});

document.addEventListener("regions-refreshed", () => {
  for (const box of document.querySelectorAll("[name=review]")) box.checked = chosen.has(box.value);
  showChoice();
});

document.addEventListener("keydown", (event) => {
  const step = { j: 1, n: 1, k: -1 }[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.target.matches("[type=search], select")) return;
  const links = [...document.querySelectorAll("[data-case]")];
  links[Math.max(links.indexOf(document.activeElement) + step, 0)]?.focus();
});
