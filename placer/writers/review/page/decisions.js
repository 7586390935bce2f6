// The user's decisions, kept in the browser under this file's address.
//
// A decision is {kind}, and a move adds lat, lon, radius_km and place. Each is filed under a key
// of its photo (see rows.py), so when placer writes the page anew, it returns only where it holds.

const STORAGE_KEY = `placer-review-1:${location.pathname}`;
const MAX_UNDO_STEPS = 200;

let decisions = new Map();
let undoSteps = [];

/** Sets each photo's `decision`. A photo's own position is beyond all decisions. */
function attachDecisions() {
  for (const photo of photos) {
    const decision = decisions.get(photo.photo_key) ?? decisions.get(photo.estimate_key);
    photo.decision = photo.status === "known" ? undefined : decision;
  }
}

/** One of STATES. */
const stateOf = (photo) => photo.decision?.kind ?? photo.status;

/** Where the photo is now: {lat, lon, radius_km, place}, or null. */
function spotOf(photo) {
  if (stateOf(photo) === "moved") return photo.decision;
  return photo.lat === null || photo.lon === null ? null : photo;
}

/** Give `some` photos the decision; null clears it. `cursor` comes back when the step is undone. */
function record(some, decision, cursor) {
  const before = new Map();
  for (const photo of some) {
    for (const key of [photo.photo_key, photo.estimate_key]) {
      if (!before.has(key)) before.set(key, decisions.get(key));
      decisions.delete(key);
    }
    const key = decision?.kind === "moved" ? photo.photo_key : photo.estimate_key;
    if (decision) decisions.set(key, decision);
  }
  undoSteps = [...undoSteps.slice(1 - MAX_UNDO_STEPS), { before, cursor }];
  attachDecisions();
  saveDecisions();
}

function undoLastStep() {
  const { before, cursor } = undoSteps.pop();
  for (const [key, decision] of before) {
    if (decision) decisions.set(key, decision);
    else decisions.delete(key);
  }
  attachDecisions();
  saveDecisions();
  return cursor;
}

/** Stored as pairs of a decision and its keys, which keeps a large group's move small. */
function saveDecisions() {
  const keysOf = new Map();
  for (const [key, decision] of decisions) {
    const shared = decision.kind === "moved" ? decision : decision.kind;
    if (!keysOf.has(shared)) keysOf.set(shared, [decision, []]);
    keysOf.get(shared)[1].push(key);
  }
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...keysOf.values()]));
    warn("");
  } catch {
    warn("This browser cannot keep your decisions. Download them before you close the page.");
  }
}

function loadDecisions() {
  try {
    const saved = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "[]");
    decisions = new Map(saved.flatMap(([decision, keys]) => keys.map((key) => [key, decision])));
  } catch {
    warn("This browser has no saved decisions that it can read.");
  }
  attachDecisions();
}
