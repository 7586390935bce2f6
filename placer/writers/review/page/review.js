// The cursor, and what the user can do at it.

const VIEW_CONTROLS = ["grouping", "order", "show", "query"];
let cursor = 0;

const currentView = () => Object.fromEntries(VIEW_CONTROLS.map((id) => [id, $(id).value]));
const isOpen = (photo) => ["placed", "unknown"].includes(photo.state);

/** Where the cursor is, in a form that outlasts a new order. */
function cursorMark() {
  const { group, photo } = items[cursor] ?? {};
  return { key: (photo ?? group?.photos[0])?.key, onGroup: !photo };
}

function indexOfMark({ key, onGroup }) {
  const index = items.findIndex(({ photo }) => photo && photo.key === key);
  return index < 0 ? cursor : onGroup ? items[index].group.start : index;
}

/** Accepting a moved photo confirms the move. */
function acceptance(photo) {
  if (["accepted", "moved"].includes(photo.state)) return photo.decision;
  const { evidence } = photo;
  return estimateOf(photo) && { kind: "accepted", ...vouchedFor(photo), evidence };
}

/** A photo with no place can be rejected for the pin in its file. */
function rejection(photo) {
  const spot = spotOf(photo) ?? photo.pin;
  return spot && { kind: "rejected", ...spotFields(spot) };
}

const DECIDING = { accepted: acceptance, rejected: rejection, cleared: () => CLEARED };

function canTake(kind, photo) {
  if (isFixed(photo)) return false;
  return kind === "moved" || Boolean(kind === "cleared" ? photo.decision : DECIDING[kind](photo));
}

/** In bulk, nobody means to accept a mere guess, or to lose what they decided photo by photo. */
function canTakeInGroup(kind, photo) {
  if (kind === "cleared") return true;
  if (!isOpen(photo)) return photo.decision?.in_group;
  return kind === "moved" || photo.state === "placed" || (kind === "rejected" && photo.pin);
}

/** The photos that a decision of `kind` would change, at the cursor or in its whole group. */
function targets(kind, wholeGroup = false) {
  const { group, photo } = items[cursor] ?? {};
  if (!group) return [];
  if (photo && !wholeGroup) return canTake(kind, photo) ? [photo] : [];
  const able = group.photos.filter((one) => canTakeInGroup(kind, one) && canTake(kind, one));
  return kind !== "cleared" && able.some(isOpen) ? able.filter(isOpen) : able;
}

function act(kind, wholeGroup = false) {
  const some = targets(kind, wholeGroup);
  if (!some.length) return;
  if (wholeGroup) select(items[cursor].group.start);
  if (kind === "moved") startMove(some);
  else decide(some, DECIDING[kind], kind === "cleared");
}

/** Then the cursor goes on to what still needs a decision: a photo, or the next group. */
function decide(some, decisionFor, stay) {
  const { photo } = items[cursor];
  const pairs = some.map((one) => [one, { ...decisionFor(one), in_group: !photo }]);
  const [, decision] = pairs.find(([, { kind }]) => kind === "moved") ?? pairs[0];
  record(pairs, cursorMark());
  const what = some.length === 1 ? nameOf(some[0]) : countOf(some.length, "photo");
  const where = decision.kind === "moved" ? ` → ${placeName(decision)}` : "";
  toast(`${STATES[decision.kind] ?? "Cleared"}: ${what}${where}`);
  if (stay) return select(cursor, !decision.kind);
  const wanted = photo
    ? (item) => item.photo && isOpen(item.photo)
    : (item) => !item.photo && item.group.photos.some(isOpen);
  const next = items.findIndex((item, index) => index > cursor && wanted(item));
  select(next < 0 ? cursor : next);
}

function undo() {
  if (!undoSteps.length) return;
  select(indexOfMark(undoLastStep()));
  toast("Undone");
}

function select(index, follow = true) {
  stopMove();
  cursor = Math.max(0, Math.min(index, items.length - 1));
  const item = items[cursor];
  drawList();
  drawDetail(item);
  if (item && follow) showOnMap(item);
  drawCurrent(item?.photo);
  drawProgress();
}

function selectGroup(step) {
  const { group, photo } = items[cursor] ?? {};
  if (!group) return;
  const neighbour = items[step > 0 ? group.start + group.photos.length + 1 : group.start - 1];
  select(step < 0 && photo ? group.start : (neighbour?.group.start ?? cursor));
}

function selectNextToReview() {
  const waits = ({ photo }) => photo && photo.state === "placed";
  const ahead = items.findIndex((item, index) => index > cursor && waits(item));
  const next = ahead < 0 ? items.findIndex(waits) : ahead;
  if (next < 0) toast("No estimate in this list is left to review");
  else select(next);
}

function rearrange() {
  arrange(currentView());
  resetList();
  select(1);
}

/** For when photos have come or gone. */
function rearrangeInPlace() {
  const mark = cursorMark();
  arrange(currentView());
  resetList();
  select(indexOfMark(mark));
}

/** Shows what has changed behind the user's back, without disturbing a move or a drag. */
function showChanges(changed) {
  changed.forEach(settle);
  drawnRows.forEach(fillRow);
  drawProgress();
  redrawSoon();
  const item = items[cursor];
  const shown = new Set(item?.photo ? [item.photo] : item?.group.photos);
  if (!changed.some((photo) => shown.has(photo))) return;
  drawDetail(item);
  if (!document.querySelector(".leaflet-drag-target")) drawCurrent(item.photo);
}

function drawDue() {
  const due = photos.filter(willChange);
  const removed = due.filter(({ effect }) => effect === "remove").length;
  const written = `${NUMBER.format(due.length - removed)} will be written`;
  $("show-due").textContent = removed ? `${written}, ${NUMBER.format(removed)} removed` : written;
  $("show-due").hidden = !photos.some(({ path }) => path);
  $("show-due").ariaPressed = $("show").value === "due";
  const stale = photos.filter(isStale).length;
  $("show-stale").textContent = countOf(stale, "stale pin");
  $("show-stale").hidden = !stale && $("show").value !== "stale";
  $("show-stale").ariaPressed = $("show").value === "stale";
}

function drawProgress() {
  const counts = countStates(photos);
  const decided = counts.accepted + counts.moved + counts.rejected;
  const total = decided + counts.placed;
  for (const part of $("progress-bar").children)
    setWidth(part, counts[part.className] / total || 0);
  $("progress-text").replaceChildren(
    el("b", `${NUMBER.format(decided)} of ${NUMBER.format(total)} reviewed`),
    el(
      "span.wide",
      dotted(
        " ",
        counts.unknown && `${NUMBER.format(counts.unknown)} with no place`,
        counts.known && `${NUMBER.format(counts.known)} already positioned`,
      ),
    ),
  );
  drawDue();
  $("undo").disabled = !undoSteps.length;
}
