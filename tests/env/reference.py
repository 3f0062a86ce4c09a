"""A slow, plain reading of the rules. It shares no code with the package, and reads only the fields of a `Rules`."""

from collections import Counter

CODES = [rank + suit for suit in "CDHS" for rank in "23456789TJQKA"]
QUEEN, ADD, SUBTRACT = CODES.index("QS"), 52, 53


def suit(card):
    return CODES[card][1]


class Reference:
    """One game. The caller deals each hand. `events` counts the rare things that happened."""

    def __init__(self, rules, episode, dealer, pass_index, totals):
        self.rules, self.episode, self.seats = rules, episode, range(rules.players)
        self.dealer, self.pass_index, self.totals = dealer, pass_index, list(totals)
        self.deck = [card for card in range(52) if card not in rules.removed] * rules.decks
        self.phase, self.hands_played, self.truncated = "deal", 0, False
        self.scores = [0] * rules.players
        self.adjustments, self.events = [0] * rules.players, Counter()

    def team(self, seat):
        teams = self.rules.teams
        return [other for other in self.seats if teams[other] == teams[seat]] if teams else [seat]

    def cost(self, card):
        return self.rules.card_points.get(CODES[card], 13 if card == QUEEN else 1 if suit(card) == "H" else 0)

    def deal(self, hands):
        assert all(len(hand) == len(self.deck) // self.rules.players for hand in hands)
        self.hands, self.leftovers = [list(hand) for hand in hands], list(self.deck)
        for hand in hands:
            for card in hand:
                self.leftovers.remove(card)
        self.offset = self.rules.pass_offsets[self.pass_index]
        self.passed, self.received, self.taken = ([[] for _ in self.seats] for _ in range(3))
        self.plays, self.trick, self.waiting, self.tricks = [], [], [], [0] * self.rules.players
        self.leader = self.first_taker = self.last_taker = self.shooter = None
        self.broken = False
        self.phase, self.turn = "pass", 0
        if not (self.offset and self.rules.pass_count):
            self.begin_play()

    def begin_play(self):
        if self.rules.opening_lead == "dealer_left":
            self.leader = (self.dealer + 1) % self.rules.players
        else:
            self.lowest = min(card for hand in self.hands for card in hand)
            self.leader = next(seat for seat in self.seats if self.lowest in self.hands[seat])
            self.events["lowest club left over"] += self.lowest != min(self.deck)
        self.phase, self.turn = "play", self.leader

    def legal(self):
        if self.phase == "moon":
            return [ADD, SUBTRACT]
        rules, cards = self.rules, sorted(set(self.hands[self.turn]))
        if self.phase == "pass":
            return [card for card in cards if card not in rules.unpassable] or cards
        if self.trick:
            cards = [card for card in cards if suit(card) == suit(self.trick[0][1])] or cards
        elif not self.plays and rules.opening_lead == "lowest_club":
            return [self.lowest]
        elif not self.plays and rules.opening_lead == "any_club":
            cards = [card for card in cards if suit(card) == "C"]
        if len(self.plays) < rules.players and not rules.points_on_first_trick:
            cards = [card for card in cards if self.cost(card) <= 0] or cards
        if not self.trick and rules.must_break_hearts and not self.broken:
            others = [card for card in cards if suit(card) != "H"]
            if others == [QUEEN] and len(cards) > 1 and rules.lead_hearts_instead_of_queen:
                self.events["spared the queen"] += 1
            elif others:
                cards = others
        return cards

    def step(self, action):
        if self.phase == "moon":
            self.events["subtracted" if action == SUBTRACT else "added"] += 1
            self.score(action == SUBTRACT)
            return
        self.hands[self.turn].remove(action)
        if self.phase == "pass":
            self.pick(action)
        else:
            self.play(action)

    def pick(self, card):
        self.passed[self.turn].append(card)
        self.events["forced pass"] += card in self.rules.unpassable
        if len(self.passed[self.turn]) == self.rules.pass_count:
            self.turn += 1
        if self.turn == self.rules.players:
            for seat in self.seats:
                receiver = (seat + self.offset) % self.rules.players
                self.received[receiver] = self.passed[seat]
                self.hands[receiver] += self.passed[seat]
            self.begin_play()

    def play(self, card):
        self.plays.append((self.turn, card))
        self.trick.append((self.turn, card))
        when = self.rules.queen_breaks_hearts
        queen_breaks = when == "always" or (when == "discarded" and suit(self.trick[0][1]) != "S")
        if suit(card) == "H" or (card == QUEEN and queen_breaks):
            self.broken = True
        self.turn = (self.turn + 1) % self.rules.players
        if len(self.trick) == self.rules.players:
            self.end_trick()

    def end_trick(self):
        cards, last = [card for _, card in self.trick], not any(self.hands)
        standing = [
            (card, seat) for seat, card in self.trick if suit(card) == suit(cards[0]) and cards.count(card) == 1
        ]
        self.waiting += cards
        if not standing:
            self.events["last trick cancelled" if last else "trick cancelled"] += 1
        if standing or last:
            self.leader = max(standing)[1] if standing else self.leader
            self.taken[self.leader] += self.waiting
            self.tricks[self.leader] += 1
            if self.first_taker is None:
                self.first_taker = self.leader
                self.waiting += self.leftovers
            if self.penalties(self.waiting):
                self.last_taker = self.leader
            self.waiting = []
        self.trick, self.turn = [], self.leader
        if last:
            self.end_hand()

    def pile(self, seat):
        team = self.team(seat)
        return [card for member in team for card in self.taken[member]] + self.leftovers * (self.first_taker in team)

    def penalties(self, cards):
        return sorted(card for card in cards if self.cost(card) > 0)

    def end_hand(self):
        every_penalty = self.penalties(self.deck)
        for seat in self.seats:
            if self.rules.moon != "off" and every_penalty and self.penalties(self.pile(seat)) == every_penalty:
                missed = [card for card in Counter(self.deck) - Counter(self.pile(seat)) if self.cost(card) < 0]
                if missed and self.rules.moon_needs_bonus:
                    self.events["no bonus, no moon"] += 1
                    continue
                self.shooter = self.last_taker
                self.events["moon" if len(self.team(seat)) == 1 else "team moon"] += 1
        if self.shooter is not None and self.rules.moon == "choose" and self.episode == "game":
            self.phase, self.turn = "moon", self.shooter
        else:
            self.score(self.rules.moon == "subtract")

    def score(self, subtract):
        rules, moon = self.rules, sum(map(self.cost, self.penalties(self.deck)))
        self.scores = [sum(map(self.cost, self.pile(seat))) for seat in self.seats]
        tricks = [sum(self.tricks[member] for member in self.team(seat)) for seat in self.seats]
        sun = rules.sun and self.shooter is not None and tricks[self.shooter] == sum(self.tricks)
        self.events["sun"] += sun
        worth = 2 * moon if sun else moon
        for seat in self.seats:
            if self.shooter in self.team(seat):
                self.scores[seat] -= moon + worth if subtract else moon
            elif self.shooter is not None:
                self.scores[seat] += 0 if subtract else worth
            elif tricks[seat] == 0 and rules.no_trick_bonus:
                self.scores[seat] += rules.no_trick_bonus
                self.events["no trick"] += 1
            landed = self.totals[seat] + self.scores[seat]
            self.adjustments[seat] = rules.exact_totals.get(landed, landed) - landed
            self.scores[seat] += self.adjustments[seat]
        self.events["exact total"] += any(self.adjustments)
        self.totals = [total + score for total, score in zip(self.totals, self.scores, strict=True)]
        self.hands_played += 1
        over = max(self.totals) >= rules.target_score
        if over and self.episode == "game" and self.totals.count(min(self.totals)) > len(self.team(0)):
            self.events[f"tie, {rules.ties}"] += 1
            over = rules.ties == "shared"
        if over or self.episode == "hand":
            self.phase, self.turn = "done", None
            return
        self.truncated = self.hands_played == rules.max_hands
        self.events["truncated"] += self.truncated
        self.phase = "deal"
        self.dealer = (self.dealer + 1) % rules.players
        self.pass_index = (self.pass_index + 1) % len(rules.pass_offsets)

    def points(self):
        """Face up in each seat's tricks."""
        return [sum(map(self.cost, cards)) for cards in self.taken]
