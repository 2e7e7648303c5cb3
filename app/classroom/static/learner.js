import { lineChart } from "./chart.js";

const DAY_MS = 86_400_000;
const box = document.getElementById("progress");

if (box) {
  const dates = new Intl.DateTimeFormat(document.documentElement.lang, { month: "short", day: "numeric", timeZone: "UTC" });
  const days = box.dataset.days.split(" ").map((day) => Date.parse(day) / DAY_MS);
  const scores = box.dataset.scores.split(" ").map(Number);
  const values = (_chart, ticks) => ticks.map((day) => dates.format(day * DAY_MS));
  lineChart(box, days, scores, { xAxis: { values }, yRange: [0, 100] });
}
