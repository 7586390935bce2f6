// Names of countries and towns: the largest that fit the view without touching.

const MAX_LABELS = 45;
const TOWN_REACH_KM = 25;
let towns = []; // The largest first.

function setTowns(rows) {
  towns = rows.map(([name, lat, lon, population, region]) => ({
    name,
    lat,
    lon,
    population,
    region,
    x: mercatorX(lon),
    y: mercatorY(lat),
  }));
}

function* labelCandidates(zoom) {
  for (const { name, lat, lon, rings } of zoom <= 6 ? countries : []) {
    const width = (rings[0].right - rings[0].left) * 256 * 2 ** zoom;
    if (width > 7 * name.length) yield { name, lat, lon, x: mercatorX(lon), y: mercatorY(lat) };
  }
  const smallest = 2e7 / 3 ** (zoom - 1);
  for (const town of towns) {
    if (zoom < 9 && town.population < smallest) return;
    yield town;
  }
}

function drawLabels(map, layer) {
  layer.clearLayers();
  const pixelOf = viewOf(map);
  const taken = [];
  for (const label of labelCandidates(map.getZoom())) {
    const pixel = pixelOf(label.x, label.y);
    if (!pixel) continue;
    const [x, y, reach] = [...pixel, 4 * label.name.length + 18];
    if (
      taken.some(
        (other) => Math.abs(other.y - y) < 40 && Math.abs(other.x - x) < other.reach + reach,
      )
    )
      continue;
    const kind = !("population" in label)
      ? "country"
      : label.population >= 100_000
        ? "town.city"
        : "town";
    markerAt(map, label, el(`span.${kind}`, label.name), {
      interactive: false,
      pane: "labels",
    }).addTo(layer);
    if (taken.push({ x, y, reach }) === MAX_LABELS) break;
  }
}

const townTitle = (town) => [town.name, town.region].filter(Boolean).join(", ");

/** "Near Sintra, Portugal", or null in the wild. */
function nearbyName(spot) {
  let [nearest, reach] = [null, TOWN_REACH_KM];
  for (const town of towns) {
    const km = Math.abs(town.lat - spot.lat) < 0.25 ? distanceKm(town, spot) : Infinity;
    if (km < reach) [nearest, reach] = [town, km];
  }
  return nearest && `Near ${townTitle(nearest)}`;
}
