// What writing would do to a photo's files. It mirrors rule.py, so that a decision shows at once.
//
// An effect is "write", "replace", "remove", "blocked", or "keep" for a pin that stays. Null is none.

const SAME_DEGREES = 6e-5; // As in metadata.py.
const HELD = {
  wide: "it is too wide",
  unsure: "it is not sure enough",
  suggested: "it is only a suggestion",
  contradicted: "other evidence contradicts it",
};

const isSameSpot = (a, b) =>
  Math.abs(a.lat - b.lat) <= SAME_DEGREES && Math.abs(a.lon - b.lon) <= SAME_DEGREES;
const willChange = ({ effect }) => ["write", "replace", "remove"].includes(effect);
const isStale = (photo) => photo.is_stale && !photo.decision;

/** Whether the file has the position, the radius and the mark that this decision would give it. */
function isWritten({ pin }, decision) {
  const mark = decision.radius_km > WIDEST_KM ? "accepted" : decision.kind;
  const isSameRadius = Math.abs(pin.radius_km - decision.radius_km) < 0.001;
  return isSameSpot(pin, decision) && isSameRadius && pin.decision === mark;
}

function wantedEffect(photo) {
  const { decision, pin } = photo;
  if (decision?.kind === "rejected") return pin && "remove";
  const isDue = decision ? !pin || !isWritten(photo, decision) : photo.write && !photo.refusal;
  if (!isDue) return pin && "keep";
  return pin && !isSameSpot(pin, decision ?? photo) ? "replace" : "write";
}

function effectOf(photo) {
  const effect = photo.path ? wantedEffect(photo) : null;
  return effect && effect !== "keep" && photo.obstacle ? "blocked" : effect;
}

function effectWords(photo) {
  const unless = photo.decision ? "." : ", unless you reject it.";
  return {
    write: `Will be written${unless}`,
    replace: `Will replace the pin in the file${unless}`,
    remove: "The pin in the file will be removed.",
    blocked: `Cannot be written: ${photo.obstacle}.`,
  }[photo.effect];
}

/** Why an estimate with no decision is not written. */
function waitingWords({ write, refusal, held, pin, obstacle }) {
  if (obstacle && !pin) return `Cannot be written: ${obstacle}.`;
  if (write && pin) return "The pin in the file stays. Accept this one to write it, or reject it.";
  const why = write ? refusal : HELD[held];
  return `Will be written only if you accept it${why ? `: ${why.split(";")[0]}` : ""}.`;
}

function idleWords(photo) {
  const { state, pin } = photo;
  const stale = isStale(photo) ? "is stale: the evidence no longer supports it. It " : "";
  const stays = pin ? ` The pin in the file ${stale}stays, unless you reject it.` : "";
  if (isFixed(photo)) return "It came with this position, which is never changed.";
  if (state === "known") return "You set this pin. Move it again, or reject it to remove it.";
  if (photo.is_chosen && state === "unknown") return `It waits to be placed again.${stays}`;
  if (state === "unknown") return `Too little to go on. Move it, if you know where it was.${stays}`;
  if (!photo.path) return null;
  if (state === "rejected") return "Will not be written.";
  const isThere = pin && isSameSpot(pin, photo) && !isStale(photo);
  if (state !== "placed" || isThere) return "It is in the file.";
  return waitingWords(photo) + (photo.write ? "" : stays);
}

/** What writing would do, in sentences. */
function outcomeOf(photo) {
  const words = effectWords(photo) ?? idleWords(photo);
  if (!isNewProposal(photo)) return words;
  const rejected = photo.decision.lat === null ? "an earlier place" : placeName(photo.decision);
  return `You rejected ${rejected}. This is another place. ${words ?? ""}`;
}
