"""A recurrent policy: an LSTM over a seat's own decisions. In whole games its memory lasts from hand to hand.

python train.py --network examples/lstm.py:LSTM --keep-fraction 1 --out runs/lstm
python evaluate.py runs/lstm --network examples/lstm.py:LSTM
"""

import torch
from torch import Tensor, nn


class LSTM(nn.Module):
    def __init__(self, observation_size: int, width: int = 128) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(observation_size, width), nn.ReLU())
        self.cell = nn.LSTMCell(width, width)
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 55))

    def initial_memory(self, rows: int) -> Tensor:
        return torch.zeros(rows, 2, self.cell.hidden_size)  # The hidden state and the cell state.

    def forward(self, observations: Tensor, masks: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        seen = self.embed(observations)
        hidden, cell = self.cell(seen, memory.unbind(1))
        out = self.head(torch.cat([seen, hidden], 1))
        return out[:, :54], out[:, 54], torch.stack([hidden, cell], 1)
