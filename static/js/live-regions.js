// Keeps the parts of a page that are marked `data-live` as the server would render them now.
// With `data-poll="SECONDS"` anywhere on the page, it does so by the clock.

const PAUSE_MS = 250;
const RETRY_MS = 3000;

const regions = () => document.querySelectorAll("[data-live]");
const rendered = new Map();
let wanted = false;
let working = null;

// Calls that overlap share one request, and the last one is never dropped.
export function refresh() {
  wanted = true;
  working ??= work().finally(() => (working = null));
  return working;
}

async function work() {
  while (wanted) {
    wanted = false;
    const began = performance.now();
    if (await fetchAndSwap()) {
      // A page that is slow to render is asked for less often.
      if (wanted) await pause(Math.max(PAUSE_MS, performance.now() - began));
    } else {
      wanted = true;
      await pause(RETRY_MS);
    }
  }
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// False if it is worth trying again.
async function fetchAndSwap() {
  const address = location.href;
  let response, text;
  try {
    response = await fetch(address, { redirect: "manual", cache: "no-store" });
    text = await response.text();
  } catch {
    return false;
  }
  if (response.ok && address === location.href) {
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const region of regions()) swap(region, page.getElementById(region.id));
    document.dispatchEvent(new CustomEvent("regions-refreshed"));
  }
  return response.status < 500;
}

function swap(region, fresh) {
  if (!fresh) return;
  // Each rendering has another CSRF token, though all of them are valid.
  const html = fresh.outerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");
  if (rendered.get(region.id) === html) return;
  rendered.set(region.id, html);
  for (const details of region.querySelectorAll("details[id]")) {
    fresh.querySelector(`#${CSS.escape(details.id)}`)?.toggleAttribute("open", details.open);
  }
  const focused = region.contains(document.activeElement) && document.activeElement.id;
  Object.assign(region.dataset, fresh.dataset);
  region.replaceChildren(...fresh.childNodes);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

const seconds = document.querySelector("[data-poll]")?.dataset.poll;
if (seconds) {
  const refreshIfSeen = () => document.hidden || refresh();
  setInterval(refreshIfSeen, seconds * 1000);
  document.addEventListener("visibilitychange", refreshIfSeen);
}
