// What the teachers' pages share. A form says in `data-api` which call it makes, and in `data-then` what follows.

import { announce, call, on, refresh, root } from "./api.js";
import { play } from "./player.js";

const POLL_MS = 1500;

function bodyOf(form) {
  if (form.enctype === "multipart/form-data") {
    const filled = new FormData();
    for (const [name, value] of new FormData(form)) if (value && value.name !== "") filled.append(name, value);
    return filled;
  }
  const body = JSON.parse(form.dataset.body ?? "{}");
  const fields = [...form.elements].filter((field) => field.name);
  for (const { name, value, type, checked, dataset } of fields) {
    if ("many" in dataset) body[name] = [...(body[name] ?? []), ...(type !== "checkbox" || checked ? [value] : [])];
    else if (value.trim()) body[name] = value;
    else if ("nullable" in dataset) body[name] = null;
  }
  return fields.length || form.dataset.body ? body : undefined;
}

function showError(form, { message }) {
  const isButton = form.elements.length === 1;
  if (isButton) return announce(message);
  form.append(Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent: message }));
}

function reveal(secret) {
  const dialog = document.getElementById("reveal");
  dialog.querySelector("input").value = dialog.querySelector("[data-copy]").dataset.copy = secret;
  dialog.showModal();
  dialog.querySelector("input").select();
}

on("submit", "form[data-api]", async (form, event) => {
  event.preventDefault();
  const { confirm: question, then, reveal: secret } = form.dataset;
  if (form.ariaBusy || (question && !confirm(question))) return;
  const [method, path] = (event.submitter?.dataset.api ?? form.dataset.api).split(" ");
  form.querySelector(".error")?.remove();
  form.ariaBusy = "true";
  try {
    const response = await call(method, path, bodyOf(form));
    const reply = response.status === 204 ? {} : await response.json();
    if (then === "stay") return form.dispatchEvent(new CustomEvent("answered", { detail: reply }));
    if (then) return location.assign(root + then.replace("{id}", encodeURIComponent(reply.id)));
    form.reset();
    form.closest("dialog")?.close();
    await refresh();
    if (secret) reveal(reply[secret]);
  } catch (error) {
    showError(form, error);
  } finally {
    form.ariaBusy = null;
  }
});

// A refusal is shown on the page; a download itself goes straight to the disk, however large.
on("submit", "form[data-download]", async (form, event) => {
  event.preventDefault();
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const path = `${event.submitter.getAttribute("formaction").slice(root.length)}?${query}`;
  await (await call("GET", path)).body.cancel();
  Object.assign(document.createElement("a"), { href: root + path, download: "" }).click();
});

on("click", "[data-copy]", async (button) => {
  // Browsers offer the clipboard only over https.
  if (!navigator.clipboard) return prompt(button.textContent, button.dataset.copy);
  await navigator.clipboard.writeText(button.dataset.copy);
  announce(document.getElementById("toast").dataset.copied);
});
on("click", "[data-toggle]", (button) => {
  const drawer = document.getElementById(button.dataset.toggle);
  button.ariaExpanded = drawer.hidden;
  drawer.hidden = !drawer.hidden;
});
on("click", "[data-play]", ({ dataset: { play: path, start, end } }) => play(path, start && +start, end && +end));
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("click", "[data-print]", () => print());

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    const style = { dateStyle: "medium", timeStyle: "clock" in time.dataset ? "short" : undefined };
    time.textContent = new Date(time.dateTime).toLocaleString(document.documentElement.lang, style);
  }
}
showLocalTimes();
document.addEventListener("refreshed", showLocalTimes);
setInterval(() => document.querySelector("[data-poll]") && refresh("[data-poll]"), POLL_MS);
