// The felt: seats, the trick and the near hand. Each card is one lasting element, so CSS carries it from place to place.

import { drawCard, isCancelled } from "./cards.js";
import { layOut } from "./layout.js";
import { make, pointsClass, signed, teamOf, withSign } from "./page.js";

export class Felt {
  // With `onCard`, seat 0's hand is held at the near edge and can be played.
  constructor(element, onCard = null) {
    Object.assign(this, { element, onCard, cards: new Map() });
    this.oval = make("div", "oval");
    this.seats = make("div", "seats");
    this.layer = make("div", "cards");
    element.prepend(this.oval, this.seats, this.layer);
    new ResizeObserver(() => this.frame && this.show(this.game, this.frame, this.options)).observe(element);
    if (onCard) this.#listen();
  }

  #listen() {
    let press = {};
    addEventListener("mousedown", ({ target, detail, button, x, y }) => {
      // A double click on a button must not go on to a card that is dealt beneath it.
      const stray = detail > 1 && press.target?.closest("button:not(.card)");
      press = { target, x, y, stray, card: button === 0 && !stray && target.closest(".held") };
    });
    // A card that glides from under a still pointer gets no click from the browser.
    addEventListener("mouseup", ({ target, x, y }) => {
      const { card } = press;
      if (card && card !== target && card.matches(".held") && Math.hypot(x - press.x, y - press.y) < 8) this.onCard(card);
    });
    this.layer.addEventListener("click", ({ target, detail }) => {
      if (target.matches(".held") && !(detail > 1 && press.stray)) this.onCard(target);
    });
  }

  // `gathering` keeps a trick that has just been completed on the table.
  show(game, frame, options = {}) {
    Object.assign(this, { game, frame, options });
    const { clientWidth, clientHeight } = this.element;
    if (!clientWidth) return; // It is hidden, and will be resized when it is shown.
    const letters = Math.max(...game.names.map(({ length }) => length));
    const sizes = [clientWidth, clientHeight, game.names.length, this.onCard ? game.hand_size : 0, letters];
    if (String(sizes) !== this.sizes) Object.assign(this, { sizes: String(sizes), layout: layOut(...sizes) });
    const { layout } = this;
    this.element.classList.toggle("compact", layout.compact);
    this.element.classList.toggle("stacked", layout.stacked);
    this.element.style.setProperty("--hand-top", `${layout.handTop}px`);
    this.element.style.setProperty("--hand-left", `${layout.handLeft}px`);
    place(this.oval, layout.centre, layout.seatX * 2, layout.seatY * 2);
    this.seats.replaceChildren(...game.names.map((_, seat) => this.#plate(layout, seat)));
    const tooLong = [...this.seats.querySelectorAll(".name")].filter((name) => name.scrollWidth > name.clientWidth);
    for (const name of tooLong) name.classList.add("long");

    const wanted = new Map([...this.#trick(layout), ...this.#hand(layout)]);
    for (const [key, card] of this.cards) {
      if (wanted.has(key)) continue;
      this.cards.delete(key);
      leave(card, card.classList.contains("held") ? layout.seats[frame.pass_offset] : card.exit);
    }
    // From the last, so that a new card can go before its neighbour, where Tab will look for it.
    [...wanted].reduceRight((next, [key, spot]) => this.#lay(key, spot, next), null);
  }

  // In the order in which they lie.
  get held() {
    return [...this.cards.values()].filter((card) => card.classList.contains("held"))
      .sort((one, other) => one.style.zIndex - other.style.zIndex);
  }

  #plate(layout, seat) {
    const { game, frame, options } = this;
    const { hand, points, total } = frame.seats[seat];
    const taker = options.gathering && frame.last_trick.taker === seat;
    const backs = seat === 0 || !this.onCard ? [] : hand.map(() => make("i"));
    const team = teamOf(game, seat);
    const partner = this.onCard && seat > 0 && team?.seats.includes(0);
    const plate = make("div", team ? `seat team-${team.letter}` : "seat",
      make("div", "fan", ...backs),
      make("div", "name", game.names[seat]),
      make("div", "tally", make("b", pointsClass(points), withSign(points)),
        make("span", "", make("small", "", "total "), signed(total))),
      team && make("div", "team", partner ? "partner" : team.letter),
      frame.dealer === seat && Object.assign(make("div", "dealer", "D"), { title: "Dealer" }));
    plate.title = `${game.names[seat]}${team ? `. ${team.name}` : ""}: ${points} in this hand, ${total} in the game`;
    plate.classList.toggle("turn", !options.gathering && frame.turn === seat);
    plate.classList.toggle("taker", Boolean(taker));
    return place(plate, layout.seats[seat], layout.plate.width, layout.plate.height);
  }

  *#trick(layout) {
    const { frame, options } = this;
    const plays = options.gathering ? frame.last_trick.plays : frame.trick;
    const taker = options.gathering ? frame.last_trick.taker : null;
    for (const [order, [seat, code]] of plays.entries()) {
      const copy = frame.seats[seat].hand.filter((card) => card === code).length;
      yield [`${seat} ${code} ${copy}`, {
        code, ...layout.trick[seat], width: layout.trickWidth, angle: ((code.charCodeAt(0) * 7 + seat * 5) % 9) - 4,
        order: 100 + order, from: layout.seats[seat], exit: taker === null ? layout.centre : layout.seats[taker],
        marks: { played: true, led: order === 0, cancelled: isCancelled(code, plays), taking: seat === taker },
      }];
    }
  }

  *#hand(layout) {
    if (!this.onCard) return;
    const { frame, options } = this;
    const { hand, received } = frame.seats[0];
    const giver = layout.seats.at(-frame.pass_offset);
    const fresh = frame.plays_made < layout.seats.length ? received : [];
    // Alternating colours keep neighbouring suits apart.
    const sorted = [..."CDSH"].flatMap((suit) => hand.filter((code) => code[1] === suit));
    for (const [order, code] of sorted.entries()) {
      const copy = order - sorted.indexOf(code);
      const key = `0 ${code} ${copy}`;
      const among = (codes) => codes.filter((other) => other === code).length > copy;
      const legal = options.active && (frame.phase === "pass" ? !frame.unpassable.includes(code) : frame.legal.includes(code));
      yield [key, {
        code, ...layout.hand(order, sorted.length), width: layout.handWidth, order,
        from: among(fresh) ? giver : layout.centre, badge: copy === 0 && options.badges?.[code],
        marks: {
          held: true, legal, barred: options.active && !legal, received: among(fresh),
          picked: options.picked?.has(key), hinted: among(options.hinted ?? []),
        },
      }];
    }
  }

  #lay(key, spot, next) {
    let card = this.cards.get(key);
    if (!card) {
      card = make("button", "card");
      card.dataset.key = key;
      this.cards.set(key, card);
      this.layer.insertBefore(card, next);
      move(card, { ...spot.from, width: spot.width * 0.5, angle: 0 }, 0);
      card.getBoundingClientRect(); // The browser must see the start before it can glide from there.
    }
    const tiny = spot.width < 58;
    if (!card.firstChild || tiny !== card.classList.contains("tiny")) drawCard(card, spot.code, tiny);
    const marks = Object.keys(spot.marks).filter((mark) => spot.marks[mark]);
    card.className = ["card", `suit-${spot.code[1]}`, tiny ? "tiny" : "", ...marks].join(" ");
    card.dataset.badge = spot.badge || "";
    card.tabIndex = spot.marks.held ? 0 : -1;
    card.ariaDisabled = String(!spot.marks.legal);
    card.ariaPressed = spot.marks.held && this.frame.phase === "pass" ? String(Boolean(spot.marks.picked)) : null;
    card.style.zIndex = spot.order;
    card.exit = spot.exit;
    move(card, spot, 1);
    return card;
  }
}

function place(element, { x, y }, width, height) {
  Object.assign(element.style, {
    left: `${x - width / 2}px`, top: `${y - height / 2}px`, width: `${width}px`, height: `${height}px`,
  });
  return element;
}

function move(card, { x, y, width, angle }, opacity) {
  Object.assign(card.style, {
    width: `${width}px`, opacity, transform: `translate(calc(${x}px - 50%), calc(${y}px - 50%)) rotate(${angle}deg)`,
  });
}

function leave(card, towards) {
  card.classList.remove("held", "legal", "picked", "played");
  card.classList.add("leaving");
  card.inert = true;
  move(card, { ...towards, width: card.offsetWidth * 0.5, angle: 0 }, 0);
  setTimeout(() => card.remove(), 700);
}
