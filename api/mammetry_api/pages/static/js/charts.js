// A series' control charts, in uPlot. Times are the unit's own clock, so they are read and shown as if in UTC.
import { $, call, element, label } from "./page.js";

const colour = (name) => () => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const LINES = {
  centre: { stroke: colour("edge") },
  action: { stroke: colour("action"), width: 1.5 },
  upper_action: { stroke: colour("action"), width: 1.5 },
  warning: { stroke: colour("warning"), dash: [6, 4], width: 1.5 },
  upper: { stroke: colour("warning"), dash: [6, 4], width: 1.5 },
  drift_low: { stroke: colour("accent"), dash: [2, 3] },
  drift_high: { stroke: colour("accent"), dash: [2, 3] },
};
const MARKERS = {
  action: [[-1, -1], [1, -1], [1, 1], [-1, 1]],
  warning: [[0, -1.3], [1.2, 1], [-1.2, 1]],
};
const DAY = 86400;
const DATES = [
  [365 * DAY, "{YYYY}", null, null, null, null, null, null, 1],
  [28 * DAY, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [DAY, "{D} {MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [0, "{HH}:{mm}", "\n{D} {MMM}", null, "\n{D} {MMM}", null, null, null, 1],
];

const seconds = (moment) => Date.parse(`${moment}Z`) / 1000;
const margin = (least, most) => 0.012 * (most - least) || 3600;
const stamp = (moment) => moment.slice(0, 16).replace("T", " ");
const figure = (value) => value.toLocaleString("en-GB", { maximumSignificantDigits: 4 });

/** A line's level at each film. It steps where the baseline or the limits changed. */
function levels(chart, name) {
  const found = Array(chart.values.length).fill(null);
  for (const { first, last, lines } of chart.stretches) found.fill(lines[name] ?? null, first, last + 1);
  return found;
}

function annotate(plot, series, primary) {
  const { ctx, bbox } = plot;
  const size = 4.5 * devicePixelRatio;
  const inView = (time) => time >= plot.scales.x.min && time <= plot.scales.x.max;
  ctx.save();
  Object.assign(ctx, { fillStyle: colour("quiet")(), font: `${11 * devicePixelRatio}px sans-serif`, textAlign: "center", textBaseline: "bottom" });
  series.events.forEach((event, index) => {
    if (!inView(seconds(event.at))) return;
    const x = plot.valToPos(seconds(event.at), "x", true);
    ctx.fillRect(x, bbox.top, 0.6 * devicePixelRatio, bbox.height);
    if (primary) ctx.fillText(index + 1, x, bbox.top);
  });
  series.verdicts.forEach((verdict, index) => {
    const [time, value] = [plot.data[0][index], plot.data.at(-1)[index]];
    if (!primary || !MARKERS[verdict] || value === null || !inView(time)) return;
    const [x, y] = [plot.valToPos(time, "x", true), plot.valToPos(value, "y", true)];
    ctx.fillStyle = colour(verdict)();
    ctx.beginPath();
    for (const [dx, dy] of MARKERS[verdict]) ctx.lineTo(x + size * dx, y + size * dy);
    ctx.fill();
  });
  ctx.restore();
}

function describe(series, chart, index) {
  const [value, verdict] = [chart.values[index], series.verdicts[index]];
  const status = label(verdict === "warning" && series.drifting[index] ? "drifting" : verdict);
  return [stamp(series.taken_at[index]), value === null ? "not charted" : figure(value), ...(chart.ewma ? [status] : [])].join(" · ");
}

function draw(series, times, chart) {
  const primary = chart.ewma !== null;
  const title = chart.unit ? `${chart.label} (${chart.unit})` : chart.label;
  const readout = element("output", { ariaLive: "off" });
  const frame = element("figure", { className: "chart", tabIndex: 0, ariaLabel: `Chart of ${title}` }, element("figcaption", {}, title, readout));
  $("#charts").append(frame);

  const names = Object.keys(LINES).filter((name) => chart.stretches.some(({ lines }) => name in lines));
  const axis = { stroke: colour("quiet"), font: "11px system-ui, sans-serif", ticks: { show: false }, grid: { stroke: colour("rule"), width: 0.5 } };
  const size = () => ({ width: frame.clientWidth, height: primary ? 320 : 140 });
  const dense = times.length > 400;
  const plot = new uPlot(
    {
      ...size(),
      padding: [primary ? 16 : 8, 14, 0, 0],
      legend: { show: false },
      tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
      scales: {
        x: { range: (_, least, most) => [least - margin(least, most), most + margin(least, most)] },
        y: { range: (_, least, most) => valueRange(least, most) },
      },
      cursor: { y: false, sync: { key: "series", scales: ["x", null] }, points: { show: false } },
      axes: [{ ...axis, values: DATES, space: 64, size: 38, grid: { show: false } }, { ...axis, size: 48, space: 26 }],
      series: [
        {},
        ...names.map((name) => ({ ...LINES[name], paths: uPlot.paths.stepped({ align: 1 }), points: { show: false }, spanGaps: true })),
        ...(primary ? [{ stroke: colour("accent"), width: dense ? 1.5 : 2.5, spanGaps: true, points: { show: false } }] : []),
        { stroke: colour("ink"), width: dense ? 0.3 : 0.75, spanGaps: true, points: { size: primary ? 5 : 3, space: primary ? 3 : 4, fill: colour("ink") } },
      ],
      hooks: {
        draw: [(self) => annotate(self, series, primary)],
        setCursor: [({ cursor }) => (readout.value = cursor.idx == null ? "" : describe(series, chart, cursor.idx))],
      },
    },
    [times, ...names.map((name) => levels(chart, name)), ...(primary ? [chart.ewma] : []), chart.values],
    frame,
  );
  new ResizeObserver(() => plot.setSize(size())).observe(frame);
  makeOpenable(frame, plot, readout, series, (index) => describe(series, chart, index));
}

/** At least 5% each way, so that a steady measure looks steady. */
function valueRange(least, most) {
  const middle = (least + most) / 2;
  return uPlot.rangeNum(Math.min(least, 0.95 * middle), Math.max(most, 1.05 * middle), 0.1, true);
}

function makeOpenable(frame, plot, readout, series, words) {
  const open = (index) => location.assign(`/points/${series.points[index]}`);
  const last = series.points.length - 1;
  let [chosen, opening] = [last, null];
  plot.over.onclick = ({ detail }) => {
    const index = plot.cursor.idx;
    clearTimeout(opening); // a second click is for zooming out
    if (detail === 1 && index !== null) opening = setTimeout(() => open(index), 250);
  };
  const point = (index) => {
    chosen = Math.min(Math.max(index, 0), last);
    plot.setCursor({ left: plot.valToPos(plot.data[0][chosen], "x"), top: 10 });
    Object.assign(readout, { ariaLive: "polite", value: words(chosen) });
  };
  frame.onfocus = () => frame.matches(":focus-visible") && point(chosen);
  frame.onblur = () => (readout.ariaLive = "off");
  frame.onkeydown = (event) => {
    const target = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, PageUp: chosen - 20, PageDown: chosen + 20, Home: 0, End: last }[event.key];
    if (event.key === "Enter") open(chosen);
    if (target === undefined) return;
    event.preventDefault();
    point(target);
  };
}

const box = $("#charts");
if (box) {
  try {
    const series = await call("GET", box.dataset.source);
    const times = series.taken_at.map(seconds);
    const varies = (chart) => chart.ewma || chart.name === "mas" || new Set(chart.values.filter((value) => value !== null)).size > 1;
    for (const chart of series.charts.filter(varies)) draw(series, times, chart);
    if (!series.charts.length) box.append(element("p", { className: "empty" }, "No film of this period can be charted."));
    $("#events").append(...series.events.map((event) => element("li", {}, `${event.at.slice(0, 10)}: ${event.text}`)));
  } catch (error) {
    box.append(element("p", { className: "problem", role: "alert" }, error.message));
  }
}
