// Starts the page, and wires the header and the keys.

const lesson = JSON.parse(find("#data").textContent);
const stepper = new Stepper(lesson);

arrangeFigures();
setUpOrderExercise(lesson);
setUpChordalExercise(lesson);
setUpSendingExercise(lesson);
const askMessagesBy = setUpMessageExercise(lesson);
offerSubtrees(lesson);

function setKind(kind) {
  for (const button of findAll("[data-kind]")) button.ariaPressed = button.dataset.kind === kind;
  stepper.setKind(kind);
  askMessagesBy(kind);
}

function setView(view) {
  for (const button of findAll("[data-view]")) {
    button.ariaPressed = button.dataset.view === view;
    find(`#${button.dataset.view}`).hidden = button.dataset.view !== view;
  }
  stepper.reserveRoom();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

function onKey(event) {
  const isTyping = event.target.matches("select, input[type=text]");
  if (isTyping || event.ctrlKey || event.altKey || event.metaKey) return;
  if (event.key.toLowerCase() === "m") setKind(stepper.kind === "max" ? "sum" : "max");
  else if (!find("#lesson").hidden && stepper.press(event.key)) event.preventDefault();
}

for (const button of findAll("[data-kind]")) button.onclick = () => setKind(button.dataset.kind);
for (const button of findAll("[data-view]")) button.onclick = () => setView(button.dataset.view);
find("#kinds").hidden = !lesson.endings.max.length;
find("#theme").onclick = switchTheme;
find("#print").onclick = () => print();
addEventListener("keydown", onKey);
addEventListener("resize", () => stepper.reserveRoom());
addEventListener("beforeprint", () => fillHandout(lesson, stepper));
matchMedia("print").onchange = (query) => query.matches && fillHandout(lesson, stepper);

setKind(lesson.kind);
setView("lesson");
