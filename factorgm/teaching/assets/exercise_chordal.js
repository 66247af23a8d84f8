// The student says whether a graph is chordal. All edges look alike, so that fill gives nothing away.

function chordalLooks(question) {
  const absent = findAll("#graph .edge")
    .map((edge) => edge.dataset.part)
    .filter((part) => !question.edges.includes(part));
  return Object.fromEntries(absent.map((part) => [part, "hidden"]));
}

function setUpChordalExercise(lesson) {
  const root = find("#exercise-chordal");
  const svg = showCopy(find(".viewport", root), "graph");
  let number = 0;

  function ask() {
    applyLooks(svg, chordalLooks(lesson.chordal[number]));
    giveFeedback(find(".feedback", root), "", `Graph ${number + 1} of ${lesson.chordal.length}.`);
  }

  function answer(saysChordal) {
    const question = lesson.chordal[number];
    const isRight = saysChordal === question.is_chordal;
    const verdict = `${isRight ? "Right" : "No"}, it is ${question.is_chordal ? "" : "not "}chordal.`;
    giveFeedback(
      find(".feedback", root),
      isRight ? "right" : "wrong",
      `${verdict} ${question.reason}`,
    );
    const cycle = Object.fromEntries(question.cycle.map((part) => [part, "active"]));
    applyLooks(svg, { ...chordalLooks(question), ...cycle });
    revealActive(svg.parentNode);
  }

  root.classList.add("plain");
  find(".yes", root).onclick = () => answer(true);
  find(".no", root).onclick = () => answer(false);
  find(".another", root).hidden = lesson.chordal.length === 1;
  find(".another", root).onclick = () => {
    number = (number + 1) % lesson.chordal.length;
    ask();
  };
  ask();
}
