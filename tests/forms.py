"""A page's forms, as a browser would send them."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin


@dataclass
class Control:
    tag: str
    attributes: dict
    form: dict | None
    text: str = ""
    options: list = field(default_factory=list)

    @property
    def values(self):
        """What it sends as it stands."""
        given = self.attributes
        if self.tag == "textarea":
            return [self.text.removeprefix("\n")]
        if self.tag == "select":
            chosen = [option for option in self.options if "selected" in option] or self.options
            return [chosen[0]["value"]]
        if given.get("type") in ("checkbox", "radio"):
            return [given.get("value", "on")] if "checked" in given else []
        return [] if self.tag == "button" else [given.get("value", "")]


class OpenPage(HTMLParser):
    """It keeps what it showed when it was opened, whatever happens on the server meanwhile."""

    def __init__(self, browser, response):
        super().__init__()
        self.browser = browser
        self.status = response.status_code
        self.text = response.text
        request = response.request
        self.address = f"{request['PATH_INFO']}?{request['QUERY_STRING']}".rstrip("?")
        self.forms = {}
        self.controls = []
        self._form = self._open = None
        self.feed(self.text)

    def __contains__(self, words):
        return words in self.text

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        if tag == "form":
            self._form = self.forms[attributes.get("id")] = attributes
        elif tag == "option":
            self._open.options.append(attributes)
        elif tag in ("input", "textarea", "select", "button", "a"):
            self.controls.append(Control(tag, attributes, self._form))
            self._open = None if tag == "input" else self.controls[-1]

    def handle_endtag(self, tag):
        if tag == "form":
            self._form = None
        elif self._open and tag == self._open.tag:
            self._open = None

    def handle_data(self, data):
        if self._open:
            self._open.text += data

    def labelled(self, label, tags=("button",)):
        found = [
            control
            for control in self.controls
            if control.tag in tags and " ".join(control.text.split()) == label
        ]
        assert found, f"The page has no {label!r}."
        return found[0]

    def choices(self, name):
        """The values of the boxes of this name, each with whether it is ticked."""
        boxes = [box.attributes for box in self.controls if box.attributes.get("name") == name]
        return {box["value"]: "checked" in box for box in boxes}

    def follow(self, label):
        address = urljoin(self.address, self.labelled(label, ["a"]).attributes["href"])
        return OpenPage(self.browser, self.browser.get(address, follow=True))

    def press(self, label, **typed):
        button = self.labelled(label)
        form = self._form_of(button)
        fields = {}
        for control in self.controls:
            if self._form_of(control) is form and "name" in control.attributes:
                fields.setdefault(control.attributes["name"], []).extend(control.values)
        if "name" in button.attributes:
            fields[button.attributes["name"]] = button.attributes.get("value", "")
        action = button.attributes.get("formaction") or form.get("action", "")
        address = urljoin(self.address, action).partition("#")[0]
        return OpenPage(self.browser, self.browser.post(address, fields | typed, follow=True))

    def _form_of(self, control):
        name = control.attributes.get("form")
        return self.forms.get(name) if name else control.form
