// A case's keys. Each button names its own, and a held key never reaches the next case.
const reason = document.getElementById("reason");
const reject = document.querySelector("[data-key=r]");
let isRejecting = false;

reject?.addEventListener("click", (event) => {
  if (reason.value.trim()) return;
  event.preventDefault();
  isRejecting = true;
  reason.placeholder = "Why are you rejecting this? Then press Enter.";
  reason.focus();
});

document.querySelector("[data-key=e]")?.addEventListener("click", () => {
  document.querySelector("#editable :is(input:not([type=hidden]), textarea, select)")?.focus();
});

reason?.addEventListener("blur", () => (isRejecting = false));

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("textarea, select, input:not([type=radio])")) {
    if (key === "Escape") target.blur();
    // Enter in a field must not decide the case, unless that is what was just asked for.
    const confirms = target === reason && isRejecting && !event.shiftKey;
    if (key === "Enter" && (confirms || target.matches("#decision input:not([type=file])"))) {
      event.preventDefault();
      if (confirms) reject.click();
    }
    return;
  }
  const button = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (button) {
    event.preventDefault();
    button.click();
  }
});
