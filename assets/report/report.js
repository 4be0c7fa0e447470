"use strict";
// The passages stand under the references, where a reader without scripts finds them. The panel shows copies.
const panel = document.getElementById("panel");
const cited = new Set([...document.querySelectorAll("a.cite")].map((link) => link.dataset.evidence));
// A figure stands in for the citation where its sentence borrows one, so that the keyboard reaches every passage.
const citations = [...document.querySelectorAll("[data-evidence]")].filter(
  (node) => node.matches("a") || (!cited.has(node.dataset.evidence) && cited.add(node.dataset.evidence)),
);
const contents = document.querySelector(".toc details");
let opener = null;

function copyOf(node) {
  const copy = node.cloneNode(true);
  copy.removeAttribute("id");
  return copy;
}

function markOpen(id) {
  for (const link of citations) link.setAttribute("aria-expanded", id !== null && link === opener);
  for (const figure of document.querySelectorAll(".fig[data-evidence]")) {
    figure.classList.toggle("open", figure.dataset.evidence === id);
  }
}

function show(from) {
  const evidence = document.getElementById(from.dataset.evidence);
  const source = evidence.closest("li");
  opener = from;
  panel.querySelector("h2").textContent = source.dataset.name;
  panel.querySelector("h3").textContent = source.querySelector("cite").textContent;
  panel.querySelector(".byline").textContent = source.dataset.byline;
  panel.querySelector(".content").replaceChildren(copyOf(source.querySelector(".tags")), copyOf(evidence));
  panel.hidden = false;
  document.body.classList.add("reading");
  markOpen(evidence.id);
  panel.scrollTop = 0;
  panel.focus({ preventScroll: true });
  const sheet = panel.getBoundingClientRect();
  const free = sheet.left > 0 ? innerHeight : sheet.top;
  const place = from.getBoundingClientRect();
  if (place.top < 0 || place.bottom > free - 16) scrollBy(0, place.bottom - free * 0.6);
}

function hide() {
  panel.hidden = true;
  document.body.classList.remove("reading");
  markOpen(null);
  opener.focus({ preventScroll: true });
}

function step(by) {
  const after = citations.findIndex(
    (link) => link === opener || opener.compareDocumentPosition(link) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  const next = after + (citations[after] === opener || by < 0 ? by : 0);
  show(citations.at(next % citations.length));
}

document.addEventListener("click", (event) => {
  if (event.metaKey || event.ctrlKey || event.shiftKey) return;
  const from = event.target.closest("[data-evidence]");
  const button = event.target.closest("#panel button");
  if (from) {
    event.preventDefault();
    if (from === opener && !panel.hidden) hide();
    else show(from);
  } else if (button) {
    if (button.dataset.step) step(Number(button.dataset.step));
    else hide();
    if (!panel.hidden) button.focus({ preventScroll: true });
  }
});

document.addEventListener("keydown", (event) => {
  if (["Enter", " "].includes(event.key) && event.target.matches(".fig")) {
    event.preventDefault();
    event.target.click();
  }
  if (panel.hidden || event.altKey || event.metaKey || event.ctrlKey) return;
  if (event.key === "Escape") hide();
  const by = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (by && panel.contains(event.target) && !event.target.closest(".scroll")) step(by);
});

for (const link of citations) {
  link.setAttribute("aria-controls", "panel");
  if (link.matches("a")) continue;
  link.setAttribute("role", "button");
  link.tabIndex = 0;
}
markOpen(null);
document.body.classList.add("scripted");
for (const hint of document.querySelectorAll(".hint")) hint.hidden = false;

if (contents) {
  const wide = matchMedia("(min-width: 68rem)");
  (wide.onchange = () => (contents.open = wide.matches))();
  const links = [...contents.querySelectorAll("a")];
  const follow = () => {
    const passed = links.filter((link) => document.getElementById(link.hash.slice(1)).getBoundingClientRect().top < 140);
    for (const link of links) {
      if (link === (passed.at(-1) || links[0])) link.setAttribute("aria-current", "location");
      else link.removeAttribute("aria-current");
    }
  };
  addEventListener("scroll", follow, { passive: true });
  follow();
}
