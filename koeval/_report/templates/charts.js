// Plots in SVG, which take the page's colours and width.
const CHART = { width: 340, height: 200, left: 48, right: 22, top: 12, bottom: 26 };

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function scale(values, from, to) {
  const known = values.filter(value => value !== null);
  const low = Math.min(...known), high = Math.max(...known);
  const place = value => high > low ? from + (to - from) * (value - low) / (high - low) : (from + to) / 2;
  return Object.assign(place, { ticks: [...new Set([low, (low + high) / 2, high])] });
}

const across = values => scale(values, CHART.left + 10, CHART.width - CHART.right);
const upward = values => scale(values, CHART.height - CHART.bottom - 6, CHART.top);
const line = (x1, y1, x2, y2, className) => shape("line", { x1, y1, x2, y2, class: className });

// `labels` are the places and texts along the bottom.
function chart(title, y, metric, labels, shapes) {
  const grid = y.ticks.flatMap(tick => [
    line(CHART.left, y(tick), CHART.width, y(tick), "grid"),
    shape("text", { x: CHART.left - 5, y: y(tick) + 4, "text-anchor": "end" }, shown(tick, metric)),
  ]);
  let last = -Infinity;
  for (const [x, text] of labels) {
    if (x - last < 40) continue;
    grid.push(shape("text", { x, y: CHART.height - 6, "text-anchor": "middle" }, text));
    last = x;
  }
  const box = { viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "img", "aria-label": title };
  return element("figure", "", element("figcaption", "", title), shape("svg", box, ...grid, ...shapes));
}

function stepChart(metric) {
  const points = data.steps.map(([system, step]) => [step, ...metric.scores[system]])
    .filter(([, value]) => value !== null);
  if (!points.length) return [];
  const x = across(data.steps.map(([, step]) => step)), y = upward(points.flatMap(point => point.slice(1)));
  const path = part => points.map(point => `${x(point[0])},${y(point[part] ?? point[1])}`);
  return chart(metric.label, y, metric, data.steps.map(([, step]) => [x(step), step]), [
    shape("polygon", { points: [...path(2), ...path(3).reverse()].join(" "), class: "band" }),
    shape("polyline", { points: path(1).join(" "), class: "curve" }),
    ...points.map(([step, value]) => shape("circle", { cx: x(step), cy: y(value), r: 3 },
      shape("title", {}, `${step}: ${shown(value, metric)}`))),
  ]);
}

function drawTradeoff() {
  const [quality, diversity] = data.tradeoff.map(place => data.metrics[place]);
  const systems = data.order.filter(n => quality.scores[n][0] !== null && diversity.scores[n][0] !== null);
  if (systems.length < 2) return;
  const x = across(systems.flatMap(n => diversity.scores[n])), y = upward(systems.flatMap(n => quality.scores[n]));
  const shapes = systems.flatMap((system, place) => {
    const [[cx, left, right], [cy, low, high]] = [[diversity, x], [quality, y]]
      .map(([metric, axis]) => metric.scores[system].map((value, place, [middle]) => axis(value ?? middle)));
    return [line(left, cy, right, cy, "whisker"), line(cx, low, cx, high, "whisker"), shape("circle", { cx, cy, r: 8 }),
      shape("text", { x: cx, y: cy + 3.5, "text-anchor": "middle", class: "on-point" }, place + 1)];
  });
  const title = _("Up: {quality}. Across: {diversity}.", { quality: quality.label, diversity: diversity.label });
  const labels = x.ticks.map(tick => [x(tick), shown(tick, diversity)]);
  const key = element("ol", "", systems.map(system => element("li", "", data.systems[system])));
  byId("tradeoff").append(element("div", "charts", chart(title, y, quality, labels, shapes), key));
  byId("tradeoff").hidden = false;
}

if (data.steps.length) {
  document.querySelector("#steps .charts").append(...data.metrics.flatMap(stepChart));
  byId("steps").hidden = false;
}
if (data.tradeoff.length === 2) drawTradeoff();
