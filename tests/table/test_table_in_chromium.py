"""Playing, in a real browser."""

import itertools
import re
import shutil

import pytest

from env.playing import VARIANTS
from hearts_agents.table.apps import play_app, replay_app
from hearts_agents.table.host import Host
from hearts_agents.table.review import Review
from hearts_agents.table.session import Company
from hearts_env import Rules, card_name, parse_card
from hearts_env.cards import card_code
from hearts_env.records import RecordWriter, read_games
from table.guests import ALL_MOONS, SCRIPTED, guest, play_until, serving, to_the_moon_choice
from table.pages import (
    DESKTOP,
    PHONE,
    SIDEWAYS,
    apart,
    boxes,
    cards,
    choose,
    click,
    on_screen,
    press,
    resize,
    sheet,
    stage,
    warning,
)

pytestmark = pytest.mark.browser
# A click in such a pause would be lost. Here one never ends, so the page would stay busy.
NO_PAUSE_ON_MY_TURN = """() => {
    window.setTimeout = act => document.querySelector(".seat.turn:first-child") || wait(act, 0);
}"""


def download(page, action, file):
    with page.expect_download() as downloading:
        action()
    downloading.value.save_as(file)
    return next(read_games(file)).hands


def test_play_a_hand_by_clicking_save_it_and_replay_it(visit, tmp_path, no_analysis):
    host = Host(Rules(), SCRIPTED, seed=3)
    page, session = visit(play_app(host)), host.latest
    for place in (0, 5, 9):
        click(page.locator(".held").nth(place))
    picked = cards(page, ".picked")
    page.get_by_role("button", name="Pass 3/3").click()
    assert stage(page) == "play"
    assert (picked, cards(page, ".received")) == (session.view.passed, session.view.received)

    refusal = None
    while stage(page) == "play":
        if not refusal and cards(page, ".barred"):
            click(page.locator(".barred").first, force=True)
            refusal = page.wait_for_selector("#warning:not(:empty)").text_content()
        assert (cards(page, ".held"), cards(page, ".legal")) == (session.view.hand, session.view.legal_actions)
        assert cards(page, ".played") == tuple(sorted(card for _, card in session.view.trick))
        click(page.locator(".legal").first)
    assert re.match("You (must|may not)", refusal)
    (hand,) = session.history
    assert page.locator("#sheet tbody td").all_inner_texts() == ["1", *map(str, hand.scores)]
    file = tmp_path / "hearts.jsonl"
    assert download(page, lambda: choose(page, "Save"), file) == (hand,)
    choose(page, "Next hand")
    assert (stage(page), len(cards(page, ".held"))) == ("pass", 13)

    page = visit(replay_app(Review(str(file), [guest("Spreads"), "ducker"]), 1))
    assert cards(page, "#hands .card") == tuple(range(52))
    queen = next(seat for seat, score in enumerate(hand.scores) if score >= 13)
    for move in range(0, 64, 4):
        assert cards(page, "#hands .hinted") == (hand.actions[move],)
        page.keyboard.press("ArrowDown")
    assert page.inner_text("#status") == f"{session.names[queen]} took the queen. The hand is over."
    page.keyboard.press("Home")
    page.get_by_role("button", name="Forward").click()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowLeft")
    page.reload()
    page.wait_for_selector(".agent .meter")
    held = sorted(set(hand.deal[0]) - {hand.actions[0]})
    for row in page.locator("#choice-rows tr").all():
        equals = [parse_card(name) + 1 for name in row.locator(".chip").all_inner_texts()]
        shown = int(row.locator(".agent").inner_text().strip("★ <%"))
        assert shown == pytest.approx(100 * sum(equals) / (sum(held) + len(held)), abs=1)
    page.wait_for_selector(".second .meter:text('★ 100%')")


def test_by_keyboard_and_across_reloads(visit):
    host = Host(Rules(), SCRIPTED, seed=4)
    page = visit(play_app(host), motion="no-preference")

    press(page, "ArrowRight Enter ArrowRight Space")
    picked = cards(page, ".picked")
    page.reload()
    assert (stage(page), len(picked), cards(page, ".picked")) == ("pass", 2, picked)
    press(page, "ArrowLeft Enter p")
    assert stage(page) == "play"
    press(page, "h")
    page.wait_for_selector(".hinted:focus")
    (hinted,) = cards(page, ".hinted")
    press(page, "Enter")
    assert stage(page) == "play"
    view = host.latest.view
    assert (0, hinted) in view.plays

    page.reload()
    assert (stage(page), cards(page, ".held")) == ("play", view.hand)
    press(page, "l")
    assert cards(page, "#last-cards .card") == tuple(sorted(card for _, card in view.plays[:4]))
    press(page, "Escape n")
    page.select_option("#variant", "cancellation")
    page.select_option("#players", "10")
    page.press("#target", "Enter")
    page.wait_for_selector(".seat >> nth=9")
    assert (stage(page), cards(page, ".held")) == ("pass", host.latest.view.hand)


def test_the_moon_choice_and_the_end_of_a_game(visit):
    host = Host(ALL_MOONS, SCRIPTED, seed=to_the_moon_choice()[0])
    page = visit(play_app(host), PHONE)
    while (now := stage(page)) != "done" or not host.latest.over:
        if now == "moon":
            page.get_by_role("button", name="for me").click()
        elif now == "done":
            page.keyboard.press("Enter")
        else:
            click(page.locator(".legal").last)
            page.keyboard.press("p")
    assert any(hand.shooter == 0 and hand.moon_action == 53 for hand in host.latest.history)
    assert page.inner_text("#scores-title") == host.latest.state()["result"]


@pytest.mark.parametrize("variant", ["three_player", "cancellation_10"])
def test_nothing_is_off_the_screen_or_out_of_reach(visit, variant):
    host = Host(VARIANTS[variant], Company(["heuristic"], guest("Spreads")), seed=0)
    host.latest.act(host.latest.hint()["actions"])
    page = visit(play_app(host))
    press(page, "h")
    page.wait_for_selector(".hinted")
    for size in (DESKTOP, PHONE, SIDEWAYS):
        resize(page, size)
        assert all(on_screen(box, size) for box in boxes(page, ".seat, .held, nav button, #status, span.fact"))
        parts = boxes(page, ".seat, .played, #status, span.fact")
        assert all(itertools.starmap(apart, itertools.combinations(parts, 2)))
        # A card's index is covered by no neighbour, and by no hint.
        assert page.locator(".held").evaluate_all(
            """cards => cards.every(card => {
                const { x, y, width, height } = card.querySelector("text").getBoundingClientRect();
                return document.elementFromPoint(x + width / 2, y + height * 0.7) === card;
            })"""
        )
    if len(host.latest.view.hand) > 10:  # It lies in rows, so each hint must lie on its own card.
        tops = "cards => cards.map(card => parseFloat(getComputedStyle(card, '::after').top))"
        assert min(page.locator(".held[data-badge$='%']").evaluate_all(tops)) > 0


def test_a_game_outlasts_the_command_and_the_page_stays_with_it(visit, tmp_path, state_home, no_analysis):
    first = Host(Rules(), SCRIPTED, seed=1)
    first.keep(game := play_until(first.latest))
    with serving(play_app(first)) as client:
        page = visit(client)
    choose(page, "Review")
    assert "does not answer" in warning(page)
    assert download(page, lambda: page.click("#save"), tmp_path / "stopped") == tuple(game.history)

    second = Host(Rules.preset("omnibus"), SCRIPTED, seed=2)
    play_until(second.latest)  # It has a first hand too.
    with serving(play_app(second), client.port):
        page.click("#review")
        page.wait_for_selector("#hands .card")
        assert cards(page, ".open-hand:first-child .card") == game.history[0].deal[0]
        page.click("#to-table")
        choose(page, "Next hand")
        game.deal()
        assert (stage(page), cards(page, ".held")) == ("pass", game.view.hand)

    third = Host(Rules(), SCRIPTED, seed=3)
    with serving(play_app(third), client.port):
        page.goto(client.url)
        assert "Standard against heuristic and random" in page.wait_for_selector("#kept li").inner_text()
        choose(page, "start afresh")
        assert cards(page, ".held") == third.latest.view.hand
        page.reload()
        choose(page, "Go on")
        assert (stage(page), cards(page, ".held")) == ("pass", game.view.hand)

    shutil.rmtree(state_home)
    with serving(play_app(fourth := Host(Rules(), SCRIPTED, seed=4)), client.port):
        for key in "hr":
            press(page, f"Escape {key}")
            assert warning(page).startswith("The table was restarted")
        assert download(page, lambda: press(page, "d"), tmp_path / "gone") == tuple(game.history)
        page.get_by_role("button", name="Go to the table's game").click()
        assert (stage(page), cards(page, ".held")) == ("pass", fourth.latest.view.hand)


def test_a_new_game_is_dealt_once_and_the_earlier_one_stays_in_reach(visit, tmp_path):
    host, held = Host(Rules(), SCRIPTED, seed=1), []
    game = play_until(host.latest)
    page = visit(play_app(host))
    page.route("**/api/deal", lambda route: held.append(route))
    choose(page, "Next hand")
    press(page, "n")  # While the table is busy, so that Deal has to wait.
    offered = page.wait_for_selector("#opponents").inner_text().splitlines()
    assert [text.split(": ")[1] for text in offered] == [
        *("heuristic, random", "random", "ducker", "shooter", "heuristic", "heuristic-v2", "expert", "search")
    ]
    page.select_option("#variant", "cancellation")
    assert "Two identical cards" in page.inner_text("#variant-note")
    page.select_option("#players", "8")
    page.select_option("#opponents", "ducker")
    page.get_by_role("button", name="Deal").dblclick()
    held.pop().continue_()
    page.wait_for_selector(".seat:has-text('ducker 7')")
    stage(page)
    press(page, "n")
    assert page.wait_for_selector("#opponents").input_value() == "ducker"

    press(page, "Escape")
    click(page.locator(".legal").first)
    page.click("#games")
    page.wait_for_selector("#kept li")
    assert page.locator("#kept b").all_inner_texts() == [
        "Cancellation against ducker",
        "Standard against heuristic and random",
    ]
    page.locator("#kept button").last.click()
    assert (stage(page), cards(page, ".held")) == ("pass", game.view.hand)
    assert download(page, lambda: page.click("#save"), tmp_path / "earlier") == tuple(game.history)

    game.act(game.hint()["actions"])  # As another tab would.
    press(page, "h")
    assert (warning(page), cards(page, ".held")) == ("The game has moved on in another tab.", game.view.hand)


def test_no_click_on_a_card_is_missed(visit):
    host = Host(Rules(), SCRIPTED, seed=3)
    play_until(host.latest)
    page = visit(play_app(host), motion="no-preference")
    mouse = page.mouse
    glide_to = "time => document.getAnimations().forEach(glide => { glide.pause(); glide.currentTime = time; })"
    finish = "document.getAnimations().forEach(glide => glide.finish())"
    page.evaluate("document.styleSheets[0].insertRule('.cards .card { transition-duration: 1000s !important }')")
    page.locator("#scores-dialog").get_by_role("button", name="Next hand").click()
    stage(page)
    page.evaluate(glide_to, 100_000)
    *_, box = boxes(page, ".held")
    gliding = cards(page, ".held:last-child")
    mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    mouse.down(click_count=2)  # The second half of a double click on the button.
    mouse.up(click_count=2)
    assert cards(page, ".picked") == ()
    mouse.down()
    page.evaluate(finish)
    mouse.up()
    assert cards(page, ".picked") == gliding

    box, middle = boxes(page, ".held")[6], cards(page, ".held:nth-child(7)")
    mouse.move(box["x"] + 20, box["bottom"] - 2)
    page.wait_for_selector(".held:hover")
    page.evaluate(finish)
    assert boxes(page, ".held")[6]["bottom"] < box["bottom"] - 6
    mouse.click(box["x"] + 20, box["bottom"] - 2)
    assert cards(page, ".picked") == tuple(sorted(gliding + middle))


def test_no_pause_holds_up_the_persons_turn(visit):
    """The person leads after the pass."""
    for seed in range(100):
        game = Host(Rules(), SCRIPTED, seed).latest
        game.act([*map(card_name, game.view.hand[-3:])])
        if not game.view.plays:
            break
    page = visit(play_app(Host(Rules(), SCRIPTED, seed)))
    page.evaluate(NO_PAUSE_ON_MY_TURN)
    for card in game.view.passed:
        click(page.locator(f".held[data-card='{card_code(card)}']"))
    press(page, "p")
    assert stage(page) == "play"
    assert page.inner_text("#status") == f"You receive {' '.join(map(card_name, game.view.received))}. Your lead"


def test_cancellation_explains_its_leftovers_and_its_tricks(visit):
    host = Host(VARIANTS["cancellation_10"], Company(["heuristic"], "heuristic"), seed=141)
    page, session = visit(play_app(host)), host.latest
    assert "4 leftovers for the first taker" in page.inner_text("#facts")
    for _ in range(2):
        session.act(session.hint()["actions"])
    page.reload()
    stage(page)
    taker = session.names[session.batch.data["first_taker"][0]]
    assert f"{taker} took the 4 leftovers" in page.inner_text("#facts")
    press(page, "l")
    trick = [card for _, card in session.view.plays[:10]]
    assert (
        cards(page, "#last-cards .cancelled") == tuple(sorted(card for card in trick if trick.count(card) == 2)) != ()
    )
    press(page, "Escape ?")
    assert "The highest uncancelled card" in page.inner_text("#help-dialog")

    play_until(session)
    page.reload()
    stage(page)
    assert f"{taker} took the 4 leftovers, worth 1 point. The leftovers were" in page.inner_text("#scores-note")
    for size in (DESKTOP, PHONE, SIDEWAYS):
        resize(page, size)
        (frame,) = boxes(page, "#sheet")
        assert all(box["right"] <= frame["right"] + 1 for box in boxes(page, "#sheet th"))


def test_a_refusal_covers_nothing_and_the_keyboard_reaches_every_card(visit):
    host = Host(Rules(pass_offsets=[0]), SCRIPTED, seed=3)
    page, session = visit(play_app(host)), host.latest
    assert "No pass in this hand" in page.inner_text("#status")
    for key in ("ArrowRight", "Tab"):
        page.locator(".held").first.focus()
        reached = []
        for _ in range(13):
            reached += cards(page, ":focus")
            press(page, key)
        assert reached == sorted(session.view.hand, key=lambda card: ("CDSH".index("CDHS"[card // 13]), card))
    page.locator(".barred").first.focus()
    press(page, "Enter")
    assert re.fullmatch(rf"You must .*; the legal card.*{card_name(session.view.legal_actions[-1])}\.", warning(page))
    for size in (PHONE, SIDEWAYS, DESKTOP):
        resize(page, size)
        assert all(apart(*boxes(page, "#notice"), part) for part in boxes(page, ".seat, .held, #status"))
    press(page, "Escape")
    assert page.locator("#notice").is_hidden()
    page.locator(".legal").first.focus()
    page.evaluate(NO_PAUSE_ON_MY_TURN)
    while stage(page) == "play":
        assert page.locator(".legal:focus").count() == 1
        press(page, "Enter")
    assert page.inner_text(":focus") == "Next hand"
    assert 0 in [seat for seat, _ in session.history[0].plays[4::4]]  # The person took a trick, and led.


def test_the_jack_of_diamonds_is_announced_and_is_no_penalty(visit):
    host = Host(VARIANTS["omnibus"], SCRIPTED, seed=3)
    session = host.latest
    while min(session.view.points) >= 0:
        session.act(session.hint()["actions"])
    page = visit(play_app(host))
    taker = session.names[session.view.points.index(min(session.view.points))]
    assert f"{taker} took J♦ (−10)" in page.inner_text("#facts")
    assert page.locator(".seat", has_text=taker).locator("b").get_attribute("class") == "bonus"


def play_highest(session):
    """Which is bound to cost points."""
    while (view := session.view).phase != "done":
        session.act([card_name(card) for card in view.legal_actions[-3 if view.phase == "pass" else -1 :]])
    return session


def row(name, session):
    return [name, *map(str, session.history[-1].scores)]


def test_a_retry_is_never_taken_for_the_game(visit, tmp_path, request):
    host = Host(Rules(target_score=40), SCRIPTED, seed=59)
    game = play_until(host.latest)
    game.deal()
    hands = tuple(play_highest(game).history)
    page = visit(play_app(host))
    press(page, "r")  # On the sheet.
    page.locator("#mistakes button", has_text="Trick").first.click()
    page.wait_for_selector("#verdict .mistake")
    request.getfixturevalue("no_analysis")
    page.fill("#move", str(move := 14))
    page.get_by_role("button", name="Retry from here").dblclick()
    assert stage(page) == "play"
    (second,) = game.retries
    assert (second.view.plays, cards(page, ".held")) == (hands[1].plays[: move - 12], second.view.hand)
    assert download(page, lambda: page.click("#save"), tmp_path / "during") == hands

    play_until(second)
    assert second.batch.done()  # Had it counted, somebody would have won.
    page.reload()
    assert sheet(page) == [row("First try", game), row("This try", second)]
    choose(page, "Review")
    page.wait_for_selector("#seatings > a >> nth=1")
    assert page.locator("#seatings b").all_inner_texts() == ["Hand 2", "Hand 2, try 2"]
    press(page, "End s")
    assert sheet(page) == [row("First try", game), row("This try", second)]
    assert page.inner_text("#status").endswith("The hand is over.")
    assert page.locator("#sheet tfoot th").count() == 0
    press(page, "Escape PageUp s")
    page.wait_for_selector("#sheet tfoot th")
    assert sheet(page) == [[str(number), *map(str, hand.scores)] for number, hand in enumerate(hands, 1)]

    press(page, "Escape j j")
    page.wait_for_selector("#facts :text('A retry')")
    page.get_by_role("button", name="Retry from here").click()
    assert stage(page) == "pass"
    third = play_until(game.retries[1])
    page.reload()
    assert sheet(page) == [row("First try", game), row("Try 2", second), row("This try", third)]
    assert len({each.history[-1].scores for each in (game, second, third)}) == 3
    assert download(page, lambda: press(page, "d"), tmp_path / "after") == hands
    press(page, "n")
    choose(page, "Deal")
    page.wait_for_selector("#headline:has-text('hand 1')")
    stage(page)
    press(page, "g")
    page.locator("#kept button").last.click()
    choose(page, "Next hand")
    assert (stage(page), cards(page, ".held"), game.view.totals) == ("pass", game.view.hand, hands[1].totals)


def test_errors_and_names_stay_text(visit, tmp_path, no_analysis):
    host = Host(Rules(), Company([guest("Breaks")], "ducker"), seed=0)
    session = host.latest
    while not session.over:
        session.act(session.hint()["actions"])
    page = visit(play_app(host))
    assert "Breaks raised KeyError: '<b>oops</b>'" in page.inner_text("#warning")
    assert page.get_by_role("button", name="Save it").is_enabled()

    name, writer = "<img src=x>", RecordWriter(tmp_path / "games.jsonl")
    writer.write(session.rules, "game", session.hands_to_save(), [name, "b", "c", "d"])
    page = visit(replay_app(Review(str(writer.path), ["ducker"])), ready="#rows tr")
    assert name in page.inner_text("#rows")
    page.click("#rows a")
    page.keyboard.press("s")
    page.wait_for_selector("#sheet th")
    assert all(name in page.inner_text(part) for part in ("#felt", "#hands", "#status", "#sheet", "#tricks"))
    assert page.locator("img").count() == 0
