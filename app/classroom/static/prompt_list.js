// Correcting a word's sounds, and recording a model of a prompt.

import { call, on, refresh } from "./api.js";
import { forget } from "./player.js";
import { startRecording } from "./recorder.js";

const dialog = document.getElementById("word");
const fields = dialog.querySelector("form").elements;
let recording;

on("click", "[data-word]", ({ dataset }) => {
  dialog.querySelector("h2").textContent = fields.word.value = dataset.word;
  dialog.querySelector(".error")?.remove();
  fields.phones.value = dataset.phones;
  fields.restore.hidden = !("corrected" in dataset);
  dialog.showModal();
});

on("click", ".keys button", (key) => {
  const { selectionStart: start, selectionEnd: end, value } = fields.phones;
  const space = /\S$/.test(value.slice(0, start)) ? " " : "";
  fields.phones.setRangeText(`${space}${key.textContent} `, start, end, "end");
});

on("click", "#restore", async () => {
  const query = new URLSearchParams(new FormData(fields.word.form));
  query.delete("phones");
  await call("DELETE", `/v1/lexicon?${query}`);
  dialog.close();
  await refresh();
});

on("click", "[data-record]", async (button) => {
  if (recording) return (await recording).stop();
  const texts = document.getElementById("prompts").dataset;
  const path = `/v1/prompts/${button.dataset.record}/audio`;
  try {
    recording = startRecording(texts);
    const { finished } = await recording;
    button.textContent = `■ ${texts.stop}`;
    button.className = "danger";
    const form = new FormData();
    form.append("audio", await finished);
    await call("PUT", path, form);
    forget(path);
  } finally {
    recording = undefined;
    await refresh();
  }
});
