// The page's data, its filters and its address. Users' text enters the page
// only as text nodes, never as markup.
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { rows } = data;
const { texts } = rows;

function _(message, values = {}) {
  return (data.messages[message] ?? message).replace(/\{(\w+)\}/g, (whole, name) => values[name]);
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

// The scores by slice. Each cell has its own n, since systems and metrics may count different rows.
const SLICES_ACROSS = 7;

function sliceTable(slice, first, metric) {
  const labels = slice.labels.slice(first, first + SLICES_ACROSS);
  const scores = slice.scores.filter(score => score.metric === metric.key);
  const cell = (system, place) => {
    const score = scores.find(each => each.system === system && each.slice === first + place);
    return element("td", "", shown(score?.value, metric), element("small", "under", `n = ${score?.n ?? 0}`));
  };
  const head = element("tr", "", [slice.name, ...labels].map(name => element("th", "", name)));
  const body = data.order.map(place => data.systems[place])
    .map(system => element("tr", "", element("th", "", system), labels.map((label, place) => cell(system, place))));
  const table = element("div", "scroll", element("table", "", element("thead", "", head), element("tbody", "", body)));
  return Object.assign(table, { tabIndex: 0, role: "region", ariaLabel: slice.name });
}

function drawSlices(metric) {
  const tables = [];
  for (const slice of data.slices) {
    for (let first = 0; first < slice.labels.length; first += SLICES_ACROSS) {
      tables.push(sliceTable(slice, first, metric));
    }
  }
  byId("slice-tables").replaceChildren(element("div", "", tables));
}

document.querySelector("[name=slice]").append(...data.slices.map((slice, column) => Object.assign(
  element("optgroup", "", slice.labels.map((label, place) => new Option(label, `${column}.${place}`))),
  { label: slice.name })));

// Which items a view shows, and in what order. An item is the rows that share an id.
const kindNames = new Map(data.kinds);
const findingsOf = row => rows.findings[row] ?? [];
const items = (() => {
  const byItem = new Map();
  rows.id.forEach((id, row) => byItem.has(id) ? byItem.get(id).push(row) : byItem.set(id, [row]));
  const rank = row => data.order.indexOf(rows.system[row]);
  return [...byItem.values()].map(own => own.sort((a, b) => rank(a) - rank(b)));
})();

function turnsOf(row) {
  const parts = [];
  for (let part = rows.turns[row]; part; part = rows.turns[part.after]) parts.push(part.turns);
  return parts.reverse().flat();
}

const searchWords = view => view.q.normalize().toLowerCase().split(/\s+/).filter(Boolean);

// A test for the rows that hold the word, in any of their texts.
function searchFor(word) {
  const has = text => text.toLowerCase().includes(word);
  const hits = texts.map(has), systems = data.systems.map(has);
  const inTurns = {};  // rows are in the order of their conversations, so the earlier turns are known
  for (const [row, part] of Object.entries(rows.turns)) {
    inTurns[row] = inTurns[part.after] || part.turns.some(([, text]) => hits[text]);
  }
  return row => systems[rows.system[row]] || inTurns[row]
    || [rows.id[row], rows.prediction[row], rows.source[row], ...rows.references[row]].some(text => hits[text])
    || rows.columns.some(([, cells]) => hits[cells[row]])
    || findingsOf(row).some(each => hits[each.text] || hits[each.evidence] || has(kindNames.get(each.kind)));
}

function filterOf(view) {
  const searches = searchWords(view).map(searchFor);
  const [column, slice] = view.slice.split(".").map(Number);
  const isWanted = ({ fault, kind }) => fault && (view.fault === "*" ? kind !== "missing" : kind === view.fault);
  return row => (!view.system || rows.system[row] === Number(view.system))
    && (!view.slice || data.slices[column].ofRow[row] === slice)
    && (!view.fault || findingsOf(row).some(isWanted)) && searches.every(isFound => isFound(row));
}

// The lowest key comes first, and items without values last.
function sortKey({ all, matching }, sort, metric) {
  const gains = some => some.map(row => metric.values?.[row] ?? null).filter(value => value !== null)
    .map(value => value * (metric.direction || 1));
  const ours = gains(matching), every = gains(all);
  if (sort === "input" || !ours.length) return Number.MAX_VALUE;
  if (sort === "worst") return Math.min(...ours);
  if (sort === "best") return -Math.max(...ours);
  return -Math.max(Math.max(...every) - Math.min(...ours), Math.max(...ours) - Math.min(...every));
}

function selectedItems(view) {
  const matches = filterOf(view), metric = data.metrics[view.metric];
  const query = searchWords(view).join(" ");
  const isNamed = item => texts[rows.id[item.all[0]]].toLowerCase() === query;  // it goes first
  return items.map(all => ({ all, matching: all.filter(matches) })).filter(item => item.matching.length)
    .map(item => ({ ...item, key: sortKey(item, view.sort, metric) }))
    .sort((a, b) => isNamed(b) - isNamed(a) || a.key - b.key);
}

// The address holds the section and the view, as in #items&q=비.
// Controls change the address, and the page is drawn from it alone.
const PAGE_ITEMS = data.systems.length > 5 ? 5 : 10;
const controls = [...document.querySelectorAll(".controls [name]")];
const usualView = {
  metric: String(data.headline), q: "", system: "", fault: "", slice: "",
  sort: data.systems.length > 1 ? "gap" : "worst", page: "1",
};
let drawn = {};

function currentView() {
  const view = { ...usualView };
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
    const options = controls.find(control => control.name === name)?.options;
    if (Object.hasOwn(view, name) && (!options || [...options].some(each => each.value === value))) view[name] = value;
  }
  return view;
}

function go(section, changes, isNewStep = true) {
  const view = Object.entries({ ...currentView(), ...changes }).filter(([name, value]) => value !== usualView[name]);
  const address = "#" + [section, String(new URLSearchParams(view))].filter(Boolean).join("&");
  history[isNewStep && address !== location.hash ? "pushState" : "replaceState"]("seen", "", address);
  draw();
}

// An address that was typed or shared opens at its section. Back keeps the browser's own place.
function arrive() {
  draw();
  if (history.state) return;
  history.replaceState("seen", "");
  const [name] = location.hash.slice(1).split("&");
  const section = name.includes("=") ? byId("items") : byId(name);
  if (section) jumpTo(section);
}

function jumpTo(section) {
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

function pageButtons(page, pages, pager) {
  const near = [...new Set([1, page - 2, page - 1, page, page + 1, page + 2, pages])].filter(n => n >= 1 && n <= pages);
  const button = (label, to) => Object.assign(element("button", "", label), {
    disabled: to < 1 || to > pages,
    ariaCurrent: label === String(page) ? "page" : null,
    onclick() {
      go("items", { page: String(to) });
      // The buttons were drawn again. Focus goes to the same one above the items.
      const top = [...document.querySelector(".pages").querySelectorAll("button:enabled")];
      (top.find(each => each.textContent === label) ?? top.find(each => each.ariaCurrent)).focus();
      if (pager !== document.querySelector(".pages")) byId("count").scrollIntoView();
    },
  });
  const numbers = near.flatMap((n, place) => [...(n > (near[place - 1] ?? 0) + 1 ? ["…"] : []), button(String(n), n)]);
  return pages > 1 ? [button(_("Previous"), page - 1), ...numbers, button(_("Next"), page + 1)] : [];
}

// A printout has no controls, so it says what they were set to.
function filtersInWords() {
  const chosen = controls.filter(control => control.closest("#items") && control.value && !control.disabled);
  return chosen.map(control => {
    const option = control.selectedOptions?.[0], group = option?.closest("optgroup")?.label;
    const name = control.closest("label").firstChild.textContent.trim();
    return `${group ?? name}: ${option?.text ?? control.value}`;
  }).join(" · ");
}

function drawItems(view) {
  const chosen = selectedItems(view), pages = Math.ceil(chosen.length / PAGE_ITEMS);
  const page = Math.max(1, Math.min(pages, parseInt(view.page) || 1)), first = (page - 1) * PAGE_ITEMS;
  const visible = chosen.slice(first, first + PAGE_ITEMS), metric = data.metrics[view.metric];
  byId("item-list").replaceChildren(...visible.map(item => itemView(item, metric, searchWords(view))));
  document.querySelector("[name=sort]").disabled = !metric.values;
  byId("unsorted").hidden = Boolean(metric.values);
  byId("filters").textContent = filtersInWords();
  byId("count").textContent = !chosen.length ? _("Nothing matches.") : _("{first}–{last} of {n}, with {metric}",
    { first: first + 1, last: first + visible.length, n: chosen.length.toLocaleString("en"), metric: metric.label });
  for (const pager of document.querySelectorAll(".pages")) pager.replaceChildren(...pageButtons(page, pages, pager));
}

function draw() {
  const view = currentView();
  for (const control of controls) if (control.value !== view[control.name]) control.value = view[control.name];
  if (view.metric !== drawn.metric) {
    for (const table of document.querySelectorAll("[data-metric]")) table.hidden = table.dataset.metric !== view.metric;
    drawSlices(data.metrics[view.metric]);
  }
  if (JSON.stringify(view) !== JSON.stringify(drawn)) drawItems(view);
  drawn = view;
}

function beforePrint() {
  const folded = document.querySelectorAll("details:not([open], .others)");
  const show = isOnPaper => {
    folded.forEach(each => { each.open = isOnPaper; });
    document.querySelectorAll(".passage").forEach(each => each.draw({ isOnPaper }));
  };
  show(true);
  addEventListener("afterprint", () => show(false), { once: true });
}

function start() {
  for (const control of controls) {
    // Typing a search is one step for Back, and not one for each letter.
    control.oninput = () => go(control.closest("section").id, { page: "1", [control.name]: control.value },
      control.name !== "q" || !drawn.q);
  }
  for (const link of document.querySelectorAll("a[href^='#']")) {
    link.onclick = event => {
      event.preventDefault();
      const section = link.hash.slice(1);
      go(section, link.dataset.fault ? { ...link.dataset, q: "", slice: "", page: "1" } : {});
      jumpTo(byId(section));
    };
  }
  addEventListener("popstate", arrive);
  addEventListener("pageshow", draw);
  addEventListener("beforeprint", beforePrint);
  arrive();
}
