"""The page, driven in Chromium."""

import itertools
import shutil

import numpy as np
import pytest
from scenarios import DATA

import factorgm as fg

SEEN = {"xray": "yes", "dysp": "yes"}
READ_STEP = """() => ({
    title: document.querySelector("#step-title").textContent,
    places: JSON.stringify([...document.querySelectorAll("#graph g rect, #tree g rect")]
        .map((box) => box.getBoundingClientRect())),
    tables: [...document.querySelectorAll("#sheets table")].map((table) =>
        [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent))),
})"""
READ_BOXES = """(selector) => [...document.querySelectorAll(selector)].map((part) => {
    const sides = (box) => [box.x, box.y, box.x + box.width, box.y + box.height];
    return {
        box: sides(part.querySelector("rect").getBBox()),
        texts: [...part.querySelectorAll("text")].map((text) => sides(text.getBBox())),
        frame: sides(part.ownerSVGElement.viewBox.baseVal),
    };
})"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a lesson in Chromium. Any console message, error or request fails the test."""
    page, path, faults = browser.new_page(), tmp_path / "lesson.html", []
    page.set_default_timeout(10_000)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_lesson(lesson, width=1366):
        lesson.save(path)
        page.set_viewport_size({"width": width, "height": 768})
        page.goto(path.as_uri())
        return page

    yield open_lesson
    page.close()
    assert faults == []


def walk(page):
    """Each step as the page shows it, from here to the end."""
    yield page.evaluate(READ_STEP)
    for _ in range(int(page.get_attribute("#slider", "max")) - int(page.input_value("#slider"))):
        page.keyboard.press("ArrowRight")
        yield page.evaluate(READ_STEP)


def column(table, number=-1):
    return [float(row[number]) for row in table[1:]]


def feedback(page, exercise):
    line = page.locator(f"#exercise-{exercise} .feedback")
    return line.get_attribute("class").split()[-1], line.inner_text()


@pytest.mark.parametrize("kind", ["max", "sum"])
def test_stepping_to_the_end_shows_the_engines_numbers(open_page, asia_lesson, kind):
    page, asia = open_page(asia_lesson), fg.example("asia")
    page.click(f"[data-kind={kind}]")
    shown, watched = list(walk(page)), []
    fg.hugin(asia, SEEN, kind, watch=watched.append)
    sends = [step["tables"] for step in shown if " sends to " in step["title"]]
    assert len(sends) == 10
    for (sender, separator, receiver), message in zip(sends, watched[-10:], strict=True):
        columns = [column(sender), *(column(separator, k) for k in (-4, -3, -2))]
        columns += [column(receiver, -2), column(receiver)]
        tables = [message.source, message.old, message.new, message.ratio]
        for own, table in zip(columns, [*tables, message.before, message.after], strict=True):
            np.testing.assert_allclose(own, table.table.ravel(), rtol=1e-4)

    states, totals = shown[-1]["tables"]
    best, posterior = fg.most_probable(asia, SEEN), fg.marginals(asia, SEEN)
    assert {row[0]: row[1] for row in states[1:]} == best.assignment
    np.testing.assert_allclose(column(states), [p.max() for p in posterior.values()], rtol=1e-4)
    assert [totals[1][1], totals[3][1]] == ["0.025933", "0.070670"]
    assert len({step["places"] for step in shown}) == 1


def test_buttons_keys_slider_and_kind_move_together(open_page, asia_lesson):
    page = open_page(asia_lesson)
    assert page.locator("#graph .marriage path").first.is_hidden()
    page.click("#next")
    assert page.inner_text("#step-title") == "Moralise"
    assert page.locator("#graph .marriage[data-look=active]").count() == 2
    page.keyboard.press("End")
    page.click("#previous")
    assert page.input_value("#slider") == str(len(asia_lesson.steps) - 2)
    page.fill("#slider", "23")
    page.keyboard.press("m")
    assert page.inner_text("#step-title") == asia_lesson.steps[23].title
    assert "sums out" in page.inner_text("#sentence")


def test_pointing_at_a_cell_lights_its_sources(open_page, asia_lesson):
    page = open_page(asia_lesson)
    page.click("#phases >> text=Distribute")
    cell = page.locator("#sheets .marked .derived").first
    cell.hover()
    sources = page.locator("#sheets .source").all_inner_texts()
    assert page.inner_text("#pointed").endswith(f"max({', '.join(sources)}) = {cell.inner_text()}")
    assert page.locator("#sheets .winner").all_inner_texts() == [max(sources, key=float)]
    cell.focus()
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#pointed") == "Φ*(yes, no) = max(0, 0) = 0"


def test_choosing_a_variable_shows_its_subtree(open_page, asia_lesson):
    page = open_page(asia_lesson)
    page.locator("#graph .variable", has_text="either").press("Enter")
    holders = [c for c in fg.junction_tree(fg.example("asia")).cliques if "either" in c]
    lit = page.locator("#tree .clique.chosen").all_text_contents()
    assert len(lit) == len(holders)
    assert all("either" in text for text in lit)
    assert page.locator("#tree .separator.chosen").count() == len(holders) - 1


def test_the_order_exercise_costs_an_order_as_the_engine_does(open_page, asia_lesson):
    page, asia = open_page(asia_lesson), fg.example("asia")
    page.click("[data-view=exercises]")
    order, verdicts = ["asia", "either", "lung", "tub", "smoke", "bronc", "xray", "dysp"], []
    for name in order:
        page.locator("#exercise-order .choices button", has_text=name).dispatch_event("click")
        verdicts.append(feedback(page, "order"))
    assert verdicts[0] == ("right", "Good: asia adds no fill.")
    assert verdicts[1][0] == "wrong"
    assert "either adds 8 fill edges" in verdicts[1][1]
    cost = fg.junction_tree(asia, order).table_size
    assert f"costs {cost} entries, against 40" in page.inner_text("#exercise-order .tally")


def test_the_chordal_and_sending_exercises_give_reasons(open_page, asia_lesson):
    page = open_page(asia_lesson)
    page.click("[data-view=exercises]")
    page.click("#exercise-chordal .yes")
    verdict, reason = feedback(page, "chordal")
    assert verdict == "wrong"
    assert all(name in reason for name in ["smoke", "lung", "either", "bronc", "no chord"])
    page.click("#exercise-chordal .another")
    page.click("#exercise-chordal .yes")
    assert feedback(page, "chordal")[0] == "right"

    cliques, tree = page.locator("#exercise-sending .choices button"), asia_lesson.trace.tree
    cliques.nth(tree.root).click()
    assert feedback(page, "sending")[0] == "wrong"
    assert "has not heard from" in feedback(page, "sending")[1]
    senders = [message.sender for message in asia_lesson.trace.numbers.runs["max"].messages]
    for sender, _ in itertools.groupby(senders):
        cliques.nth(sender).dispatch_event("click")
        assert feedback(page, "sending")[0] == "right"
    assert "calibrated" in feedback(page, "sending")[1]


@pytest.mark.parametrize("scale", [0, -500])
def test_the_message_exercise_names_the_mistake(open_page, scale):
    logs = np.log([[1, 2], [3, 4]]) + scale * np.log(10)
    factors = [fg.Factor.from_log(["a", "b"], logs), fg.Factor(["b", "c"], np.eye(2))]
    page = open_page(
        fg.explain(fg.FactorGraph(dict.fromkeys("abc", 2), factors), order=list("abc"))
    )
    page.click("[data-view=exercises]")
    for answers, verdict, reason in [
        ([f"4e{scale}", f"6e{scale}"], "wrong", "That is the sum"),
        (["3/7", "4/7"], "wrong", "That is normalised"),
        (["three", "4"], "wrong", "Enter a number"),
        ([f"3e{scale}", "0"], "wrong", "Row 2"),
        ([f"3e{scale}", f"4.0e{scale}"], "right", "every entry agrees"),
    ]:
        for box, answer in zip(page.locator("#exercise-message input").all(), answers, strict=True):
            box.fill(answer)
        page.keyboard.press("Enter")
        assert feedback(page, "message")[0] == verdict
        assert reason in feedback(page, "message")[1]


def test_odd_names_stay_text(open_page, odd_model, odd_name):
    page = open_page(fg.explain(odd_model, {odd_name: odd_name}, title=odd_name))
    shown = list(walk(page))
    assert page.title() == page.inner_text("h1") == odd_name
    assert page.locator("#graph .variable text").first.text_content() == odd_name
    assert f"Observe {odd_name} = {odd_name}" in [step["title"] for step in shown]
    assert shown[-1]["tables"][0][1][:2] == [odd_name, odd_name]
    assert page.locator("#trellis").is_visible()
    assert page.locator("b:not(figcaption > b)").count() == 0


def test_printing_gives_a_light_handout_of_every_step(open_page, asia_lesson):
    page = open_page(asia_lesson)
    page.emulate_media(color_scheme="dark")
    paper = "getComputedStyle(document.querySelector('figure')).backgroundColor"
    assert page.evaluate(paper) != "rgb(255, 255, 255)"
    page.emulate_media(media="print")
    page.wait_for_selector("#handout section")
    titles = [f"{k}. {step.title}" for k, step in enumerate(asia_lesson.steps, start=1)]
    assert page.locator("#handout h2").all_inner_texts() == [*titles, "Exercises"]
    assert page.locator("#controls").is_hidden()
    assert page.locator("#glossary").is_visible()
    assert page.evaluate(paper) == "rgb(255, 255, 255)"


def test_a_lesson_without_numbers_still_steps(open_page):
    page = open_page(
        fg.explain(
            fg.FactorGraph(dict.fromkeys("abcdefgh", 20), [fg.AllDifferent(list("abcdefgh"))])
        )
    )
    page.keyboard.press("End")
    assert "AllDifferent makes one clique" in page.inner_text("#sentence")


def test_a_lesson_works_inside_its_frame(browser, asia_lesson):
    page = browser.new_page()
    page.set_content(asia_lesson._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("#next").click()
    assert frame.locator("#step-title").inner_text() == "Moralise"


def inside(inner, outer):
    return (
        min(inner[0] - outer[0], inner[1] - outer[1], outer[2] - inner[2], outer[3] - inner[3]) > -1
    )


@pytest.mark.parametrize(
    "name", ["asia", "grid", "jt4", pytest.param("alarm", marks=pytest.mark.shared)]
)
def test_no_label_overlaps_or_is_clipped(open_page, jt4_match, name):
    if name == "alarm":
        model = fg.read(DATA / "bnlearn" / "alarm.bif.gz")
    else:
        model = jt4_match if name == "jt4" else fg.example(name)
    page = open_page(fg.explain(model), width=360)
    page.click("#phases >> text=Distribute")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for selector in ["#graph .variable", "#tree :is(.clique, .separator)"]:
        parts = page.evaluate(READ_BOXES, selector)
        for part in parts:
            assert inside(part["box"], part["frame"])
            assert all(inside(text, part["box"]) for text in part["texts"])
        for a, b in itertools.combinations([part["box"] for part in parts], 2):
            assert max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) > 0
