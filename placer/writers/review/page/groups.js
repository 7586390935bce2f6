// Filters, groups and sorts the photos into `items`: a {group} before each run of {group, photo}.
// Deciding does not rearrange them, so no row jumps from under the pointer.

let photos = [];
let items = [];

const GROUPINGS = {
  day: { keyOf: dayOf, titleOf: (day) => (day ? dayWords(day) : "No date") },
  album: { keyOf: (photo) => photo.album ?? "", titleOf: (album) => album || "No album" },
  place: { keyOf: (photo) => spotOf(photo)?.place ?? "", titleOf: (place) => place || "No place" },
};

const byDate = (a, b) => !a.taken - !b.taken || (a.taken > b.taken) - (a.taken < b.taken);
const ORDERS = {
  doubt: (a, b) => b.doubt - a.doubt,
  sure: (a, b) => (a.doubt < 0 || b.doubt < 0 ? b.doubt - a.doubt : a.doubt - b.doubt),
  date: byDate,
};

function searchText(photo) {
  const { id, title, caption, album, taken, tags, evidence } = photo;
  const words = [id, title, caption, album, taken, photo.place, ...tags];
  return (photo.searchText ??= folded([...words, ...evidence.map(({ term }) => term)].join(" ")));
}

/** A group stands where its first photo would. */
function arrange({ grouping, order, show, query }) {
  const words = folded(query).split(/\s+/).filter(Boolean);
  const { keyOf, titleOf } = GROUPINGS[grouping];
  const groups = new Map();
  const shown = photos
    .filter((photo) => show === "all" || stateOf(photo) === show)
    .filter((photo) => words.every((word) => searchText(photo).includes(word)))
    .sort((a, b) => ORDERS[order](a, b) || byDate(a, b));
  for (const photo of shown) {
    const key = keyOf(photo);
    if (!groups.has(key)) groups.set(key, { title: () => titleOf(key), photos: [] });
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
  for (const photo of some) counts[stateOf(photo)] += 1;
  return counts;
}

/** The places that a group's photos stand at, as {spot, count}, the most frequent first. */
function placesOf(group) {
  const places = new Map();
  for (const photo of group.photos) {
    const spot = !["unknown", "rejected"].includes(stateOf(photo)) && spotOf(photo);
    if (!spot) continue;
    if (!places.has(placeName(spot))) places.set(placeName(spot), { spot, count: 0 });
    places.get(placeName(spot)).count += 1;
  }
  return [...places.values()].sort((a, b) => b.count - a.count);
}
