// The student plays the message protocol: any order that obeys it calibrates the tree.

function setUpSendingExercise(lesson) {
  const root = find("#exercise-sending");
  const svg = showCopy(find(".viewport", root), "tree");
  const neighbours = lesson.cliques.map((_, k) =>
    lesson.treeEdges.filter((ends) => ends.includes(k)).map(([a, b]) => (a === k ? b : a)),
  );
  const total = 2 * lesson.treeEdges.length;
  const sent = new Set();
  const hasSent = (sender, receiver) => sent.has(`m${sender}-${receiver}`);
  const names = (cliques) => inWords(cliques.map(cliqueName));

  function report(verdict, text, marks = {}) {
    applyLooks(svg, { ...Object.fromEntries([...sent].map((part) => [part, "sent"])), ...marks });
    const progress =
      sent.size === total ? "The tree is calibrated." : `${sent.size} of ${total} messages sent.`;
    giveFeedback(find(".feedback", root), verdict, `${text} ${progress}`.trim());
  }

  function pick(clique) {
    const name = cliqueName(clique);
    const silent = neighbours[clique].filter((other) => !hasSent(other, clique));
    const owed = neighbours[clique].filter((other) => !hasSent(clique, other));
    const ready = owed.filter((receiver) => silent.every((other) => other === receiver));
    const marks = { [`c${clique}`]: "active" };
    if (!owed.length) return report("wrong", `No: ${name} has no message left to send.`, marks);
    if (!ready.length) {
      for (const other of silent) marks[`c${other}`] = "near";
      const reason =
        silent.length > 1
          ? `has not heard from ${names(silent)}, and may lack only the one it sends to`
          : `must hear from ${names(silent)} before it sends to ${names(owed)}`;
      return report("wrong", `No: ${name} ${reason}.`, marks);
    }
    for (const receiver of ready) {
      sent.add(`m${clique}-${receiver}`);
      marks[`m${clique}-${receiver}`] = "active";
    }
    report("right", `Right: ${name} sends to ${names(ready)}.`, marks);
  }

  function restart() {
    sent.clear();
    report("", total ? "" : "One clique has nobody to send to.");
  }

  lesson.cliques.forEach((_, k) => {
    find(".choices", root).append(make("button", { onclick: () => pick(k) }, cliqueName(k)));
    find(`[data-part="c${k}"]`, svg).onclick = () => pick(k);
  });
  find(".restart", root).onclick = restart;
  restart();
}
