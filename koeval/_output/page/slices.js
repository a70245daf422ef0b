// The scores by slice. Each cell has its own n, since systems and metrics may count different rows.
const SLICES_ACROSS = 7;

function sliceTable(slice, labels, metric) {
  const scores = slice.scores.filter(score => score.metric === metric.key);
  const cell = (system, label) => {
    const score = scores.find(each => each.system === system && each.slice === label);
    return element("td", "", shown(score?.value, metric), element("small", "under", `n = ${score?.n ?? 0}`));
  };
  const head = element("tr", "", [slice.column, ...labels].map(name => element("th", "", name)));
  const body = data.order.map(place => data.systems[place])
    .map(system => element("tr", "", element("th", "", system), labels.map(label => cell(system, label))));
  const table = element("div", "scroll", element("table", "", element("thead", "", head), element("tbody", "", body)));
  return Object.assign(table, { tabIndex: 0, role: "region", ariaLabel: slice.column });
}

function drawSlices(metric) {
  const tables = [];
  for (const slice of data.slices) {
    for (let first = 0; first < slice.labels.length; first += SLICES_ACROSS) {
      tables.push(sliceTable(slice, slice.labels.slice(first, first + SLICES_ACROSS), metric));
    }
  }
  byId("slice-tables").replaceChildren(element("div", "", tables));
}

document.querySelector("[name=slice]").append(...data.slices.map((slice, column) => Object.assign(
  element("optgroup", "", slice.labels.map((label, place) => new Option(label, `${column}.${place}`))),
  { label: slice.column })));
