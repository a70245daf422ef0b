// One item: its source or conversation, then each system's output with its findings.
const FOLDED_CHARACTERS = 3000;
const OPEN_TURNS = 6;

// `spans` are [start, end, class]. They count code points, as Python does, and not UTF-16 units.
function marked(text, spans) {
  const characters = Array.from(text);
  const kinds = new Array(characters.length).fill(null);
  for (const [start, end, kind] of spans) kinds.fill(kind, start, end);
  const parts = [];
  for (let start = 0, end = 0; start < characters.length; start = end) {
    while (end < characters.length && kinds[end] === kinds[start]) end++;
    const part = characters.slice(start, end).join("");
    parts.push(kinds[start] === null ? part : element("mark", kinds[start], part));
  }
  return parts.length ? parts : [element("small", "", say("(empty)"))];
}

// A text that can be drawn again with more marks.
function passage(className, text, spans = []) {
  const made = Object.assign(element("div", "passage " + className), { lang: "ko", whole: text });
  made.mark = more => made.replaceChildren(element("span", "", marked(text, [...spans, ...more])));
  made.mark([]);
  return made;
}

const matchSpans = places => places.flatMap((start, n) => n % 2 ? [] : [[start, places[n + 1], "match"]]);

function placesOf(quote, text) {
  const size = Array.from(quote).length;
  let end = 0;
  return quote ? text.split(quote).slice(0, -1).map(before => {
    end += Array.from(before).length + size;
    return [end - size, end, "chosen"];
  }) : [];
}

function labelled(label, text, spans) {
  const body = passage("evidence", text, spans);
  if (text.length <= FOLDED_CHARACTERS) return element("div", "labelled", element("small", "", label), body);
  const summary = say("{label} ({n} characters)", { label, n: text.length.toLocaleString() });
  return element("details", "", element("summary", "", summary), body);
}

function context(row, isAlone) {
  const roles = new Map([["user", say("user")], ["assistant", say("assistant")], ["system", say("instructions")]]);
  const history = turnsOf(row), source = rows.source[row] ?? null;
  const parts = history.map(([role, text]) => labelled(roles.get(role) ?? role, texts[text]));
  if (parts.length > OPEN_TURNS) {
    const earlier = parts.splice(0, parts.length - OPEN_TURNS);
    parts.unshift(element("details", "", element("summary", "", say("Earlier turns ({n})", { n: earlier.length })), earlier));
  }
  if (source !== null && source !== history.at(-1)?.[1]) parts.push(labelled(say("source"), texts[source]));
  parts.push(...rows.references[row].map((text, n) =>
    labelled(say("reference"), texts[text], isAlone ? matchSpans(rows.referencesMatched[row][n]) : [])));
  return parts.length ? element("div", "context", parts) : [];
}

function choose(button, finding, output) {
  const item = button.closest("article"), wasChosen = button.ariaPressed === "true";
  item.querySelectorAll("[aria-pressed]").forEach(each => { each.ariaPressed = "false"; });
  item.querySelectorAll("mark.chosen").forEach(each => each.closest(".passage")?.mark([]));
  if (wasChosen) return;
  button.ariaPressed = "true";
  output.mark([[...finding.span, "chosen"]]);
  const own = button.closest(".output").querySelector(".context") ?? item.querySelector(":scope > .context");
  for (const each of own?.querySelectorAll(".evidence") ?? []) {
    const places = placesOf(texts[finding.evidence], each.whole);
    if (!places.length) continue;
    each.mark(places);
    for (let fold = each.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }
}

function findingButton(finding, output) {
  const words = texts[finding.text], evidence = texts[finding.evidence];
  const isWrong = finding.fault && finding.kind !== "missing";
  const label = isWrong ? data.metrics.find(each => each.key === finding.metric)?.evidence : null;
  const button = element("button", isWrong ? "finding wrong" : "finding",
    element("b", "", kindNames.get(finding.kind)), " ", isWrong && words ? element("q", "", words) : words,
    evidence ? element("span", "quoted", label ? element("small", "", label + " ") : [], evidence) : []);
  button.ariaPressed = "false";
  button.onclick = () => choose(button, finding, output);
  return button;
}

function outputCard(row, item, metric, ownContext) {
  const flags = findingsOf(row).filter(each => each.fault).map(each => [...each.span, "flag"]);
  const output = passage("prediction", texts[rows.prediction[row]], [...matchSpans(rows.matched[row]), ...flags]);
  const base = data.compared ? item.all.find(each => !rows.system[each]) : undefined;
  const [value, theirs] = [row, base].map(each => metric.values?.[each] ?? null);
  const gap = value === null || theirs === null ? "" : "Δ " + shown(value - theirs, metric, true);
  const others = [
    ...data.metrics.filter(each => each.values && each !== metric).slice(0, 4)
      .map(each => `${each.key} ${shown(each.values[row], each)}`),
    ...rows.columns.filter(([, cells]) => cells[row] !== null).map(([name, cells]) => `${name}: ${texts[cells[row]]}`),
  ];
  return element("div", "output",
    element("h4", "", element("span", "name", data.systems[rows.system[row]]),
      metric.values ? element("span", "value", shown(value, metric)) : [],
      element("small", "", base === row ? say("baseline") : gap)),
    ownContext ? context(row, true) : [], output, findingsOf(row).map(each => findingButton(each, output)),
    element("p", "note", others.join(" · ")));
}

function itemView(item, metric) {
  const contextOf = row => JSON.stringify([turnsOf(row), rows.source[row], rows.references[row]]);
  const differ = new Set(item.all.map(contextOf)).size > 1;
  const cards = some => element("div", "outputs", some.map(row => outputCard(row, item, metric, differ)));
  const [first] = item.matching, rest = item.all.filter(row => !item.matching.includes(row));
  return element("article", "", element("h3", "", say("row {id}", { id: texts[rows.id[first]] })),
    differ ? [] : context(first, item.matching.length === 1), cards(item.matching),
    rest.length ? element("details", "others", element("summary", "", say("Other systems ({n})", { n: rest.length })), cards(rest)) : []);
}
