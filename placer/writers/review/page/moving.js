// Choosing a new position: by a click, a town's name, coordinates, or the arrows and Enter.

const TOWN_RADIUS_KM = 5;
const COORDINATES = /^\s*(-?\d+(?:\.\d+)?)\s*[,;\s]\s*(-?\d+(?:\.\d+)?)\s*$/;

let moving = null; // The photos that wait for their position.
let moveOrigin; // Where the map was when the move began.
let matches = [];
let matchIndex = 0;

function startMove(some) {
  if (!some.length) return;
  moveOrigin = map.getCenter();
  setMoving(some);
  const what = some.length === 1 ? nameOf(some[0]) : countOf(some.length, "photo");
  $("mover-title").replaceChildren(
    "Click where ",
    el("b", what),
    some.length === 1 ? " belongs" : " belong",
  );
  $("mover").scrollIntoView({ block: "nearest" });
  if (matchMedia("(hover: hover)").matches) $("town").focus(); // On a phone, a keyboard would hide the map.
}

function setMoving(some) {
  moving = some;
  $("mover").hidden = !some;
  $("crosshair").hidden = !some;
  $("map-tools").hidden = Boolean(some);
  $("map").classList.toggle("picking", Boolean(some));
  $("town").value = "";
  findMatches();
}

function stopMove() {
  if (!moving) return;
  setMoving(null);
  $("list").focus({ preventScroll: true });
}

/** Also brings the map back from wherever the search took it. */
const cancelMove = () => select(cursor);

function finishMove({ lat, lon }, details) {
  moveTo(moving, { lat, lon, ...details });
}

/** Unless `spot` says otherwise, it takes the chosen precision and the nearest town's name. */
function moveTo(some, spot, stay = false) {
  const [lat, lon] = [spot.lat, spot.lon].map((degrees) => Number(degrees.toFixed(6)));
  const { radius_km = Number($("precision").value), place = nearbyName(spot) } = spot;
  decide(some, { kind: "moved", lat, lon, radius_km, place }, stay);
}

/** An alternative's probability is for this distance, so wide a radius keeps it an estimate. */
const ALTERNATIVE_RADIUS_KM = 100;

function moveToAlternative(index) {
  const { photo } = items[cursor] ?? {};
  const other = photo?.status !== "known" && photo?.alternatives[index];
  if (other) moveTo([photo], { ...other, radius_km: ALTERNATIVE_RADIUS_KM });
}

function findMatches() {
  const text = $("town").value;
  const [lat, lon] = (text.match(COORDINATES) ?? []).slice(1).map(Number);
  matches =
    Math.abs(lat) <= 90 && Math.abs(lon) <= 180 ? [{ lat, lon }] : findTowns(text, moveOrigin, 6);
  highlightMatch(0);
}

function highlightMatch(index) {
  matchIndex = (index + matches.length) % matches.length;
  const options = matches.map((match, at) =>
    button(
      at === matchIndex ? "match.current" : "match",
      () => takeMatch(match),
      el("span", match.name ? townTitle(match) : coordinates(match)),
      el("small", `${distanceWords(distanceKm(match, moveOrigin))} away`),
    ),
  );
  const nothing = !matches.length && $("town").value.trim();
  $("matches").replaceChildren(
    ...(nothing ? [el("p", "No such town here. Try a larger one nearby.")] : options),
  );
  if (matches.length) fitMap([[matches[matchIndex].lat, matches[matchIndex].lon]]);
}

function takeMatch(match) {
  const radius_km = Math.max(TOWN_RADIUS_KM, Number($("precision").value));
  finishMove(match, match.name && { place: townTitle(match), radius_km });
}

/** What `key` does while moving. With an empty field, the keys steer the map. */
function movingAction(key) {
  if (key === "Escape") return cancelMove;
  if ($("town").value.trim()) {
    return (
      matches.length &&
      {
        ArrowDown: () => highlightMatch(matchIndex + 1),
        ArrowUp: () => highlightMatch(matchIndex - 1),
        Enter: () => takeMatch(matches[matchIndex]),
      }[key]
    );
  }
  const pan = (x, y) => () => map.panBy([x, y], { animate: false });
  return {
    ArrowLeft: pan(-30, 0),
    ArrowRight: pan(30, 0),
    ArrowUp: pan(0, -30),
    ArrowDown: pan(0, 30),
    PageUp: () => map.zoomIn(),
    PageDown: () => map.zoomOut(),
    Enter: () => moveTo(moving, spotAt(map.getCenter())),
  }[key];
}
