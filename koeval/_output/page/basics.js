// Users' text enters the page only as text nodes, never as markup.
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { rows } = data;
const { texts } = rows;

function say(message, values = {}) {
  return (data.messages[message] ?? message).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) made.append(child);
  return made;
}

function shown(value, metric, signed) {
  if (value === null || value === undefined) return "–";
  const text = metric.percent ? (100 * value).toFixed(1) : value.toFixed(Math.abs(value) >= 100 ? 1 : 3);
  return signed && value > 0 ? "+" + text : text;
}
