"""Headless Chromium, for the tests of the pages."""

import json
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

LAPTOP, PHONE = (1366, 768), (390, 800)


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "disable-background-networking"):
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        driver = shutil.which("chromedriver")
        assert driver, "chromedriver is missing; ./run test installs it"
        super().__init__(options=options, service=Service(driver))
        self.set_script_timeout(600)
        self.pages = set()
        self.get("about:blank")
        self.complaints()  # those of the browser's own start page

    def open(self, file, size=LAPTOP, theme="light"):
        screen = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size == PHONE}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        scheme = {"name": "prefers-color-scheme", "value": theme}
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
        is_served = isinstance(file, str)
        self.pages |= {file, file + "pass", file + "train"} if is_served else {file.as_uri()}
        self.get("about:blank")
        self.get(file if is_served else file.as_uri())
        return self

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def press(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()

    def point_at(self, element):
        self.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        webdriver.ActionChains(self, duration=0).move_to_element(element).perform()

    def complaints(self):
        """Since the last call: all that reached the console, and each request but for an opened page or a data: URL."""
        events = (json.loads(entry["message"])["message"] for entry in self.get_log("performance"))
        urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
        requests = [url for url in urls if url.partition("#")[0] not in self.pages and not url.startswith("data:")]
        return [entry["message"] for entry in self.get_log("browser")] + requests
