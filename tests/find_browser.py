"""Find Chromium for the browser test, or install it. `make test` runs this first."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_browser():
    """Return the path of RUBRIKA_BROWSER, of a Chromium on the PATH, or of Playwright's own; or None."""
    for name in filter(None, (os.environ.get("RUBRIKA_BROWSER"), *_NAMES)):
        if path := shutil.which(name):
            return path
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = playwright.chromium.executable_path
    return path if Path(path).is_file() else None


def install_browser():
    if shutil.which("apt-get") and os.geteuid() == 0:
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], env=quiet)
        packages = ["--no-install-recommends", "chromium", "fonts-liberation"]
        subprocess.run(["apt-get", "install", "-y", "-qq", *packages], env=quiet, stdout=subprocess.DEVNULL)
    if not find_browser():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"])


def main():
    if not find_browser():
        print("Installing Chromium for the browser test.", flush=True)
        install_browser()
    if path := find_browser():
        print(f"Browser: {path}")
        return 0
    print("Chromium could not be installed. Install it, or name it in RUBRIKA_BROWSER.", file=sys.stderr)
    return int(os.environ.get("CI") == "true")


if __name__ == "__main__":
    sys.exit(main())
