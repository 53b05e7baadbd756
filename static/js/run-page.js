// A run's page. What is chosen lives in the address, and the server renders it.

import { refresh } from "./live-regions.js";

const slider = document.getElementById("time-slider");
const lastSeq = () => Number(document.getElementById("run-moment").dataset.lastSeq);
const chosenSeq = () => Number(new URL(location).searchParams.get("at")) || null;

// An empty value removes that parameter.
function choose(parameters) {
  const address = new URL(location);
  for (const [name, value] of parameters) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
  return refresh();
}

function drawAt(seq) {
  document.dispatchEvent(new CustomEvent("run-seek", { detail: { seq } }));
}

function seek(seq) {
  const past = seq < lastSeq() ? Math.max(seq, 1) : null;
  slider.value = past ?? lastSeq();
  drawAt(past);
  choose([["at", past]]);
}

document.addEventListener("run-events", ({ detail: events }) => {
  if (events.at(-1)?.seq > lastSeq()) refresh();
  if (chosenSeq()) drawAt(chosenSeq());
});

document.addEventListener("step-selected", ({ detail }) => {
  choose(Object.entries({ node: detail.pointer, visit: "", path: "" }));
});

document.addEventListener("regions-refreshed", () => {
  slider.max = lastSeq();
  slider.value = chosenSeq() ?? lastSeq();
});

slider.addEventListener("input", () => seek(slider.valueAsNumber));

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-seek]");
  if (button) seek(slider.valueAsNumber + Number(button.dataset.seek));
  const link = event.target.closest("a[data-choose]");
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    const parameters = new URL(link.href).searchParams;
    await choose(parameters);
    if (parameters.get("node")) {
      document.getElementById("run-step").scrollIntoView({ block: "nearest" });
    }
  }
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-choose]")) return;
  event.preventDefault();
  choose(new FormData(event.target));
});
