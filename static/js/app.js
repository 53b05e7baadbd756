// What every page does: local times, the inbox count, confirmations and the theme.
const FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const RETRY_MS = 3000;
const LONGEST_WORK_MS = 60_000;

function localiseTimes() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    const at = new Date(time.dateTime);
    time.title = EXACT.format(at);
    if (time.dataset.as !== "relative") {
      time.textContent = (time.dataset.as === "exact" ? EXACT : FORMAT).format(at);
    }
  }
}
localiseTimes();
document.addEventListener("regions-refreshed", localiseTimes);

const count = document.getElementById("inbox-count");

function showCount({ open }) {
  count.textContent = open ? open.toLocaleString() : "";
  document.dispatchEvent(new CustomEvent("inbox-changed"));
}

// Where a proxy lets no socket through, each failed attempt polls instead.
function followInbox() {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/inbox`);
  const notice = document.getElementById("polling-notice");
  socket.onopen = () => notice?.toggleAttribute("hidden", true);
  socket.onmessage = ({ data }) => showCount(JSON.parse(data));
  socket.onclose = () => setTimeout(async () => {
    const reply = await fetch(count.dataset.source, { redirect: "manual" }).catch(() => null);
    if (reply && !reply.ok && reply.status < 500) return;
    if (reply?.ok) {
      notice?.toggleAttribute("hidden", false);
      showCount(await reply.json());
    }
    followInbox();
  }, RETRY_MS);
}
if (count) followInbox();

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Uploads, and tests of a model, take seconds. A download never leaves the page, hence the limit.
addEventListener("submit", ({ defaultPrevented, submitter }) => {
  if (defaultPrevented || !submitter) return;
  submitter.classList.add("working");
  const rest = () => submitter.classList.remove("working");
  addEventListener("pagehide", rest, { once: true });
  setTimeout(rest, LONGEST_WORK_MS);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits] select")) target.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  if (target.closest("[data-switch-theme]")) {
    const root = document.documentElement.dataset;
    const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.theme = localStorage.theme = isDark ? "light" : "dark";
  }
  if (target.closest("[data-print]")) print();
  const copy = target.closest("[data-copy]");
  if (copy) {
    getSelection().selectAllChildren(document.getElementById(copy.dataset.copy));
    navigator.clipboard?.writeText(String(getSelection())).then(() => (copy.textContent = "Copied"));
  }
});
