// Calls to the API from a signed-in page. The cookie says who calls, and the CSRF token that the call is ours.

export const root = document.documentElement.dataset.root;
const csrf = document.querySelector("meta[name=csrf]").content;
const toast = document.getElementById("toast");
let toastTimer;

export async function call(method, path, body) {
  const headers = { "X-CSRF-Token": csrf };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(root + path, { method, headers, body }).catch(() => {
    throw new Error(toast.dataset.offline);
  });
  // Reloading leads through the sign-in page and back here.
  if (response.status === 401) location.reload();
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    throw new Error(`${toast.dataset.failed} ${problem.detail ?? ""}`);
  }
  return response;
}

export function announce(text) {
  toast.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), 2000 + 50 * text.length);
}

/** Fetch the page again and swap in the parts that can change, so that only the server knows how to draw them. */
export async function refresh(selector = "[data-live]") {
  const response = await fetch(location.href);
  if (response.redirected || !response.ok) return location.reload();
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll(selector)) {
    const controls = (element) => [...element.querySelectorAll("a, button")];
    const focused = controls(part).indexOf(document.activeElement);
    const [replacement, { scrollTop }] = [fresh.getElementById(part.id), part];
    part.replaceWith(replacement);
    replacement.scrollTop = scrollTop;
    controls(replacement)[focused]?.focus();
  }
  document.dispatchEvent(new Event("refreshed"));
}

/** Handle an event on whatever matches `selector`, now or after a refresh. */
export function on(type, selector, handle) {
  document.addEventListener(type, async (event) => {
    const target = event.target.closest(selector);
    try {
      if (target) await handle(target, event);
    } catch (error) {
      announce(error.message);
    }
  });
}
