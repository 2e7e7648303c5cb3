// One line, as wide as its box. `uPlot` comes from a classic script.

const AXIS = { stroke: "#586377", grid: { stroke: "#edf0f4", width: 1 }, ticks: { show: false } };
const HEIGHT = 190;

export function lineChart(box, xs, ys, { xAxis, yRange }) {
  const options = {
    width: box.clientWidth,
    height: HEIGHT,
    padding: [10, 22, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: { time: false }, y: { range: yRange } },
    axes: [
      { ...AXIS, grid: { show: false }, size: 30, space: 70, incrs: [1, 2, 5, 7, 14, 30, 100, 365, 1000], ...xAxis },
      { ...AXIS, size: 40 },
    ],
    series: [{}, { stroke: "#1f5fbf", width: 2, fill: "#1f5fbf14", points: { size: 6, fill: "#1f5fbf" } }],
  };
  box.replaceChildren();
  const chart = new uPlot(options, [xs, ys], box);
  new ResizeObserver(() => chart.setSize({ width: box.clientWidth, height: HEIGHT })).observe(box);
}
