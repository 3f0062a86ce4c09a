"""Playing, in a real browser."""

import itertools
import re

import pytest

from env.playing import VARIANTS
from hearts_agents.table.apps import play_app, replay_app
from hearts_agents.table.host import Host
from hearts_agents.table.review import Review
from hearts_agents.table.session import Company
from hearts_env import Rules, card_name, parse_card
from hearts_env.records import RecordWriter, read_games
from table.guests import ALL_MOONS, SCRIPTED, guest, play_until, serving, to_the_moon_choice
from table.pages import DESKTOP, PHONE, SIDEWAYS, apart, boxes, cards, click, on_screen, press, resize, stage, warning

pytestmark = pytest.mark.browser


def test_play_a_hand_by_clicking_save_it_and_replay_it(visit, tmp_path):
    host = Host(Rules(), SCRIPTED, seed=3)
    page, session = visit(play_app(host)), host.session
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
    with page.expect_download() as download:
        page.locator("#scores-dialog").get_by_role("button", name="Save").click()
    download.value.save_as(file := tmp_path / "hearts.jsonl")
    assert next(read_games(file)).hands == (hand,)
    page.locator("#scores-dialog").get_by_role("button", name="Next hand").click()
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
    view = host.session.view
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
    assert (stage(page), cards(page, ".held")) == ("pass", host.session.view.hand)


def test_the_moon_choice_and_the_end_of_a_game(visit):
    host = Host(ALL_MOONS, SCRIPTED, seed=to_the_moon_choice()[0])
    page = visit(play_app(host), PHONE)
    while (now := stage(page)) != "done" or not host.session.over:
        if now == "moon":
            page.get_by_role("button", name="for me").click()
        elif now == "done":
            page.keyboard.press("Enter")
        else:
            click(page.locator(".legal").last)
            page.keyboard.press("p")
    assert any(hand.shooter == 0 and hand.moon_action == 53 for hand in host.session.history)
    assert page.inner_text("#scores-title") == host.session.state()["result"]


@pytest.mark.parametrize("variant", ["three_player", "cancellation_10"])
def test_nothing_is_off_the_screen_or_out_of_reach(visit, variant):
    host = Host(VARIANTS[variant], Company(["heuristic"], guest("Spreads")), seed=0)
    host.session.act(host.session.hint()["actions"])
    page = visit(play_app(host))
    press(page, "h")
    page.wait_for_selector(".hinted")
    for size in (DESKTOP, PHONE, SIDEWAYS):
        resize(page, size)
        assert all(on_screen(box, size) for box in boxes(page, ".seat, .held, nav button, #status, .fact"))
        parts = boxes(page, ".seat, .played, #status, .fact")
        assert all(itertools.starmap(apart, itertools.combinations(parts, 2)))
        # A card's index is covered by no neighbour, and by no hint.
        assert page.locator(".held").evaluate_all(
            """cards => cards.every(card => {
                const { x, y, width, height } = card.querySelector("text").getBoundingClientRect();
                return document.elementFromPoint(x + width / 2, y + height * 0.7) === card;
            })"""
        )
    if len(host.session.view.hand) > 10:  # It lies in rows, so each hint must lie on its own card.
        tops = "cards => cards.map(card => parseFloat(getComputedStyle(card, '::after').top))"
        assert min(page.locator(".held[data-badge$='%']").evaluate_all(tops)) > 0


def download(page, action, file):
    with page.expect_download() as downloading:
        action()
    downloading.value.save_as(file)
    return next(read_games(file)).hands


@pytest.mark.parametrize("move", ["card", "hint"])
def test_a_restarted_table_says_so_and_the_earlier_game_can_be_saved(visit, tmp_path, move):
    first, second = Host(Rules(pass_offsets=[0]), SCRIPTED, seed=1), Host(Rules(), SCRIPTED, seed=2)
    play_until(first.session).deal()
    with serving(play_app(first)) as client:
        page = visit(client)
        page.wait_for_load_state("networkidle")
    click(page.locator(".legal").first)
    assert "does not answer" in warning(page)
    page.get_by_role("button", name="Dismiss").click()
    with serving(play_app(second), client.port):
        click(page.locator(".legal").first) if move == "card" else press(page, "h")
        assert warning(page).startswith("The table was restarted")
        assert (stage(page), cards(page, ".held")) == ("pass", second.session.view.hand)
        save = page.get_by_role("button", name="Save the earlier game").click
        assert download(page, save, tmp_path / "earlier") == tuple(first.session.history)


def test_save_gives_the_game_on_screen_or_says_why_not(visit, tmp_path):
    host = Host(Rules(), SCRIPTED, seed=1)
    play_until(host.session).deal()
    on_screen = tuple(host.session.history)
    with serving(play_app(host)) as client:
        page = visit(client)
        page.wait_for_load_state("networkidle")
        unlucky = visit(client, before=lambda tab: tab.route("**/api/saved*", lambda route: route.abort(), times=1))
        client.post("new", variant="standard", players=4, target_score=50)
        play_until(host.session)
        assert download(page, lambda: page.click("#save"), tmp_path / "stale") == on_screen
        unlucky.click("#save")
        assert warning(unlucky) == "Nothing was saved. The game has moved on in another tab."
    assert download(page, lambda: page.click("#save"), tmp_path / "stopped") == on_screen
    unlucky.get_by_role("button", name="Dismiss").click()
    unlucky.click("#save")
    assert warning(unlucky).startswith("Nothing was saved. The table does not answer")


def test_cancellation_explains_its_leftovers_and_its_tricks(visit):
    host = Host(VARIANTS["cancellation_10"], Company(["heuristic"], "heuristic"), seed=141)
    page, session = visit(play_app(host)), host.session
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
        (sheet,) = boxes(page, "#sheet")
        assert all(box["right"] <= sheet["right"] + 1 for box in boxes(page, "#sheet th"))


def test_a_refusal_covers_nothing_and_the_keyboard_reaches_every_card(visit):
    host = Host(Rules(pass_offsets=[0]), SCRIPTED, seed=3)
    page, session = visit(play_app(host)), host.session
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
    while stage(page) == "play":
        assert page.locator(".legal:focus").count() == 1
        press(page, "Enter")
    assert page.inner_text(":focus") == "Next hand"


def test_the_jack_of_diamonds_is_announced_and_is_no_penalty(visit):
    host = Host(VARIANTS["omnibus"], SCRIPTED, seed=3)
    session = host.session
    while min(session.view.points) >= 0:
        session.act(session.hint()["actions"])
    page = visit(play_app(host))
    taker = session.names[session.view.points.index(min(session.view.points))]
    assert f"{taker} took J♦ (−10)" in page.inner_text("#facts")
    assert page.locator(".seat", has_text=taker).locator("b").get_attribute("class") == "bonus"


def test_review_a_hand_and_retry_a_mistake(visit):
    host = Host(Rules(), SCRIPTED, seed=3)
    game = host.session
    while game.view.phase != "done":  # Always the highest card, which is bound to cost points.
        game.act([card_name(card) for card in game.view.legal_actions[-3 if game.view.phase == "pass" else -1 :]])
    page = visit(play_app(host))
    page.locator("#scores-dialog").get_by_role("button", name="Review").click()
    page.locator("#mistakes button", has_text="Trick").first.click()
    page.wait_for_selector("#verdict .mistake")
    move = int(page.input_value("#move"))
    page.get_by_role("button", name="Retry from here").click()
    assert stage(page) == "play"
    assert host.session.view.plays == game.history[0].plays[: move - 12]
    assert cards(page, ".held") == host.session.view.hand
    play_until(host.session)
    page.reload()
    stage(page)
    tries = [[str(score) for score in each.history[0].scores] for each in (game, host.session)]
    assert page.locator("#sheet tbody td").all_inner_texts() == ["First try", *tries[0], "This try", *tries[1]]
    page.locator("#scores-dialog").get_by_role("button", name="Back to the game").click()
    page.locator("#scores-dialog").get_by_role("button", name="Next hand").click()
    assert (stage(page), host.session, game.view.totals) == ("pass", game, game.history[0].scores)


def test_the_new_dialog_describes_variants_and_offers_opponents(visit):
    host = Host(Rules(), SCRIPTED, seed=0)
    page = visit(play_app(host))
    press(page, "n")
    offered = "#opponents option:enabled"
    assert [text.split(": ")[1] for text in page.locator(offered).all_inner_texts()] == [
        *("heuristic, random", "random", "ducker", "shooter", "heuristic", "heuristic-v2", "expert", "search")
    ]
    page.select_option("#variant", "cancellation")
    assert "Two identical cards" in page.inner_text("#variant-note")
    page.select_option("#players", "8")
    page.select_option("#opponents", "ducker")
    page.get_by_role("button", name="Deal").click()
    page.wait_for_selector(".seat:has-text('ducker 7')")
    stage(page)
    press(page, "n")
    assert page.input_value("#opponents") == "ducker"


def test_errors_and_names_stay_text(visit, tmp_path):
    host = Host(Rules(), Company([guest("Breaks")], "ducker"), seed=0)
    session = host.session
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
