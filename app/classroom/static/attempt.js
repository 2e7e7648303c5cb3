// Hearing an attempt's phones, and correcting them.

import { announce, call, on, refresh } from "./api.js";
import { load, play } from "./player.js";
import WaveSurfer from "./vendor/wavesurfer/wavesurfer.esm.js";

const KEY_STEP = 0.005;
const SHORTEST = 0.005;
const KEYS_PAUSE_MS = 400;

const byId = (id) => document.getElementById(id);
const { id, audio } = byId("attempt").dataset;
const duration = Number(byId("attempt").dataset.duration);
const locale = document.documentElement.lang;
const percent = (share) => share.toLocaleString(locale, { style: "percent" });
const seconds = (time) => time.toLocaleString(locale, { minimumFractionDigits: 3 });
const symbol = (phone) => (phone === "sil" ? "∅" : phone);

let phones, chosen, waveform, keysTimer;

const hear = (start, end) => audio && play(audio, start, end, (time) => waveform?.setTime(time));

function drawSelection() {
  const selection = byId("selection");
  selection.hidden = chosen.start === null;
  if (selection.hidden) return show("time", "–");
  selection.style.left = `${(100 * chosen.start) / duration}%`;
  selection.style.width = `${(100 * (chosen.end - chosen.start)) / duration}%`;
  for (const handle of selection.children) handle.ariaValueNow = chosen[handle.dataset.edge];
  show("time", `${seconds(chosen.start)} – ${seconds(chosen.end)} s`);
}

function show(name, text) {
  return Object.assign(document.querySelector(`[data-show=${name}]`), { textContent: text });
}

function choose(index) {
  chosen = phones[index];
  const names = JSON.parse(byId("detail").dataset.verdicts);
  for (const button of document.querySelectorAll(".phone")) button.ariaPressed = button.dataset.phone == index;
  show("expected", chosen.expected);
  show("said", symbol(chosen.said));
  show("verdict", names[chosen.verdict]).className = `tag ${chosen.verdict}`;
  // The engine's own figures stay in view under a teacher's verdict.
  const engine = chosen.original ?? chosen;
  show("confidence", percent(engine.confidence));
  show("heard", engine.heard.map(([phone, share]) => `${symbol(phone)} ${percent(share)}`).join(" · ") || "–");
  show("tip", chosen.tip ?? "").lang = "en";
  show("original", `${names[engine.verdict]} (${symbol(engine.said)})`);
  byId("original").hidden = !chosen.original;

  const { verdict, heard } = byId("overrule").elements;
  verdict.value = chosen.verdict;
  heard.value = chosen.verdict === "substituted" ? chosen.said : "";
  if (heard.selectedIndex < 0) heard.value = "";
  for (const option of heard.options) option.hidden = option.value === chosen.expected;
  byId("said").hidden = chosen.verdict !== "substituted";
  drawSelection();
}

function bringIntoView() {
  const [scroller, { offsetLeft, offsetWidth }] = [byId("scroller"), byId("selection")];
  const visible = offsetLeft > scroller.scrollLeft && offsetLeft + offsetWidth < scroller.scrollLeft + scroller.clientWidth;
  if (!visible && chosen.start !== null) scroller.scrollLeft = offsetLeft - scroller.clientWidth / 2;
}

const readPhones = () => (phones = JSON.parse(byId("sentence").dataset.phones));

async function correct(method, change, index = chosen.index) {
  await call(method, `/v1/assessments/${id}/corrections/${index}`, change).catch((error) => announce(error.message));
  await refresh();
  readPhones();
  choose(chosen.index);
}

/** A boundary stops short of the far side of both phones that it parts. */
function moveEdge(edge, time) {
  const timed = phones.filter((phone) => phone.start !== null);
  const place = timed.indexOf(chosen);
  const [low, high] =
    edge === "start"
      ? [timed[place - 1]?.start ?? -SHORTEST, chosen.end]
      : [chosen.start, timed[place + 1]?.end ?? duration + SHORTEST];
  chosen[edge] = Math.floor(1000 * Math.min(Math.max(time, low + SHORTEST), high - SHORTEST) + 1e-6) / 1000;
  drawSelection();
}

on("click", "#play-all", () => hear(0, duration));
on("click", "[data-start]", ({ dataset }) => hear(Number(dataset.start), Number(dataset.end)));
on("click", "[data-phone]", ({ dataset }) => {
  choose(Number(dataset.phone));
  bringIntoView();
  if (chosen.start !== null) return hear(chosen.start, chosen.end);
});
on("change", "#overrule", (form) => (byId("said").hidden = form.elements.verdict.value !== "substituted"));
on("submit", "#overrule", ({ elements: { verdict, heard } }, event) => {
  event.preventDefault();
  return correct("PATCH", { verdict: verdict.value, heard: (verdict.value === "substituted" && heard.value) || null });
});
on("click", "#undo", async () => {
  await correct("DELETE");
  byId(`phone-${chosen.index}`).focus();
});

on("pointerdown", "[data-edge]", (handle, { pointerId }) => {
  const { edge } = handle.dataset;
  const before = chosen[edge];
  handle.setPointerCapture(pointerId);
  handle.onpointermove = ({ clientX }) => {
    const { left, width } = byId("tracks").getBoundingClientRect();
    moveEdge(edge, ((clientX - left) / width) * duration);
  };
  handle.onlostpointercapture = () => {
    handle.onpointermove = null;
    if (chosen[edge] === before) return;
    hear(chosen.start, chosen.end);
    correct("PATCH", { [edge]: chosen[edge] });
  };
});

let typed = { index: null, change: {} };
on("keydown", "[data-edge]", ({ dataset: { edge } }, event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!direction) return;
  event.preventDefault();
  moveEdge(edge, chosen[edge] + direction * KEY_STEP);
  if (typed.index === chosen.index) clearTimeout(keysTimer);
  else typed = { index: chosen.index, change: {} };
  const { index, change } = typed;
  change[edge] = chosen[edge];
  keysTimer = setTimeout(() => {
    typed = { index: null };
    correct("PATCH", change, index);
  }, KEYS_PAUSE_MS);
});

if (byId("sentence")) {
  readPhones();
  choose(phones.reduce((worst, phone) => (phone.score < worst.score ? phone : worst)).index);
  bringIntoView();
}
if (audio) {
  const peaks = [(await load(audio)).getChannelData(0)];
  const colours = { waveColor: "#64748b", progressColor: "#64748b", cursorColor: "#b3261e" };
  waveform = WaveSurfer.create({ container: "#wave", height: 72, normalize: true, peaks, duration, ...colours });
  waveform.on("interaction", (time) => hear(time, duration));
}
