"""A language model as an agent."""

import copy
import reprlib
from collections.abc import Callable, Sequence
from typing import Any, Self

from hearts_agents.players.player import Forfeit
from hearts_env import HeartsError, IllegalActionError, View
from hearts_env.errors import listed, whole_number

INSTRUCTIONS = 'Choose exactly one of the legal moves. End your reply with a line of the form "Answer: <move>".'
_QUOTED = 200  # Characters from the end of a refused reply.


class TextAgent:
    """Shows a model `view.to_text()`, and plays the move that its reply decides on. A forced move is not asked about.

    A subclass with `reset()` is copied for each seat. The copies share `complete`, and are still asked in one call.

    Args:
        complete: takes a list of prompts, one for each table that waits, and returns a reply to each.
        tries: how often to ask for one move. Each further prompt says why the last reply was refused. After the last
            try the agent forfeits.
        name: for results; by default the class's.
    """

    def __init__(self, complete: Callable[[list[str]], Sequence[str]], tries: int = 3, name: str | None = None) -> None:
        if not callable(complete):
            raise HeartsError(f"complete must be a function from prompts to replies, not {reprlib.repr(complete)}")
        self.complete, self.tries = complete, whole_number("tries", tries, 1, 100)
        self.name = name or getattr(self, "name", type(self).__name__)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        memo[id(self.complete)] = self.complete  # It holds the model.
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def prompt(self, view: View) -> str:
        """Override this to add advice, examples or a memory."""
        return f"{view.to_text()}\n\n{INSTRUCTIONS}"

    def on_reply(self, view: View, reply: str) -> None:
        """Called with each reply that is played. Override it to keep a memory or a log."""

    def act(self, view: View) -> int:
        """It raises `Forfeit` if no try gives a legal move."""
        (answer,) = self.act_batch([view])
        if isinstance(answer, Forfeit):
            raise answer
        return answer

    def act_batch(self, views: Sequence[View]) -> list[int | Forfeit]:
        """For each view, an action or a `Forfeit`."""
        return self.act_together([self] * len(views), views)

    def act_together(self, instances: Sequence[Self], views: Sequence[View]) -> list[int | Forfeit]:
        if not all(view.legal_actions for view in views):
            raise HeartsError(f"{self.name} was shown a view in which it is not that seat's turn")
        answers: list[int | Forfeit] = [view.legal_actions[0] for view in views]
        prompts = {at: instances[at].prompt(view) for at, view in enumerate(views) if len(view.legal_actions) > 1}
        waiting = dict(prompts)
        for _ in range(self.tries):
            for at, reply in zip(list(waiting), self._replies(list(waiting.values())), strict=True):
                try:
                    answers[at] = views[at].parse_action(reply)
                except IllegalActionError as error:
                    # As a literal, a reply cannot move a terminal's cursor or pass for a line of ours.
                    refusal = f"{'...' * (len(reply) > _QUOTED)}{reply[-_QUOTED:]!r} was refused: {error}"
                    waiting[at] += f"\n\nYour reply {refusal}. Try again."
                    answers[at] = Forfeit(f"it used up tries={self.tries}, and its last reply {refusal}")
                else:
                    del waiting[at]
                    instances[at].on_reply(views[at], reply)
        return answers

    def _replies(self, prompts: list[str]) -> list[str]:
        replies = listed("what complete returns", self.complete(list(prompts))) if prompts else []
        if len(replies) != len(prompts) or not all(isinstance(reply, str) for reply in replies):
            gave = f"for {len(prompts)} it gave {reprlib.repr(replies)}"
            raise HeartsError(f"complete must return one string for each prompt, and {gave}")
        return replies
