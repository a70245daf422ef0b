// The address holds the view. Controls change the address, and the page is drawn from it alone.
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

function go(changes, isNewStep = true) {
  const view = { ...currentView(), page: "1", ...changes };
  const address = new URLSearchParams(Object.entries(view).filter(([name, value]) => value !== usualView[name]));
  history[isNewStep ? "pushState" : "replaceState"](null, "", "#" + address);
  draw();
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
      go({ page: String(to) });
      // The buttons were drawn again. Focus goes to the same one above the items.
      const top = [...document.querySelector(".pages").querySelectorAll("button:enabled")];
      (top.find(each => each.textContent === label) ?? top.find(each => each.ariaCurrent)).focus();
      if (pager !== document.querySelector(".pages")) byId("count").scrollIntoView();
    },
  });
  const numbers = near.flatMap((n, place) => [...(n > (near[place - 1] ?? 0) + 1 ? ["…"] : []), button(String(n), n)]);
  return pages > 1 ? [button(say("Previous"), page - 1), ...numbers, button(say("Next"), page + 1)] : [];
}

function drawItems(view) {
  const chosen = selectedItems(view), pages = Math.ceil(chosen.length / PAGE_ITEMS);
  const page = Math.max(1, Math.min(pages, parseInt(view.page) || 1)), first = (page - 1) * PAGE_ITEMS;
  const visible = chosen.slice(first, first + PAGE_ITEMS), metric = data.metrics[view.metric];
  byId("item-list").replaceChildren(...visible.map(item => itemView(item, metric)));
  byId("count").textContent = !chosen.length ? say("Nothing matches.") : say("{first}–{last} of {n}, with {metric}",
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

for (const control of controls) {
  // Typing a search is one step for Back, and not one for each letter.
  control.oninput = () => go({ [control.name]: control.value }, control.name !== "q" || !drawn.q);
}
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.onclick = event => {
    event.preventDefault();
    if (link.dataset.fault) go({ ...link.dataset, q: "", slice: "" });
    jumpTo(byId(link.hash.slice(1)));
  };
}
addEventListener("popstate", draw);
addEventListener("pageshow", draw);
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open], .others)");
  folded.forEach(each => { each.open = true; });
  addEventListener("afterprint", () => folded.forEach(each => { each.open = false; }), { once: true });
});
draw();
