// Sentences picked from a text go into the form for a new list.

import { lineChart } from "./chart.js";

const list = document.getElementById("new-list").elements;
const selection = document.getElementById("selection");
const picked = document.getElementById("picked");
const number = (value, options) => value?.toLocaleString(document.documentElement.lang, options) ?? "–";

selection.addEventListener("submit", (event) => {
  selection.elements.language.value = list.language.value;
  if (list.language.reportValidity()) return;
  event.preventDefault();
  event.stopPropagation();
});

selection.addEventListener("answered", ({ detail: { prompts, sentences, balance } }) => {
  const typed = list.text.value.split("\n").filter((line) => line.trim());
  list.text.value = [...new Set([...typed, ...prompts.map((prompt) => prompt.text)])].join("\n");
  const figures = {
    chosen: number(prompts.length),
    sentences: number(sentences),
    coverage: number(prompts.at(-1).coverage, { style: "percent" }),
    balance: number(balance, { maximumFractionDigits: 2 }),
  };
  const summary = picked.querySelector("p");
  picked.hidden = false;
  summary.textContent = summary.dataset.text.replace(/\{(\w+)\}/g, (_, name) => figures[name]);
  const gains = prompts.map((prompt) => prompt.new_triphones);
  const places = gains.map((_, index) => index + 1);
  lineChart(document.getElementById("coverage"), places, gains, { yRange: [0, Math.max(...gains) * 1.1] });
});
