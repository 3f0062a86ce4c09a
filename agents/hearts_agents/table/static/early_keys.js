// Runs before the modules arrive, and keeps the keys pressed meanwhile for `onKeys`.
window.earlyKeys = [];
addEventListener("keydown", (event) => window.earlyKeys?.push(event));
