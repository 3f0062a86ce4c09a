// Where things lie on the felt, in pixels from its top left corner.

export const CARD_RATIO = 1.4;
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

// `handSize` is 0 where no hand is held at the near edge.
export function layOut(width, height, players, handSize) {
  const narrow = width < 640;
  const handWidth = clamp(46, Math.min(width / 5.6, height / 7.6), 112);
  const perRow = Math.floor((width - 16 - handWidth) / Math.max(30, handWidth * 0.4)) + 1;
  const rows = Math.ceil(handSize / perRow);
  const handHeight = rows && handWidth * CARD_RATIO * (0.45 + 0.55 * rows) + 28;
  const promptHeight = rows && 52;
  const tableHeight = height - handHeight - promptHeight;

  const compact = narrow || tableHeight < 400 || (players > 6 && width < 900);
  const plate = compact ? { width: 74, height: 46 } : { width: 150, height: 54 };
  const fanHeight = compact ? 12 : 24;
  const centre = { x: width / 2, y: (tableHeight + fanHeight) / 2 };
  const seatY = (tableHeight - fanHeight - plate.height) / 2 - 8;
  const seatX = Math.min((width - plate.width) / 2 - (narrow ? 4 : 24), seatY * (players > 5 ? 2.5 : 2));

  const roomX = seatX - plate.width / 2 - 6;
  const roomY = seatY - plate.height / 2 - 8;
  const crowding = Math.sqrt((roomX * roomY) / Math.max(players, 6)) * (players > 6 ? 0.92 : 1.2);
  const trickWidth = clamp(30, Math.min(crowding, roomY / 1.5, roomX / 1.6), 104);
  const spread = players > 6 ? players * 0.42 : players > 4 ? 1.9 : 1.14;
  const trickX = Math.min(roomX - trickWidth * 0.62, trickWidth * spread, roomX * 0.8);
  const trickY = Math.min(roomY - trickWidth * 0.72, trickWidth * (players > 4 ? spread : 0.8));

  return {
    compact, plate, centre, handWidth, trickWidth, tableHeight, seatX, seatY,
    seats: ring(players, centre, seatX, seatY),
    trick: ring(players, centre, trickX, trickY),
    hand: (place, count) => handPlace(place, count, { width, height, handWidth, rows, perRow }),
  };
}

function handPlace(place, count, { width, height, handWidth, rows, perRow }) {
  const used = Math.min(rows, Math.ceil(count / perRow));
  const full = Math.ceil(count / used);
  const row = Math.floor(place / full);
  const inRow = Math.min(full, count - row * full);
  const step = Math.min(handWidth * 0.68, (width - 16 - handWidth) / Math.max(full - 1, 1));
  const offset = (place % full) - (inRow - 1) / 2;
  const bend = used === 1 && width >= 640 ? offset / Math.max(inRow / 2, 6) : 0;
  const cardHeight = handWidth * CARD_RATIO;
  return {
    x: width / 2 + offset * step,
    y: height - 10 - cardHeight * (0.5 + 0.55 * (used - 1 - row)) - (width >= 640 ? 10 : 0) + 12 * bend * bend,
    angle: bend * 5,
  };
}
