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

function searchFor(words) {
  const query = words.trim().normalize().toLowerCase();
  if (!query) return () => true;
  const has = text => text.toLowerCase().includes(query);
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
  const isFound = searchFor(view.q);
  const [column, slice] = view.slice.split(".").map(Number);
  const isWanted = ({ fault, kind }) => fault && (view.fault === "*" ? kind !== "missing" : kind === view.fault);
  return row => (!view.system || rows.system[row] === Number(view.system))
    && (!view.slice || data.slices[column].ofRow[row] === slice)
    && (!view.fault || findingsOf(row).some(isWanted)) && isFound(row);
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
  return items.map(all => ({ all, matching: all.filter(matches) })).filter(item => item.matching.length)
    .map(item => ({ ...item, key: sortKey(item, view.sort, metric) })).sort((a, b) => a.key - b.key);
}
