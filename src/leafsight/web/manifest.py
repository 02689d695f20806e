"""What a phone needs to put the offline app on its home screen."""

import io
import json

from PIL import Image, ImageDraw

_GREEN = "#14532d"
_ICON_SIDES = (192, 512)


def manifest_and_icons() -> dict[str, bytes]:
    icons = {f"icon-{side}.png": side for side in _ICON_SIDES}
    manifest = {
        "name": "leafsight",
        "short_name": "leafsight",
        "description": "Names the disease on a crop leaf from a photo, offline.",
        "start_url": "./",
        "display": "standalone",
        "background_color": "#ffffff",
        "theme_color": _GREEN,
        "icons": [
            {"src": name, "sizes": f"{side}x{side}", "type": "image/png"}
            for name, side in icons.items()
        ],
    }
    pictures = {name: _icon(side) for name, side in icons.items()}
    return pictures | {"manifest.json": json.dumps(manifest, indent=2).encode()}


def _icon(side: int) -> bytes:
    """The page's own icon, which home screens want as PNG."""
    picture = Image.new("RGB", (1024, 1024), _GREEN)
    draw = ImageDraw.Draw(picture)
    draw.chord((224, 224, 1376, 1376), 180, 270, "#bef264")
    draw.chord((-352, -352, 800, 800), 0, 90, "#bef264")
    draw.circle((512, 512), 88, _GREEN)
    content = io.BytesIO()
    picture.resize((side, side), Image.Resampling.LANCZOS).save(content, "PNG")
    return content.getvalue()
