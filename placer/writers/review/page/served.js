// The page of `placer review`: it saves each decision, and follows the library as that changes.

const POLL_MS = { busy: 400, idle: 3000 };
const SERVER_GONE = "placer review has stopped. Start it again, and use the page that it opens";
// An accepted or moved photo is not placed again, so the page keeps what it knows of its estimate.
const ESTIMATE_FIELDS = [
  ...["status", "lat", "lon", "place", "radius_km", ...CHANCES, "evidence", "alternatives"],
  ...["write", "held", "refusal", "is_chosen", "word", "accepted_km", "is_stale"],
];

let library = { version: 0 }; // As of the last answer to `changes`.
let confirmed = new Map(); // The decisions that are on the disk.
const unsaved = new Map();
let lastSync = Promise.resolve();
let pollTimer;
let lostDecisions = ""; // A warning that stays until a save succeeds.

/** A request with a `body` is a POST. */
async function ask(path, body) {
  const headers = { "Content-Type": "application/json" };
  const post = body && { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(path, { priority: "high", ...post }).catch(() => {
    throw new Error(SERVER_GONE);
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  throw new Error(answer?.detail ?? "placer review failed: see the terminal");
}

function takeRow(row) {
  const photo = photosByKey.get(row.key);
  const keepsEstimate = row.is_chosen && photo && photo.status !== "known";
  if (keepsEstimate) for (const field of ESTIMATE_FIELDS) delete row[field];
  return Object.assign(photo ?? row, row, { searchText: undefined });
}

/** Gives the photos that have changed. */
function takeChanges({ photos: rows, decisions: pairs, ...state }) {
  library = state;
  if (state.is_whole) {
    confirmed = new Map(pairs);
    decisions = new Map([...pairs, ...unsaved]);
    setPhotos(rows.map(takeRow));
    return photos;
  }
  for (const [key, decision] of pairs) confirmed.set(key, decision);
  return [...rows.map(takeRow), ...fallBack(pairs)];
}

/** Gives these keys what is on the disk, unless the user has decided again. Gives their photos. */
function fallBack(pairs) {
  const keys = pairs.map(([key]) => key).filter((key) => !unsaved.has(key));
  for (const key of keys) decisions.set(key, confirmed.get(key));
  return keys.map((key) => photosByKey.get(key)).filter(Boolean);
}

/** A decision that cannot be saved is taken off the page. */
async function sendDecisions() {
  const pairs = [...unsaved];
  try {
    await ask("decisions", Object.fromEntries(pairs));
    for (const [key, decision] of pairs) confirmed.set(key, decision);
    lostDecisions = "";
  } catch (error) {
    lostDecisions = `Your last decision was not saved: ${error.message}.`;
  }
  for (const [key, decision] of pairs) if (unsaved.get(key) === decision) unsaved.delete(key);
  if (lostDecisions) showChanges(fallBack(pairs));
}

async function exchange() {
  if (unsaved.size) await sendDecisions();
  try {
    const changed = takeChanges(await ask(`changes?since=${library.version}`));
    if (library.is_whole) rearrangeInPlace();
    else if (changed.length) showChanges(changed);
  } catch (error) {
    library = { version: library.version, problem: error.message };
  }
  warn(lostDecisions || library.problem);
  drawSaving();
  showWritingProgress(library.progress);
  pollSoon();
}

/** One exchange at a time, so that no older answer overtakes a newer one. */
const sync = () => (lastSync = lastSync.then(exchange, exchange));

function pollSoon() {
  clearTimeout(pollTimer);
  pollTimer = setTimeout(sync, library.is_placing || isWorking ? POLL_MS.busy : POLL_MS.idle);
}

function drawSaving() {
  const saved = library.is_placing ? "Saved. Placing…" : "Saved";
  $("saving").textContent = unsaved.size ? "Saving…" : lostDecisions ? "Not saved" : saved;
}

const source = {
  load: async () => takeChanges(await ask("changes")),
  loadMap: () => ask("map"),
  save(pairs) {
    for (const [key, decision] of pairs) unsaved.set(key, decision);
    drawSaving();
    sync();
  },
  carried: sync,
  pictures: ({ key }, large) => [`pictures/${key}`, large && `pictures/${key}?large=true`],
  findPlaces: (words) => ask("places", { words }),
  notFound: "No such place. Try a larger one nearby.",
  statements: statementButtons,
  connect() {
    $("write").onclick = KEYS.d = openWriting;
    addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
    drawSaving();
    pollSoon();
  },
};
