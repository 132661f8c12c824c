"""read_picture FILE [PAGE]: the text in a picture, or on a page of a PDF."""

import io

from ocr import SIDE_PIXELS, recognise, recognise_page
from PIL import Image, ImageOps
from reader import assure_page, count_pages, run


def read(path, page=None):
    if page:
        assure_page(int(page), count_pages(path))
        yield recognise_page(path, page)
        return
    picture = ImageOps.exif_transpose(Image.open(path)).convert("RGBA")
    picture.thumbnail((SIDE_PIXELS, SIDE_PIXELS))
    saved = io.BytesIO()
    Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("L").save(saved, "PPM")
    yield recognise(saved.getvalue())


run("a picture", read)
