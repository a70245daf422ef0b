// One item: its source or conversation, then each system's output with its findings.
// A long text shows its start, and the words around its first marks. Buttons open the rest.
const OPEN_CHARACTERS = data.systems.length > 4 ? 300 : 700, OPEN_LINES = 12, PAPER_CHARACTERS = 3000;
const OPEN_MARKS = 3, AROUND_MARK = 60, SHORTEST_FOLD = 200;
const OPEN_TURNS = 6, OPEN_FINDINGS = 4, QUOTED_CHARACTERS = 200;

// `spans` are [start, end, class]. They count code points, as Python does, and not UTF-16 units.
function marked(characters, spans, from = 0, to = characters.length) {
  const kinds = new Array(characters.length).fill(null);
  for (const [start, end, kind] of spans) kinds.fill(kind, start, end);
  const parts = [];
  for (let start = from, end = from; start < to; start = end) {
    while (end < to && kinds[end] === kinds[start]) end++;
    const part = characters.slice(start, end).join("");
    parts.push(kinds[start] === null ? part : element("mark", kinds[start], part));
  }
  return parts;
}

// The place `size` characters after `from` (before it, if negative), or nearer if many lines end.
function reach(characters, from, size, lines) {
  const step = Math.sign(size);
  let place = from;
  while (place !== from + size && lines > 0) lines -= characters[place += step] === "\n";
  return place;
}

// The stretches of a long text to fold away, as [start, end].
function folds(characters, spans, isOnPaper) {
  let open = isOnPaper ? PAPER_CHARACTERS : reach(characters, 0, OPEN_CHARACTERS, OPEN_LINES);
  const marks = ["chosen", "hit", "flag"].flatMap(kind => spans.filter(span => span[2] === kind).slice(0, OPEN_MARKS));
  const windows = marks.map(([start]) => start).sort((a, b) => a - b)
    .map(start => [reach(characters, start, -AROUND_MARK, 2), reach(characters, start, 2 * AROUND_MARK, 2)]);
  const found = [];
  for (const [start, end] of [...windows, [characters.length, characters.length]]) {
    if (start - open >= SHORTEST_FOLD) found.push([open, start]);
    open = Math.max(open, end);
  }
  return found;
}

// A text that can be drawn again: with a chosen finding marked, unfolded, or for paper.
function passage(className, text, spans, words) {
  const made = Object.assign(element("div", "passage " + className), { lang: "ko", whole: text });
  const characters = Array.from(text), state = { chosen: [], isWhole: false, isOnPaper: false };
  made.draw = changes => {
    Object.assign(state, changes);
    const all = [...spans, ...hitsIn(text, words), ...state.chosen], parts = [];
    let from = 0;
    for (const [start, end] of state.isWhole ? [] : folds(characters, all, state.isOnPaper)) {
      const more = element("button", "more", _("… {n} more characters", { n: (end - start).toLocaleString("en") }));
      more.onclick = () => made.draw({ isWhole: true });
      parts.push(marked(characters, all, from, start), more);
      from = end;
    }
    parts.push(text ? marked(characters, all, from) : element("small", "", _("(empty)")));
    made.replaceChildren(element("span", "", parts.flat()));
  };
  made.draw({});
  return made;
}

const matchSpans = places => places.flatMap((start, n) => n % 2 ? [] : [[start, places[n + 1], "match"]]);
const hitsIn = (text, words) => words.flatMap(word => placesOf(word, text.toLowerCase(), "hit"));
const withHits = (text, words) => marked(Array.from(text), hitsIn(text, words));

function placesOf(quote, text, kind) {
  const size = Array.from(quote).length;
  let end = 0;
  return quote ? text.split(quote).slice(0, -1).map(before => {
    end += Array.from(before).length + size;
    return [end - size, end, kind];
  }) : [];
}

function shortened(text) {
  const characters = Array.from(text);
  return characters.length > QUOTED_CHARACTERS ? characters.slice(0, QUOTED_CHARACTERS).join("") + "…" : text;
}

const folded = (summary, parts) => element("details", "", element("summary", "", summary), parts);

function context(row, isAlone, words) {
  const roles = new Map([["user", _("user")], ["assistant", _("assistant")], ["system", _("instructions")],
    ["tool_call", _("tool call")], ["tool", _("tool result")]]);
  const labelled = (label, text, spans = []) =>
    element("div", "labelled", element("small", "", label), passage("evidence", text, spans, words));
  const history = turnsOf(row), source = rows.source[row] ?? null;
  const parts = history.map(([role, text]) => labelled(roles.get(role) ?? role, texts[text]));
  if (parts.length > OPEN_TURNS) {
    const earlier = parts.splice(0, parts.length - OPEN_TURNS);
    parts.unshift(folded(_("Earlier turns ({n})", { n: earlier.length }), earlier));
  }
  if (source !== null && source !== history.at(-1)?.[1]) parts.push(labelled(_("source"), texts[source]));
  parts.push(...rows.references[row].map((text, n) =>
    labelled(_("reference"), texts[text], isAlone ? matchSpans(rows.referencesMatched[row][n]) : [])));
  return parts.length ? element("div", "context", parts) : [];
}

function choose(button, finding, output) {
  const item = button.closest("article"), wasChosen = button.ariaPressed === "true";
  item.querySelectorAll("[aria-pressed]").forEach(each => { each.ariaPressed = "false"; });
  item.querySelectorAll("mark.chosen").forEach(each => each.closest(".passage")?.draw({ chosen: [] }));
  if (wasChosen) return;
  button.ariaPressed = "true";
  output.draw({ chosen: [[...finding.span, "chosen"]] });
  const own = button.closest(".output").querySelector(".context") ?? item.querySelector(":scope > .context");
  for (const each of own?.querySelectorAll(".evidence") ?? []) {
    const places = placesOf(texts[finding.evidence], each.whole, "chosen");
    if (!places.length) continue;
    each.draw({ chosen: places });
    for (let fold = each.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }
}

function findingButton(finding, output) {
  const words = finding.fault ? shortened(texts[finding.text]) : texts[finding.text];
  const evidence = shortened(texts[finding.evidence]);
  const isWrong = finding.fault && finding.kind !== "missing";
  const label = isWrong ? data.metrics.find(each => each.key === finding.metric)?.evidence : null;
  const button = element("button", isWrong ? "finding wrong" : "finding",
    element("b", "", kindNames.get(finding.kind)), " ", isWrong && words ? element("q", "", words) : words,
    evidence ? element("span", "quoted", label ? element("small", "", label + " ") : [], evidence) : []);
  button.ariaPressed = "false";
  button.onclick = () => choose(button, finding, output);
  return button;
}

function outputCard(row, item, metric, ownContext, words) {
  const flags = findingsOf(row).filter(each => each.fault).map(each => [...each.span, "flag"]);
  const output = passage("prediction", texts[rows.prediction[row]], [...matchSpans(rows.matched[row]), ...flags], words);
  const buttons = findingsOf(row).map(each => findingButton(each, output)), more = buttons.splice(OPEN_FINDINGS);
  const base = data.compared ? item.all.find(each => !rows.system[each]) : undefined;
  const [value, theirs] = [row, base].map(each => metric.values?.[each] ?? null);
  const gap = value === null || theirs === null ? "" : "Δ " + shown(value - theirs, metric, true);
  const others = [
    ...data.metrics.filter(each => each.values && each !== metric).slice(0, 4)
      .map(each => `${each.key} ${shown(each.values[row], each)}`),
    ...rows.columns.filter(([, cells]) => cells[row] !== null).map(([name, cells]) => `${name}: ${shortened(texts[cells[row]])}`),
  ];
  return element("div", "output",
    element("h4", "", element("span", "name", data.systems[rows.system[row]]),
      metric.values ? element("span", "value", shown(value, metric)) : [],
      element("small", "", base === row ? _("baseline") : gap)),
    ownContext ? context(row, true, words) : [], output, buttons,
    more.length ? folded(_("More findings ({n})", { n: more.length }), more) : [],
    element("p", "note", withHits(others.join(" · "), words)));
}

function itemView(item, metric, words) {
  const contextOf = row => JSON.stringify([turnsOf(row), rows.source[row], rows.references[row]]);
  const differ = new Set(item.all.map(contextOf)).size > 1;
  const cards = some => element("div", "outputs", some.map(row => outputCard(row, item, metric, differ, words)));
  const [first] = item.matching, rest = item.all.filter(row => !item.matching.includes(row));
  return element("article", "", element("h3", "", withHits(_("row {id}", { id: texts[rows.id[first]] }), words)),
    differ ? [] : context(first, item.matching.length === 1, words), cards(item.matching),
    rest.length ? element("details", "others", element("summary", "", _("Other systems ({n})", { n: rest.length })), cards(rest)) : []);
}
