// The forms of triggers and batches: fields that depend on others, previews and field buttons.

// `data-shown-if="repeat: weekly monthly"` shows a part only for those values of that field.
function showWhatApplies() {
  for (const part of document.querySelectorAll("[data-shown-if]")) {
    const [name, ...values] = part.dataset.shownIf.split(/:? /);
    part.hidden = !values.includes(part.closest("form").elements[name].value);
  }
}
showWhatApplies();
document.addEventListener("change", showWhatApplies);

const schedule = document.querySelector("[data-previews]");
let asking;

async function previewTimes() {
  asking?.abort();
  asking = new AbortController();
  const request = { method: "POST", body: new FormData(schedule), signal: asking.signal, redirect: "manual" };
  const html = await fetch(schedule.dataset.previews, request).then((reply) => reply.ok && reply.text()).catch(() => null);
  if (html) document.getElementById("times").innerHTML = html;
}

if (schedule && !schedule.querySelector("fieldset").disabled) {
  const zone = schedule.elements.zone;
  const local = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ("localZone" in schedule.dataset && [...zone.options].some(({ value }) => value === local)) zone.value = local;
  schedule.addEventListener("input", previewTimes);
  previewTimes();
}

// What would start is shown again after each choice, so that nobody confirms a stale preview.
document.querySelector("[data-rechecks]")?.addEventListener("change", ({ currentTarget: form }) => {
  form.elements.start?.toggleAttribute("disabled", true);
  form.requestSubmit(form.elements.check);
});

document.addEventListener("click", ({ target }) => {
  const path = target.closest("[data-adds-field]")?.dataset.addsField;
  const pattern = document.querySelector("[data-takes-fields]");
  if (path) pattern.value = `${pattern.value.trimEnd()} {${path}}`.trimStart();
});
