// Playing cards, drawn in SVG on a 100 by 140 grid. A card is its code, such as "QS" or "TH".

const RANKS = "23456789TJQKA";
const RANK_WORDS = { T: "10", J: "jack", Q: "queen", K: "king", A: "ace" };
const SUITS = {
  C: {
    word: "clubs", symbol: "♣",
    path: "M0-50a23 23 0 0 1 17 38a23 23 0 1 1-13 32q2 20 14 30h-36q12-10 14-30a23 23 0 1 1-13-32a23 23 0 0 1 17-38z",
  },
  D: { word: "diamonds", symbol: "♦", path: "M0-52Q17-23 40 0Q17 23 0 52Q-17 23-40 0Q-17-23 0-52z" },
  H: {
    word: "hearts", symbol: "♥",
    path: "M0 48C-12 26-47 6-47-21C-47-52-8-55 0-24C8-55 47-52 47-21C47 6 12 26 0 48z",
  },
  S: {
    word: "spades", symbol: "♠",
    path: "M0-52C12-30 45-14 45 11C45 36 14 40 4 20Q6 40 18 50H-18Q-6 40-4 20C-14 40-45 36-45 11C-45-14-12-30 0-52z",
  },
};

const pairs = (...rows) => rows.flatMap((y) => [[36, y], [64, y]]);
const middles = (...rows) => rows.map((y) => [50, y]);
const PIPS = {
  2: middles(30, 110),
  3: middles(30, 70, 110),
  4: pairs(30, 110),
  5: [...pairs(30, 110), ...middles(70)],
  6: pairs(30, 70, 110),
  7: [...pairs(30, 70, 110), ...middles(50)],
  8: [...pairs(30, 70, 110), ...middles(50, 90)],
  9: [...pairs(26, 55, 85, 114), ...middles(70)],
  T: [...pairs(26, 55, 85, 114), ...middles(41, 99)],
};

const HEADS = {
  K: {
    behind: '<path class="grey" d="M40 33q-5 13-2 19h24q3-6-2-19z"/>',
    front: `<path class="grey" d="M42 43q8 5 16 0q0 11-8 16q-8-5-8-16z"/><path class="line" d="M47 48q3-2 6 0"/>
      <path class="gold" d="M40 34l-3-14 7 6 6-9 6 9 7-6-3 14z"/><circle class="robe" cx="50" cy="29" r="2"/>`,
  },
  Q: {
    behind: '<path class="hair" d="M41 31q-7 13-6 25h30q1-12-6-25z"/>',
    front: `<path class="lips" d="M47.5 46q2.5-1.5 5 0q-2.5 2.5-5 0z"/>
      <path class="gold" d="M41 34l-2-10 6 4 5-8 5 8 6-4-2 10q-9-3-18 0z"/>
      <circle class="gold" cx="50" cy="19" r="1.8"/><circle class="gold" cx="38.5" cy="23" r="1.5"/>
      <circle class="gold" cx="61.5" cy="23" r="1.5"/>`,
  },
  J: {
    behind: '<path class="gold" d="M41 33q-5 9-3 16h24q2-7-3-16z"/>',
    front: `<path class="line" d="M47 46q3 2 6 0"/><path class="paper" d="M55 27q3-11 14-10q-2 9-11 13z"/>
      <path class="robe" d="M38 33q-2-10 12-10t12 10z"/><path class="gold" d="M39 31h22v4h-22z"/>`,
  },
};

const pip = (suit, x, y, size, upsideDown = false) =>
  `<path class="ink" d="${SUITS[suit].path}"
    transform="translate(${x} ${y}) scale(${size / 100}) rotate(${upsideDown ? 180 : 0})"/>`;
const bothWaysUp = (half) => `${half}<g transform="rotate(180 50 70)">${half}</g>`;
const rankText = (rank) => (rank === "T" ? "10" : rank);

function court(rank) {
  const figure = `${HEADS[rank].behind}
    <path class="robe" d="M26 70q1-15 17-18h14q16 3 17 18z"/><path class="trim" d="M42 52l3 18h10l3-18z"/>
    <path class="gold" d="M38 53.5l5 16.5h3l-4-18zM62 53.5l-5 16.5h-3l4-18z"/>
    <ellipse class="skin" cx="50" cy="40" rx="8.5" ry="10.5"/>
    <path class="line eyes" d="M46.5 39.5v.3M53.5 39.5v.3"/>${HEADS[rank].front}`;
  return `<rect class="frame" x="25" y="13" width="50" height="114" rx="3"/>${bothWaysUp(figure)}
    <rect class="gold" x="25" y="68" width="50" height="4"/>`;
}

function corner(rank, suit, x, size, pipSize) {
  const narrow = rank === "T" ? `textLength="${size * 0.86}" lengthAdjust="spacingAndGlyphs"` : "";
  return `<text class="ink" x="${x}" y="${size}" font-size="${size}" ${narrow}>${rankText(rank)}</text>
    ${pip(suit, x, size * 1.15 + pipSize / 2, pipSize)}`;
}

function fullFace(rank, suit) {
  const pips = PIPS[rank]?.map(([x, y]) => pip(suit, x, y, "9T".includes(rank) ? 19 : 21, y > 70)).join("");
  return bothWaysUp(corner(rank, suit, 13, 24, 13.5)) + (pips ?? (rank === "A" ? pip(suit, 50, 70, 50) : court(rank)));
}

// Small cards get a jumbo index instead of pips that nobody could count.
const plainFace = (rank, suit) => corner(rank, suit, 25, 44, 32) + pip(suit, 66, 106, 48);

export function drawCard(element, code, small = false) {
  const [rank, suit] = code;
  if (!RANKS.includes(rank) || !SUITS[suit]) throw new Error(`${code} is not a card`);
  element.classList.add("card", `suit-${suit}`);
  element.dataset.card = code;
  element.setAttribute("aria-label", `${RANK_WORDS[rank] ?? rank} of ${SUITS[suit].word}`);
  if (element.tagName !== "BUTTON") element.setAttribute("role", "img");
  element.innerHTML = `<svg viewBox="0 0 100 140" aria-hidden="true">${(small ? plainFace : fullFace)(rank, suit)}</svg>`;
  return element;
}

export const smallCard = (code) => drawCard(document.createElement("span"), code, true);

// A card as a word in a line of text.
export function chip(code, tag = "span") {
  const element = Object.assign(document.createElement(tag), { textContent: actionName(code) });
  element.className = `chip suit-${code[1]}`;
  return element;
}

export const isCancelled = (code, plays) => plays.filter(([, other]) => other === code).length > 1;

export const actionNames = (codes) => codes.map(actionName).join(" ");

export const actionName = (code) => (SUITS[code[1]] ? rankText(code[0]) + SUITS[code[1]].symbol : code);
