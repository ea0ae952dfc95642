"""Find Chromium and Firefox for the browser tests, or install them. `make test` runs this first."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

_PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
    "firefox": ("firefox-esr", "firefox"),
}
VARIABLES = {"chromium": "RUBRIKA_BROWSER", "firefox": "RUBRIKA_FIREFOX"}
# Neither browser can look up a name, so neither reaches any host but the test's own server.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_SETTINGS = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


def find_browser(name="chromium"):
    """Return the path in the browser's variable, one on the PATH, or Playwright's Chromium; or None."""
    for program in filter(None, (os.environ.get(VARIABLES[name]), *_PROGRAMS[name])):
        if path := shutil.which(program):
            return path
    if name != "chromium":
        return None
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = playwright.chromium.executable_path
    return path if Path(path).is_file() else None


def install_browser(name):
    if shutil.which("apt-get") and os.geteuid() == 0:
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], env=quiet)
        packages = ["--no-install-recommends", _PROGRAMS[name][0], "fonts-liberation"]
        subprocess.run(["apt-get", "install", "-y", "-qq", *packages], env=quiet, stdout=subprocess.DEVNULL)
    if name == "chromium" and not find_browser(name):
        subprocess.run([sys.executable, "-m", "playwright", "install", name])


def main():
    missing = False
    for name, variable in VARIABLES.items():
        if not find_browser(name):
            print(f"Installing {name.title()} for the browser tests.", flush=True)
            install_browser(name)
        if path := find_browser(name):
            print(f"Browser: {path}")
        else:
            print(f"{name.title()} could not be installed. Install it, or set {variable}.", file=sys.stderr)
            missing = True
    return int(missing and os.environ.get("CI") == "true")


if __name__ == "__main__":
    sys.exit(main())
