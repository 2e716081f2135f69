"use strict";

// A diagram shrinks to fit its viewport only down to this scale, at which its text is 10 px. Past that it scrolls.
const MIN_DEFAULT_SCALE = 10 / 12;
const MAX_SCALE = 4;
const ZOOM_FACTOR = 1.3;
// Later cards are initialized as they approach the screen, since a report may have hundreds.
const EAGER_CARD_COUNT = 20;

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
const queryAll = (parent, selector) => Array.from(parent.querySelectorAll(selector));

const entityFigures = new Map(queryAll(document, "figure[data-entity]").map((figure) => [figure.dataset.entity, figure]));

/**
 * Resizes the diagram of a viewport, and keeps the point at its center.
 * @param {HTMLElement} viewport
 * @param {string} mode "in", "out", "fit" or "default"
 */
function zoomDiagram(viewport, mode) {
  const svg = viewport.querySelector("svg");
  if (!svg) return;
  const { width, height } = svg.viewBox.baseVal;
  const previous = svg.width.baseVal.value / width;
  const centerX = (viewport.scrollLeft + viewport.clientWidth / 2) / viewport.scrollWidth;
  const centerY = (viewport.scrollTop + viewport.clientHeight / 2) / viewport.scrollHeight;
  /** @param {number} scale */
  const setScale = (scale) => {
    svg.setAttribute("width", String(Math.floor(width * scale)));
    svg.setAttribute("height", String(Math.floor(height * scale)));
  };
  setScale(1); // the viewport grows with the diagram, up to its maximum height
  const fit = Math.min(1, (viewport.clientWidth - 1) / width, (viewport.clientHeight - 1) / height); // those are rounded
  setScale({
    in: Math.min(previous * ZOOM_FACTOR, MAX_SCALE),
    out: Math.max(previous / ZOOM_FACTOR, Math.min(fit, previous)),
    fit,
  }[mode] ?? Math.max(fit, MIN_DEFAULT_SCALE));
  viewport.scrollLeft = centerX * viewport.scrollWidth - viewport.clientWidth / 2;
  viewport.scrollTop = mode === "default" ? 0 : centerY * viewport.scrollHeight - viewport.clientHeight / 2;
}

/**
 * Scrolls a viewport, and not the page, so that an element is at its center.
 * @param {HTMLElement} viewport
 * @param {Element} element
 */
function centerElement(viewport, element) {
  const outer = viewport.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  viewport.scrollLeft += inner.x + inner.width / 2 - outer.x - outer.width / 2;
  viewport.scrollTop += inner.y + inner.height / 2 - outer.y - outer.height / 2;
}

/**
 * Reports whether a step changes no record.
 * @param {HTMLElement} step
 */
const isUnapplied = (step) => step.matches(".refused, .skipped, .queued");

/**
 * Lists the status that each record has after a step.
 * @param {HTMLElement} card
 * @param {HTMLElement} step
 */
function showStatuses(card, step) {
  const steps = queryAll(card, ".step");
  /** @type {Map<string | undefined, string>} */
  const statuses = new Map();
  for (const earlier of steps.slice(0, steps.indexOf(step) + 1)) {
    const { lane, from, to } = earlier.dataset;
    statuses.set(lane, (isUnapplied(earlier) ? from : to) || statuses.get(lane) || "");
  }
  const [caption] = queryAll(card, "figcaption");
  caption.replaceChildren(...queryAll(card, ".lane").slice(0, statuses.size).map((lane, index) => {
    const item = document.createElement("span");
    const status = statuses.get(String(index));
    item.textContent = lane.textContent + (status ? `: ${status}` : "");
    item.classList.toggle("current", String(index) === step.dataset.lane);
    return item;
  }));
  for (const item of queryAll(caption, ".current")) centerElement(caption, item);
}

/**
 * Highlights the states of a step, and the arrow of the block that it takes.
 * @param {HTMLElement} viewport
 * @param {HTMLElement} step
 */
function highlightStep(viewport, step) {
  const { label: action, block, from, to } = step.dataset;
  const applied = !isUnapplied(step);
  const status = applied ? to : from;
  for (const element of queryAll(viewport, ".highlighted")) element.classList.remove("highlighted", "current");
  for (const node of queryAll(viewport, ".node:not(.external)")) {
    node.classList.toggle("highlighted", node.dataset.node === from || node.dataset.node === status);
    node.classList.toggle("current", node.dataset.node === status);
  }
  for (const edge of queryAll(viewport, ".edge")) {
    for (const label of queryAll(edge, ".label").filter((text) => text.dataset.label === action)) {
      const taken = label.dataset.block === block && (edge.dataset.from ?? from) === from;
      // If no block admits the status, the labels show where the action would have been accepted.
      if (taken || block === "-1") label.classList.add("highlighted");
      if (taken && applied) edge.classList.add("highlighted");
    }
  }
  const [current] = queryAll(viewport, ".current");
  if (current) centerElement(viewport, current);
}

/**
 * Shows the diagram of a step's entity beside its trace.
 * @param {HTMLElement} card
 * @param {HTMLElement} step
 */
function selectStep(card, step) {
  for (const other of queryAll(card, ".step[aria-current]")) other.ariaCurrent = null;
  step.ariaCurrent = "step";
  showStatuses(card, step);
  const { entity } = queryAll(card, ".lane")[Number(step.dataset.lane)].dataset;
  const [container] = queryAll(card, ".preview > div");
  container.className = ["refused", "skipped"].filter((name) => step.classList.contains(name)).join(" ");
  if (container.dataset.shows !== entity) { // otherwise the zoom stays as the reader set it
    container.dataset.shows = entity;
    container.replaceChildren(...Array.from(entityFigures.get(entity)?.children ?? [], (child) => child.cloneNode(true)));
    for (const viewport of queryAll(container, ".viewport")) zoomDiagram(viewport, "default");
  }
  for (const viewport of queryAll(container, ".viewport")) highlightStep(viewport, step);
}

/** @param {HTMLElement} card */
function initializeCard(card) {
  const [step] = queryAll(card, ".step[aria-current]");
  if (step) selectStep(card, step);
  else for (const viewport of queryAll(card, ".viewport")) zoomDiagram(viewport, "default");
}

const observer = new IntersectionObserver((entries) => {
  for (const { target: card, isIntersecting } of entries) {
    if (!isIntersecting || !(card instanceof HTMLElement)) continue;
    observer.unobserve(card);
    initializeCard(card);
  }
}, { rootMargin: "100%" });

for (const [cardIndex, card] of queryAll(document, ".card").entries()) {
  if (cardIndex < EAGER_CARD_COUNT) initializeCard(card);
  else observer.observe(card);
  const steps = queryAll(card, ".step");
  steps.forEach((step, index) => {
    for (const type of ["click", "focus"]) step.addEventListener(type, () => selectStep(card, step));
    step.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
      event.preventDefault();
      steps[event.key === "ArrowDown" ? index + 1 : index - 1]?.focus();
    });
  });
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.dataset.zoom) return;
  const viewport = target.parentElement?.nextElementSibling;
  if (viewport instanceof HTMLElement) zoomDiagram(viewport, target.dataset.zoom);
});
