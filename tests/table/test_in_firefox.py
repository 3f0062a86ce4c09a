"""Playing and replaying, in a second browser."""

import pytest

from hearts_agents.table.apps import play_app, replay_app
from hearts_agents.table.host import Host
from hearts_agents.table.review import Review
from hearts_env import Rules, parse_card
from hearts_env.records import read_games
from table.conftest import HURRY
from table.guests import SCRIPTED, serving, settled

pytestmark = pytest.mark.browser
DOWN = "\ue015"  # WebDriver's code for that arrow.


def test_play_a_hand_save_it_and_replay_it(firefox, tmp_path, no_analysis):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def cards(selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(card => card.dataset.card)"
        return tuple(sorted(map(parse_card, firefox.execute_script(script, [selector]))))

    def stage():
        return find("body[data-stage]:not([data-stage=busy])").get_attribute("data-stage")

    def click(card):
        """Near its left edge, which no neighbour covers."""
        firefox.actions.sequence("pointer", "mouse").pointer_move(-20, -25, 0, card).click().perform()

    def press(keys):
        firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()

    host = Host(Rules(), SCRIPTED, seed=3)
    game, file = host.latest, tmp_path / "hearts.jsonl"
    firefox.set_window_rect(width=800, height=700)
    with serving(play_app(host)) as client:
        firefox.navigate(client.url)
        assert stage() == "pass"
        firefox.execute_script(f"{HURRY}; document.getElementById('pace').value = 'fast'", sandbox=None)
        for place in (1, 6, 10):
            click(find(f".held:nth-child({place})"))
        picked = cards(".picked")
        find("#choices button").click()
        while stage() == "play":
            assert (cards(".held"), cards(".legal")) == (game.view.hand, game.view.legal_actions)
            click(find(".legal"))
        (hand,) = game.history
        assert tuple(sorted(hand.passes[0])) == picked
        assert find("#sheet tbody tr").text.split() == ["1", *map(str, hand.scores)]
        press("d")
        settled(lambda: file.exists() and file.stat().st_size, bool)
        assert next(read_games(file)).hands == (hand,)

    with serving(replay_app(Review(str(file), ["ducker"]))) as client:
        firefox.navigate(f"{client.url}#game=1")
        find(".agent .meter")
        assert cards("#hands .card") == tuple(range(52))
        for move in range(0, 64, 4):
            assert cards("#hands .hinted") == (hand.actions[move],)
            press(DOWN)
        assert find("#status").text.endswith("The hand is over.")
        press("l")
        assert find("#rows .points").text == str(max(hand.scores))
