// The server has rendered the figures for every stop of the slider. This shows the chosen one.
const LEAST = 0.01;
const slider = document.getElementById("threshold");

function show() {
  slider.valueAsNumber = Math.max(slider.valueAsNumber, LEAST);
  const chosen = slider.valueAsNumber.toFixed(2);
  for (const stop of document.querySelectorAll("[data-threshold]")) stop.hidden = stop.dataset.threshold !== chosen;
  for (const place of document.querySelectorAll("[data-chosen]")) place.textContent = chosen;
  document.getElementById("automatic").setAttribute("x", chosen * 100);
  for (const end of ["x1", "x2"]) document.getElementById("cut").setAttribute(end, chosen * 100);
  const use = document.getElementById("use");
  if (use) use.disabled = Number(use.dataset.draft) === slider.valueAsNumber;
}

if (slider) {
  slider.addEventListener("input", show);
  show();
}
