"""Replaying, in a real browser."""

import itertools
from pathlib import Path

import pytest

from env.playing import play_on
from hearts_agents.analysis import review_hand
from hearts_agents.table import hand_list
from hearts_agents.table.apps import replay_app
from hearts_agents.table.review import Review
from hearts_env import Game, Rules
from hearts_env.cards import action_code
from hearts_env.records import RecordWriter, read_games
from table.guests import record_match
from table.pages import DESKTOP, PHONE, SIDEWAYS, apart, boxes, cards, press, resize, warning

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    """Three deals in six seatings each."""
    return record_match(tmp_path_factory.mktemp("replay") / "match.jsonl", against="random")


def reaches(page, **place):
    page.wait_for_function(
        "place => Object.entries(place).every(([id, value]) => document.getElementById(id).value === String(value))",
        arg=place,
    )


def column(page, name):
    return page.locator(f"#rows .{name}").all_inner_texts()


CUT_NAMES = """names => [...document.querySelectorAll("body *:not(option)")].filter(part => {
    const text = [...part.childNodes].find(node => node.data?.includes(names));
    if (!text || !part.checkVisibility()) return false;
    const range = new Range();
    range.selectNode(text);
    const inner = range.getBoundingClientRect();
    const outer = (part.closest(".seat, .picker, th, .open-hand, .trick") ?? part).getBoundingClientRect();
    return inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1 || inner.top < outer.top - 1;
}).map(part => part.outerHTML)"""


def test_two_checkpoints_are_told_apart_wherever_they_are_named(visit, tmp_path, no_analysis):
    run = "self_play_with_a_larger_league"
    (tmp_path / f"{run}.py").write_text(
        "class First:\n    def act(self, view): return view.legal_actions[0]\nclass Final(First): pass\n"
    )
    agents = [f"{tmp_path / run}.py:{name}" for name in ("First", "Final")]
    first, second = (f"runs/{run}/checkpoints/00000012000{end}.safetensors" for end in "01")
    game, writer = play_on(Game(seed=0)), RecordWriter(tmp_path / "games.jsonl")
    for players in ([first, second, "ducker", "ducker"], [first, "x", "y", "z"]):
        writer.write(game.rules, "hand", game.history, players)
    page = visit(replay_app(Review(str(writer.path), agents)), ready="#rows tr")
    names = [f"{run}/120000", f"{run}/120001"]
    assert page.locator("[name=player] option").all_inner_texts()[1:4] == [*names, "ducker"]
    page.click("#rows a")
    page.select_option("#whose", label=names[1])
    page.wait_for_selector(".second .meter")
    assert page.locator(".seat .name").all_inner_texts() == [*names, "ducker 2", "ducker 3"]
    chosen = page.locator("#review .picker span").all_inner_texts()
    assert [name[-5:] for name in chosen] == ["First", "Final", "20001"]
    press(page, "s")
    for size in (DESKTOP, PHONE, SIDEWAYS):
        resize(page, size)
        assert page.evaluate(CUT_NAMES, "self_") == []


def test_the_page_follows_a_file_that_grows_or_is_replaced(visit, match, tmp_path, no_analysis):
    lines, games = Path(match).read_text().splitlines(keepends=True), list(read_games(match))
    (path := tmp_path / "games.jsonl").write_text("".join(lines[:2]))
    page = visit(replay_app(Review(str(path), ["ducker"])), ready="#found:text-is('2 hands')")
    with path.open("a") as file:
        print(lines[2], file=file, end="", flush=True)
        page.wait_for_selector("#found:text-is('3 hands')")
        page.locator("#rows .player").last.click()
        reaches(page, game=3)
        file.write(lines[6])
    page.wait_for_selector("#game-count:text-is('of 4')")
    press(page, "j")
    reaches(page, game=4)
    assert cards(page, ".open-hand:first-child .card") == games[6].hands[0].deal[0]
    press(page, "j")
    assert warning(page) == "There is no later hand in the list."

    path.write_text("".join(lines[12:]).replace('"random"', '"other"'))
    page.wait_for_selector("#warning:has-text('These are the hands of games.jsonl now')")
    page.wait_for_selector("#found:text-is('6 hands')")
    assert column(page, "points") == [str(max(saved.totals)) for saved in games[12:]]
    assert set(page.locator("[name=player] option").all_inner_texts()) == {"anyone", "heuristic", "other"}
    page.locator("#rows .player").nth(3).click()
    page.wait_for_selector(".open-hand")
    assert cards(page, ".open-hand:first-child .card") == games[15].hands[0].deal[0] != games[6].hands[0].deal[0]


def test_the_step_keys_always_step(visit, match, no_analysis):
    held = []

    def delay_the_scripts(page):
        page.route("**/replay.js", lambda route: held.append(route))

    page = visit(replay_app(Review(match, ["ducker", "heuristic"]), 1), ready="#controls", before=delay_the_scripts)
    press(page, "] ArrowRight ArrowDown")
    held.pop().continue_()
    reaches(page, game=2, move=5)
    press(page, "] ] ArrowRight")  # Faster than the games load.
    reaches(page, game=4, move=1)

    page.focus("#agent")
    page.select_option("#agent", label="heuristic")
    press(page, "ArrowRight ArrowDown")
    reaches(page, agent=1, move=6)
    page.fill("#game", "7")
    press(page, "Enter ArrowDown ArrowRight")
    reaches(page, game=7, move=5)
    page.click("#move")
    middle = int(page.input_value("#move"))
    press(page, "ArrowDown")
    reaches(page, move=middle + 4)

    page.goto(page.url.partition("#")[0] + "#game=9&hand=1&move=20")
    reaches(page, game=9, move=20)
    page.fill("#game", "999")
    press(page, "Enter")
    assert warning(page) == "There is no game 999; choose from 1 to 18"
    reaches(page, game=9, move=20)


def test_the_list_sorts_filters_and_leads_from_hand_to_hand(visit, match, no_analysis, monkeypatch):
    games = list(read_games(match))
    page = visit(replay_app(Review(match, ["ducker"])), ready="#found:text-is('18 hands')")
    page.select_option("[name=player]", label="random")
    page.get_by_role("button", name="Points", exact=True).click()
    page.wait_for_selector("[aria-sort=descending]")
    worst = [max(s for s, name in zip(g.totals, g.players, strict=True) if name == "random") for g in games]
    assert column(page, "points") == [str(points) for points in sorted(worst, reverse=True)]
    page.select_option("[name=queen]", "took")
    page.wait_for_function("[...document.querySelectorAll('#rows .queen')].every(cell => cell.textContent)")
    shown = column(page, "points")
    assert set(column(page, "queen")) == {"Q♠"}

    listed = [int(text.split()[1]) for text in page.locator("#rows td:first-child").all_inner_texts()]
    assert listed != sorted(listed)
    page.click("#rows .player")
    reaches(page, game=listed[0])
    whole_page = hand_list.PAGE_SIZE
    monkeypatch.setattr(hand_list, "PAGE_SIZE", 2)
    page.reload()
    for key, place in zip("jjkk", (1, 2, 1, 0), strict=True):  # To the second page and back.
        press(page, key)
        reaches(page, game=(game := listed[place]))
        assert page.inner_text("#whose :checked").startswith("random")
    press(page, "k")
    assert warning(page) == "There is no earlier hand in the list."
    monkeypatch.setattr(hand_list, "PAGE_SIZE", whole_page)
    page.wait_for_selector("#seatings > a >> nth=5")
    page.locator("#seatings > a:not(.now)").first.click()
    page.wait_for_selector("#seatings > a.now", state="attached")
    page.wait_for_function("game => document.getElementById('game').value !== String(game)", arg=game)
    assert games[int(page.input_value("#game")) - 1].hands[0].deal == games[game - 1].hands[0].deal
    press(page, "l")
    page.wait_for_selector("#rows tr")
    assert (column(page, "points"), page.input_value("[name=queen]")) == (shown, "took")
    page.click("#rows .deal a")
    page.wait_for_selector("#found:text-is('6 of 18 hands')")


def test_mistakes_are_marked_and_jumped_to(visit, match):
    saved, following = itertools.islice(read_games(match), 2)
    mistakes = [move for move in review_hand(saved.hands[0], saved.rules) if move.mistake and move.move]
    assert len(mistakes) > 1
    page = visit(replay_app(Review(match, ["ducker"]), 1))
    for mistake in mistakes:  # The first is asked for before the analysis is ready.
        press(page, "n")
        reaches(page, move=mistake.move)
        assert f"better, by {mistake.lost:.1f}" in page.inner_text("#verdict")
        assert page.locator("#tricks .chip.now.mistake").count() == 1
    page.wait_for_selector("#choice-rows .best .margin:not(:empty)")
    press(page, "n")
    assert warning(page) == "There is no later mistake in this hand."
    press(page, "b")
    reaches(page, move=mistakes[-2].move)

    page.select_option("#whose", label="random")
    press(page, "]")
    reaches(page, game=2)
    seats = [seat for seat, name in enumerate(following.players) if name == "random"]
    own = [move for move in review_hand(following.hands[0], following.rules, seats=seats) if move.mistake]
    page.wait_for_selector("#mistakes-note:has-text('mistake')")
    assert page.locator("#mistakes .name").all_inner_texts() == [f"random {move.seat}" for move in own]
    assert any(saved.players[move.seat] != "random" for move in own)  # It has changed seats.

    page.goto(page.url.partition("#")[0] + "#sort=lost&descending=true&deal=1&queen=took")
    page.wait_for_selector("#rows .lost b >> nth=5")
    lost = [float(text.replace("−", "-")) for text in page.locator("#rows .lost b").all_inner_texts()]
    assert lost == sorted(lost, reverse=True)
    page.click("#rows .lost a")
    page.wait_for_selector("#verdict .mistake")


def test_a_verdict_gives_the_loss_that_the_table_under_it_shows(visit, tmp_path):
    game, path = play_on(Game(seed=0, pass_offset=1)), tmp_path / "games.jsonl"
    RecordWriter(path).write(game.rules, "hand", game.history)
    mistakes = [move for move in review_hand(game.history[0], game.rules) if move.mistake]
    page = visit(replay_app(Review(str(path), ["ducker"]), 1))
    for passing in (True, False):
        move = max((move for move in mistakes if (move.kind == "pass") == passing), key=lambda move: move.lost)
        page.fill("#move", str(move.move))
        assert f"by {move.lost:.1f} ±" in page.wait_for_selector("#verdict-text .mistake").inner_text()
        page.wait_for_selector("#choice-rows .best")
        rows = f"[data-action='{action_code(move.best[0])}']", ".played"
        cells = (page.inner_text(f"#choice-rows tr{row} .margin") for row in rows)
        better, played = (float(cell.split()[0].replace("−", "-")) for cell in cells)
        assert better - played == pytest.approx(move.lost, abs=0.11)


def test_no_hand_wraps_and_no_card_covers_a_seat(visit, tmp_path, no_analysis):
    sizes, writer = (3, 4, 8, 10), RecordWriter(tmp_path / "games.jsonl")
    for players in sizes:
        rules = Rules.preset({3: "three_player", 4: "standard"}.get(players, "cancellation"), players=players)
        writer.write(rules, "hand", play_on(Game(rules, seed=0, pass_offset=0)).history)
    page = visit(replay_app(Review(str(writer.path), ["ducker"]), 1))
    for game, players in enumerate(sizes, 1):
        press(page, "]" * (game > 1))
        reaches(page, game=game, move=0)
        assert len({box["top"] for box in boxes(page, "#hands .card")}) == len(boxes(page, ".open-hand"))
        press(page, "ArrowDown")
        reaches(page, move=players)
        for size in (PHONE, SIDEWAYS, DESKTOP):
            resize(page, size)
            parts = boxes(page, ".seat, .cards .played")
            assert len(parts) == 2 * players
            assert all(itertools.starmap(apart, itertools.combinations(parts, 2)))
            assert all(box["right"] <= size["width"] for box in boxes(page, "nav > *, #controls > *, #panels select"))
