"""render_page FILE PAGE: a page of a PDF as an `Image`, in JSON."""

import base64
import json

from reader import assure_page, call, count_pages, run

# Print of 8 points is still clear, and no page of this size passes a provider's limit on bytes.
SIDE_PIXELS = 1600


def read(path, page):
    assure_page(int(page), count_pages(path))
    jpeg, _ = call("pdftoppm", "-jpeg", "-jpegopt", "quality=85", "-scale-to", str(SIDE_PIXELS), "-f", page, "-l", page, path)
    yield json.dumps({"mediaType": "image/jpeg", "base64": base64.b64encode(jpeg).decode()})


run("a PDF", read)
