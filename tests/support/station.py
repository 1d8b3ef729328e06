"""A nurse at the station's pages, and photos to take there."""

from functools import cache
from io import BytesIO
from itertools import islice
from uuid import UUID

from PIL import Image, ImageFilter
from playwright.sync_api import expect

from lentigo_edge.vision.examiner import Examiner
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.bundle import Bundle

SCREEN = {"width": 800, "height": 480}


@cache
def usable_photos():
    """Three drawn lesions that the device accepts, whichever model it has."""
    examiner, drawn = Examiner(Bundle.open()), map(synthetic_photo, range(1, 30))
    return list(islice((p for p in drawn if not examiner.examine(p).findings.refusal), 3))


def blurred(photo):
    jpeg = BytesIO()
    Image.open(BytesIO(photo)).filter(ImageFilter.GaussianBlur(9)).save(jpeg, "JPEG")
    return jpeg.getvalue()


class Nurse:
    def __init__(self, new_page, url):
        self.page = new_page(viewport=SCREEN, base_url=url, has_touch=True)
        self.verdict = self.page.get_by_role("region", name="What to do")

    def tap(self, name):
        page = self.page
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).tap()

    def sees(self, heading):
        expect(self.page.get_by_role("heading", name=heading).first).to_be_visible()
        self.page.wait_for_load_state()

    def enter(self, patient, *, new=False):
        self.page.goto("/")
        self.page.get_by_label("patient id").fill(patient)
        self.tap("Continue")
        if new:
            self.tap("The id is right")

    def place(self, site="Back", side="Left"):
        for name in (site, side):
            self.page.get_by_role("radio", name=name, exact=True).check()
        self.tap("Continue")

    def answer(self, *, age=58, changing="No", consent="Yes"):
        self.page.get_by_label("Age in years").select_option(str(age))
        replies = {"changing": changing, "bled": "No", "itch": "No", "skin cancer": "Not known"}
        groups = [(self.page.get_by_role("group", name=name), replies[name]) for name in replies]
        for group, reply in [*groups, (self.page.get_by_role("radiogroup"), consent)]:
            group.get_by_label(reply, exact=True).check()
        self.tap("Continue")

    def upload(self, photo, name="photo.jpg"):
        expect(self.page.get_by_label("Upload a photo")).to_be_attached()
        self.page.wait_for_load_state()
        file = {"name": name, "mimeType": "image/jpeg", "buffer": photo}
        self.page.get_by_label("Upload a photo").set_input_files(file)

    def capture_id(self):
        self.sees("Result")
        return UUID(self.page.url.rpartition("/")[2])

    def scan(self, code, *, end="Enter", gap=0.005):
        """As a barcode scanner types: `gap` seconds a key by the events' own times."""
        self.page.wait_for_load_state()
        browser = self.page.context.new_cdp_session(self.page)
        start = self.page.evaluate("Date.now() / 1000")
        for index, key in enumerate([*code, end]):
            text = {"Enter": "\r", "Tab": ""}.get(key, key)
            event = {"type": "keyDown", "key": key, "text": text}
            browser.send("Input.dispatchKeyEvent", event | {"timestamp": start + index * gap})
