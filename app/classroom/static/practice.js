// The learner's page, and an example of a front-end: it needs only a learner's token and the public API.

import { startRecording } from "./recorder.js";

const MOST_TIPS = 3;
const SEVERITY = { correct: 0, accented: 1, substituted: 2, deleted: 2 };
const LOOKS = [["correct", "✓"], ["accented", "≈"], ["substituted", "✕"]];

const byId = (id) => document.getElementById(id);
const root = document.documentElement.dataset.root;
const texts = JSON.parse(byId("texts").textContent);
const keywords = JSON.parse(byId("keywords").textContent);
const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const player = new Audio();

let admission, lists, list, position, recording, lastTake;

// --- The API ---

async function request(path, options) {
  const response = await fetch(root + path, options).catch(() => {
    throw new Error(texts.offline);
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw Object.assign(new Error(`${texts.failed} ${problem.detail ?? ""}`), { status: response.status });
}

/** In your own front-end, ask your server instead: it mints the token with POST /v1/learners/{learner}/tokens. */
async function admit() {
  const body = JSON.stringify({ code: location.hash.slice(1) });
  try {
    const response = await request("/practice/token", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    admission = await response.json();
  } catch (error) {
    throw error.status < 500 ? new Error(texts.bad_link) : error;
  }
}

async function api(path, { headers, ...options } = {}) {
  const send = () => request(path, { ...options, headers: { ...headers, Authorization: `Bearer ${admission.token}` } });
  try {
    return await send();
  } catch (error) {
    if (error.status !== 401) throw error;
    await admit();
    return send();
  }
}

async function assess(audio, prompt) {
  // The token says who the learner is, and in which class.
  const body = new FormData();
  body.append("audio", audio);
  body.append("language", list.language);
  body.append("text", prompt.text);
  body.append("prompt_id", prompt.id);
  // With the same key, a second try after a dropped connection counts once.
  const upload = { method: "POST", body, headers: { "Idempotency-Key": crypto.randomUUID() } };
  const send = () => api("/v1/assessments", upload);
  const response = await send().catch((error) => (error.status < 500 ? Promise.reject(error) : send()));
  return response.json();
}

async function fetchLists() {
  const assigned = await (await api(`/v1/classes/${encodeURIComponent(admission.class)}/prompt-lists`)).json();
  if (!assigned.length) throw new Error(texts.no_prompts);
  const { language } = assigned[0];
  const path = `/v1/learners/${encodeURIComponent(admission.learner)}/suggestions?language=${language}`;
  const { prompts } = await (await api(path)).json();
  return prompts.length ? [...assigned, { name: `★ ${texts.suggested}`, language, prompts }] : assigned;
}

// --- Feedback ---

/** The prompt with each word coloured, underlined and marked by its worst phone. */
function colouredSentence(text, { words, phones }) {
  // The reply counts code points, where JavaScript's strings count UTF-16 units.
  const characters = Array.from(text);
  const worst = words.map(() => 0);
  for (const { word, verdict } of phones) worst[word] = Math.max(worst[word], SEVERITY[verdict]);
  const parts = [];
  let reached = 0;
  for (const [index, { char_start: start, char_end: end }] of words.entries()) {
    if (start === null || start < reached) continue;
    const [className, mark] = LOOKS[worst[index]];
    const word = element("span", { className, textContent: characters.slice(start, end).join("") });
    word.append(element("sup", { textContent: mark }));
    parts.push(characters.slice(reached, start).join(""), word);
    reached = end;
  }
  return [...parts, characters.slice(reached).join("")];
}

function tipFor(phone, { words, language }) {
  const named = (sound) => {
    const keyword = keywords[language]?.[sound];
    return keyword ? `/${sound}/ (${texts.as_in} ${keyword})` : `/${sound}/`;
  };
  const word = words[phone.word];
  const heard = phone.heard.find((sound) => sound.phone !== phone.expected)?.phone;
  const kind = word.skipped ? "skipped" : phone.verdict === "substituted" && !heard ? "unclear" : phone.verdict;
  const values = { word: word.text, expected: named(phone.expected), heard: named(heard) };
  const tip = element("li", { textContent: fill(texts[kind], values) });
  if (phone.tip && !word.skipped) tip.append(element("small", { textContent: phone.tip, lang: "en" }));
  return tip;
}

/** The surest faults first, and each sound or skipped word only once. */
function tips(result) {
  const faults = result.phones.filter((phone) => phone.verdict !== "correct");
  faults.sort((a, b) => SEVERITY[b.verdict] - SEVERITY[a.verdict] || a.score - b.score);
  const subject = (phone) => (result.words[phone.word].skipped ? phone.word : phone.expected);
  const distinct = faults.filter((phone, index) => faults.findIndex((other) => subject(other) === subject(phone)) === index);
  return distinct.slice(0, MOST_TIPS).map((phone) => tipFor(phone, result));
}

function showResult(prompt, result) {
  if (result.status !== "scored") return setStatus(texts[result.status], texts.again);
  const { overall } = result.scores;
  const worst = Math.max(...result.phones.map((phone) => SEVERITY[phone.verdict]));
  byId("prompt").replaceChildren(...colouredSentence(prompt.text, result));
  byId("score").textContent = overall;
  byId("score").className = `score ${overall >= 80 ? "secure" : overall >= 60 ? "developing" : "needs_work"}`;
  byId("tips").replaceChildren(...tips(result));
  byId("feedback").hidden = false;
  byId("feedback").scrollIntoView({ block: "nearest" });
  setStatus(texts[["right", "near", "wrong"][worst]], texts.again);
}

// --- The page ---

function setStatus(status, label) {
  byId("status").textContent = status;
  if (label) byId("record-label").textContent = label;
}

function setBusy(busy) {
  byId("lists").disabled = byId("model").disabled = busy;
  byId("previous").disabled = busy || position === 0;
  byId("next").disabled = busy || position === list.prompts.length - 1;
}

function showPrompt(index) {
  position = index;
  const prompt = list.prompts[position];
  byId("position").textContent = `${position + 1} / ${list.prompts.length}`;
  Object.assign(byId("prompt"), { textContent: prompt.text, lang: list.language });
  byId("model").hidden = !prompt.has_recording;
  byId("feedback").hidden = true;
  player.pause();
  setStatus(texts.ready, texts.record);
  setBusy(false);
}

function playBlob(blob) {
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(blob);
  return player.play();
}

async function recordAndAssess() {
  if (recording) return (await recording).stop();
  const [button, prompt] = [byId("record"), list.prompts[position]];
  showPrompt(position);
  setBusy(true);
  try {
    recording = startRecording(byId("practice").dataset, (level) => button.style.setProperty("--level", level));
    const { finished } = await recording;
    button.classList.add("live");
    setStatus(texts.recording, texts.stop);
    lastTake = await finished;
    button.classList.remove("live");
    button.ariaDisabled = "true";
    setStatus(texts.waiting, texts.again);
    showResult(prompt, await assess(lastTake, prompt));
  } finally {
    recording = undefined;
    button.ariaDisabled = null;
    setBusy(false);
  }
}

function onClick(id, act) {
  byId(id).addEventListener("click", () => Promise.resolve(act()).catch((error) => setStatus(error.message)));
}

onClick("record", recordAndAssess);
onClick("replay", () => playBlob(lastTake));
onClick("model", async () => playBlob(await (await api(`/v1/prompts/${list.prompts[position].id}/audio`)).blob()));
onClick("previous", () => showPrompt(position - 1));
onClick("next", () => showPrompt(position + 1));
byId("lists").addEventListener("change", ({ target }) => {
  list = lists[target.selectedIndex];
  showPrompt(0);
});
// On a shared tablet, the next learner's link differs only in its fragment.
addEventListener("hashchange", () => location.reload());
document.querySelector(".skip").remove();

try {
  await admit();
  if (admission.name) byId("hello").textContent = fill(texts.hello, { name: admission.name });
  lists = await fetchLists();
  byId("lists").append(...lists.map(({ name }) => element("option", { textContent: name })));
  [list] = lists;
  showPrompt(0);
  byId("practice").hidden = false;
} catch (error) {
  Object.assign(byId("message"), { textContent: error.message, hidden: false });
}
