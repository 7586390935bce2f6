// Shows a photo by whichever of its source's addresses work.

const SETTLE_MS = 80; // Rows that only scroll past never read their files.

/** A large picture starts as the thumbnail, and the file covers it once that has loaded. */
function pictureOf(photo, large = false) {
  const suffix = photo.path?.match(/\.(\w{1,4})$/)?.[1].toUpperCase();
  const frame = el("span.picture", el("span.kind", suffix ?? "Aa"));
  const add = (src) => {
    const image = Object.assign(el("img"), { alt: "", decoding: "async", src });
    image.onerror = () => image.remove();
    frame.append(image);
  };
  for (const src of source.pictures(photo, large).filter(Boolean)) {
    if (src.startsWith("data:")) add(src);
    else setTimeout(() => frame.isConnected && add(src), SETTLE_MS);
  }
  return frame;
}
