"use strict";
// Users' text enters the page only as text nodes, never as markup.
const PAGE_ROWS = 25;
const data = JSON.parse(document.getElementById("data").textContent);
const allRows = data.id.map((_, row) => row);
const baselineRow = new Map(
  allRows.filter(row => data.baseline !== null && !data.system[row]).map(row => [data.id[row], row]));
const state = { metric: 0, sort: baselineRow.size ? "gap" : null, descending: true, page: 0, rows: allRows };
const byId = id => document.getElementById(id);
const collator = new Intl.Collator("ko", { numeric: true });

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function shown(value, metric, signed) {
  if (value === null || value === undefined) return "–";
  const text = metric.percent ? (100 * value).toFixed(1) : value.toFixed(Math.abs(value) >= 100 ? 1 : 3);
  return signed && value > 0 ? "+" + text : text;
}

function sliceTable(column, slices, metric) {
  const names = [...new Set(slices.map(slice => slice.slice))];
  const values = slices.map(slice => slice.value).filter(value => value !== null);
  const low = Math.min(...values), span = Math.max(...values) - low || 1;
  const body = names.map(name => {
    const ofName = slices.filter(slice => slice.slice === name);
    const cells = data.systems.map(system => {
      const value = ofName.find(slice => slice.system === system)?.value ?? null;
      const cell = element("td", "", shown(value, metric));
      if (value !== null) cell.style.background = `rgba(0, 114, 178, ${0.03 + 0.35 * (value - low) / span})`;
      return cell;
    });
    return element("tr", "", element("th", "", name), element("td", "level", String(ofName[0].n)), ...cells);
  });
  const head = element("tr", "", ...["By " + column, "n", ...data.systems].map(name => element("th", "", name)));
  return element("div", "scroll", element("table", "", element("thead", "", head), element("tbody", "", ...body)));
}

function drawSlices() {
  const metric = data.metrics[state.metric];
  const slices = data.slices.filter(slice => slice.metric === metric.key);
  const columns = [...new Set(slices.map(slice => slice.column))];
  byId("slice-tables").replaceChildren(
    ...columns.map(column => sliceTable(column, slices.filter(slice => slice.column === column), metric)));
}

const valueOf = row => data.metrics[state.metric].values?.[row] ?? null;

function deltaOf(row) {
  const base = baselineRow.get(data.id[row]);
  if (base === undefined || base === row || valueOf(row) === null || valueOf(base) === null) return null;
  return valueOf(row) - valueOf(base);
}

const sortKeys = {
  id: row => data.id[row],
  system: row => data.systems[data.system[row]],
  text: row => data.texts[data.prediction[row]],
  value: valueOf,
  delta: deltaOf,
  gap: row => deltaOf(row) === null ? null : Math.abs(deltaOf(row)),
};

// Places count code points, as Python does, and not the UTF-16 units of a JavaScript string.
function marked(text, matched, flags = []) {
  const characters = Array.from(text);
  const kinds = new Array(characters.length).fill(null);
  for (let n = 0; n < matched.length; n += 2) kinds.fill("", matched[n], matched[n + 1]);
  for (const [start, end] of flags) kinds.fill("flag", start, end);
  const parts = [];
  for (let start = 0, end = 0; start < characters.length; start = end) {
    while (end < characters.length && kinds[end] === kinds[start]) end++;
    const part = characters.slice(start, end).join("");
    parts.push(kinds[start] === null ? part : element("mark", kinds[start], part));
  }
  return parts.length ? parts : [element("small", "", "(empty)")];
}

function line(className, label, parts) {
  const text = element("div", "", ...parts);
  text.lang = "ko";
  return element("div", "line " + className, element("small", "", label), text);
}

const isFlagged = (metric, row) => metric.notes && metric.direction < 0 && metric.values[row] > 0;

function textCell(row) {
  const prediction = of => marked(data.texts[data.prediction[of]], data.matched[of], data.flags[of]);
  const cell = element("td", "text", line("", "prediction", prediction(row)));
  const base = baselineRow.get(data.id[row]);
  if (base !== undefined && base !== row) cell.append(line("other", "baseline", prediction(base)));
  data.references[row].forEach((text, n) =>
    cell.append(line("other", "reference", marked(data.texts[text], data.referencesMatched[row][n]))));
  const source = data.texts[data.source?.[row]];
  if (source) cell.append(line("source", "source", [source]));
  const flags = data.metrics.filter(m => isFlagged(m, row)).map(m => `${m.key}: ${m.notes[row]}`);
  if (flags.length) cell.append(line("flags", "flags", [flags.join("\n")]));
  const scores = data.metrics.filter(m => m.values && !m.notes).map(m => `${m.key} ${shown(m.values[row], m)}`);
  const columns = Object.entries(data.columns).filter(([, cells]) => cells[row] !== null)
    .map(([name, cells]) => `${name}: ${cells[row]}`);
  cell.append(line("source", "", [[...scores, ...columns].join(" · ")]));
  return cell;
}

function tableRow(row) {
  const metric = data.metrics[state.metric];
  const made = element("tr", "", element("td", "name", data.id[row]), element("td", "name", sortKeys.system(row)),
    textCell(row), element("td", "", shown(valueOf(row), metric)));
  if (baselineRow.size) {
    const gain = deltaOf(row) * metric.direction;
    made.append(element("td", gain > 0 ? "better" : gain < 0 ? "worse" : "level", shown(deltaOf(row), metric, true)));
  }
  return made;
}

function heading([key, label, className]) {
  const made = element("th", className, label);
  if (state.sort === key) made.setAttribute("aria-sort", state.descending ? "descending" : "ascending");
  made.tabIndex = 0;
  made.onclick = () => {
    state.descending = state.sort === key && !state.descending;
    state.sort = key;
    selectRows();
  };
  made.onkeydown = event => event.key === "Enter" && made.click();
  return made;
}

function drawRows() {
  const first = state.page * PAGE_ROWS, rows = state.rows.slice(first, first + PAGE_ROWS);
  const columns = [["id", "Id"], ["system", "System", "text"], ["text", "Text", "text"],
    ["value", data.metrics[state.metric].key], ...(baselineRow.size ? [["delta", "Δ"]] : [])];
  document.querySelector("#row-table thead tr").replaceChildren(...columns.map(heading));
  document.querySelector("#row-table tbody").replaceChildren(...rows.map(tableRow));
  byId("count").textContent = rows.length ? `${first + 1}–${first + rows.length} of ${state.rows.length}` : "No rows";
  byId("previous").disabled = !state.page;
  byId("next").disabled = first + PAGE_ROWS >= state.rows.length;
}

function selectRows() {
  const query = byId("search").value.trim().normalize().toLowerCase();
  const system = byId("system").value, flag = byId("flag").value;
  const hits = query ? data.texts.map(text => text.toLowerCase().includes(query)) : [];
  const isFound = row => !query || data.id[row].toLowerCase().includes(query)
    || [data.prediction[row], data.source?.[row], ...data.references[row]].some(text => hits[text]);
  state.rows = allRows.filter(row => (!system || data.system[row] === Number(system))
    && (!flag || isFlagged(data.metrics[flag], row)) && isFound(row));
  if (state.sort) {
    const keys = allRows.map(sortKeys[state.sort]), sign = state.descending ? -1 : 1;
    const order = (a, b) => typeof a === "string" ? collator.compare(a, b) : a - b;
    state.rows.sort((a, b) => keys[a] === null || keys[b] === null
      ? (keys[a] === null) - (keys[b] === null) : sign * order(keys[a], keys[b]));
  }
  state.page = 0;
  drawRows();
}

function chooseMetric(place) {
  state.metric = place;
  document.querySelectorAll("select.metric").forEach(select => { select.value = place; });
  document.querySelectorAll("[data-metric]").forEach(table => { table.hidden = Number(table.dataset.metric) !== place; });
  drawSlices();
  selectRows();
}

for (const select of document.querySelectorAll("select.metric")) {
  select.append(...data.metrics.map((metric, place) => new Option(metric.label, place)));
  select.onchange = () => chooseMetric(Number(select.value));
}
byId("system").append(new Option("All systems", ""), ...data.systems.map((name, place) => new Option(name, place)));
byId("flag").append(new Option("Flagged or not", ""), ...data.metrics.flatMap(
  (metric, place) => metric.notes && metric.direction < 0 ? [new Option(metric.key, place)] : []));
byId("flag").hidden = byId("flag").length === 1;
for (const id of ["search", "system", "flag"]) byId(id).oninput = selectRows;
byId("previous").onclick = () => { state.page--; drawRows(); };
byId("next").onclick = () => { state.page++; drawRows(); };
chooseMetric(0);
