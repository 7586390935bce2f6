// What the user types into the move box: coordinates, or the name of a town that the map holds.

const DEGREES = String.raw`([-+−]?\d+(?:\.\d+)?)\s*(?:°\s*(?:([\d.]+)\s*['′]\s*(?:([\d.]+)\s*["″])?)?)?`;
const COORDINATES = new RegExp(
  String.raw`^\s*${DEGREES}\s*([NS])?(?:\s*[,;]\s*|\s+)${DEGREES}\s*([EW])?\s*$`,
  "i",
);
const SAME_TOWN_KM = 10;
const LONGEST_ABBREVIATION = 3;
let knownTowns = []; // The most famous first, with their other names.

function setKnownTowns(rows) {
  knownTowns = rows.map(([name, lat, lon, others, region]) => ({ name, lat, lon, others, region }));
}

/** "51.45, -2.59", "51.45° N, 2.59° W" or "51°27'N 2°35'W" as a spot, or null. */
function parseCoordinates(text) {
  const parts = text.match(COORDINATES);
  if (!parts) return null;
  const [lat, lon] = [1, 5].map((start) => {
    const [degrees, minutes = 0, seconds = 0, side = ""] = parts.slice(start, start + 4);
    const size = Number(degrees.replace(/^[-+−]/, "")) + minutes / 60 + seconds / 3600;
    return /^[-−]/.test(degrees) || /[SW]/i.test(side) ? -size : size;
  });
  return Math.abs(lat) <= 90 && Math.abs(lon) <= 180 && (lat || lon) ? { lat, lon } : null;
}

/** "tex" and "tx" both fit "Texas, United States". */
function fitsRegion(town, typed) {
  const region = folded(town.region ?? "");
  const isShort = typed.length <= LONGEST_ABBREVIATION && /^[a-z]+$/.test(typed);
  const abbreviated = isShort && new RegExp(`(^|, )${[...typed].join("[^,]*")}`);
  return region.includes(typed) || (abbreviated && abbreviated.test(region));
}

const namesOf = (town) => (town.names ??= [town.name, ...(town.others ?? [])].map(folded));

/** Well-known towns of that name, then all of that name, then those that it begins. */
function findTowns(text, origin) {
  const [name, region = ""] = folded(text)
    .split(",")
    .map((part) => part.trim());
  if (!name) return [];
  const isNamed = (town) => namesOf(town).includes(name);
  const isBegun = (town) => namesOf(town).some((each) => each.startsWith(name));
  const begun = towns.filter(isBegun);
  const pull = new Map(
    begun.map((town) => [town, town.population / (distanceKm(town, origin) + 500)]),
  );
  begun.sort((a, b) => isNamed(b) - isNamed(a) || pull.get(b) - pull.get(a));
  const found = [...knownTowns.filter(isNamed), ...begun, ...knownTowns.filter(isBegun)];
  return found.filter((town) => fitsRegion(town, region));
}

/** The first `limit` spots, without those that repeat an earlier one. */
function distinctSpots(spots, limit) {
  const kept = [];
  for (const spot of spots) {
    if (kept.every((other) => distanceKm(other, spot) > SAME_TOWN_KM)) kept.push(spot);
    if (kept.length === limit) break;
  }
  return kept;
}
