"""The dashboard of a test's own store, in headless Chromium."""

import atexit
import functools
import json
import os
import shutil
import subprocess

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from support.project import TGRUN, wait_for

QUIET = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def start_chromium(width=1400, height=900):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in [*QUIET, f"--window-size={width},{height}", *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


@functools.cache
def shared_chromium():
    """Starting one takes longer than most tests."""
    driver = start_chromium()
    atexit.register(driver.quit)
    return driver


def serve_dashboard(test, *args):
    """The process of `tgrun dash`, and its address."""
    server = test.enterContext(subprocess.Popen([TGRUN, "dash", *args], cwd=test.work, env=test.env, text=True,
                                                stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
    test.addCleanup(server.terminate)
    return server, server.stdout.readline().strip()


def card(task):
    return f'.card[data-task="{task}"]'


def open_page(test, fragment="", *args, **size):
    return Page(test, serve_dashboard(test, *args)[1] + fragment, **size)


class Page:
    """It takes the place of the one before."""

    def __init__(self, test, url, width=1280, height=800):
        self.driver = shared_chromium()
        test.addCleanup(self.driver.get, "about:blank")
        self.driver.get("about:blank")
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.emulate()
        self.requests()
        self.errors()
        self.driver.get(url)

    def script(self, body, *args):
        return self.driver.execute_script(body, *args)

    def texts(self, selector):
        return self.script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def wait_for(self, selector, part=""):
        try:
            wait_for(lambda: any(part in text for text in self.texts(selector)), f"{part!r} in {selector}")
        except AssertionError as error:
            raise AssertionError(f"{error}: {self.texts('#app')}, {self.errors()}") from None

    def find(self, selector):
        self.wait_for(selector)
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        self.find(f"{selector}:not(:disabled)").click()

    def focused(self, selector):
        return self.script("return document.activeElement.matches(arguments[0])", selector)

    def is_in_sight(self, selector):
        """Whether its middle is on the screen, with nothing over it."""
        return self.script("const e = document.querySelector(arguments[0]), b = e?.getBoundingClientRect();"
                           "return !!e && e.contains(document.elementFromPoint(b.x + b.width / 2, b.y + b.height / 2))",
                           selector)

    def box(self, selector):
        return self.script("return document.querySelector(arguments[0]).getBoundingClientRect()", selector)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def requests(self):
        """The addresses that the page has asked for since the last call."""
        messages = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        urls = [one["params"]["request"]["url"] for one in messages if one["method"] == "Network.requestWillBeSent"]
        return [url for url in urls if not url.startswith("data:")]

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def emulate(self, **features):
        features = [{"name": name.replace("_", "-"), "value": value} for name, value in features.items()]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def style(self, selector, name):
        return self.script("return getComputedStyle(document.querySelector(arguments[0]))[arguments[1]]",
                           selector, name)
