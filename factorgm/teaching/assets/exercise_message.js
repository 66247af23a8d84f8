// The student works out a message. Numbers are compared in logs, as weights can be vast or tiny.

const TOLERANCE = Math.log10(1.006); // three significant digits are enough

/** The log to base 10 of a decimal or a fraction: null for zero, NaN if it is neither. */
function readWeight(text) {
  const [above, below = 0, ...rest] = text.split("/").map((part) => {
    const number = /^(\d+[.,]?\d*|[.,]\d+)(?:e([-+]?\d+))?$/i.exec(part.trim());
    return number ? Math.log10(Number(number[1].replace(",", "."))) + Number(number[2] ?? 0) : NaN;
  });
  if (rest.length || !Number.isFinite(below)) return NaN;
  return above === -Infinity ? null : above - below;
}

const agree = (a, b) => (a === null || b === null ? a === b : Math.abs(a - b) <= TOLERANCE);

function faultIn(text, blank) {
  const given = readWeight(text);
  if (Number.isNaN(given)) return "Enter a number, such as 0.25, 1/4 or 2.5e-3.";
  if (agree(given, blank.answer)) return null;
  const known = blank.mistakes.find(([value]) => agree(given, value));
  return `${known?.[1] ?? "Use just the sender's rows that agree with this one."} ${blank.working}.`;
}

function drawQuestion(question, blankCell) {
  const rows = question.blanks.map((blank) => [...blank.states, blankCell(blank)]);
  const answers = {
    title: "Separator",
    headers: question.headers,
    rows,
    keys: question.headers.length - 1,
    marked: [],
  };
  return [question.sender, answers].map(drawSheet);
}

/** Returns a function that switches the questions to max or to sum. */
function setUpMessageExercise(lesson) {
  const root = find("#exercise-message");
  const [menu, sheets, feedback] = ["select", ".sheets", ".feedback"].map((selector) =>
    find(selector, root),
  );
  let questions = [];

  function ask() {
    const question = questions[menu.selectedIndex];
    const input = (blank) =>
      make("input", { type: "text", ariaLabel: `Φ* ${blank.states.join(", ")}` });
    find(".prompt", root).textContent = `${question.prompt} Three digits are enough.`;
    sheets.replaceChildren(...drawQuestion(question, input));
    giveFeedback(feedback, "", "");
  }

  function check() {
    const { blanks } = questions[menu.selectedIndex];
    const faults = findAll("input", sheets).map((input, row) => {
      const fault = faultIn(input.value, blanks[row]);
      input.className = fault ? "wrong" : "right";
      input.ariaInvalid = Boolean(fault);
      return fault;
    });
    const first = faults.findIndex(Boolean);
    lightCells(sheets, blanks[first] ?? {});
    revealRows(sheets, ".source");
    if (first < 0)
      giveFeedback(
        feedback,
        "right",
        "Right: every entry agrees with the message that Hugin sends.",
      );
    else giveFeedback(feedback, "wrong", `Row ${first + 1}: ${faults[first]}`);
  }

  menu.onchange = ask;
  find(".check", root).onclick = check;
  sheets.onkeydown = (event) => event.key === "Enter" && check();
  return (kind) => {
    const place = Math.max(menu.selectedIndex, 0);
    questions = lesson.messages[kind];
    menu.replaceChildren(
      ...questions.map((question, k) => new Option(question.title, k, false, k === place)),
    );
    find(".actions", root).hidden = !questions.length;
    if (questions.length) ask();
    else find(".prompt", root).textContent = "This lesson has no message to work out by hand.";
  };
}
