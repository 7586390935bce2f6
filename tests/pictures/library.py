"""Small photo libraries, and ExifTool's view of them."""

import json
import random
import subprocess

import polars as pl
from PIL import Image

from placer.core.tally import Tally
from placer.readers.pictures.folder import read_pictures

NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}


def xmp(body="", attributes=""):
    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {declared} {attributes}>{body}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def bag(name, *items):
    listed = "".join(f"<rdf:li>{item}</rdf:li>" for item in items)
    return f"<{name}><rdf:Bag>{listed}</rdf:Bag></{name}>"


def picture(path, *tags):
    """A RAW file is a TIFF under its name, as most are."""
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = Image.registered_extensions().get(path.suffix.lower(), "TIFF")
    Image.linear_gradient("L").resize((32, 24)).convert("RGB").save(path, kind)
    if tags:
        edit(path, *tags)
    return path


def edit(path, *tags):
    subprocess.run(["exiftool", "-q", "-overwrite_original", *tags, path], check=True)


def tags_of(*paths):
    """Every stored tag of each file, by group and name."""
    options = ["-json", "-n", "-G1", "-a", "-e", "--System:all", "--XMPToolkit"]
    reply = subprocess.run(["exiftool", *options, *paths], check=True, capture_output=True)
    return json.loads(reply.stdout)


def read(folder, tally=None):
    """Each photo's row, by file name, without what placer has written."""
    files = sorted(path for path in folder.rglob("*") if not path.is_dir())
    batches = list(read_pictures(folder, files, tally or Tally()))
    rows = pl.concat(batches).drop("in_file").to_dicts() if batches else []
    return {row["path"].rpartition("/")[2]: row for row in rows}


def tree(folder):
    """Each file's bytes, permissions and time."""
    return {
        path.relative_to(folder): (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns)
        for path in folder.rglob("*")
        if path.is_file()
    }


def results(*rows):
    """Each row is a picture, or a picture and the columns that differ from a tight estimate."""
    usual = {"status": "placed", "lat": 38.6916, "lon": -9.216, "radius_km": 5.0, "decision": ""}
    pairs = [row if isinstance(row, tuple) else (row, {}) for row in rows]
    return pl.DataFrame([{"path": path.as_uri(), **usual, **given} for path, given in pairs])


def photo(path, *tags):
    """A picture like no other, as each photo is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = random.Random(str(path)).randbytes(96 * 64 * 3)
    kind = Image.registered_extensions().get(path.suffix.lower(), "TIFF")
    Image.frombytes("RGB", (96, 64), pixels).save(path, kind)
    if tags:
        edit(path, *tags)
    return path


CAMERA = [
    *("-EXIF:DateTimeOriginal=2019:04:02 20:00:00", "-EXIF:Make=Acme", "-EXIF:Model=X1"),
    *("-EXIF:ExposureTime=1/250", "-EXIF:FNumber=2.8", "-EXIF:ISO=400", "-EXIF:FocalLength=35"),
    *("-EXIF:LensModel=Wide 35", "-EXIF:Orientation#=6"),
]
IN_XMP = [
    *("-XMP:Subject=Kyoto", "-XMP:Subject=Japan", "-XMP:Title=Lanterns", "-XMP:Rating=5"),
    *("-XMP:Description=An evening in Kyoto", "-XMP:Creator=Ann Example"),
    "-XMP-mwg-rs:RegionInfo={AppliedToDimensions={W=96,H=64,Unit=pixel},"
    "RegionList=[{Name=Mei,Type=Face,Area={X=0.5,Y=0.5,W=0.25,H=0.25,Unit=normalized}}]}",
]
IN_IPTC = [
    *("-IPTC:Keywords=Kyoto", "-IPTC:Keywords=Japan", "-IPTC:ObjectName=Lanterns"),
    *("-IPTC:Caption-Abstract=An evening in Kyoto", "-IPTC:By-line=Ann Example"),
    *("-IPTC:CopyrightNotice=CC BY", "-IPTC:City=Kyoto", "-IPTC:Headline=Spring"),
]
IN_EXIF = [
    *("-EXIF:ImageDescription=An evening in Kyoto", "-EXIF:Artist=Ann Example"),
    *("-EXIF:Copyright=CC BY", "-EXIF:XPKeywords=Kyoto;Japan"),
]
