"""The editor as a person uses it: by what its controls are called."""

import json

from playwright.sync_api import expect

NUMBERS = {
    "type": "object",
    "properties": {"numbers": {"type": "array", "items": {"type": "number"}}},
    "required": ["numbers"],
}


class Editor:
    def __init__(self, page):
        self.page = page
        self.inspector = page.get_by_role("complementary", name="Inspector")
        self.panel = page.get_by_role("complementary", name="Test")
        self.saving = page.get_by_role("status", name="Saving")
        self.news = page.get_by_role("status", name="News")
        expect(self.card("Start")).to_be_attached()

    @classmethod
    def open(cls, open_page, server, slug, user="builder", **options):
        return cls(open_page(server, user, f"/workflows/{slug}/edit/", **options))

    @classmethod
    def begin(cls, open_page, server, title):
        page = open_page(server, "builder", "/workflows/new/")
        page.get_by_label("Name", exact=True).fill(title)
        page.get_by_role("button", name="Create").click()
        return cls(page)

    @property
    def slug(self):
        return self.page.url.split("/")[-3]

    def card(self, label):
        return self.page.locator(".flow").get_by_role("group", name=label, exact=True)

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def field(self, title):
        return self.inspector.get_by_role("group", name=f"{title} field", exact=True)

    def control(self, label, within=None):
        controls = self.page.locator("input, textarea, select, [role=textbox], .ed-path")
        return (within or self.inspector).get_by_label(label, exact=True).and_(controls)

    def choose(self, words):
        """Searches the open list, and takes what it offers first."""
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_role("combobox").fill(words)
        expect(dialog.get_by_role("option").first).not_to_contain_text("not in this list")
        self.page.keyboard.press("Enter")

    def select(self, label):
        """By the finder, which brings the card into view."""
        if label in ("Start", "Result"):
            self.page.keyboard.press("Escape")
            self.page.locator("[data-card]:focus").press("Home" if label == "Start" else "End")
        else:
            self.page.keyboard.press("Control+f")
            self.choose(label)
        expect(self.card(label)).to_be_focused()

    def add(self, kind, name=None, *, after=None, inside=None):
        """After the selected step, unless told where."""
        if after or inside:
            self.select(after or inside)
        else:
            self.page.keyboard.press("Escape")
        self.page.locator("[data-card]:focus").press("i" if inside else "a")
        self.choose(kind)
        expect(self.page.get_by_role("dialog")).to_have_count(0)
        if name:
            self.control("Name").fill(name)

    def type(self, label, text, within=None):
        """Each `{path}` is picked from the list that typing `{` opens."""
        control = self.control(label, within)
        control.fill("")
        for index, part in enumerate(text.replace("}", "{").split("{")):
            if index % 2:
                control.press("{")
                self.choose(part)
            elif part:
                self.page.keyboard.insert_text(part)

    def rename(self, label, name, within=None):
        self.control(label, within).fill(name)
        self.page.keyboard.press("Enter")

    def pick(self, label, path, within=None):
        self.control(label, within).click()
        self.choose(path)

    def option(self, label, words, within=None):
        self.control(label, within).select_option(label=words)

    def add_values(self, title, *paths):
        for path in paths:
            self.button("Add a value", self.field(title)).last.click()
            self.choose(path)

    def add_field(self, name, kind=None, within=None):
        self.button("Add a field", within or self.inspector).last.click()
        self.rename("Name of field", name)
        if kind:
            self.option(f"Type of {name}", kind)

    def row(self, index):
        return self.inspector.get_by_role("group", name="Row", exact=True).nth(index)

    def problems(self):
        """The toolbar's count, once the server has checked the latest edit."""
        return self.page.locator('.ed-count[aria-busy="false"]')

    def open_test(self):
        if not self.panel.is_visible():
            self.button("Test").click()

    def run_test(self, ending):
        self.open_test()
        self.button("Run the test").click()
        self.expect_test(ending)

    def expect_test(self, ending):
        expect(self.page.get_by_role("status", name="State of the test")).to_have_text(ending)

    def publish(self, number, note=""):
        self.button("Publish…").click()
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_label("Note").fill(note)
        self.button("Publish", dialog).click()
        expect(self.news).to_contain_text(f"Published version {number}.")

    def saved_text(self):
        expect(self.saving).to_have_text("Saved")
        return self.page.request.get(f"/workflows/{self.slug}/history/draft/download/").text()

    def saved(self):
        return json.loads(self.saved_text())

    def labels(self):
        """Of the steps on the canvas, in reading order."""
        cards = self.page.locator("[data-card]:not([data-terminal])")
        return cards.evaluate_all("cards => cards.map((card) => card.ariaLabel)")
