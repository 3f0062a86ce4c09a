"""House rules, in a real browser."""

import dataclasses

import pytest

from env.playing import VARIANTS, one_suit_each, play_on
from hearts_agents.table.apps import play_app, replay_app
from hearts_agents.table.host import Host
from hearts_agents.table.review import Review
from hearts_agents.table.tricks import leftovers_of
from hearts_env import Game, Rules, card_name
from hearts_env.records import RecordWriter
from table.guests import ALL_MOONS, SCRIPTED, play_until
from table.pages import DESKTOP, PHONE, SIDEWAYS, apart, boxes, cards, click, on_screen, press, resize, stage, warning

pytestmark = pytest.mark.browser


def test_a_partnership_from_the_new_dialog_to_its_review(visit, no_analysis):
    host = Host(Rules.preset("spot"), SCRIPTED, seed=4)
    page = visit(play_app(host), PHONE)
    assert page.inner_text("#headline") == "Spot · hand 1, to 500"
    press(page, "n")
    page.wait_for_selector("#new-dialog")
    assert page.locator("#partner").is_hidden()
    assert "A heart costs its rank" in page.inner_text("#variant-note")
    page.select_option("#variant", "partnership")
    assert (page.input_value("#target"), page.inner_text("#partner :checked")) == ("100", "As the opponents")
    page.select_option("#partner", "ducker")
    page.click("summary")
    page.get_by_label("Do not pass Q♠, K♠ or A♠").check()
    for size in (SIDEWAYS, PHONE):
        resize(page, size)
        page.locator("#variant").scroll_into_view_if_needed()
        deal, *others = boxes(page, "#new-form button") + boxes(page, "#new-form :is(select, input)")
        assert on_screen(deal, size)
        assert all(apart(deal, other) for other in others)
    page.get_by_role("button", name="Deal").click()
    page.wait_for_selector(".seat:has-text('ducker') .team:text-is('partner')")
    session = host.latest
    assert (stage(page), session.rules) == ("pass", Rules.preset("partnership", unpassable="QS KS AS"))

    kept = tuple(card for card in session.view.hand if card in session.rules.unpassable)
    assert cards(page, ".barred") == kept != ()
    click(page.locator(".barred").first, force=True)
    assert f"may not pass {card_name(kept[0])}" in warning(page)
    assert cards(page, ".picked") == ()

    while not any(session.view.points):
        session.act(session.hint()["actions"])
    page.reload()
    assert stage(page) == "play"
    pooled = [sum(session.view.points[team::2]) for team in (0, 1)]
    assert [int(text) for text in page.locator(".tally b").all_inner_texts()] == pooled * 2
    assert "Your partner is ducker" in page.inner_text("#facts")

    (hand,) = play_until(session).history
    page.reload()
    stage(page)
    assert page.locator("#sheet thead th").all_inner_texts()[1:] == [
        "Your team\nYou, ducker",
        "Team B\nheuristic, random",
    ]
    assert page.locator("#sheet tbody td").all_inner_texts() == ["1", *map(str, hand.scores[:2])]
    page.locator("#scores-dialog").get_by_role("button", name="Review").click()
    page.wait_for_selector(".open-hand:has-text('Team B')")
    press(page, "?")
    assert "Partners pool their tricks" in page.wait_for_selector("#rules").inner_text()


def test_the_kitty_is_shown_when_the_hand_ends(visit):
    host = Host(VARIANTS["five_player_kitty"], SCRIPTED, seed=0)
    page, session = visit(play_app(host)), host.latest
    assert "A kitty of 1 card for the first taker" in page.inner_text("#facts")
    assert page.inner_text("#headline").startswith("Five player kitty")
    (hand,) = play_until(session).history
    page.reload()
    stage(page)
    taker, (kitty,) = session.names[session.batch.data["first_taker"][0]], leftovers_of(session.rules, hand)
    assert f"{taker} took the kitty, worth {session.rules.points[kitty]} point" in page.inner_text("#scores-note")
    assert page.inner_text("#scores-note").endswith(f"The kitty was {card_name(kitty)}.")


def test_a_sun_that_lands_the_others_on_an_exact_total(visit):
    rules = dataclasses.replace(ALL_MOONS, sun=True, target_score=2, exact_totals={2: 0})
    for seed in range(200):
        host = Host(rules, SCRIPTED, seed)
        while (view := host.latest.view).phase in ("pass", "play"):
            host.latest.act([card_name(view.legal_actions[-1])])
        if host.latest.state()["frame"]["moon"] == {"name": "sun", "points": 2} and view.phase == "moon":
            break
    page = visit(play_app(host))
    assert page.inner_text("#status") == "You shot the sun!"
    page.get_by_role("button", name="+2 to the others").click()
    assert stage(page) == "done"
    assert page.locator("#sheet tbody td").all_inner_texts() == ["1", "☀\ufe0e 0", "0\n2 → 0", "0\n2 → 0"]
    assert "random landed exactly on 2, which becomes 0." in page.inner_text("#scores-note")
    assert page.locator("#scores-dialog").get_by_role("button", name="Next hand").is_visible()
    assert page.inner_text("#headline") == "Custom rules · hand 1, to 2"

    resize(page, PHONE)
    page.locator("#scores-dialog").get_by_role("button", name="Review").click()
    page.wait_for_selector("#mistakes button:has-text('of the game')")
    (chip,) = boxes(page, "#mistakes .chip:text-is('subtract')")
    assert all(apart(chip, loss) for loss in boxes(page, "#mistakes b"))


def test_spots_scores_fit_their_places(visit, tmp_path, no_analysis):
    game = Game(Rules.preset("spot", moon="off"), "game", deal=one_suit_each(), pass_offset=0, totals=[400] * 4)
    RecordWriter(file := tmp_path / "games.jsonl").write(game.rules, "game", play_on(game).history)
    page = visit(replay_app(Review(str(file), ["ducker", "heuristic"]), 1, move=52))
    assert "Hearts cost their rank" in page.inner_text("#facts")
    assert page.locator(".tally b").first.inner_text() == "+129"
    for size in (DESKTOP, PHONE):
        resize(page, size)
        seat, (points, total, *_) = boxes(page, ".seat")[0], boxes(page, ".tally > *")
        assert seat["left"] <= points["left"] < total["right"] <= seat["right"]
        assert total["height"] < 20
