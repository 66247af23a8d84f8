// Shows one step at a time.

class Stepper {
  constructor(lesson) {
    this.lesson = lesson;
    this.index = 0;
    find("#first").onclick = () => this.show(0);
    find("#previous").onclick = () => this.show(this.index - 1);
    find("#next").onclick = () => this.show(this.index + 1);
    find("#last").onclick = () => this.show(Infinity);
    find("#slider").oninput = (event) => this.show(Number(event.target.value));
    watchCells(find("#sheets"));
  }

  /** Max and sum send the same messages in the same order, so the place is kept. */
  setKind(kind) {
    const title = this.steps?.[this.index].title;
    this.kind = kind;
    this.steps = [...this.lesson.opening, ...this.lesson.endings[kind]];
    find("#slider").max = this.steps.length - 1;
    const jump = (phase) => () => this.show(this.steps.findIndex((step) => step.phase === phase));
    const phases = [...new Set(this.steps.map((step) => step.phase))];
    find("#phases").replaceChildren(
      ...phases.map((phase) => make("button", { onclick: jump(phase) }, phase)),
    );
    const same = this.steps.findIndex(
      (step, index) => step.title === title && index >= this.lesson.opening.length,
    );
    this.show(same < 0 ? this.index : same);
  }

  show(index) {
    const last = this.steps.length - 1;
    this.index = Math.max(0, Math.min(index, last));
    const step = this.steps[this.index];
    this.narrate(step);

    find("#slider").value = this.index;
    find("#slider").ariaValueText = step.title;
    find("#position").value = `${this.index + 1} / ${last + 1}`;
    for (const button of findAll("#first, #previous")) button.ariaDisabled = this.index === 0;
    for (const button of findAll("#next, #last")) button.ariaDisabled = this.index === last;
    for (const button of findAll("#phases button")) {
      button.ariaCurrent = button.textContent === step.phase ? "step" : null;
    }

    const looks = looksAt(this.steps, this.index);
    find("#trellis").hidden = !looks.trellis;
    find("#tree").hidden = Boolean(looks.trellis);
    for (const svg of findAll("#figures svg")) {
      applyLooks(svg, looks);
      revealActive(svg.parentNode);
    }

    const sheets = find("#sheets");
    sheets.replaceChildren(...step.sheets.map(drawSheet));
    find("#algebra").replaceChildren(...drawAlgebra(step));
    if (find(".derived", sheets)) {
      find("#algebra .lines").append(
        make("p", { className: "hint" }, "Point at a result to see where it came from"),
      );
      find("#algebra").lastChild.append(make("p", { id: "pointed" }));
    }
    revealRows(sheets, ".marked td:first-child");
  }

  narrate(step) {
    find("#step-title").textContent = step.title;
    find("#sentence").textContent = step.sentence;
  }

  /** Make room for the longest sentence, so that stepping moves nothing below it. */
  reserveRoom() {
    const box = find("#narration");
    const { opening, endings } = this.lesson;
    box.style.minHeight = "";
    const heights = [...opening, ...endings.max, ...endings.sum].map((step) => {
      this.narrate(step);
      return parseFloat(getComputedStyle(box).height) || 0;
    });
    box.style.minHeight = `${Math.max(...heights)}px`;
    this.narrate(this.steps[this.index]);
  }

  /** True if the key was one of the stepper's. A presenter's remote sends Page Up and Page Down. */
  press(key) {
    const moves = {
      ArrowRight: 1,
      PageDown: 1,
      ArrowLeft: -1,
      PageUp: -1,
      End: Infinity,
      Home: -Infinity,
    };
    if (key in moves) this.show(this.index + moves[key]);
    return key in moves;
  }
}
