"""`TextAgent`, with functions in a model's place."""

import pytest

from hearts_agents import BatchAgent, Forfeit, TextAgent, evaluate
from hearts_env import BatchEnv, Game, HeartsError, IllegalActionError

OPENING = Game(seed=0, pass_offset=1).view(0)


class Lowest:
    def act(self, view):
        return view.legal_actions[0]


def legal_moves(prompt):
    return prompt.partition("Legal moves: ")[2].partition("\n")[0].split()


class Model:
    """It plays as `Lowest`, but for the prompts that `stumbles` picks."""

    def __init__(self, stumbles=lambda prompt: False):
        self.calls, self.stumbles = [], stumbles

    def __call__(self, prompts):
        self.calls.append(prompts)
        return ["Hmm." if self.stumbles(each) else f"I play **{legal_moves(each)[0]}**." for each in prompts]


def margins(agent, against="ducker", **more):
    return evaluate(agent, against, **{"deals": 4} | more).results[0].deal_margins.tolist()


@pytest.mark.parametrize("against", ["ducker", "expert"])
def test_a_model_is_asked_about_many_tables_and_no_forced_move(against):
    model = Model()
    assert margins(TextAgent(model), against) == margins(Lowest(), against)
    assert min(len(legal_moves(prompt)) for call in model.calls for prompt in call) == 2
    assert sum(map(len, model.calls)) > 4 * len(model.calls)
    assert (
        TextAgent(lambda prompts: 1 / 0).act(
            Game("mini_four", deal=["2C 2H 3H", "3C 4H 5H", "4C JS QS", "5C KS AS"]).view(0)
        )
        == 0
    )


def test_only_the_refused_replies_are_asked_for_again_with_the_reason():
    model = Model(lambda prompt: "You are player_0" in prompt and prompt.count("Try again") < 2)
    assert margins(TextAgent(model)) == margins(Lowest())
    first, second, third = next(model.calls[at - 1 : at + 2] for at, call in enumerate(model.calls) if "Hmm" in call[0])
    assert [prompt for prompt in first if "You are player_0" in prompt] == [
        each.partition("\n\nYour reply")[0] for each in second
    ]
    assert all(prompt.count("'Hmm.' was refused: the reply names no move") == 2 for prompt in third)


def test_after_its_tries_it_forfeits_and_the_reply_is_shown_as_text():
    calls = []
    agent = TextAgent(lambda prompts: calls.append(prompts) or ["\x1b[2J\n" * 999] * len(prompts), tries=2)
    with pytest.raises(Forfeit, match="tries=2") as caught:
        agent.act(OPENING)
    assert isinstance(caught.value, IllegalActionError)
    assert str(caught.value).isprintable()
    assert len(str(caught.value)) < 600
    assert len(calls) == 2
    (batch := BatchEnv(2, seed=0)).reset()
    with pytest.raises(HeartsError, match="TextAgent forfeits, which only an evaluation can score"):
        BatchAgent(agent).act(batch)


class Remembers(TextAgent):
    made = 0

    def __init__(self):
        super().__init__(Model())
        Remembers.made += 1

    def reset(self):
        self.said = []

    def prompt(self, view):
        return f"{self.said}\n{super().prompt(view)}"

    def on_reply(self, view, reply):
        self.said.append(view.seat)


def test_an_agent_with_a_memory_has_one_for_each_seat_and_one_model():
    agent = Remembers()
    assert margins(agent) == margins(Lowest())
    prompts = [prompt for call in agent.complete.calls for prompt in call]
    assert len(prompts) > 4 * len(agent.complete.calls)
    memories = [(eval(prompt.partition("\n")[0]), int(prompt.partition("You are player_")[2][0])) for prompt in prompts]
    assert all(set(memory) <= {seat} for memory, seat in memories)
    assert 8 < max(len(memory) for memory, _ in memories) < 16


def test_a_class_with_a_memory_does_not_load_its_model_for_each_seat(tmp_path):
    (path := tmp_path / "talker.py").write_text("from text.test_text_agent import Remembers")
    from text.test_text_agent import Remembers

    before = Remembers.made
    assert margins(f"{path}:Remembers") == margins(Lowest())
    assert Remembers.made - before <= 3


def test_a_model_that_fails_is_not_asked_again_for_each_table():
    model = Model(lambda prompt: 1 / 0)
    with pytest.raises(HeartsError, match="mine raised ZeroDivisionError"):
        margins(TextAgent(model, name="mine"))
    assert len(model.calls) == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: TextAgent("gpt"), "complete must be a function"),
        (lambda: TextAgent(Model(), tries=0), "tries must be"),
        (lambda: TextAgent(lambda prompts: "2C").act(OPENING), "what complete returns must be a list"),
        (lambda: TextAgent(lambda prompts: []).act(OPENING), r"one string for each prompt, and for 1 it gave \[\]"),
        (lambda: TextAgent(lambda prompts: [{"text": "2C"}]).act(OPENING), "one string for each prompt"),
        (lambda: TextAgent(Model()).act(Game(seed=0, pass_offset=1).view(1)), "not that seat's turn"),
    ],
)
def test_a_mistake_in_the_program_is_no_forfeit(make, message):
    with pytest.raises(HeartsError, match=message) as caught:
        make()
    assert not isinstance(caught.value, Forfeit)
