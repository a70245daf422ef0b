// Asks each question of each line in turn. A cell is one question of one line.

const byId = (id) => document.getElementById(id);
const sheet = JSON.parse(byId("data").textContent);
const cells = sheet.lines.flatMap((line) => sheet.questions.map((question) => ({ line, question })));
const ONE_OR_ZERO = [["1", ""], ["0", ""]];
// Keys are named by position, so that they work with a Korean keyboard layout too.
const YES_AND_NO_KEYS = ["KeyO KeyY Digit1", "KeyX KeyN Digit0"];
const BUTTON_KEYS = { KeyZ: "undo", Backspace: "undo", ArrowLeft: "back", ArrowRight: "next" };

// `changes` holds the place and the earlier label of each change.
let work = { labels: cells.map(({ line, question }) => String(line[question.heading] ?? "")), changes: [] };
let place = 0;

function withStorage(action) {
  try {
    action(localStorage);
  } catch {
    byId("unsaved").hidden = false;
  }
}

function restore() {
  withStorage((storage) => (work = JSON.parse(storage.getItem(sheet.name)) ?? work));
}

function change(at, label) {
  work.labels[at] = label;
  withStorage((storage) => storage.setItem(sheet.name, JSON.stringify(work)));
}

function answer(label) {
  work.changes.push([place, work.labels[place]]);
  change(place, label);
  const empty = [work.labels.indexOf("", place), work.labels.indexOf("")].find((at) => at >= 0);
  show(empty ?? place);
}

function undo() {
  const [at, label] = work.changes.pop();
  change(at, label);
  show(at);
}

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function choiceButton([label, meaning], number, choices) {
  const isGraded = choices.length > 2;
  const button = element("button", { title: meaning, onclick: () => answer(label) });
  const key = element("kbd", { textContent: isGraded ? ` [${number + 1}]` : "" });
  button.append(label, key, element("small", { textContent: meaning }));
  button.dataset.keys = isGraded ? `Digit${number + 1}` : YES_AND_NO_KEYS[number];
  button.setAttribute("aria-pressed", work.labels[place] === label);
  return button;
}

function show(at) {
  place = Math.max(0, Math.min(at, cells.length - 1));
  const { line, question } = cells[place];
  for (const text of document.querySelectorAll("[data-text]")) {
    if (text.textContent === line[text.dataset.text]) continue; // keeps the reader's place
    text.textContent = line[text.dataset.text];
    text.parentElement.scrollTop = 0;
  }
  const takesAnyNumber = !question.choices.length;
  byId("choices").replaceChildren(...(takesAnyNumber ? ONE_OR_ZERO : question.choices).map(choiceButton));
  byId("number").hidden = !takesAnyNumber;
  byId("number").elements[0].value = takesAnyNumber ? work.labels[place] : "";
  byId("question").textContent = question.text;
  byId("place").textContent = `#${place + 1} · ${question.heading}`;
  const done = work.labels.filter(Boolean).length;
  Object.assign(document.querySelector("progress"), { max: cells.length, value: done });
  byId("count").textContent = `${done} / ${cells.length}`;
  byId("done").hidden = done < cells.length;
  byId("undo").disabled = !work.changes.length;
}

function csvCell(value) {
  const text = String(value ?? "");
  const wouldRun = /^(\s*[=+\-@＝＋－＠]|[\t\r])/.test(text) && Number.isNaN(Number(text));
  return `"${wouldRun ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function download() {
  cells.forEach(({ line, question }, at) => (line[question.heading] = work.labels[at]));
  const rows = [Object.keys(sheet.lines[0]), ...sheet.lines.map(Object.values)];
  // Without the byte order mark, Korean Excel reads the file as CP949.
  const text = "\ufeff" + rows.map((row) => row.map(csvCell).join(",") + "\r\n").join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: "labels.csv" }).click();
}

byId("download").onclick = download;
byId("undo").onclick = undo;
byId("back").onclick = () => show(place - 1);
byId("next").onclick = () => show(place + 1);
byId("number").onsubmit = (event) => {
  event.preventDefault();
  answer(event.target.elements[0].value);
};
addEventListener("keydown", (event) => {
  if (event.target.matches("input") || event.repeat || event.altKey) return;
  if ((event.ctrlKey || event.metaKey) && event.code !== "KeyZ") return;
  const code = event.code.replace("Numpad", "Digit");
  (document.querySelector(`[data-keys~="${code}"]`) ?? byId(BUTTON_KEYS[code]))?.click();
});
addEventListener("storage", () => {
  restore(); // another tab of this page has changed a label
  show(place);
});

restore();
show(work.labels.indexOf(""));
