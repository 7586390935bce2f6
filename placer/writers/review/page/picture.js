// Shows a photo from its embedded thumbnail or its file on disk, whichever works.

let thumbnails = {};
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
  const thumbnail = thumbnails[photo.row];
  if (thumbnail) add(thumbnail);
  if (photo.path?.startsWith("file:") && (large || !thumbnail)) {
    setTimeout(() => frame.isConnected && add(photo.path), SETTLE_MS);
  }
  return frame;
}
