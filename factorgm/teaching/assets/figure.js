// The drawings come ready made. Here their parts get looks, and they are sized to their frames.

const SMALLEST_SCALE = 0.45; // below this, labels are too small to read, so the figure scrolls
const AMPLE_SCALE = 0.8; // from here on, there is no need to offer a larger view
const LARGEST_SCALE = 1.4;

const edgePart = (a, b) => `e${Math.min(a, b)}-${Math.max(a, b)}`;

function applyLooks(svg, looks) {
  for (const part of findAll("[data-part]", svg)) {
    const look = looks[part.dataset.part];
    if (look) part.dataset.look = look;
    else delete part.dataset.look;
  }
}

/** The looks at a step: all that has lasted until then, and what the step itself marks. */
function looksAt(steps, index) {
  const lasting = steps.slice(0, index + 1).map((step) => step.lasting);
  return Object.assign({}, ...lasting, steps[index].passing);
}

/** A fresh copy of one of the lesson's figures. */
function copyOf(name, looks = {}) {
  const svg = find(`#${name} svg`).cloneNode(true);
  svg.removeAttribute("style");
  svg.setAttribute("role", "img");
  for (const part of findAll("[data-part]", svg)) {
    part.classList.remove("chosen");
    for (const attribute of ["tabindex", "role", "aria-pressed"]) part.removeAttribute(attribute);
  }
  applyLooks(svg, looks);
  return svg;
}

/** Fit a figure to its frame if it stays legible. The button, if any, switches to the other size. */
function keepSized(viewport, button) {
  const svg = find("svg", viewport);
  if (!svg) return;
  const { width, height } = svg.viewBox.baseVal;
  let switched = false;
  const resize = () => {
    if (!viewport.offsetWidth) return;
    const limit = parseFloat(getComputedStyle(viewport).maxHeight) || viewport.offsetHeight;
    const unit = parseFloat(getComputedStyle(document.documentElement).fontSize) / 14;
    const room = Math.min((viewport.offsetWidth - 2) / width, (limit - 2) / height);
    const fitted = Math.min(room, LARGEST_SCALE * unit);
    const isWhole = fitted >= AMPLE_SCALE || fitted >= SMALLEST_SCALE !== switched;
    const scale = isWhole ? fitted : 0.95;
    svg.style.width = `${width * scale}px`;
    svg.style.height = `${height * scale}px`;
    if (button) {
      button.hidden = fitted >= AMPLE_SCALE;
      button.textContent = isWhole ? "Enlarge" : "Show all";
    }
  };
  button?.addEventListener("click", () => {
    switched = !switched;
    resize();
    revealActive(viewport);
  });
  new ResizeObserver(() => requestAnimationFrame(resize)).observe(viewport);
  resize();
}

function revealActive(viewport) {
  reveal(viewport, findAll('[data-look="active"]', viewport));
}

/** Share the width between graph and tree by their shapes, and give large ones more height. */
function arrangeFigures() {
  const [graph, tree] = ["graph", "tree"].map((name) => find(`#${name} svg`).viewBox.baseVal);
  const right = Math.max(tree.width, find("#trellis svg")?.viewBox.baseVal.width ?? 0);
  const share = Math.min(Math.max(graph.width / (graph.width + right), 0.36), 0.55);
  find("#figures").style.setProperty("--columns", `${100 * share}fr ${100 * (1 - share)}fr`);
  document.body.classList.toggle("large", Math.max(graph.height, tree.height) > 500);
  for (const kind of ["marriage", "fill"]) find(`#key-${kind}`).hidden = !find(`#graph .${kind}`);
  for (const figure of findAll("#figures figure")) {
    keepSized(find(".viewport", figure), find(".zoom", figure));
  }
}

function showCopy(viewport, name) {
  viewport.replaceChildren(copyOf(name));
  keepSized(viewport);
  return viewport.firstChild;
}
