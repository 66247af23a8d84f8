// The student eliminates variables in any order, and sees its cost against the best found.

/** Play an order, or the start of one, on the model's graph. */
function eliminate(lesson, order) {
  const neighbours = new Map(lesson.names.map((_, v) => [v, new Set()]));
  const join = ([a, b]) => {
    neighbours.get(a).add(b);
    neighbours.get(b).add(a);
  };
  const fillOf = (v) => {
    const around = [...neighbours.get(v)];
    return around.flatMap((a) =>
      around.filter((b) => a < b && !neighbours.get(a).has(b)).map((b) => [a, b]),
    );
  };
  lesson.edges.forEach(join);

  const fill = [];
  const cliques = [];
  for (const v of order) {
    const clique = [v, ...neighbours.get(v)];
    if (!cliques.some((earlier) => clique.every((u) => earlier.includes(u)))) cliques.push(clique);
    const added = fillOf(v);
    added.forEach(join);
    fill.push(...added);
    for (const u of neighbours.get(v)) neighbours.get(u).delete(v);
    neighbours.delete(v);
  }
  const entries = (clique) => clique.reduce((product, v) => product * BigInt(lesson.sizes[v]), 1n);
  const cost = cliques.reduce((total, clique) => total + entries(clique), 0n);
  return { left: [...neighbours.keys()], fill, fillOf, cost };
}

/** The student's fill edges are not in the drawing. Each bends just enough to miss other variables. */
function drawFillEdge(svg, ends) {
  const boxes = findAll(".variable rect", svg).map((rect) => rect.getBBox());
  const [from, to] = ends.map((v) => ({
    x: boxes[v].x + boxes[v].width / 2,
    y: boxes[v].y + boxes[v].height / 2,
  }));
  const others = boxes.filter((_, v) => !ends.includes(v));
  const control = (bend) => ({
    x: (from.x + to.x) / 2 + bend * (to.y - from.y),
    y: (from.y + to.y) / 2 + bend * (from.x - to.x),
  });
  const isClear = (via) =>
    [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8].every((t) => {
      const [x, y] = ["x", "y"].map(
        (k) => (1 - t) ** 2 * from[k] + 2 * t * (1 - t) * via[k] + t ** 2 * to[k],
      );
      return others.every(
        (box) =>
          x < box.x - 4 || x > box.x + box.width + 4 || y < box.y - 4 || y > box.y + box.height + 4,
      );
    });
  const via = [0, 0.15, -0.15, 0.3, -0.3, 0.45, -0.45].map(control).find(isClear) ?? control(0.15);
  const edge = document.createElementNS(svg.namespaceURI, "g");
  const path = edge.appendChild(document.createElementNS(svg.namespaceURI, "path"));
  path.setAttribute("d", `M${from.x},${from.y}Q${via.x},${via.y} ${to.x},${to.y}`);
  edge.setAttribute("class", "edge fill");
  edge.dataset.part = edgePart(...ends);
  svg.prepend(edge);
}

function setUpOrderExercise(lesson) {
  const root = find("#exercise-order");
  const svg = showCopy(find(".viewport", root), "graph");
  const best = BigInt(lesson.best.cost);
  const entries = (cost) => `${cost.toLocaleString("en")} ${cost === 1n ? "entry" : "entries"}`;
  const buttons = lesson.names.map((name, v) => make("button", { onclick: () => pick(v) }, name));
  let order = [];

  function pick(variable) {
    if (order.includes(variable)) return;
    const { left, fillOf } = eliminate(lesson, order);
    const fewest = left.reduce((a, b) => (fillOf(b).length < fillOf(a).length ? b : a));
    const [own, least] = [variable, fewest].map((v) => fillOf(v).length);
    const adds = (v, count) =>
      `${lesson.names[v]} adds ${count ? counted(count, "fill edge") : "no fill"}`;
    order.push(variable);
    if (own > least)
      update("wrong", `Not the least fill: ${adds(variable, own)}, while ${adds(fewest, least)}.`);
    else update("right", `Good: ${adds(variable, own)}${own ? ", and no choice adds fewer" : ""}.`);
  }

  function tally(cost, isDone) {
    if (!isDone)
      return `Your order so far: ${entries(cost)}. The best found, in all: ${entries(best)}.`;
    const own = `Your order costs ${entries(cost)}`;
    if (cost === best) return `${own}, the same as the best found.`;
    if (cost < best) return `${own}, which beats the best found, ${entries(best)}.`;
    return `${own}, against ${entries(best)} for ${lesson.best.order.map((v) => lesson.names[v]).join(", ")}.`;
  }

  function update(verdict = "", text = "") {
    const { left, fill, cost } = eliminate(lesson, order);
    const drawn = findAll(".fill", svg).reverse();
    for (const edge of drawn.slice(fill.length)) edge.remove();
    for (const pair of fill.slice(drawn.length)) drawFillEdge(svg, pair);
    const spent = [...lesson.edges, ...fill].filter((pair) => pair.some((v) => order.includes(v)));
    const gone = [...order.map((v) => `v${v}`), ...spent.map((pair) => edgePart(...pair))];
    applyLooks(svg, Object.fromEntries(gone.map((part) => [part, "gone"])));
    buttons.forEach((button, v) => (button.ariaDisabled = order.includes(v)));
    giveFeedback(find(".feedback", root), verdict, text);
    find(".tally", root).textContent = tally(cost, !left.length);
  }

  find(".choices", root).append(...buttons);
  for (const node of findAll(".variable", svg))
    node.onclick = () => pick(Number(node.dataset.variable));
  find(".undo", root).onclick = () => {
    order.pop();
    update();
  };
  find(".restart", root).onclick = () => {
    order = [];
    update();
  };
  update();
}
