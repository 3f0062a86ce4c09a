"""Classes that the pickles name, as a user's own would be."""

from torch import nn


class Net(nn.Module):
    def __init__(self, observation_size):
        super().__init__()
        self.layer = nn.Linear(observation_size, 55)

    def forward(self, observations):
        out = self.layer(observations)
        return out[:, :54], out[:, 54]


class Counter:
    """Its move depends on how many it has made in the episode."""

    def reset(self):
        self.moves = 0

    def act(self, view):
        self.moves += 1
        return view.legal_actions[self.moves % len(view.legal_actions)]


class Lowest:
    def act(self, view):
        return view.legal_actions[0]
