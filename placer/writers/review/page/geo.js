// Geometry. A spot is {lat, lon}; `x` and `y` run from 0 to 1 across the Web Mercator square.

const EARTH_RADIUS_KM = 6371.0088;
const RADIANS = Math.PI / 180;
const MAX_LATITUDE = 85.05;

const mercatorX = (lon) => lon / 360 + 0.5;
function mercatorY(lat) {
  const clamped = Math.max(-MAX_LATITUDE, Math.min(MAX_LATITUDE, lat));
  return 0.5 - Math.atanh(Math.sin(clamped * RADIANS)) / (2 * Math.PI);
}

/** The same meridian, on the copy of the world that is nearest to `other`. */
const lonNear = (lon, other) => lon + 360 * Math.round((other - lon) / 360);

const distanceKm = (a, b) => L.CRS.Earth.distance(L.latLng(a), L.latLng(b)) / 1000;

/** The outline of all that lies within `km`. Leaflet's own circle is true only when it is small. */
function circleAround({ lat, lon }, km) {
  const { sin, cos, asin, atan2, PI } = Math;
  const arc = Math.min(km / EARTH_RADIUS_KM, 0.999 * PI);
  const phi = lat * RADIANS;
  const outline = [];
  for (let bearing = 0.001; bearing < 2 * PI; bearing += PI / 90) {
    const north = sin(phi) * cos(arc) + cos(phi) * sin(arc) * cos(bearing);
    const east = atan2(sin(bearing) * sin(arc) * cos(phi), cos(arc) - sin(phi) * north);
    outline.push([asin(north) / RADIANS, lon + east / RADIANS]);
  }
  // Around a pole the outline crosses the whole map, and is closed along the map's edge.
  if (phi + arc > PI / 2) outline.push([90, lon - 180], [90, lon + 180]);
  if (phi - arc < -PI / 2) outline.splice(90, 0, [-90, lon + 180], [-90, lon - 180]);
  return outline;
}

/** A function from `x` and `y` to pixels in the map's view, or to null outside it. */
function viewOf(map, margin = 0) {
  const scale = 256 * 2 ** map.getZoom();
  const { lat, lng } = map.getCenter();
  const [middleX, middleY, size] = [mercatorX(lng), mercatorY(lat), map.getSize()];
  return (x, y) => {
    const across = (x - middleX - Math.round(x - middleX)) * scale;
    const down = (y - middleY) * scale;
    const inside = Math.abs(across) < size.x / 2 + margin && Math.abs(down) < size.y / 2 + margin;
    return inside ? [across + size.x / 2, down + size.y / 2] : null;
  };
}

/** A marker that is `element`, with no size of its own: the style sheet centres it. */
function markerAt(map, { lat, lon }, element, options) {
  const icon = L.divIcon({ html: element, className: "anchor", iconSize: [0, 0] });
  return L.marker([lat, lonNear(lon, map.getCenter().lng)], { icon, keyboard: false, ...options });
}
