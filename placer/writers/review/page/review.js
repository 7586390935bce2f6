// The cursor, and what the user can do at it.

const VIEW_CONTROLS = ["grouping", "order", "show", "query"];
let cursor = 0;

const currentView = () => Object.fromEntries(VIEW_CONTROLS.map((id) => [id, $(id).value]));
const isOpen = (photo) => ["placed", "unknown"].includes(stateOf(photo));

/** The photos that a decision of `kind` would change, at the cursor or in its whole group. */
function targets(kind, wholeGroup = false) {
  const { group, photo } = items[cursor] ?? {};
  if (!group) return [];
  const alone = photo && !wholeGroup;
  const able = (alone ? [photo] : group.photos).filter((one) => {
    if (one.status === "known") return false;
    if (kind === "cleared") return !isOpen(one);
    if (kind === "moved") return true;
    // In bulk, nobody means to accept a mere guess, or to lose a position set by hand.
    return alone ? one.lat !== null : one.status === "placed" && stateOf(one) !== "moved";
  });
  return able.some(isOpen) ? able.filter(isOpen) : able;
}

function act(kind, wholeGroup = false) {
  const some = targets(kind, wholeGroup);
  if (!some.length) return;
  if (wholeGroup) select(items[cursor].group.start);
  if (kind === "moved") startMove(some);
  else decide(some, kind === "cleared" ? null : { kind }, kind === "cleared");
}

/** Then the cursor goes on to what still needs a decision: a photo, or the next group. */
function decide(some, decision, stay) {
  const { photo } = items[cursor];
  record(some, decision, { row: some[0].row, onGroup: !photo });
  const what = some.length === 1 ? nameOf(some[0]) : countOf(some.length, "photo");
  const where = decision?.kind === "moved" ? ` → ${placeName(decision)}` : "";
  toast(`${STATES[decision?.kind] ?? "Cleared"}: ${what}${where}`);
  if (stay) return select(cursor, !decision);
  const wanted = photo
    ? (item) => item.photo && isOpen(item.photo)
    : (item) => !item.photo && item.group.photos.some(isOpen);
  const next = items.findIndex((item, index) => index > cursor && wanted(item));
  select(next < 0 ? cursor : next);
}

function undo() {
  if (!undoSteps.length) return;
  const { row, onGroup } = undoLastStep();
  const index = items.findIndex(({ photo }) => photo?.row === row);
  select(index < 0 ? cursor : onGroup ? items[index].group.start : index);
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
  const waits = ({ photo }) => photo && stateOf(photo) === "placed";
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
  $("undo").disabled = !undoSteps.length;
}
