// The run list's filters apply as they are chosen, and leave a short address.

const form = document.getElementById("run-filters");

form.addEventListener("change", (event) => {
  if (event.target.matches("select")) form.requestSubmit();
});

form.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
  if (formData.has("since") || formData.has("until")) {
    formData.set("zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
  }
});
