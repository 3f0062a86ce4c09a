// Where things lie on the felt, in pixels from its top left corner.

export const CARD_RATIO = 1.4;
const PROMPT_HEIGHT = 52;
const ROW_STEP = 0.72; // Of a card's height: enough to show its index and a hint, even with the next row raised.
const SHORT_SCREEN = matchMedia("(max-height: 500px) and (orientation: landscape)"); // As in the style sheets.
const clamp = (low, value, high) => Math.max(low, Math.min(value, high));

// Points evenly spaced along an ellipse, clockwise from the bottom.
function ring(count, centre, radiusX, radiusY) {
  const steps = 720;
  const points = Array.from({ length: steps + 1 }, (_, step) => {
    const angle = (2 * Math.PI * step) / steps;
    return { x: centre.x - radiusX * Math.sin(angle), y: centre.y + radiusY * Math.cos(angle) };
  });
  const lengths = [0];
  for (let step = 1; step <= steps; step++) {
    lengths.push(lengths[step - 1] + Math.hypot(points[step].x - points[step - 1].x, points[step].y - points[step - 1].y));
  }
  return Array.from({ length: count }, (_, place) =>
    points[lengths.findIndex((length) => length >= (lengths[steps] * place) / count - 1e-6)]);
}

const near = (one, other, x, y) => Math.abs(one.x - other.x) < x && Math.abs(one.y - other.y) < y;
const crowded = (points, x, y) => points.some((one, place) => near(one, points.at(place - 1), x, y));

// `handSize` is 0 where no hand is held. `letters` is the length of the longest name.
export function layOut(width, height, players, handSize, letters) {
  const beside = handSize > 0 && SHORT_SCREEN.matches;
  const handRoom = beside ? clamp(270, width * 0.4, 360) : width;
  const handWidth = beside ? 58 : clamp(58, Math.min(width / 5.6, height / 7.6), 112);
  const perRow = Math.floor((handRoom - 16 - handWidth) / Math.max(24, handWidth * 0.42)) + 1;
  const rows = Math.ceil(handSize / perRow);
  const handTop = rows ? height - handWidth * CARD_RATIO * (1 + ROW_STEP * (rows - 1)) - 28 - PROMPT_HEIGHT : height;
  const [tableWidth, tableHeight] = beside ? [width - handRoom, height] : [width, handTop];

  const seated = (compact) => seating(tableWidth, tableHeight, players, handSize > 0, letters, compact);
  const roomy = tableWidth >= 460 && tableHeight >= 360 && seated(false);
  const table = roomy && !crowded(roomy.seats, roomy.plate.width + 8, roomy.plate.height + roomy.fan + 6)
    ? roomy : seated(true);
  return {
    ...table, ...trickPlaces(table), handWidth, handTop, handLeft: width - handRoom, stacked: rows > 1,
    hand: (place, count) => handPlace(place, count, { right: width, width: handRoom, height, handWidth, perRow }),
  };
}

function seating(width, height, players, held, letters, compact) {
  const plate = compact ? { width: players > 6 ? 74 : 84, height: 42 } : { width: width < 900 ? 124 : 150, height: 54 };
  const lines = Math.ceil(letters / (compact ? (plate.width - 6) / 6 : (plate.width - 22) / 8));
  plate.height += clamp(0, lines - 2, 4) * (compact ? 11 : 14); // It has room for two lines of a long name.
  const fan = held ? (compact ? 12 : 24) : 0;
  const centre = { x: width / 2, y: (height + fan) / 2 };
  const seatY = Math.max((height - fan - plate.height) / 2 - 8, 1);
  const seatX = Math.min((width - plate.width) / 2 - (compact ? 6 : 16), seatY * (players > 5 ? 2.5 : 2));
  return { compact, plate, fan, centre, seatX, seatY, seats: ring(players, centre, seatX, seatY) };
}

// Cards that touch neither each other nor a seat: nearly as large as can be, and in the middle of the room that leaves.
function trickPlaces({ plate, fan, centre, seats }) {
  const shares = Array.from({ length: 28 }, (_, step) => 0.1 + step * 0.025);
  const towards = ({ x, y }) =>
    seats.map((seat) => ({ x: centre.x + (seat.x - centre.x) * x, y: centre.y + (seat.y - centre.y) * y }));
  const spreads = shares.flatMap((x) => shares.map((y) => ({ x, y, cards: towards({ x, y }) })));
  const plates = seats.map(({ x, y }, seat) => ({ x, y: y - (seat && fan) / 2, height: plate.height + (seat && fan) }));
  const fitting = (width) => {
    const [x, y] = [width * 1.1, width * (CARD_RATIO + 0.08)]; // They lie a little askew.
    const clear = (card) => !plates.some((seat) => near(card, seat, (x + plate.width) / 2 + 3, (y + seat.height) / 2 + 3));
    const apart = (cards) => cards.every((card, place) => !cards.slice(0, place).some((other) => near(card, other, x, y)));
    return spreads.filter(({ cards }) => !crowded(cards, x, y) && cards.every(clear) && apart(cards));
  };
  let largest = 112;
  while (largest > 22 && !fitting(largest).length) largest -= 2;
  const trickWidth = largest * (largest > 50 ? 0.88 : 0.96);
  const fits = fitting(trickWidth);
  const mean = (axis) => fits.reduce((sum, spread) => sum + spread[axis], 0) / fits.length;
  const [x, y] = [mean("x"), mean("y")];
  const [best] = fits.sort((one, other) => Math.hypot(one.x - x, one.y - y) - Math.hypot(other.x - x, other.y - y));
  return { trick: best?.cards ?? towards({ x: 0.45, y: 0.45 }), trickWidth };
}

function handPlace(place, count, { right, width, height, handWidth, perRow }) {
  const rows = Math.ceil(count / perRow);
  const full = Math.ceil(count / rows);
  const row = Math.floor(place / full);
  const inRow = Math.min(full, count - row * full);
  const step = Math.min(handWidth * 0.68, (width - 16 - handWidth) / Math.max(full - 1, 1));
  const offset = (place % full) - (inRow - 1) / 2;
  const bend = rows === 1 && width >= 640 ? offset / Math.max(inRow / 2, 6) : 0;
  const cardHeight = handWidth * CARD_RATIO;
  return {
    x: right - width / 2 + offset * step,
    y: height - (width >= 640 ? 20 : 8) - cardHeight * (0.5 + ROW_STEP * (rows - 1 - row)) + 12 * bend * bend,
    angle: bend * 5,
  };
}
