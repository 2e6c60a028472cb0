"""Reading a task page as a browser without cookies or scripts would, on this machine only."""

import re
import time
from dataclasses import dataclass, field
from html.parser import HTMLParser
from http.cookiejar import CookieJar, DefaultCookiePolicy
from urllib.parse import urljoin

import httpx

from tacomet.addresses import is_loopback
from tacomet.simulated import Control

_RETRY_AFTER = (0.05, 0.2, 0.8)
_MOST_REDIRECTS = 10
_FIELD = re.compile(r"(\w+_)?(?:answer|amount|unit|written)(_\d+)?")


class Unreachable(Exception):
    pass


@dataclass
class Asked:
    control: Control
    prefix: str = ""  # of its fields' names
    suffix: str = ""


@dataclass
class Item:
    texts: list[str] = field(default_factory=list)
    asked: list[Asked] = field(default_factory=list)


@dataclass
class Form:
    action: str
    fields: dict[str, str] = field(default_factory=dict)  # hidden inputs and required checkboxes
    items: list[Item] = field(default_factory=list)


class Page(HTMLParser):
    def __init__(self, url: str, markup: str) -> None:
        super().__init__()
        self.forms: dict[str, Form] = {}  # by id
        self.hand_off_link: str | None = None
        self._url = url
        self._form: Form | None = None
        self._item: Item | None = None
        self._item_tag, self._item_depth, self._in_text = "", 0, False
        self.feed(markup)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        has = {name: value or "" for name, value in attrs}
        if tag == "form":
            self._form = Form(urljoin(self._url, has.get("action", "")))
            self.forms[has.get("id", "")] = self._form
        elif tag == "a" and has.get("id") == "hand-off":
            self.hand_off_link = has.get("href", "")
        if self._form is None:
            return
        if self._item is None and "item" in has.get("class", "").split():
            self._item, self._item_tag = Item(), tag
            self._form.items.append(self._item)
        if self._item and tag == self._item_tag:
            self._item_depth += 1
        if self._item and tag == "dd":
            self._item.texts.append("")
            self._in_text = True
        if self._item and "data-kind" in has:
            self._item.asked.append(Asked(Control(has["data-kind"])))
        if tag in ("input", "textarea") and "name" in has and "disabled" not in has:
            self._note_input(self._form, has)

    def handle_endtag(self, tag: str) -> None:
        if tag == "dd":
            self._in_text = False
        elif tag == "form":
            self._form = None
        if self._item and tag == self._item_tag:
            self._item_depth -= 1
            if not self._item_depth:
                self._item = None

    def handle_data(self, data: str) -> None:
        if self._item and self._in_text:
            self._item.texts[-1] += data

    def _note_input(self, form: Form, has: dict[str, str]) -> None:
        name, kind = has["name"], has.get("type")
        if kind == "hidden":
            form.fields[name] = has.get("value", "")
        elif kind == "checkbox" and "required" in has:
            form.fields[name] = has.get("value", "on")
        elif self._item and self._item.asked and (found := _FIELD.fullmatch(name)):
            asked = self._item.asked[-1]
            asked.prefix, asked.suffix = found.groups("")
            if kind == "radio":
                options = (*asked.control.options, has.get("value", ""))
                asked.control = asked.control._replace(options=options)
            else:
                low, high = (float(has[end]) if end in has else None for end in ("min", "max"))
                asked.control = asked.control._replace(low=low, high=high)


def new_browser(transport: httpx.BaseTransport | None = None) -> httpx.Client:
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return httpx.Client(cookies=no_cookies, trust_env=False, timeout=30, transport=transport)


def fetch(browser: httpx.Client, url: str, fields: dict[str, str] | None = None) -> Page:
    """Redirects are followed here, so that each step is checked to be on this machine."""
    for _ in range(_MOST_REDIRECTS):
        if not is_loopback(url):
            raise Unreachable("the page is not on this machine")
        response = _persist(browser, url, fields)
        if not response.has_redirect_location:
            return Page(url, response.text)
        url = urljoin(url, response.headers["location"])
        fields = fields if response.status_code in (307, 308) else None
    raise Unreachable("too many redirects")


def _persist(browser: httpx.Client, url: str, fields: dict[str, str] | None) -> httpx.Response:
    for wait in (0, *_RETRY_AFTER):
        time.sleep(wait)
        try:
            response = browser.request("GET" if fields is None else "POST", url, data=fields)
        except (httpx.TransportError, httpx.InvalidURL) as error:
            trouble = repr(error)
        else:
            if not response.is_server_error:
                return response
            trouble = f"status {response.status_code}"
    raise Unreachable(trouble)
