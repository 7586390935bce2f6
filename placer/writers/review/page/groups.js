// Filters, groups and sorts the photos into `items`: a {group} before each run of {group, photo}.
// Deciding does not rearrange them, so no row jumps from under the pointer.

let photos = [];
let photosByKey = new Map();
let items = [];

function setPhotos(rows) {
  photos = rows;
  photosByKey = new Map(rows.map((photo) => [photo.key, photo]));
  photos.forEach(settle);
}

const placeOf = (photo) => spotOf(photo)?.place ?? "";
const GROUPINGS = {
  day: { keyOf: dayOf, titleOf: (photo) => (photo.taken ? dayWords(dayOf(photo)) : "No date") },
  album: { keyOf: (photo) => photo.album_key, titleOf: (photo) => photo.album ?? "No album" },
  place: { keyOf: placeOf, titleOf: (photo) => placeOf(photo) || "No place" },
};
const FILTERS = {
  all: () => true,
  due: willChange,
  stale: isStale,
  written: (photo) => photo.pin,
};

/** Pins that will be written unseen matter most, and photos that are done with matter least. */
function urgencyOf(photo) {
  const { state, write, refusal } = photo;
  if (state === "placed" && write && !refusal) return 0;
  if (willChange(photo) || isStale(photo)) return 1;
  if (state === "placed") return refusal ? 4 : 2;
  return { unknown: 3, known: 6 }[state] ?? 5;
}

const byUrgency = (a, b) => a.urgency - b.urgency;
const byDoubt = (a, b) => a.p_100km - b.p_100km || b.radius_km - a.radius_km;
const byDate = (a, b) => !a.taken - !b.taken || (a.taken > b.taken) - (a.taken < b.taken);
const ORDERS = {
  doubt: (a, b) => byUrgency(a, b) || byDoubt(a, b),
  sure: (a, b) => byUrgency(a, b) || byDoubt(b, a),
  date: byDate,
};

function searchText(photo) {
  const { id, title, caption, album, taken, tags, evidence, place, pin, decision } = photo;
  photo.searchText ??= folded(
    [id, title, caption, album, taken, place, pin?.place, ...tags]
      .concat(evidence.map(({ term }) => term))
      .join(" "),
  );
  return decision?.place ? `${photo.searchText} ${folded(decision.place)}` : photo.searchText;
}

/** A group stands where its first photo would. */
function arrange({ grouping, order, show, query }) {
  const words = folded(query).split(/\s+/).filter(Boolean);
  const { keyOf, titleOf } = GROUPINGS[grouping];
  const groups = new Map();
  const shown = photos
    .filter(FILTERS[show] ?? ((photo) => photo.state === show))
    .filter((photo) => words.every((word) => searchText(photo).includes(word)));
  for (const photo of shown) photo.urgency = urgencyOf(photo);
  for (const photo of shown.sort((a, b) => ORDERS[order](a, b) || byDate(a, b))) {
    const key = keyOf(photo);
    if (!groups.has(key)) groups.set(key, { title: titleOf(photo), photos: [] });
    groups.get(key).photos.push(photo);
  }
  items = [];
  for (const group of groups.values()) {
    group.start = items.length;
    items.push({ group });
    for (const photo of group.photos) items.push({ group, photo });
  }
}

function countStates(some) {
  const counts = Object.fromEntries(Object.keys(STATES).map((state) => [state, 0]));
  for (const photo of some) counts[photo.state] += 1;
  return counts;
}

/** A group's places as {spot, count}, the most frequent first. Each has its most exact spot. */
function placesOf(group) {
  const places = new Map();
  for (const photo of group.photos) {
    const spot = !["unknown", "rejected"].includes(photo.state) && spotOf(photo);
    if (!spot) continue;
    if (!places.has(placeName(spot))) places.set(placeName(spot), { spot, count: 0 });
    const place = places.get(placeName(spot));
    place.count += 1;
    if (spot.radius_km < place.spot.radius_km || spot.radius_km === null) place.spot = spot;
  }
  return [...places.values()].sort((a, b) => b.count - a.count);
}
